"""The training loop for any network. It ends after a number of steps, or on rank 0's clock."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor

from adapters import InputError
from openfoam_io import Progress
from surrogate.training.cases import TrainingSet
from surrogate.training.checkpoint import Checkpoint
from surrogate.training.members import Members

_FEWEST_STEPS = 20
_WARM_UP_STEPS = 50
_REPORT_SECONDS = 1
# The most by which a short run raises its learning rate and shortens its momentum.
_MOST_HASTE = 2.5
# Fine-tuning divides the learning rate by this, so as not to undo what was learned.
_FINE_TUNING_DIVISOR = 4


class BatchSource(Protocol):
    """Random batches from some of the cases. `weight` is their fraction of all cases."""

    weight: float

    def loss(self, network: Any, done: float) -> Tensor:
        """This rank's part of the loss on one batch; `done` runs from 0 to 1."""


def optimise(
    members: Members,
    sources: Mapping[int | None, Sequence[BatchSource]],
    cases: TrainingSet,
    learning_rate: float,
    spare_seconds: float,
    tuned_steps: int = 0,
) -> int:
    """Collective: train the networks in place, and return the number of steps taken.

    `sources` are by `Members.turn`. The learning rate falls linearly to zero at the job's last
    step, or else `spare_seconds` before its deadline. A run of fewer than `tuned_steps` gets a
    higher rate and less momentum. Raises `InputError` if the loss stops being finite.
    """
    job, ranks = cases.job, cases.job.ranks
    if job.base:
        learning_rate /= _FINE_TUNING_DIVISOR
    checkpoint = Checkpoint(cases, members)
    done = resumed = checkpoint.restore()
    begun = reported = time.monotonic()
    allowed, losses = max(job.started + 60 * job.minutes - spare_seconds - begun, 1e-9), []
    try:
        while done < 1:
            turn = members.turn(done)
            network, optimiser = members.networks[turn or 0], members.optimisers[turn or 0]
            gradient, loss = torch.zeros_like(optimiser.values), 0.0
            for source in sources[turn]:
                part = source.weight * source.loss(network, done)
                gradient += optimiser.gradient(part)
                loss += part.item()

            now, step = time.monotonic(), members.steps + 1
            by_clock = min(resumed + (now - begun) / allowed, step / _FEWEST_STEPS)
            reached = by_clock if job.steps is None or by_clock >= 1 else step / job.steps
            # Rank 0's clock travels with the gradient, so that all ranks take the same steps.
            totals = torch.cat(
                [gradient, gradient.new_tensor([loss, reached if ranks.is_root else 0])]
            )
            if ranks.size > 1:
                totals = torch.from_numpy(ranks.sum(totals.cpu().numpy())).to(totals)
            loss, next_done = totals[-2:].tolist()
            if not np.isfinite(loss):
                raise InputError("train", f"the loss stopped being finite at step {step}")
            # The run will have about step / next_done steps.
            haste = float(np.clip((tuned_steps * next_done / step) ** 0.25, 1, _MOST_HASTE))
            rate = haste * learning_rate * min(1, step / _WARM_UP_STEPS) * (1 - done)
            optimiser.step(totals[:-2], rate, 1 - haste * (1 - members.beta1))
            members.steps, done = step, min(next_done, 1)
            losses.append(loss)
            checkpoint.save(done)
            if now - reported > _REPORT_SECONDS or done == 1:
                left = (now - begun) / 60 * (1 - done) / max(done - resumed, 1e-9)
                text = f"{done:4.0%}  step {step:,}  loss {np.mean(losses):.4f}"
                job.progress(Progress(f"{text}  {left:.1f} min left", "training", done))
                reported, losses = now, []
    except (KeyboardInterrupt, SystemExit):
        if job.checkpoint and members.steps:
            checkpoint.save(done, at_once=True)
            job.progress(f"interrupted at {done:.0%}; the same command resumes from there")
        raise
    # The time may have run out before the members had branched.
    members.turn(1)
    if members.steps == _FEWEST_STEPS != job.steps:
        cause = "the time ran out within the first steps, so the model is barely trained"
        job.warn("barely-trained", f"{cause}; allow more --minutes")
    elif job.steps and (resumed or members.steps < job.steps):
        cause = "was resumed after an interrupt" if resumed else "ran out of time"
        job.warn("not-repeatable", f"training {cause}, so a second run would give another model")
    return members.steps


def seeded(build: Callable[[], Any], seed: int) -> Any:
    """What `build` makes from this seed: the same first weights on every rank.

    The caller's random numbers are not disturbed.
    """
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(seed)
        return build()
