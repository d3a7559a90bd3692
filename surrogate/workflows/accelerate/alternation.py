"""Letting the model and the solver take turns on the working copy."""

import math
from collections import deque
from dataclasses import dataclass, field
from itertools import islice

from adapters import InputError, SolverCase
from adapters.files import Journal
from adapters.foam.running import Solver
from openfoam_io import CodedWarning, Progress, ProgressCallback, Time, unchanging_files
from surrogate.networks.bcat.network import INPUT_FRAMES
from surrogate.transient.model import TransientModel
from surrogate.workflows.accelerate.trust import sound_frames, trusted_steps

# A shorter rollout does not pay for handing back.
_SHORTEST = 3


@dataclass
class Alternation:
    """Collective: turns from the time `start` on, with a frame at every `interval`.

    Only rank 0 writes the `journal`.
    """

    model: TransientModel
    start: Time
    interval: float
    solver: Solver
    journal: Journal
    force: bool
    progress: ProgressCallback
    # The time up to which the copy's results are final.
    reached: float = 0.0
    # The number of predicted frames after each time, by the `repr` of that time as a float.
    rollouts: dict[str, int] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def prepare(self, case: SolverCase) -> None:
        """Copy the case, or resume in the copy that the journal knows of."""
        if stored := self.journal.state:
            self.reached, self.rollouts = stored["reached"], stored["rollouts"]
            if stored.get("finished"):
                # Any later times are the user's own results.
                self.reached = self.solver.latest_time()
            self.progress(f"resuming from time {self.reached:g}")
            self.solver.discard_after(self.reached)
        else:
            self.solver.copy_results(case, self.start, INPUT_FRAMES)
            self.reached = float(self.start)
        self._save()

    def run_until(self, until: float) -> SolverCase:
        """Take turns up to `until`, and return the copy."""
        case, start, pause = self.solver.open(), self.start, INPUT_FRAMES
        while (left := math.ceil((until - self.reached) / self.interval - 0.02)) > 0:
            # The solver's frames after a rollout fill the next window; a last few end the run.
            predicted = self._roll_out(case, left - _SHORTEST, until)
            frames = min(left, predicted + (INPUT_FRAMES if predicted else pause))
            pause = INPUT_FRAMES if predicted else 2 * pause
            end = self.reached + frames * self.interval
            predicted = self._solve(end, predicted)
            text = f"time {end:g}: {predicted} frames predicted, then the solver"
            self.progress(Progress(text, "accelerate", min((end - start) / (until - start), 1)))
            case = case.reopened()
        self._save(finished=True)
        return case

    def _roll_out(self, case: SolverCase, most: int, until: float) -> int:
        """Hand the solver the last sound frame of a rollout. Returns how many there were."""
        model = self.model
        # Function objects may write times of their own in between.
        whole = (t for t in reversed(case.times) if set(model.fields) <= set(case.field_names(t)))
        recent = sorted(islice(whole, INPUT_FRAMES))
        is_full = len(recent) == INPUT_FRAMES and recent[0] > 0
        if most < _SHORTEST or not is_full or any(map(case.holds_prediction, recent)):
            return 0
        try:
            with case.ranks.together():
                self.solver.end_at(until + self.interval, self.interval)
                start = model.start(case, None, self.force)
                # Even with `force`, what the network cannot foresee is left to the solver.
                if causes := start.foresight.causes(_SHORTEST):
                    raise InputError(case.path, causes[0])
                last_time = start.times[-1]
                self.solver.check_restart(last_time, Time(repr(last_time + self.interval)))
                most = int(min(most, start.foresight.steps, trusted_steps(model, start, case)))
                with unchanging_files():
                    last = deque(enumerate(sound_frames(model, start, case, most), 1), maxlen=1)
                if not last or last[0][0] < _SHORTEST:
                    text = "at times the model was too poor to trust, so the solver went on alone"
                    self.warnings.append(CodedWarning("poor-model", text))
                    return 0
                steps, frame = last[0]
                self.warnings += [*frame.warnings, *frame.warm_start().warnings]
                return steps
        except InputError as error:
            text = f"the solver went on alone: {error.cause}"
            self.warnings.append(CodedWarning("no-rollout", text))
            return 0

    def _solve(self, end: float, predicted: int) -> int:
        """Solve up to `end`, after so many predicted frames. Returns how many of those stand."""
        run = self.solver.run_until(end, self.interval)
        if run.failure:
            self.solver.discard_after(self.reached)
            if not predicted:
                self.solver.raise_for_failure(run)
            text = f"the solver failed from a prediction after time {self.reached:g}"
            self.warnings.append(CodedWarning("failed-from-prediction", text))
            return self._solve(end, 0)
        if predicted:
            self.rollouts[repr(self.reached)] = predicted
        self.reached = self.solver.latest_time()
        self._save()
        self.solver.discard_after(self.reached)
        return predicted

    def _save(self, finished: bool = False) -> None:
        self.journal.state = {"reached": self.reached, "rollouts": self.rollouts}
        if finished:
            self.journal.state["finished"] = True
        self.solver.ranks.on_root(self.journal.save)
