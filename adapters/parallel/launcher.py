"""What the environment says about the program that started this one. Rank-local."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

# Each launcher's own variables, without the settings that users export under the same prefixes.
_LAUNCHER_VARIABLES = re.compile(
    r"""
    PMI_(RANK|SIZE|ID|FD|PORT|JOBID|KVS|HOSTNAME|SPAWNED|SUBVERSION|VERSION|TOTALVIEW)
    | PMI_(LOCAL_.*|UNIVERSE_SIZE|CONTROL_.*|SHARED_SECRET)
    | PMIX_(?!MCA_|INSTALL_PREFIX).* | PRTE_(?!MCA_|ALLOW_|PREFIX).*
    | OMPI_(COMM_WORLD_.*|WORLD_.*|APP_CTX_NUM_PROCS|NUM_APP_CTX|FIRST_RANKS|UNIVERSE_SIZE)
    | OMPI_(ARGV|COMMAND|FILE_LOCATION)
    | OMPI_MCA_(ess_base_.*|initial_wdir|num_procs|cpu_type|shmem_RUNTIME_QUERY_hint)
    | OMPI_MCA_orte_(app_num|bound_at_launch|ess_.*|.*_uri|.*_session_dir|launch|num_nodes)
    | OMPI_MCA_orte_(node_regex|num_restarts|precondition_transports)
    | HYDI_.* | MPI_LOCAL(NRANKS|RANKID)
    | PALS_(APID|APINFO|RANKID|NODEID|LOCAL_.*|SPOOL_DIR)
    """,
    re.VERBOSE,
)
# Users may set these too, but Open MPI's mpirun overwrites them with choices for its own job.
_OPEN_MPI_CHOICES = (
    "OMPI_MCA_ess",
    "OMPI_MCA_pmix",
    "OMPI_MCA_mpi_oversubscribe",
    "OMPI_MCA_hwloc_base_binding_policy",
)
# Open MPI 4 and 5 bind every job to the first cores, whatever already runs there.
_NO_BINDING = {
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "PRTE_MCA_hwloc_default_binding_policy": "none",
}


@dataclass(frozen=True)
class Launch:
    """A process's place in its job, as the launcher tells it.

    `size` is the number of ranks, or None where only MPI knows it. `local_rank` and `local_size`
    count the ranks on this node. `rank` is read only where it helps to bound an unknown size.
    """

    size: int | None = 1
    local_rank: int = 0
    local_size: int = 1
    rank: int = 0

    @property
    def least_size(self) -> int:
        """The number of ranks that the job has at least."""
        return self.size or max(self.local_size, self.rank + 1)


def is_called_by_solver() -> bool:
    """Whether an OpenFOAM program started this one, so that any ranks are the solver's."""
    return "FOAM_CASENAME" in os.environ


def launch() -> Launch | None:
    """This process's place in its job, or None outside any launcher.

    Slurm comes last, since the others may run inside one of its steps.
    """
    if is_called_by_solver():
        return Launch()
    for prefix in ("OMPI_COMM_WORLD", "MV2_COMM_WORLD"):
        if ranks := _number(f"{prefix}_SIZE"):
            local = _number(f"{prefix}_LOCAL_RANK"), _number(f"{prefix}_LOCAL_SIZE", 1)
            return Launch(ranks, *local)
    size = _number("PMI_SIZE") or None
    if "MPI_LOCALNRANKS" in os.environ:
        local = _number("MPI_LOCALRANKID"), _number("MPI_LOCALNRANKS", 1)
        return Launch(size, *local, _number("PMI_ID"))
    if "PALS_RANKID" in os.environ:
        local = _number("PALS_LOCAL_RANKID"), _number("PALS_LOCAL_SIZE", 1)
        return Launch(size, *local, _number("PALS_RANKID"))
    if _is_in_slurm_shell() or _is_in_batch_script():
        return None
    if tasks := _number("SLURM_STEP_NUM_TASKS"):
        return Launch(size or tasks, _number("SLURM_LOCALID"), _slurm_tasks_on_node())
    if size or "PMIX_RANK" in os.environ:
        return Launch(size, rank=_number("PMIX_RANK"))
    return None


