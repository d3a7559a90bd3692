"""`Solver`: OpenFOAM on one working copy. Every workflow runs its cases through it."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from adapters.foam.case.solver_case import SolverCase
from adapters.foam.flow.reference import Reference
from adapters.foam.reading.manifest import BACKUP
from adapters.foam.running import overrides, starts
from adapters.foam.running.parameters import Design
from adapters.foam.running.processes import Processes
from adapters.foam.running.runs import LOG, Run, run_logged, run_solver, solver_command
from adapters.foam.running.settling import Continuation
from adapters.foam.running.template import Template
from adapters.foam.warm_start.start_time import check_later_start
from adapters.foam.writing.copying import copy_setup, draft_folder, setup_digest
from adapters.foam.writing.transaction import transaction
from adapters.parallel import Ranks
from openfoam_io import InputError, Layout, ProgressCallback, Time, is_transient, times_in
from openfoam_io.case.controls import control_dictionary, start_time, stops_early
from openfoam_io.case.force_histories import force_history
from openfoam_io.case.function_objects import functions_of
from openfoam_io.case.layout import remove_times, time_holders


class RunPlan(NamedTuple):
    """How a case would run. `digest` changes with its set-up and its fields at `start`."""

    start: Time
    digest: str
    has_function_objects: bool


class Solver:
    """Collective: prepares, runs, continues, watches and stops the working copy in `folder`.

    `like` is an open case on the same mesh, usually the one that is copied. It gives the ranks,
    the region, the decomposition and the user's conditions. Without it there is one rank, and the
    folder alone says how it is laid out. Rank 0 edits the files and launches the programs, which
    `processes.stop()` ends from any thread.

    A program that fails gives a `Run` with a `failure`, since the caller may have another start
    to try. `raise_for_failure` makes that an `InputError`, which is what bad input raises.
    """

    def __init__(
        self, folder: Path, like: SolverCase | None = None, processes: Processes | None = None
    ) -> None:
        self.folder, self.like, self.processes = folder, like, processes or Processes()
        self.ranks = like.ranks if like else Ranks()

    @staticmethod
    def plan(case: SolverCase) -> RunPlan:
        """Rank-local: what a workflow may need to know of a case before it copies it."""
        start = start_time(case.layout)
        digest = setup_digest(case.path, [start.name])
        return RunPlan(start, digest, bool(functions_of(case.layout).entries))

    # A place to work in.

    @staticmethod
    @contextmanager
    def temporary(
        beside: Path, label: str, like: SolverCase | None = None, processes: Processes | None = None
    ) -> Iterator[Solver]:
        """A solver in a hidden folder beside a case, which is removed at the end of the block.

        Raises `InputError` if the solver of `like` is not installed.
        """
        ranks = like.ranks if like else Ranks()
        with draft_folder(ranks.on_root(lambda: _sibling(beside, label)), ranks) as folder:
            solver = Solver(folder, like, processes)
            solver._check_installed()
            yield solver

    @contextmanager
    def locked(self, progress: ProgressCallback) -> Iterator[None]:
        """Keep other commands out of the copy's parent folder, and stop all programs at the end.

        Raises `InputError` if the solver of `like` is not installed.
        """
        self._check_installed()
        with ExitStack() as stack:
            lock = self.processes.working_in(self.folder.parent, progress)
            self.ranks.on_root(lambda: stack.enter_context(lock), idle=True)
            yield

    # Preparing the copy. The first three replace what the folder holds.

    def make(self, template: Template, design: Design) -> int:
        """Build and mesh a design. Returns the number of ranks that its solver will run on."""
        layout = self._replace(lambda: template.make(self.folder, design, self.processes))
        return len(layout.partitions)

    def copy_cold(self, case: SolverCase, setup: Time) -> None:
        """Copy a case with its initial fields at `setup` as they were before any warm start."""
        self._replace(lambda: starts.cold_copy(case.layout, setup, self.folder))

    def copy_results(self, case: SolverCase, time: Time, count: int = 1) -> None:
        """Copy a case so that it goes on from `time`, with the last `count` times up to that."""
        kept = [earlier for earlier in case.times if earlier <= time][-count:] or [time]
        self._replace(lambda: copy_setup(case.layout, time, self.folder, since=kept[0]))

    def initialise(self, source: Path | None = None) -> Run:
        """Give the copy the mapped results of the solved case `source`, or else potential flow."""

        def run() -> Run:
            if source:
                command = starts.prepare_map_fields(self._layout(), source)
            else:
                command = starts.prepare_potential_foam(self._layout())
            return run_logged(command, self.folder / "log.start", self.processes)

        try:
            return self.ranks.on_root(run, idle=True)
        except InputError as error:
            return Run(failure=str(error))

    # Running and continuing.

    def run(self) -> Run:
        """Run the solver as the case sets it up. Its output goes to log.solver."""

        def run(layout: Layout) -> Run:
            if not _has_criteria(layout):
                return run_solver(layout, self.processes)
            # Converged results are learned from, and the solver may have to go on from them.
            with overrides.overridden(control_dictionary(layout), overrides.FULL_PRECISION):
                return run_solver(layout, self.processes)

        return self.ranks.on_root(lambda: run(self._layout()), idle=True)

    def end_at(self, time: float, interval: float) -> None:
        """Have later runs go from the latest time to `time`, and write at every `interval`."""
        self.ranks.on_root(lambda: overrides.end_at(self._layout(), time, interval))

    def run_until(self, time: float, interval: float) -> Run:
        """`end_at`, and `run`. Raises `InputError` if the solver stops early without failing."""
        self.end_at(time, interval)
        run = self.run()
        if not run.failure and self.latest_time() < time - interval / 2:
            raise InputError(self.folder / LOG, f"the solver stopped before time {time:g}")
        return run

    def check_restart(self, source: Time, target: Time) -> None:
        """Raise `InputError` unless the solver would go on from a new time `target`."""
        self.ranks.on_root(lambda: check_later_start(self._layout(), source, target))

    def discard_after(self, time: float) -> None:
        """Remove all later times, and the backup of any warm start, which makes that final."""

        def discard() -> None:
            with transaction(self.folder):
                shutil.rmtree(self.folder / BACKUP, ignore_errors=True)
            remove_times(self.folder, lambda later: later > time)

        self.ranks.on_root(discard)

    # Watching, and judging how a run ended.

    def open(self) -> SolverCase:
        """The copy as it is on disk now, with its mesh read anew."""
        layout = self.ranks.on_root(self._layout)
        return SolverCase(layout, self.ranks, None, self.like.supplied if self.like else {})

    def reopen(self) -> SolverCase:
        """Like `open`, but with the mesh that `like` has already read."""
        return self.like.reopened(self.ranks.on_root(self._layout)) if self.like else self.open()

    def watch(self, reference: Reference, means: bool = False) -> Continuation:
        """The outputs of a solved steady copy, and the means to take it on until they settle."""
        return Continuation(self.reopen(), reference, self.processes, means)

    def record_forces(self, patches: list[str], level: float | None) -> None:
        """Have later runs write the force on these patches at every iteration.

        An absolute pressure is counted from `level`, in Pa. For a kinematic one that is None.
        """
        self.ranks.on_root(lambda: overrides.record_forces(self._layout(), patches, level))

    def force_history(self) -> np.ndarray:
        """What `record_forces` has recorded, as rows of (time, x, y, z)."""
        region = self.like.layout.region if self.like else ""
        folder = self.folder / "postProcessing" / region / overrides.FORCES
        return self.ranks.on_root(lambda: force_history(folder))

    def latest_time(self) -> float:
        """The latest time on disk. Without `like`, the folder need not have a mesh."""
        if self.like:
            return float(self.ranks.on_root(self._layout).times[-1])
        times = (time for holder in time_holders(self.folder) for time in times_in(holder))
        return float(max(times, default=0))

    def has_criteria(self) -> bool:
        """Whether the case is steady, and has criteria that end a run once it has converged."""
        return self.ranks.on_root(lambda: _has_criteria(self._layout()))

    def raise_for_failure(self, run: Run) -> None:
        """Raise an `InputError` that names the log and the cause, if the solver failed."""
        if run.failure:
            raise InputError(self.folder / LOG, f"the solver failed with {run.failure}")

    def convergence_error(self, run: Run) -> InputError | None:
        """The error to report if a steady run missed its criteria or met an emergency stop."""
        layout = self.ranks.on_root(self._layout)
        if run.converged or is_transient(layout) or not (run.aborted or stops_early(layout)):
            return None
        cause = f"did not converge in {run.iterations} iterations"
        if run.unsettled:
            cause += f": {', '.join(run.unsettled)} had not settled"
        return InputError(self.folder, cause)

    def _layout(self) -> Layout:
        if self.like is None:
            return Layout(self.folder)
        return Layout(self.folder, self.like.layout.region, self.like.layout.decomposed)

    def _check_installed(self) -> None:
        if case := self.like:
            self.ranks.on_root(lambda: solver_command(case.layout))

    def _replace(self, fill: Callable[[], Layout]) -> Layout:
        self.ranks.on_root(lambda: shutil.rmtree(self.folder, ignore_errors=True))
        return self.ranks.on_root(fill)


def _has_criteria(layout: Layout) -> bool:
    return stops_early(layout) and not is_transient(layout)


def _sibling(case: Path, label: str) -> Path:
    """Beside the case if possible: all nodes see that, and includes that leave it still work."""
    parent = case.resolve().parent
    if not os.access(parent, os.W_OK):
        parent = Path(tempfile.gettempdir())
    return parent / f"{case.resolve().name}.{label}"
