"""What `train` was asked to do, and how its cases are shared among the ranks."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from adapters import Case, Ranks, open_case
from adapters.opening import estimate_cells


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

    def open(self, number: int, sharing: Ranks) -> Case:
        if isinstance(source := self.cases[number], Case):
            return source
        given = self.conditions[number] if self.conditions else None
        return open_case(
            source, sharing, region=self.region, decomposed=self.decomposed, conditions=given
        )

    def own_cases(self) -> Iterator[tuple[int, Case]]:
        """Collective. Large cases are opened on all ranks, and small ones by the ranks in turn."""
        for number in range(len(self.cases)):
            if number not in self._small:
                yield number, self.open(number, self.ranks)
        for start in range(0, len(self._small), self.ranks.size):
            for number in self._small[start + self.ranks.rank :][:1]:
                yield number, self.open(number, Ranks())
            # So that an error in one case need not wait for all the others to be read.
            self.ranks.barrier()

    def from_all_ranks(self, own: dict[int, Any]) -> dict[int, Any]:
        """Collective: what the ranks found for their cases, in the order of the cases."""
        merged = {n: found for part in self.ranks.gather_all(own) for n, found in part.items()}
        return dict(sorted(merged.items()))

    @cached_property
    def _small(self) -> list[int]:
        def is_small(source: Any) -> bool:
            return not isinstance(source, Case) and estimate_cells(source) < self.shard_from

        small = self.ranks.on_root(lambda: [n for n, s in enumerate(self.cases) if is_small(s)])
        # A rank without a case of its own would idle.
        return small if len(small) >= self.ranks.size else []
