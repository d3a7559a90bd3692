"""Any case as this rank's partition, VTK output, and the ranks of an MPI job."""

from adapters.api.distribution import SHARD_FROM, CaseDistribution
from adapters.api.opening import open_case
from adapters.api.summary import summarise
from adapters.case.case import Case
from adapters.case.conditions import Conditions
from adapters.case.mesh import Boundary
from adapters.foam.case.solver_case import SolverCase
from adapters.foam.warm_start.undo import undo_warm_start, warm_start_status
from adapters.parallel.ranks import Ranks, world
from adapters.vtk.writing.series import convert, open_series
from openfoam_io import InputError

__all__ = [
    "Boundary",
    "Case",
    "Conditions",
    "InputError",
    "Ranks",
    "SolverCase",
    "convert",
    "open_case",
    "open_series",
    "summarise",
    "undo_warm_start",
    "warm_start_status",
    "world",
]