def launched_ranks() -> int | None:
    """How many ranks a launcher started at least, or None outside any launcher."""
    return place.least_size if (place := launch()) else None


def is_open_mpi() -> bool:
    """Whether Open MPI's mpirun started this process."""
    return "OMPI_COMM_WORLD_SIZE" in os.environ


def remedy() -> str:
    """What to tell a user whose launcher does not belong to the library that mpi4py loads."""
    if is_open_mpi():
        return "this mpirun is Open MPI's, so export MPI4PY_LIBMPI=libmpi.so.40"
    if "PALS_RANKID" in os.environ:
        return "this mpiexec is that of PALS, so use an mpi4py that loads the system's MPICH"
    if "SLURM_STEP_NUM_TASKS" in os.environ:
        return "use srun --mpi=pmix with Open MPI, and srun --mpi=pmi2 with MPICH"
    return "use the mpirun of the MPI library that mpi4py loads, or install the mpich extra"


def wheel_mpiexec() -> str | None:
    """The mpiexec of the mpich wheel, which mpi4py loads unless MPI4PY_LIBMPI names a library."""
    from importlib import metadata

    try:
        files = [] if "MPI4PY_LIBMPI" in os.environ else metadata.files("mpich") or []
    except metadata.PackageNotFoundError:
        return None
    return next((str(file.locate()) for file in files if file.name == "mpiexec"), None)


def child_environment() -> dict[str, str]:
    """The user's environment without the launcher's variables, which make a child MPI job die."""
    overwritten = _OPEN_MPI_CHOICES if is_open_mpi() else ()
    return _NO_BINDING | {
        name: value
        for name, value in os.environ.items()
        if not _LAUNCHER_VARIABLES.fullmatch(name) and name not in overwritten
    }


def _is_in_slurm_shell() -> bool:
    """Whether this was typed in the shell of `srun --pty`, which is one task of a larger step.

    No variable tells, since the steps that the shell starts inherit SLURM_PTY_PORT. But Slurm
    gives their tasks no terminal.
    """
    if "SLURM_PTY_PORT" not in os.environ:
        return False
    if _number("SLURM_PROCID") or _number("SLURM_TASK_PID") == os.getpid():
        return False
    is_task = any(name in os.environ for name in ("SLURM_TASK_PID", "PMIX_RANK", "PMI_SIZE"))
    return not is_task or _has_terminal(_number("SLURM_TASK_PID", os.getpid()))


def _is_in_batch_script() -> bool:
    """Whether this is a line of an sbatch script, which is no step.

    No variable tells, since the script inherits those of the step from which it was submitted.
    """
    return "/slurm_script" in _about(_number("SLURM_TASK_PID"), "cmdline")


def _has_terminal(process: int) -> bool:
    # After the name come the state, parent, group, session and terminal.
    status = _about(process, "stat").rpartition(")")[2].split()
    return bool(status) and status[4] != "0"


def _about(process: int, subject: str) -> str:
    """Empty for a process that cannot be seen, as from inside a container."""
    try:
        return Path(f"/proc/{process}/{subject}").read_text(errors="replace")
    except OSError:
        return ""


def _slurm_tasks_on_node() -> int:
    """Slurm writes the counts 4, 4, 4, 2 as `4(x3),2`."""
    runs = re.findall(r"(\d+)(?:\(x(\d+)\))?", os.environ.get("SLURM_STEP_TASKS_PER_NODE", ""))
    counts = [int(count) for count, repeats in runs for _ in range(int(repeats or 1))]
    node = _number("SLURM_NODEID")
    return counts[node] if node < len(counts) else 1


def _number(name: str, default: int = 0) -> int:
    text = os.environ.get(name, "")
    return int(text) if text.isdigit() else default
