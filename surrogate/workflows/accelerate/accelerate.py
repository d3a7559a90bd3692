"""`accelerate`: turns of the solver and of BCAT on a copy of a case, and one series of both."""

import hashlib
import math
import os
import shutil
import time as clock
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Any

from adapters import Case, InputError, SolverCase, open_series
from adapters.files.journal import Journal
from adapters.files.output import write_csv
from adapters.foam.flow.flow import Flow
from adapters.foam.flow.reference import Reference
from adapters.foam.flow.summary import flow_summary
from adapters.foam.running.children import working_in
from adapters.foam.running.runs import solver_command
from adapters.foam.running.working_copy import WorkingCopy
from adapters.foam.warm_start.start_time import check_later_start
from adapters.foam.writing.copying import copy_setup, setup_digest
from adapters.vtk.writing.step import PREDICTED, Step
from openfoam_io import Time
from openfoam_io.case.controls import start_time
from openfoam_io.case.function_objects import functions_of
from openfoam_io.runtime.parse_cache import unchanging_files
from surrogate.models.model import Model
from surrogate.networks.bcat.network import INPUT_FRAMES
from surrogate.transient.model import TransientModel
from surrogate.workflows.accelerate.trust import sound_frames, trusted_steps

# A shorter rollout does not pay for handing back.
_SHORTEST = 3


def accelerate(
    model: Model,
    case: Case,
    folder: str | os.PathLike[str],
    until: float,
    *,
    force: bool = False,
    progress: Callable[[str], None] = lambda _: None,
    **reference: Any,
) -> dict[str, Any]:
    """Collective: continue a copy of the case, in `folder`, up to the time `until`.

    It ends on the solver's own frames. A second call resumes the first, or takes it further.
    `reference` is that of `adapters.summarise`.
    """
    started, folder, ranks = clock.monotonic(), Path(folder), case.ranks
    with ranks.together(), ExitStack() as held:
        if (
            not isinstance(model, TransientModel)
            or model.interval is None
            or "U" not in model.fields
        ):
            raise InputError(model.name, "is not a BCAT model of U with a known interval")
        if not isinstance(case, SolverCase) or not case.is_transient() or case.layout.region:
            raise InputError(case.path, "is not a transient OpenFOAM case of one region")
        first = ranks.on_root(lambda: start_time(case.layout))
        if not first + model.interval / 2 < until < math.inf:
            raise InputError("--until", f"must lie beyond {first}, where the solver starts")
        if folder.resolve().is_relative_to(case.path.resolve()):
            raise InputError(folder, "lies in the case, which is never changed")
        Reference(**reference).completed(case.layout).patch_names(case)
        turns = _Turns(model, case, folder, first, force, progress)
        ranks.on_root(lambda: turns.prepare(held))
        turns.run(until)
        rows = turns.write(Reference(**reference))
    predicted = sum(row["source"] == "predicted" for row in rows)
    return {
        "case": str(turns.root),
        "output": f"{turns.root}.pvd",
        "csv": f"{turns.root}.csv",
        "solved": len(rows) - predicted,
        "predicted": predicted,
        "seconds": round(clock.monotonic() - started, 1),
        "warnings": list(turns.warnings),
    }


