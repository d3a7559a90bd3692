"""What `train` was asked to do, and how its cases are distributed among the ranks."""

import time as clock
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from adapters import Case, CaseDistribution, Ranks, open_case
from openfoam_io import CodedWarning, Progress, ProgressCallback
from surrogate.inputs.location import Location
from surrogate.models.model import Model

_REPORT_SECONDS = 3


@dataclass
class Job[Kind: Model]:
    """The arguments of `train`, which documents them, with their defaults filled in.

    `minutes` is infinite for no limit.
    """

    cases: Sequence[Any]
    ranks: Ranks
    minutes: float
    started: float
    architecture: str
    size: str
    base: Kind | None
    fields: Sequence[str] | None
    time: float | str | None
    region: str | None
    decomposed: bool | None
    conditions: Sequence[Mapping[str, float]] | None
    steps: int | None
    seed: int
    shard_from: int
    progress: ProgressCallback
    checkpoint: Path | None
    hold_back: bool
    location: Location = field(default_factory=Location)
    inputs: Sequence[str] = ()
    # The warnings so far, for the model's record.
    warnings: list[str] = field(default_factory=list)

    @cached_property
    def distribution(self) -> CaseDistribution:
        """Collective: large cases go to all ranks together, and small ones to the ranks in turn."""
        return CaseDistribution(self.cases, self.ranks, self.shard_from)

    @property
    def exact_shapes(self) -> bool:
        """See `TrainingRange.exact_shapes`. Fine-tuning keeps its model's shape numbers."""
        return self.base is None or self.base.training_range.exact_shapes

    def open(self, number: int, ranks: Ranks) -> Case:
        """Collective among `ranks`: the case with this number, with the user's conditions."""
        given = self.conditions[number] if self.conditions else None
        if isinstance(source := self.cases[number], Case):
            return source.with_conditions(given) if given else source
        return open_case(
            source, ranks, region=self.region, decomposed=self.decomposed, conditions=given
        )

    def open_cases(self, task: str) -> Iterator[tuple[int, Case]]:
        """Collective: the number and the opened case of each that this rank works on.

        The progress of `task` is reported after each tenth of the cases, or every few seconds.
        """
        total, done, reported, reported_at = len(self.cases), 0, 0, clock.monotonic()
        for number, ranks in self.distribution:
            yield number, self.open(number, ranks)
            # While this rank had a case to itself, so had each of the others.
            done = min(done + self.ranks.size // ranks.size, total)
            is_due = clock.monotonic() - reported_at > _REPORT_SECONDS
            if is_due or 10 * done // total > 10 * reported // total:
                self.progress(Progress(f"{task}: {done:,} of {total:,}", task, done / total))
                reported, reported_at = done, clock.monotonic()

    def warn(self, code: str, text: str) -> None:
        """Rank-local: report a warning at once, and add it to the model's record."""
        self.warnings.append(CodedWarning(code, text))
        self.progress(f"warning: {text}")
