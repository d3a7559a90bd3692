"""Many cases on many ranks: a small one goes whole to one rank, and a large one is sharded."""

from collections.abc import Iterator, Sequence
from typing import Any

from adapters.api.opening import estimate_cells
from adapters.case import Case
from adapters.parallel import Ranks
from openfoam_io import InputError

SHARD_FROM = 500_000


class CaseDistribution:
    """Which ranks work on which of `cases`: paths, PyVista meshes or opened cases. Collective.

    All ranks work together on a case of about `shard_from` cells or more, and on one that is
    already open. The other cases go whole to the ranks in turn, if there is one for every rank.
    """

    def __init__(self, cases: Sequence[Any], ranks: Ranks, shard_from: int = SHARD_FROM) -> None:
        def is_small(source: Any) -> bool:
            try:
                return not isinstance(source, Case) and estimate_cells(source) < shard_from
            except (InputError, OSError):
                # Opening it will say what is wrong.
                return True

        self.ranks, self.count = ranks, len(cases)
        small = ranks.on_root(lambda: [n for n, source in enumerate(cases) if is_small(source)])
        # A rank without a case would idle.
        self.small = small if len(small) >= ranks.size else []

    def __iter__(self) -> Iterator[tuple[int, Ranks]]:
        """The number of each case that this rank works on, and the ranks that do so together."""
        for number in sorted(set(range(self.count)) - set(self.small)):
            yield number, self.ranks
        for start in range(0, len(self.small), self.ranks.size):
            if start + self.ranks.rank < len(self.small):
                yield self.small[start + self.ranks.rank], Ranks()
            # So that an error in one case need not wait for all the others to be read.
            self.ranks.barrier()

    def collect[Result](self, results: dict[int, Result]) -> dict[int, Result]:
        """From each rank's results by the number of the case, all of them in the cases' order."""
        merged = dict(item for part in self.ranks.gather_all(results) for item in part.items())
        return dict(sorted(merged.items()))
