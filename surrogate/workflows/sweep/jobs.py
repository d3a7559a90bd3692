"""The jobs of a sweep: cases, training, and the checks of warm starts. Rank-local."""

from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import median_low
from typing import Any

import numpy as np

from adapters import InputError
from adapters.files.journal import Journal
from adapters.foam.running.parameters import Parameter, Value
from adapters.foam.running.settling import Baseline
from adapters.parallel.ranks import available_cores
from openfoam_io.case.layout import time_holders, times_in
from surrogate.api.loading import load
from surrogate.api.training import train
from surrogate.models.model import Model
from surrogate.steady.model import SteadyModel
from surrogate.workflows.sweep import schedule
from surrogate.workflows.sweep.designs import design_points, spread_out
from surrogate.workflows.sweep.solving import Row, Solving, Start

MODEL = "sweep.model"
# Jobs that are not cases, under names that no case can have.
_TRAINING, _BASELINE, _CHECK = "<training>", "<baseline>", "<check>"
# The first cases are the most distant designs, so a few of them span the rest.
_BASELINE_CASES = 3
# Of the journal.
_FORMAT = 2


def _latest_time(case: Path) -> float:
    return float(
        max((time for folder in time_holders(case) for time in times_in(folder)), default=0)
    )


@dataclass
class Jobs:
    """`finish` runs those that the journal lacks, side by side, and records each as it ends."""

    folder: Path
    designs: dict[str, dict[Parameter, Value]]
    solving: Solving
    journal: Journal
    jobs: int | None
    learns: bool
    progress: Callable[[str], None]
    warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.rows: dict[str, Row] = self.journal.state.setdefault("rows", {})
        self.rounds: list[Row] = self.journal.state.setdefault("rounds", [])
        # Warm cases stay unconfirmed until one of them agrees with a cold run of its design.
        self.unconfirmed: list[str] = self.journal.state.setdefault("unconfirmed", [])
        if self.learns and (disagreement := self.journal.state.get("disagreement")):
            self._give_up(disagreement)
        self.model = load(self.folder / MODEL) if self.rounds and self.learns else None
        self.points = design_points(self.designs)
        order, varying = spread_out(self.designs)
        self.first = schedule.first_cases(varying, len(order))
        again = ("failed", *["meshed"] * (not self.solving.mesh_only))
        again += ("meshed", "unconverged") * bool(self.journal.changed)
        self.waiting = [n for n in order if n not in self.rows or self.rows[n]["status"] in again]
        self.ends: dict[str, float] = self.journal.state.setdefault("ends", {})
        if kept := [name for name in self.waiting if self._has_gone_on(name)]:
            self.warnings.append(f"solved by hand since, and so left alone: {', '.join(kept)}")
            self.waiting = [name for name in self.waiting if name not in kept]
        if done := len(order) - len(self.waiting):
            self.progress(f"resuming: {done} of {len(order)} cases are done")
        for name in self.waiting:
            self.rows.pop(name, None)
        if self.journal.state.setdefault("format", 1 if self.rows else _FORMAT) < _FORMAT:
            self._migrate()

    def _migrate(self) -> None:
        """Format 1 had other default reference values, which must not share a table with ours."""
        for name, row in self.rows.items():
            try:
                row |= self.solving.read_again(self.folder / name) if "time" in row else {}
            except InputError as error:
                self.warnings.append(f"{name} keeps the numbers of an earlier release: {error}")
        if warm := [name for name, row in self.rows.items() if row["start"] == "warm"]:
            names = ", ".join(warm)
            self.warnings.append(
                f"an earlier release did not check that these had settled: {names}"
            )
        self.journal.state["format"] = _FORMAT
        self.journal.save()

    def _has_gone_on(self, name: str) -> bool:
        return name in self.rows and _latest_time(self.folder / name) > self.ends[name]

    def finish(self) -> None:
        running: dict[Future, str] = {}
        with ThreadPoolExecutor(self.jobs or len(available_cores())) as pool:
            try:
                while True:
                    while len(running) < self._slots() and (job := self._next(running)):
                        running[pool.submit(job[1])] = job[0]
                    if not running:
                        return
                    for ended in wait(running, return_when=FIRST_COMPLETED).done:
                        self._record(running.pop(ended), ended.result())
            finally:
                self.solving.children.stop()

    def _slots(self) -> int:
        """By default as many cases as fill the cores, once one has shown how many it takes."""
        if self.jobs:
            return self.jobs
        ranks = [row["ranks"] for row in self.rows.values()] or [self.solving.template.ranks]
        return max(1, len(available_cores()) // max(ranks))

    def _next(self, running: dict[Future, str]) -> tuple[str, Callable[[], Any]] | None:
        solved = {name: row for name, row in self.rows.items() if row["status"] == "converged"}
        rows, left = list(solved.values()), len(self.waiting)
        if self.unconfirmed and _CHECK not in running.values():
            first = self.unconfirmed[0]
            self.progress(f"solving {first} again from a cold start, to check the warm starts")
            return _CHECK, lambda: self.solving.disagreement(
                self.folder / first, self.designs[first]
            )
        if self.model and self.learns and self.waiting and "baseline" not in self.journal.state:
            if _BASELINE in running.values():
                return None
            return _BASELINE, lambda: self._measure_baseline(solved)
        if self.learns and _TRAINING not in running.values():
            seconds = schedule.training_seconds(rows, self.rounds, left, self.first)
            if seconds:
                self.progress(f"training on {len(solved)} cases for {seconds:.0f} s")
                record = {"cases": len(solved), "left": left, "seconds": seconds}
                return _TRAINING, lambda: (record, self._train(list(solved), seconds))
        if not self.waiting:
            return None
        name = self.waiting.pop(0)
        start = self._start(name, solved)
        number, design = len(self.rounds) if start else 0, self.designs[name]
        return (
            name,
            lambda: self.solving.case(self.folder / name, design, start) | {"model": number},
        )

    def _start(self, name: str, solved: dict[str, Row]) -> Start | None:
        rows = list(solved.values())
        if not isinstance(self.model, SteadyModel) or schedule.warm_starts_harm(rows, self.rounds):
            return None
        state = self.journal.state
        if (baseline := state.get("baseline")) is None or state.get("disagreement"):
            return None
        alike: dict[str, dict[Path, np.ndarray]] = defaultdict(dict)
        for other, row in solved.items() if schedule.blend_is_next(rows, self.rounds) else ():
            alike[row["mesh"]][self.folder / other] = self.points[other] - self.points[name]
        enough = {mesh: cases for mesh, cases in alike.items() if len(cases) >= self.first}
        return Start(self.model, enough, Baseline(**baseline))

    def _measure_baseline(self, solved: dict[str, Row]) -> Baseline | InputError:
        cold = {name: row["iterations"] for name, row in solved.items() if row["start"] == "cold"}
        cases = [self.folder / name for name in cold][:_BASELINE_CASES]
        try:
            return self.solving.baseline(cases, median_low(cold.values()))
        except InputError as error:
            return error

    def _train(self, names: list[str], seconds: float) -> Model | InputError:
        try:
            return train(
                [self.folder / name for name in names],
                minutes=seconds / 60,
                base=self.model,
                hold_back=False,
                progress=lambda _: self.solving.children.check(),
            )
        except InputError as error:
            return error

    def _record(self, name: str, result: Any) -> None:
        if name == _BASELINE:
            if isinstance(result, InputError):
                self._give_up(f"warm runs could not be checked: {result}")
            else:
                self.journal.state["baseline"] = asdict(result)
                self.warnings += result.warnings()
        elif name == _CHECK:
            self._record_check(result)
        elif (
            name != _TRAINING
            and result["start"] == "warm"
            and self.journal.state.get("disagreement")
        ):
            self.waiting.append(name)
        elif name != _TRAINING:
            self.rows[name] = row = result
            if row["start"] == "warm" and "disagreement" not in self.journal.state:
                self.unconfirmed.append(name)
            self.ends[name] = _latest_time(self.folder / name)
            costs = f"{row['start']}, {row['iterations']} iterations, {row['seconds']:.0f} s"
            outcome = row.get("error") or f"{row['status']} ({costs})"
            self.progress(f"{len(self.rows)}/{len(self.designs)}  {name}: {outcome}")
            if row["status"] == "finished" and self.learns:
                self._give_up("the case is transient or has no residualControl to end a run early")
        elif isinstance(result[1], InputError):
            self._give_up(str(result[1]))
        else:
            record, self.model = result
            self.model.save(self.folder / MODEL)  # type: ignore[union-attr]
            self.rounds.append(record)
            self.warnings += [w for w in result[1].training["warnings"] if w not in self.warnings]
        self.journal.save()

    def _record_check(self, disagreement: str | None) -> None:
        """A flow may have several steady states, of which the user expects the cold one."""
        if disagreement:
            disagreement = f"the warm run of {self.unconfirmed[0]} {disagreement}"
            self._give_up(f"{disagreement}; all cases are solved cold")
            for name in (name for name in self.unconfirmed if not self._has_gone_on(name)):
                del self.rows[name]
                self.waiting.append(name)
        self.journal.state["disagreement"] = disagreement
        self.unconfirmed.clear()

    def _give_up(self, reason: str) -> None:
        self.learns = False
        self.warnings.append(f"nothing more is learned, since {reason}")