class _Turns:
    """Only rank 0 has `copy` and `journal`, whose state has the time `reached` and `rollouts`."""

    def __init__(
        self,
        model: TransientModel,
        original: SolverCase,
        folder: Path,
        first: Time,
        force: bool,
        progress: Callable[[str], None],
    ) -> None:
        self.model, self.original, self.first, self.force = model, original, first, force
        self.root, self.ranks, self.progress = folder / original.name, original.ranks, progress
        self.interval, self.warnings = model.interval or 0.0, dict[str, None]()

    def prepare(self, held: ExitStack) -> None:
        layout, root = self.original.layout, self.root
        solver_command(layout)
        children = held.enter_context(working_in(root.parent, self.progress))
        weights = (
            w.detach().cpu().numpy().tobytes() for w in self.model.network.module.parameters()
        )
        task = {"case": str(layout.root.resolve()), "start": self.first.name}
        task["set-up"] = setup_digest(layout.root, [self.first.name])
        task["model"] = hashlib.sha256(b"".join(weights)).hexdigest()
        outputs = [Path(f"{root}{end}") for end in ("", ".pvd", ".csv")]
        self.journal = Journal(root.with_name(f".{root.name}.accelerate.json"), task, outputs)
        self.copy = WorkingCopy(root, layout.decomposed, self.interval, children)
        if self.journal.state:
            state = self.journal.state
            if state.pop("finished", False):
                # Any later times are the user's own results.
                state["reached"] = float(self.copy.layout.times[-1])
                self.journal.save()
            self.progress(f"resuming from time {state['reached']:g}")
            self.copy.drop_after(state["reached"])
            return
        shutil.rmtree(root, ignore_errors=True)
        earlier = [time for time in layout.times if time <= self.first] or [self.first]
        copy_setup(layout, self.first, root, since=earlier[-INPUT_FRAMES:][0])
        self.journal.state = {"reached": float(self.first), "rollouts": {}}
        self.journal.save()

    def run(self, until: float) -> None:
        ranks, pause = self.ranks, INPUT_FRAMES
        self.case = self.original.copy_at(ranks.on_root(lambda: self.copy.layout))
        while True:
            reached = ranks.on_root(lambda: self.journal.state["reached"])
            if (left := math.ceil((until - reached) / self.interval - 0.02)) < 1:
                return ranks.on_root(self._finish)
            self.case = self.case.reopened()
            # The solver's frames after a rollout fill the next window; a last few end the run.
            steps = self._roll_out(left - _SHORTEST, until)
            frames = min(left - steps, INPUT_FRAMES if steps else pause)
            pause = INPUT_FRAMES if steps else 2 * pause
            end = reached + (steps + frames) * self.interval
            if not ranks.on_root(lambda: self._solve(reached, steps, end), idle=True):  # noqa: B023
                self.warnings[f"the solver failed from a prediction after time {reached:g}"] = None
                end = reached + min(left, steps + frames) * self.interval
                ranks.on_root(lambda: self._solve(reached, 0, end), idle=True)  # noqa: B023
                steps = 0
            self.progress(f"time {end:g}: {steps} frames predicted, then the solver")

    def _finish(self) -> None:
        self.journal.state["finished"] = True
        self.journal.save()

    def _roll_out(self, most: int, until: float) -> int:
        """Collective: hand the solver the last sound frame. Returns how many there were."""
        model, case = self.model, self.case
        # Function objects may write times of their own in between.
        whole = (t for t in reversed(case.times) if set(model.fields) <= set(case.field_names(t)))
        recent = sorted(islice(whole, INPUT_FRAMES))
        is_full = len(recent) == INPUT_FRAMES and recent[0] > 0
        if most < _SHORTEST or not is_full or any(map(case.holds_prediction, recent)):
            return 0
        try:
            with self.ranks.together():
                self.ranks.on_root(lambda: self.copy.end_at(until + self.interval))
                start = model.start(case, None, self.force)
                # Even with `force`, what the network cannot foresee is left to the solver.
                if causes := start.foresight.causes(_SHORTEST):
                    raise InputError(case.path, causes[0])
                most = int(min(most, start.foresight.steps))
                following = Time(repr(start.times[-1] + self.interval))
                self.ranks.on_root(
                    lambda: check_later_start(case.layout, start.times[-1], following)
                )
                frames = sound_frames(
                    model, start, case, min(most, trusted_steps(model, start, case))
                )
                with unchanging_files():
                    last = deque(enumerate(frames, 1), maxlen=1)
                if not last or last[0][0] < _SHORTEST:
                    self.warnings["at times the model was too poor, and the solver went on"] = None
                    return 0
                steps, frame = last[0]
                self.warnings |= dict.fromkeys([*frame.warnings, *frame.warm_start().warnings])
                return steps
        except InputError as error:
            self.warnings[f"the solver went on alone: {error.cause}"] = None
            return 0

    def _solve(self, reached: float, steps: int, end: float) -> bool:
        """Rank-local: whether the solver got there. Failing from its own frames is an error."""
        state = self.journal.state
        if failure := self.copy.solve_until(end).failure:
            self.copy.drop_after(reached)
            if not steps:
                raise InputError(self.root / "log.solver", f"the solver failed with {failure}")
            return False
        state["reached"] = float(self.copy.layout.times[-1])
        state["rollouts"] |= {repr(reached): steps} if steps else {}
        self.journal.save()
        self.copy.drop_after(state["reached"])
        return True

    def write(self, reference: Reference) -> list[dict[str, Any]]:
        """Collective. Rollouts are made again, which costs less than keeping them would."""
        self.progress("writing the series")
        if self.ranks.on_root(lambda: bool(functions_of(self.case.layout).entries)):
            self.warnings["the case's function objects saw only the solved times"] = None
        self.case = self.case.reopened()
        rows = []
        with open_series(f"{self.root}.pvd", self.ranks) as series, unchanging_files():
            for step, flow in self._frames():
                series.add(step)
                source = "predicted" if step.conditions[PREDICTED] else "solved"
                rows.append({"time": step.time, "source": source, **flow_summary(flow, reference)})
        self.ranks.on_root(lambda: write_csv(Path(f"{self.root}.csv"), rows))
        return rows

    def _frames(self) -> Iterator[tuple[Step, Flow]]:
        model, case = self.model, self.case
        rollouts = self.ranks.on_root(lambda: self.journal.state["rollouts"])
        for time in case.result_times():
            if time > self.first:
                own = case.at(time)
                fields = own.finite_fields(own.solved_fields(time), time)
                step = Step(own, time, conditions={PREDICTED: 0})
                for name, values in fields.items():
                    step.add(name, values, time, predicted=False)
                yield step, Flow(own, fields, time, solved=True)
            if steps := rollouts.get(repr(float(time))):
                for frame in model.rollout(case, steps, time, force=True):
                    yield frame.as_step(), Flow(case, frame, frame.source)
