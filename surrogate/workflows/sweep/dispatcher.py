"""Choosing a sweep's next job, running jobs side by side, and recording each. Rank-local."""

from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import median_low
from typing import Any

import numpy as np

from adapters import InputError
from adapters.foam.running import Baseline, Processes, Solver
from adapters.parallel import available_cores
from openfoam_io import CodedWarning, Progress, ProgressCallback
from surrogate.api.loading import load
from surrogate.steady.model import SteadyModel
from surrogate.workflows.sweep import jobs, schedule
from surrogate.workflows.sweep.designs import design_points, spread_out
from surrogate.workflows.sweep.state import CaseResult, Round, SweepState

MODEL = "sweep.model"
# The first cases are the most distant designs, so a few of them span the rest.
_BASELINE_CASES = 3
# A check whose cold run does not converge may cost a run to the endTime, so only so many are tried.
_MOST_CHECKS = 3


@dataclass(frozen=True)
class Job:
    """`work` is a function of `jobs` with all arguments but the last. `record` takes its result."""

    work: partial
    record: Callable[[Any], None]


@dataclass
class Dispatcher:
    """`run` does what `state` lacks, at most `most_jobs` at a time. Only `Job.work` is threaded."""

    settings: jobs.Settings
    state: SweepState
    processes: Processes
    most_jobs: int | None
    learns: bool
    progress: ProgressCallback
    warnings: list[str] = field(default_factory=list)
    model: SteadyModel | None = None

    def __post_init__(self) -> None:
        self.folder, self.designs = self.settings.folder, self.settings.designs
        if self.learns and self.state.disagreement:
            self._stop_learning(self.state.disagreement)
        if self.learns and self.state.rounds:
            self.model = SteadyModel.of(load(self.folder / MODEL), "the sweep cannot go on from it")
        self.points = design_points(self.designs)
        order, varying = spread_out(self.designs)
        self.cold_count = schedule.first_cases(varying, len(order))
        self.waiting = self._still_to_do(order)
        for name in self.waiting:
            self.state.results.pop(name, None)
        if done := len(self.state.results):
            self.progress(f"resuming: {done} of {len(order)} cases are done")
        self.warnings += self.state.migrate(self._read_again)

    def _still_to_do(self, order: list[str]) -> list[str]:
        results, again = self.state.results, {"failed"}
        if not self.settings.mesh_only:
            again.add("meshed")
        if self.state.journal.changed:
            again |= {"meshed", "unconverged"}
        names = [name for name in order if name not in results or results[name].status in again]
        if kept := [name for name in names if self._was_solved_by_hand(name)]:
            text = f"these cases have been solved by hand, and so are left alone: {', '.join(kept)}"
            self.warnings.append(CodedWarning("solved-by-hand", text))
        return [name for name in names if name not in kept]

    def _was_solved_by_hand(self, name: str) -> bool:
        state = self.state
        return name in state.results and Solver(self.folder / name).latest_time() > state.ends[name]

    def _read_again(self, name: str, result: CaseResult) -> None:
        self.settings.template.fit_coefficients(self.folder / name, self.processes)
        jobs.read_results(Solver(self.folder / name).open(), self.settings.reference, result)

    def run(self) -> None:
        """Run jobs until none is left, and save the state after each."""
        running: dict[Future, Job] = {}
        with ThreadPoolExecutor(self.most_jobs or len(available_cores())) as executor:
            try:
                while True:
                    while len(running) < self._slots() and (job := self._next_job(running)):
                        running[executor.submit(job.work, self.processes)] = job
                    if not running:
                        break
                    for future in wait(running, return_when=FIRST_COMPLETED).done:
                        self._record(running.pop(future), future)
            finally:
                self.processes.stop()
        if self.state.unconfirmed:
            text = (
                "no warm case could be checked against a cold run, since the cold runs of"
                f" {', '.join(self.state.inconclusive)} did not converge; raise the endTime, or"
                " compare a warm case with a cold run by hand"
            )
            self.warnings.append(CodedWarning("warm-starts-unchecked", text))

    def _slots(self) -> int:
        """By default as many cases as fill the cores, once one has shown how many it takes."""
        if self.most_jobs:
            return self.most_jobs
        ranks = [result.ranks for result in self.state.results.values()]
        return max(1, len(available_cores()) // max(ranks or [self.settings.template.ranks]))

    def _next_job(self, running: dict[Future, Job]) -> Job | None:
        state, busy = self.state, {job.work.func for job in running.values()}
        solved = {n: result for n, result in state.results.items() if result.status == "converged"}
        if jobs.check_warm_case not in busy and (job := self._check_job()):
            return job
        if self.model and self.learns and self.waiting and state.baseline is None:
            # The waiting cases will start warm, which they cannot without the baseline.
            return None if jobs.cold_baseline in busy else self._baseline_job(solved)
        if self.learns and jobs.train_model not in busy and (job := self._training_job(solved)):
            return job
        if not self.waiting:
            return None
        name = self.waiting.pop(0)
        plan = self._plan(name, solved)
        record = partial(self._record_case, name, len(state.rounds) if plan else 0)
        return Job(partial(jobs.solve_case, self.settings, name, plan), record)

    def _check_job(self) -> Job | None:
        untried = [name for name in self.state.unconfirmed if name not in self.state.inconclusive]
        if not untried or len(self.state.inconclusive) >= _MOST_CHECKS:
            return None
        name = untried[0]
        self.progress(f"solving {name} again from a cold start, to check the warm starts")
        work = partial(jobs.check_warm_case, self.settings, name)
        return Job(work, partial(self._record_check, name))

    def _baseline_job(self, solved: dict[str, CaseResult]) -> Job:
        cold = {n: result.iterations for n, result in solved.items() if result.start == "cold"}
        folders = [self.folder / name for name in cold][:_BASELINE_CASES]
        work = partial(jobs.cold_baseline, self.settings, folders, median_low(cold.values()))
        return Job(work, self._record_baseline)

    def _training_job(self, solved: dict[str, CaseResult]) -> Job | None:
        results, left = list(solved.values()), len(self.waiting)
        seconds = schedule.training_seconds(results, self.state.rounds, left, self.cold_count)
        if not seconds:
            return None
        self.progress(f"training on {len(solved)} cases for {seconds:.0f} s")
        work = partial(jobs.train_model, [self.folder / n for n in solved], seconds, self.model)
        return Job(work, partial(self._record_training, Round(len(solved), left, seconds)))

    def _plan(self, name: str, solved: dict[str, CaseResult]) -> jobs.WarmStartPlan | None:
        state, results = self.state, list(solved.values())
        if self.model is None or state.baseline is None or state.disagreement:
            return None
        if schedule.warm_starts_harm(results, state.rounds):
            return None
        offsets: dict[str | None, dict[Path, np.ndarray]] = defaultdict(dict)
        if schedule.blend_is_next(results, state.rounds):
            for other, result in solved.items():
                offsets[result.mesh][self.folder / other] = self.points[other] - self.points[name]
        enough = {mesh: cases for mesh, cases in offsets.items() if len(cases) >= self.cold_count}
        return jobs.WarmStartPlan(self.model, enough, state.baseline)

    def _record(self, job: Job, future: Future) -> None:
        # A case or a check has its failure in its result. The other jobs only serve the learning.
        if isinstance(error := future.exception(), InputError):
            self._stop_learning(str(error))
        else:
            job.record(future.result())
        self.state.save()

    def _record_case(self, name: str, model: int, result: CaseResult) -> None:
        state = self.state
        if result.start == "warm" and state.disagreement:
            self.waiting.append(name)
            return
        if result.start == "warm" and not state.is_checked:
            state.unconfirmed.append(name)
        result.model = model
        state.results[name], state.ends[name] = result, Solver(self.folder / name).latest_time()
        costs = f"{result.start}, {result.iterations} iterations, {result.seconds:.0f} s"
        outcome = result.error or f"{result.status} ({costs})"
        done, count = len(state.results), len(self.designs)
        text = f"{done}/{count}  {name}: {outcome}"
        # A failure is an event, which a log must not thin out.
        self.progress(text if result.error else Progress(text, "sweep", done / count))
        if result.status == "finished" and self.learns:
            self._stop_learning("the case is transient or has no residualControl to end its runs")

    def _record_baseline(self, baseline: Baseline) -> None:
        self.state.baseline = baseline
        self.warnings += baseline.warnings()

    def _record_training(self, training: Round, model: SteadyModel) -> None:
        self.model = model
        model.save(self.folder / MODEL)
        self.state.rounds.append(training)
        self.warnings += [text for text in model.training["warnings"] if text not in self.warnings]

    def _record_check(self, name: str, check: jobs.Check) -> None:
        """A flow may have several steady states, of which the user expects the cold one."""
        state = self.state
        if not check.is_conclusive:
            state.inconclusive.append(name)
            return
        if check.disagreement:
            state.disagreement = f"the warm run of {name} {check.disagreement}"
            self._stop_learning(f"{state.disagreement}; all cases are solved cold")
            for warm in state.unconfirmed:
                if not self._was_solved_by_hand(warm):
                    del state.results[warm]
                    self.waiting.append(warm)
        state.is_checked, state.unconfirmed = True, []

    def _stop_learning(self, reason: str) -> None:
        self.learns = False
        text = f"the sweep has stopped training, since {reason}"
        self.warnings.append(CodedWarning("training-stopped", text))
