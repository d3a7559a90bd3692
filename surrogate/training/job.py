"""What `train` was asked to do, and how its cases are shared among the ranks."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from adapters import Case, Ranks, open_case
from adapters.api.distribution import CaseDistribution


@dataclass
class Job:
    cases: Sequence[Any]
    ranks: Ranks
    minutes: float
    started: float
    fields: Sequence[str] | None
    time: float | str | None
    region: str | None
    decomposed: bool | None
    conditions: Sequence[Mapping[str, float]] | None
    steps: int | None
    seed: int
    shard_from: int
    progress: Callable[[str], None]
    checkpoint: Path | None
    hold_back: bool
    # What was found before training, for the model's record.
    warnings: list[str] = field(default_factory=list)

    def open(self, number: int, sharing: Ranks) -> Case:
        given = self.conditions[number] if self.conditions else None
        if isinstance(source := self.cases[number], Case):
            return source.with_conditions(given) if given else source
        return open_case(
            source, sharing, region=self.region, decomposed=self.decomposed, conditions=given
        )

    def own_cases(self) -> Iterator[tuple[int, Case]]:
        """Collective. Large cases are opened on all ranks, and small ones by the ranks in turn."""
        return ((number, self.open(number, ranks)) for number, ranks in self.sharing)

    @cached_property
    def sharing(self) -> CaseDistribution:
        return CaseDistribution(self.cases, self.ranks, self.shard_from)
