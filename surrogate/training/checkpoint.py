"""The state of a training run on disk, so that the same command goes on after an interrupt."""

import hashlib
import time

from surrogate.inputs.shape import PREFIX
from surrogate.models.model_file import check_destination, read_model, write_model
from surrogate.training.cases import TrainingSet
from surrogate.training.members import Members

_SAVE_SECONDS = 15


class Checkpoint:
    """The optimisers' state in the file `job.checkpoint`, if any. Rank 0 alone touches the file."""

    def __init__(self, cases: TrainingSet, members: Members) -> None:
        self.job, self.members, self.key = cases.job, members, _key(cases, members)
        # At least twenty times in a short run.
        self.interval = min(_SAVE_SECONDS, 60 * self.job.minutes / 20)
        self.due = time.monotonic() + self.interval

    def restore(self) -> float:
        """Collective: load a checkpoint of this same run, and return the fraction that is done."""
        ranks, path = self.job.ranks, self.job.checkpoint
        if path is None:
            return 0.0
        ranks.on_root(lambda: check_destination(path))
        if not ranks.on_root(path.exists):
            return 0.0
        tensors, description = ranks.on_root(lambda: read_model(path))
        if description.get("run") != self.key:
            self.job.progress(f"{path} is from other cases or options, so training starts anew")
            return 0.0
        self.members.restore(tensors)
        self.job.progress(f"resuming from {path}, at {description['done']:.0%}")
        return description["done"]

    def save(self, done: float, at_once: bool = False) -> None:
        """Rank-local: write the checkpoint if one is due, or else only `at_once`."""
        started = time.monotonic()
        if self.job.checkpoint and self.job.ranks.is_root and (at_once or started > self.due):
            description = {"run": self.key, "done": done}
            write_model(self.job.checkpoint, self.members.state(), description)
            # A large network must not spend its time on being saved.
            self.due = started + max(self.interval, 50 * (time.monotonic() - started))


def _key(cases: TrainingSet, members: Members) -> str:
    """A digest of all that must be the same for a run to resume."""
    job, shapes = cases.job, [(name, x.shape) for name, x in members.state().items()]
    base = job.base and {name: x for name, x in job.base.training.items() if name != "sources"}
    identity: list[object] = [job.minutes, job.steps, job.seed, shapes, base]
    for name, item in cases.training_range.inputs.items():
        identity.append(f"{name} {item.low[0]:.5g} {item.high[0]:.5g}")
    for case in cases.summaries:
        # The last digits of the shape numbers depend on the ranks.
        numbers = sorted(case.conditions.numbers.items())
        rounded = [f"{name} {x:.5g}" for name, x in numbers if not name.startswith(PREFIX)]
        identity += [case.name, case.cells, case.time, list(case.dimensions), rounded]
    return hashlib.sha256(repr(identity).encode()).hexdigest()
