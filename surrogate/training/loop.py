"""The training loop, which any network shares: it ends at a deadline on rank 0's clock."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from adapters import InputError
from surrogate.training.checkpoint import Checkpoint
from surrogate.training.job import Job
from surrogate.training.optimiser import Soap

FEWEST_STEPS = 20
_WARM_UP_STEPS = 50
_REPORT_SECONDS = 15


class Pace(NamedTuple):
    rate: float
    momentum: float

    def gentler(self) -> "Pace":
        """For fine-tuning, which must not undo what was learned."""
        return Pace(self.rate / 4, self.momentum)


class Source(Protocol):
    def loss(self, network: Any, done: float) -> Tensor:
        """This rank's part of the loss on a random batch; `done` runs from 0 to 1."""


def optimise(
    network: torch.nn.Module,
    sources: list[tuple[float, Source]],
    pace: Pace,
    job: Job,
    spare: float,
    identity: object,
) -> int:
    """Collective. The rate falls linearly to zero `spare` seconds before the job's deadline.

    Each source comes with its share of all training cases. `identity` describes the cases and the
    network, for the checkpoint. Returns the number of steps taken.
    """
    ranks, optimiser = job.ranks, Soap(network.parameters(), pace.momentum)
    interval = min(_REPORT_SECONDS, 3 * job.minutes)
    checkpoint = Checkpoint(job, optimiser, identity, interval)
    done = resumed = checkpoint.restore()
    begun = reported = time.monotonic()
    allowed, losses = max(job.started + 60 * job.minutes - spare - begun, 1e-9), []
    try:
        while done < 1:
            gradient, loss = torch.zeros_like(optimiser.values), 0.0
            for weight, source in sources:
                own = weight * source.loss(network, done)
                gradient += optimiser.gradient(own)
                loss += own.item()

            now, step = time.monotonic(), optimiser.steps + 1
            by_clock = min(resumed + (now - begun) / allowed, step / FEWEST_STEPS)
            own_done = by_clock if job.steps is None or by_clock >= 1 else step / job.steps
            # Rank 0's clock travels with the gradient, so that all ranks take the same steps.
            totals = torch.cat([gradient, gradient.new_tensor([loss, own_done * ranks.is_root])])
            if ranks.size > 1:
                totals = torch.from_numpy(ranks.sum(totals.cpu().numpy())).to(totals)
            loss, next_done = totals[-2:].tolist()
            if not np.isfinite(loss):
                raise InputError("train", f"the loss stopped being finite at step {step}")
            optimiser.step(totals[:-2], pace.rate * min(1, step / _WARM_UP_STEPS) * (1 - done))
            done = next_done
            losses.append(loss)
            checkpoint.save(done)
            if now - reported > interval and done < 1:
                left = f"{(1 - done) * allowed / 60:.1f} min left"
                job.progress(f"{done:4.0%}  step {step:,}  loss {np.mean(losses):.4f}  {left}")
                reported, losses = now, []
    except (KeyboardInterrupt, SystemExit):
        if job.checkpoint and optimiser.steps:
            checkpoint.save(done, at_once=True)
            job.progress(f"interrupted at {done:.0%}; the same command resumes from there")
        raise
    return optimiser.steps


def seeded(build: Callable[[], Any], seed: int) -> Any:
    """The same first weights on every rank, without disturbing the caller's random numbers."""
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(seed)
        return build()
