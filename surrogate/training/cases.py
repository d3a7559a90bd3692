"""`TrainingSet`: the cases of a run, once they are read, checked and some are held back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from adapters import Case, InputError
from adapters.case import DivergedError
from surrogate.inputs.training_range import TrainingRange
from surrogate.models.model import Model
from surrogate.models.wording import counted
from surrogate.training.differences import training_range_of
from surrogate.training.inputs import choose_inputs
from surrogate.training.job import Job
from surrogate.training.samples import CaseSummary, Sample
from surrogate.training.selection import unfit_cases, with_same_results

_HOLD_BACK_FROM, _MOST_HELD_BACK = 8, 30
# A mesh with this many times the cells of another counts as a finer one.
FINER = 2


@dataclass(frozen=True)
class TrainingSet[Summary: CaseSummary]:
    """Cases are numbered as in `job`, which no longer has those that were left out.

    Every rank has all `summaries`, but only the `samples` of its cells. `held_back` are the numbers
    of the cases that measure the errors. A single network does not learn from those, but in an
    ensemble each is held back from only one member.
    """

    job: Job
    summaries: list[Summary]
    samples: list[Sample]
    training_range: TrainingRange
    held_back: list[int]
    # For each member of an ensemble, the cases that it does not learn from.
    folds: Sequence[Sequence[int]] = ()

    @property
    def learned(self) -> list[int]:
        """The numbers of the cases that the model learns from."""
        numbers = range(len(self.summaries))
        return [n for n in numbers if len(self.folds) > 1 or n not in self.held_back]

    def conditions(self, number: int) -> dict[str, float]:
        """The numbers that describe a case."""
        return self.summaries[number].conditions.numbers

    def announcement(self, model: Model) -> str:
        """What is about to be learned, for a person."""
        count = counted(len(self.learned), "case")
        if inputs := self.training_range.inputs:
            count += f", with {', '.join(inputs)} among the inputs"
        return f"{model.architecture} learns {', '.join(model.fields)} from {count}"


def read_cases[Summary: CaseSummary](
    job: Job, read: Callable[[int, Case], tuple[Summary, list[Sample]]]
) -> TrainingSet[Summary]:
    """Collective: `read` each case with its number, and leave out those that would do harm.

    Raises `InputError` for cases that cannot be learned together, or by the job's base model.
    """
    outcomes: dict[int, Summary | DivergedError] = {}
    samples: list[Sample] = []
    for number, case in job.open_cases("reading cases"):
        try:
            with case.ranks.together():
                outcomes[number], more = read(number, case)
            samples += more
        except DivergedError as error:
            outcomes[number] = error
    outcomes = job.distribution.collect(outcomes)
    sound = {n: outcome for n, outcome in outcomes.items() if not isinstance(outcome, InputError)}
    diverged = {n: outcome for n, outcome in outcomes.items() if isinstance(outcome, InputError)}
    if not sound:
        raise next(iter(diverged.values()))
    left_out = unfit_cases(sound, diverged)
    for warning in left_out.values():
        job.warn("case-left-out", warning)

    kept = {old: new for new, old in enumerate(n for n in sound if n not in left_out)}
    conditions = job.conditions and [job.conditions[number] for number in kept]
    job = replace(job, cases=[job.cases[number] for number in kept], conditions=conditions)
    samples = [replace(s, number=kept[s.number]) for s in samples if s.number in kept]
    inputs, summaries = choose_inputs(job, [sound[number] for number in kept], samples)
    training_range = replace(
        training_range_of(summaries), exact_shapes=job.exact_shapes, inputs=inputs
    )
    if job.base:
        for summary in summaries:
            _check_base(job.base, summary)
        training_range = training_range.after(job.base.training_range)
    held_back = _choose_held_back(summaries, training_range) if job.hold_back else []
    return TrainingSet(job, summaries, samples, training_range, held_back)


def _check_base(base: Model, summary: CaseSummary) -> None:
    """Refuse a case that the model to be fine-tuned cannot take in."""
    for output in base.encoding.outputs:
        is_alike = summary.components[output.name] == len(output.scale)
        if not is_alike or not output.has_dimensions(summary.dimensions[output.name]):
            cause = f"{output.name} has other dimensions than in {base.name}"
            raise InputError(summary.path, f"{cause}; train a new model")
    for name in base.encoding.needs():
        if name not in (*summary.features, *summary.conditions.numbers):
            cause = f"has no {name}, which {base.name} needs"
            raise InputError(summary.path, f"{cause}; train a new model")


def _choose_held_back(summaries: Sequence[CaseSummary], training_range: TrainingRange) -> list[int]:
    """A tenth of the cases, and preferably none that alone stretches the training range."""
    if len(summaries) < _HOLD_BACK_FROM:
        return []
    varying, is_fine = training_range.varying(), fine_cases(summaries)
    at_an_end = [
        sum(summary.conditions.numbers[name] in training_range.ranges[name] for name in varying)
        for summary in summaries
    ]
    shuffled = np.random.default_rng(0).permutation(len(summaries)).tolist()
    # Equal results under different conditions: the model would have seen the answer.
    same = with_same_results(dict(enumerate(summaries)))
    unique = (number for number in sorted(shuffled, key=at_an_end.__getitem__) if not same[number])
    # A few fine meshes among coarse ones are too precious.
    usual = (number for number in unique if not is_fine[number])
    return sorted(islice(usual, min(max(1, len(summaries) // 10), _MOST_HELD_BACK)))


def fine_cases(summaries: Sequence[CaseSummary]) -> np.ndarray:
    """Which cases have much finer meshes than most."""
    cells = np.array([summary.cells for summary in summaries])
    return cells > FINER * np.median(cells)
