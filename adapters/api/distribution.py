"""Many cases on many ranks: small ones are dealt out whole, and large ones are sharded."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from adapters.api.opening import estimate_cells
from adapters.case.case import Case
from adapters.parallel.ranks import Ranks
from openfoam_io import InputError

Found = TypeVar("Found")

SHARD_FROM = 500_000


class CaseDistribution:
    """Collective. Cases of about `shard_from` cells or more are sharded, as opened ones are."""

    def __init__(self, cases: Sequence[Any], ranks: Ranks, shard_from: int = SHARD_FROM) -> None:
        def is_small(source: Any) -> bool:
            try:
                return not isinstance(source, Case) and estimate_cells(source) < shard_from
            except (InputError, OSError):
                # Opening it will say what is wrong.
                return True

        self.ranks, self.count = ranks, len(cases)
        small = ranks.on_root(lambda: [n for n, source in enumerate(cases) if is_small(source)])
        # A rank without a case of its own would idle.
        self.small = small if len(small) >= ranks.size else []

    def __iter__(self) -> Iterator[tuple[int, Ranks]]:
        """The number of each case that this rank works on, and the ranks that do so together."""
        for number in sorted(set(range(self.count)) - set(self.small)):
            yield number, self.ranks
        for start in range(0, len(self.small), self.ranks.size):
            for number in self.small[start + self.ranks.rank :][:1]:
                yield number, Ranks()
            # So that an error in one case need not wait for all the others to be read.
            self.ranks.barrier()

    def collect(self, own: dict[int, Found]) -> dict[int, Found]:
        """What the ranks found for their cases, in the order of the cases."""
        merged = {n: found for part in self.ranks.gather_all(own) for n, found in part.items()}
        return dict(sorted(merged.items()))
