"""What the environment says about the program that started this one. Rank-local."""

import os

_SIZE_VARIABLES = ("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE")
_LAUNCHER_PREFIXES = ("PMI_", "PMIX_", "OMPI_", "PRTE_", "HYDRA_", "HYDI_", "MPIR_", "MPI_LOCAL")
_PERMISSIONS = ("OMPI_ALLOW_RUN_AS_ROOT", "OMPI_MCA_rmaps")


def is_called_by_solver() -> bool:
    """Every OpenFOAM program sets this for its children. Any ranks are then the solver's."""
    return "FOAM_CASENAME" in os.environ


def launched_ranks() -> int | None:
    """How many ranks a launcher says that it started, or None outside any launcher."""
    if is_called_by_solver():
        return 1
    # The shell of `srun --pty` is one task, whatever the size of its step.
    names = (*_SIZE_VARIABLES, *["SLURM_STEP_NUM_TASKS"] * ("SLURM_PTY_PORT" not in os.environ))
    return next((int(os.environ[name]) for name in names if name in os.environ), None)


def is_open_mpi() -> bool:
    return "OMPI_COMM_WORLD_SIZE" in os.environ


def remedy() -> str:
    """For a launcher that does not suit the MPI library."""
    if is_open_mpi():
        return "this mpirun is Open MPI's, so export MPI4PY_LIBMPI=libmpi.so.40"
    if "SLURM_STEP_NUM_TASKS" in os.environ:
        return "use srun --mpi=pmix with Open MPI, and srun --mpi=pmi2 with MPICH"
    return "use the mpirun of the MPI library that mpi4py loads, or install the mpich extra"


def child_environment() -> dict[str, str]:
    """The environment without the launcher's variables, which make a child MPI program die."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(_LAUNCHER_PREFIXES) or name.startswith(_PERMISSIONS)
    }
