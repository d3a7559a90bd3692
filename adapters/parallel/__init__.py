"""The ranks of an MPI job, the launcher that started them, and which cells each one takes."""

from adapters.parallel.launcher import (
    Launch,
    child_environment,
    is_called_by_solver,
    launch,
    launched_ranks,
    wheel_mpiexec,
)
from adapters.parallel.partitioning import (
    CellRange,
    cell_numbers,
    point_keys,
    ranges_of_partition,
    ranges_of_rank,
    scramble,
)
from adapters.parallel.ranks import Ranks, available_cores
from adapters.parallel.shared_points import SharedPoints
