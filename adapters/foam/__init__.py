"""OpenFOAM cases: reading them on many ranks, their physics, writing to them and running them."""

from adapters.foam.case.solver_case import SolverCase
from adapters.foam.flow.reference import Reference
from adapters.foam.setup.entries import FINGERPRINT
from adapters.foam.setup.settings import without_folder
from adapters.foam.warm_start.start import WarmStart
from adapters.foam.warm_start.start_time import writable_start_time
from adapters.foam.writing.transaction import recover
