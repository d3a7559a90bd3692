"""The state of a training run on disk, so that the same command goes on after an interrupt."""

import hashlib
import time
from pathlib import Path

from surrogate.models.model_file import check_destination, read_model, write_model
from surrogate.training.job import Job
from surrogate.training.optimiser import Soap


class Checkpoint:
    """Rank 0 alone touches the file. `identity` is all that must be the same to resume."""

    def __init__(self, job: Job, optimiser: Soap, identity: object, interval: float) -> None:
        self.job, self.optimiser, self.interval = job, optimiser, interval
        self.key = hashlib.sha256(repr((identity, job.minutes, job.seed)).encode()).hexdigest()
        self.due = time.monotonic() + interval

    def restore(self) -> float:
        """Collective: how much of the run is done already."""
        if (path := self.job.checkpoint) is None:
            return 0.0

        def read(path: Path) -> tuple | None:
            check_destination(path)
            return read_model(path) if path.exists() else None

        if (found := self.job.ranks.on_root(lambda: read(path))) is None:
            return 0.0
        tensors, description = found
        if description.get("run") != self.key:
            self.job.progress(f"{path} is of other cases or options, so training starts anew")
            return 0.0
        self.optimiser.restore(tensors, description["steps"])
        self.job.progress(f"resuming from {path}, at {description['done']:.0%}")
        return description["done"]

    def save(self, done: float, at_once: bool = False) -> None:
        started = time.monotonic()
        if self.job.checkpoint and self.job.ranks.is_root and (at_once or started > self.due):
            description = {"run": self.key, "done": min(done, 1), "steps": self.optimiser.steps}
            write_model(self.job.checkpoint, self.optimiser.state(), description)
            # A large network must not spend its time on being saved.
            self.due = started + max(self.interval, 50 * (time.monotonic() - started))
