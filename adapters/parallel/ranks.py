"""The ranks of a job. Serial is one rank, and needs no MPI library."""

from __future__ import annotations

import os
import pickle
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from adapters.parallel.launcher import is_open_mpi, launch, remedy
from openfoam_io import InputError

# The attribute of an error that names the communicator whose ranks all raise it already.
_RAISED_ON = "_raised_on_all_ranks_of"


class Ranks:
    """Collective operations that never leave a rank waiting for one that has failed.

    Each of them starts by asking whether any rank has failed. A rank that raises inside
    `together()` answers that question on its way out, whichever operation the others have
    reached, and then every rank raises the same error.

    `comm` is an mpi4py communicator, or None for serial. Methods are collective.
    """

    def __init__(self, comm: Any = None) -> None:
        self.comm = comm
        self.rank: int = 0 if comm is None else comm.Get_rank()
        self.size: int = 1 if comm is None else comm.Get_size()

    @staticmethod
    def of(comm: Any) -> Ranks:
        """Rank-local: from an mpi4py communicator, a `Ranks`, or None for serial."""
        return comm if isinstance(comm, Ranks) else Ranks(comm)

    @property
    def is_root(self) -> bool:
        """Whether this is rank 0, which prints, decides by the clock and starts solvers."""
        return self.rank == 0

    @contextmanager
    def together(self) -> Iterator[None]:
        """Collective: if the block raises on any rank, it raises that error on all of them."""
        try:
            yield
        except Exception as error:
            if getattr(error, _RAISED_ON, None) is not self.comm or self.comm is None:
                self._agree(error)
            raise
        self._agree(None)

    def on_root[Value](self, action: Callable[[], Value], idle: bool = False) -> Value:
        """Run `action` on rank 0, and give every rank its result or its error.

        With `idle`, the other ranks sleep meanwhile and leave their cores to a child process.
        """
        with self.together():
            result: Any = action() if self.is_root else None
            self._agree(None, pause=0.02 if idle else 0)
        return self._gather(result)[0]

    def barrier(self) -> None:
        """Wait until every rank is here."""
        self._agree(None)

    def gather_all[Value](self, value: Value) -> list[Value]:
        """Every rank's `value`, in the order of the ranks. It is pickled, so keep it small."""
        self._agree(None)
        return self._gather(value)

    def exchange[Value](self, outgoing: list[list[Value]]) -> list[Value]:
        """Send `outgoing[r]` to rank r, and join what arrives in the order of the senders."""
        self._agree(None)
        incoming = outgoing if self.size == 1 else self.comm.alltoall(outgoing)
        return [item for items in incoming for item in items]

    def route(self, rows: np.ndarray, destinations: np.ndarray) -> np.ndarray:
        """Send `rows[i]` to rank `destinations[i]`. Returns those that arrive, sender by sender."""
        order = np.argsort(destinations, kind="stable")
        stops = np.searchsorted(destinations[order], np.arange(1, self.size))
        return np.concatenate(self.exchange([[part] for part in np.split(rows[order], stops)]))

    def swap(self, rows: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Send `counts[r]` rows to each rank r in turn, and get as many back from each."""
        if self.size == 1:
            return rows
        self._agree(None)
        rows = np.ascontiguousarray(rows)
        arriving, sizes = np.empty_like(rows), counts * int(np.prod(rows.shape[1:]))
        _wait(self.comm.Ialltoallv([rows, sizes], [arriving, sizes]))
        return arriving

    def sum(self, values: Any) -> np.ndarray:
        """The float64 sum over ranks of equally shaped arrays."""
        local = np.array(values, np.float64, order="C")
        if self.size == 1:
            return local
        self._agree(None)
        total = np.empty_like(local)
        _wait(self.comm.Iallreduce(local, total))
        return total

    def offset(self, count: int) -> int:
        """The sum of `count` over the ranks before this one."""
        return sum(self.gather_all(count)[: self.rank])

    def on_this_node(self) -> tuple[int, int, int]:
        """This rank's number on its node, the ranks there, and how many may use its cores."""
        if self.size == 1:
            return 0, 1, 1
        from mpi4py import MPI

        node, cores = MPI.Get_processor_name(), available_cores()
        places = self.gather_all((node, cores))
        here = [rank for rank, place in enumerate(places) if place[0] == node]
        return here.index(self.rank), len(here), sum(bool(places[r][1] & cores) for r in here)

    def threads(self) -> int:
        """OMP_NUM_THREADS, or else this rank's cores divided among the ranks that may use them."""
        cores_each = len(available_cores()) // self.on_this_node()[2]
        chosen = os.environ.get("OMP_NUM_THREADS", "")
        return max(1, int(chosen) if chosen.isdigit() else cores_each)

    def _gather(self, value: Any) -> list[Any]:
        if self.size == 1:
            return [value]
        pickled = np.frombuffer(pickle.dumps(value, pickle.HIGHEST_PROTOCOL), np.uint8)
        sizes = np.empty(self.size, np.int64)
        size = np.array([pickled.size], np.int64)
        _wait(self.comm.Iallgather(size, sizes))
        joined = np.empty(sizes.sum(), np.uint8)
        _wait(self.comm.Iallgatherv(pickled, [joined, sizes]))
        return [pickle.loads(part.data) for part in np.split(joined, sizes.cumsum()[:-1])]

    def _agree(self, error: Exception | None, pause: float = 0) -> None:
        """Tell the others of this rank's `error`, if any, and raise the first that any rank has."""
        if self.size == 1:
            return
        failed, failures = np.array([error is not None], np.int32), np.zeros(1, np.int32)
        _wait(self.comm.Iallreduce(failed, failures), pause)
        if not failures[0]:
            return
        errors = self.comm.allgather(None if error is None else _portable(error))
        rank = next(rank for rank, other in enumerate(errors) if other is not None)
        first: Any = error if rank == self.rank else errors[rank]
        first.add_note(f"raised on rank {rank} of {self.size}")
        setattr(first, _RAISED_ON, self.comm)
        raise first


def _wait(request: Any, pause: float = 0) -> None:
    """MPI's own waiting spins, which starves the others where ranks outnumber cores."""
    while not request.Test():
        if pause:
            time.sleep(pause)
        else:
            os.sched_yield()


def _portable(error: Exception) -> Exception:
    try:
        return pickle.loads(pickle.dumps(error))
    except Exception:
        return RuntimeError(f"{type(error).__name__}: {error}")


def available_cores() -> set[int]:
    """Rank-local: the numbers of the cores on which this process may run."""
    if hasattr(os, "sched_getaffinity"):
        return os.sched_getaffinity(0)
    return set(range(os.cpu_count() or 1))


def world() -> Ranks:
    """Collective: all the ranks that mpirun or srun started, or else one, without loading MPI.

    Raises InputError if the launcher does not belong to the MPI library that mpi4py loads.
    """
    place = launch()
    if place is None or place.size == 1:
        return Ranks()
    launched = place.least_size
    try:
        import mpi4py

        mpi4py.rc(initialize=False, finalize=True)
        from mpi4py import MPI
    except (ImportError, RuntimeError):
        if launched == 1:
            return Ranks()
        raise InputError("mpirun", f"mpi4py finds no MPI library; {remedy()}") from None
    # Under Open MPI's launcher, MPICH aborts as it starts, and does not say why.
    suits = MPI.get_vendor()[0] == "Open MPI" or not is_open_mpi()
    if suits and not MPI.Is_initialized():
        MPI.Init_thread()
    if not MPI.Is_initialized() or MPI.COMM_WORLD.Get_size() < launched:
        library = " ".join(MPI.Get_library_version().split()[:3])
        count = place.size or "several"
        cause = f"it started {count} processes, but mpi4py's library, {library}, cannot join them"
        raise InputError("mpirun", f"{cause} into one job; {remedy()}")
    return Ranks(MPI.COMM_WORLD)
