"""Any case as this rank's partition, VTK output, and the ranks of an MPI job."""

from adapters.case import Boundary, Case, Conditions
from adapters.flow.summary import summarise
from adapters.foam.case import FoamCase
from adapters.foam.undo import undo_warm_start, warm_start_status
from adapters.opening import open_case
from adapters.ranks import Ranks, world
from adapters.vtk.series import convert, open_series
from openfoam_io import InputError

__all__ = [
    "Boundary",
    "Case",
    "Conditions",
    "FoamCase",
    "InputError",
    "Ranks",
    "convert",
    "open_case",
    "open_series",
    "summarise",
    "undo_warm_start",
    "warm_start_status",
    "world",
]
