"""`train`: from solved cases to a steady model, within a limit on wall time."""

import os
import time as clock
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch

from adapters import InputError, Ranks, open_case
from surrogate.devices import claim_device
from surrogate.networks.transolver import Transolver, TransolverConfig
from surrogate.prediction import relative_errors
from surrogate.sharded import ShardedTransolver
from surrogate.steady.coverage import Coverage
from surrogate.steady.model import SteadyModel
from surrogate.training.batches import Batches
from surrogate.training.optimiser import Soap
from surrogate.training.samples import Sample, Summary, read_samples
from surrogate.training.scaling import fit_encoding

ARCHITECTURES = ("transolver++", "transolver")
SHARD_FROM_CELLS = 500_000
SIZE = {"layers": 3, "width": 64, "heads": 4, "slices": 16}
RATE = 3e-3
_WARM_UP_STEPS = 50
_FEWEST_STEPS = 20
# The Gumbel noise stops after this share of the run, so that predictions need none and are smooth.
NOISY_SHARE = 0.3
_HOLD_BACK_FROM = 8
_REPORT_SECONDS = 15


def train(
    cases: Sequence[Any],
    comm: Any = None,
    *,
    minutes: float = 10,
    architecture: str = "transolver++",
    fields: Sequence[str] | None = None,
    time: float | str | None = None,
    region: str | None = None,
    decomposed: bool | None = None,
    conditions: Sequence[Mapping[str, float]] | None = None,
    steps: int | None = None,
    seed: int = 0,
    shard_from: int = SHARD_FROM_CELLS,
    started: float | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> SteadyModel:
    """Collective: learn from solved cases, given as paths, PyVista meshes or opened cases.

    `minutes` bounds the wall time, reading included, from the `time.monotonic()` reading `started`.
    With `steps`, the run ends after that many if it can, and is repeatable. `conditions` adds to
    each case's own. Cases of `shard_from` cells or more are shared among all ranks.
    """
    ranks = Ranks.of(comm)
    started = clock.monotonic() if started is None else started
    with ranks.together():
        _check_request(cases, minutes, architecture)
        device = claim_device(ranks)

        def opener(number: int, sharing: Ranks) -> Any:
            given = conditions[number] if conditions else None
            return open_case(
                cases[number], sharing, region=region, decomposed=decomposed, conditions=given
            )

        summaries, samples = read_samples(cases, opener, ranks, fields, time, shard_from, progress)
        coverage = Coverage.of([summary.conditions for summary in summaries])
        held_back = _choose_held_back(summaries, coverage)
        learning = [sample for sample in samples if sample.number not in held_back]
        encoding = fit_encoding(summaries, learning, coverage, ranks)

        plus = architecture == "transolver++"
        config = TransolverConfig(len(encoding.inputs), encoding.output_columns, plus=plus, **SIZE)
        with torch.random.fork_rng([]):
            torch.default_generator.manual_seed(seed)
            network = Transolver(config).to(device)
        model = SteadyModel(ShardedTransolver(network), encoding, coverage)
        varying = [name for name in coverage.ranges if coverage.varies(name)]
        progress(f"learning {', '.join(model.fields)} from {len(summaries) - len(held_back)} cases")

        batches = _batches(
            model, summaries, learning, len(cases) - len(held_back), ranks, seed, device
        )
        checked = sum(len(sample.cell_ids) for sample in samples if sample.number in held_back)
        # Checking the held-back cases, saving and exiting take time too.
        deadline = started + 60 * minutes - 1.5 - 1e-5 * checked
        steps_taken = _optimise(network, batches, ranks, deadline, steps, progress)
        model.training = {
            "cases": [s.name for number, s in enumerate(summaries) if number not in held_back],
            "held_back": [summaries[number].name for number in held_back],
            "validation_errors": _validate(model, summaries, samples, held_back, ranks),
            "varying": varying,
            "steps": steps_taken,
            "seconds": ranks.on_root(lambda: round(clock.monotonic() - started, 1)),
            "warnings": _warnings(summaries, coverage, steps_taken == _FEWEST_STEPS != steps),
        }
        return model


def _check_request(cases: Sequence[Any], minutes: float, architecture: str) -> None:
    if isinstance(cases, str | os.PathLike) or not cases:
        raise InputError("cases", "give a list of at least one solved case")
    if not 0 < minutes < np.inf:
        raise InputError("minutes", f"must be more than 0, not {minutes}")
    if architecture not in ARCHITECTURES:
        raise InputError("architecture", f"is {architecture}; choose {' or '.join(ARCHITECTURES)}")


def _choose_held_back(summaries: list[Summary], coverage: Coverage) -> list[int]:
    """A tenth of the cases, and preferably none that alone stretches the training range."""
    if len(summaries) < _HOLD_BACK_FROM:
        return []
    varying = [name for name in coverage.ranges if coverage.varies(name)]
    at_an_end = [
        sum(summary.conditions.numbers[name] in coverage.ranges[name] for name in varying)
        for summary in summaries
    ]
    shuffled = np.random.default_rng(0).permutation(len(summaries)).tolist()
    return sorted(sorted(shuffled, key=at_an_end.__getitem__)[: max(1, len(summaries) // 10)])


def _batches(
    model: SteadyModel,
    summaries: list[Summary],
    samples: list[Sample],
    total: int,
    ranks: Ranks,
    seed: int,
    device: torch.device,
) -> list[tuple[float, Batches]]:
    """This rank's sources of batches, each weighted by its share of the `total` cases."""
    sources = []
    for sharded in (True, False):
        cases = []
        for sample in (s for s in samples if summaries[s.number].sharded == sharded):
            numbers = summaries[sample.number].conditions.numbers
            x = model.encoding.encode_inputs(sample.features, numbers, len(sample.cell_ids))
            y = model.encoding.encode_outputs(sample.fields, numbers)
            cases.append((torch.from_numpy(x), torch.from_numpy(y), sample.share))
            sample.features, sample.fields = {}, {}
        if cases:
            sharing, own_seed = (ranks, seed) if sharded else (Ranks(), seed + 1 + ranks.rank)
            sources.append((len(cases) / total, Batches(cases, sharing, own_seed, device)))
    return sources


def _optimise(
    network: Transolver,
    batches: list[tuple[float, Batches]],
    ranks: Ranks,
    deadline: float,
    steps: int | None,
    progress: Callable[[str], None],
) -> int:
    """The rate falls linearly to zero at the deadline. Returns the number of steps taken."""
    optimiser = Soap(network.parameters())
    begun = reported = clock.monotonic()
    done, losses = 0.0, []
    while done < 1:
        gradient, loss = torch.zeros_like(optimiser.values), 0.0
        for weight, source in batches:
            own = weight * source.loss(network, noisy=done < NOISY_SHARE)
            gradient += optimiser.gradient(own)
            loss += own.item()

        now, step = clock.monotonic(), optimiser.steps + 1
        by_clock = min((now - begun) / max(deadline - begun, 1e-9), step / _FEWEST_STEPS)
        own_done = by_clock if steps is None or by_clock >= 1 else step / steps
        # Rank 0's clock travels with the gradient, so that all ranks take the same steps.
        extras = gradient.new_tensor([loss, own_done * ranks.is_root])
        totals = torch.cat([gradient, extras])
        totals = torch.from_numpy(ranks.sum(totals.cpu().numpy())).to(totals)
        loss, next_done = totals[-2:].tolist()
        if not np.isfinite(loss):
            raise InputError("train", f"the loss stopped being finite at step {step}")
        optimiser.step(totals[:-2], RATE * min(1, step / _WARM_UP_STEPS) * (1 - done))
        done = next_done
        losses.append(loss)
        if now - reported > _REPORT_SECONDS:
            progress(f"{min(done, 1):4.0%}  step {step:,}  loss {np.mean(losses):.4f}")
            reported, losses = now, []
    return optimiser.steps


def _validate(
    model: SteadyModel,
    summaries: list[Summary],
    samples: list[Sample],
    held_back: list[int],
    ranks: Ranks,
) -> dict[str, float]:
    """Each field's mean error over the cases that were held back."""
    own = {}
    for sample in (sample for sample in samples if sample.number in held_back):
        summary = summaries[sample.number]
        sharing = ranks if summary.sharded else Ranks()
        fields = model.apply(sample.features, summary.conditions.numbers, sample.cell_ids, sharing)
        own[sample.number] = relative_errors(fields, sample.fields, sharing)
    errors = {number: e for others in ranks.gather_all(own) for number, e in others.items()}
    return {n: float(np.mean([e[n] for e in errors.values()])) for n in model.fields if errors}


def _warnings(summaries: list[Summary], coverage: Coverage, out_of_time: bool) -> list[str]:
    found = [
        f"{name} differs between the cases ({', '.join(seen)}), and the model cannot see that"
        for name, seen in coverage.choices.items()
        if len(seen) > 1
    ]
    unknown = {name: error for s in summaries for name, error in s.conditions.unknown.items()}
    found += [f"{error}; it is taken to be the same in every case" for error in unknown.values()]
    if not any(map(coverage.varies, coverage.ranges)) and len(summaries) > 1:
        found.append("nothing varies between the cases; name what does with --conditions")
    if out_of_time:
        found.append("reading the cases used up the time, so the model is barely trained")
    return found
