"""Which cells each rank takes, for any number of ranks and of stored partitions."""

from dataclasses import dataclass
from fractions import Fraction
from math import ceil

import numpy as np

from adapters.parallel.ranks import Ranks


@dataclass(frozen=True)
class CellRange:
    """The part of one partition, from fraction `start` to fraction `stop`, that a rank takes."""

    partition: int
    rank: int
    start: Fraction
    stop: Fraction

    @property
    def is_whole(self) -> bool:
        """Whether the rank takes all of the partition."""
        return self.stop - self.start == 1

    def of(self, count: int) -> range:
        """The rank's items, such as cells or faces, of the `count` that the partition has."""
        return range(int(self.start * count), int(self.stop * count))


def ranges_of_rank(rank: int, ranks: int, partitions: int) -> list[CellRange]:
    """Rank-local: the cell ranges that `rank` takes when `ranks` ranks read `partitions` of them.

    The partitions are laid end to end and cut into equal lengths, so every rank gets some cells.
    """
    low, high = Fraction(rank * partitions, ranks), Fraction((rank + 1) * partitions, ranks)
    return [
        CellRange(index, rank, max(low - index, Fraction(0)), min(high - index, Fraction(1)))
        for index in range(int(low), ceil(high))
    ]


def ranges_of_partition(partition: int, ranks: int, partitions: int) -> list[CellRange]:
    """Rank-local: the cell ranges into which one partition is cut, in the order of their ranks."""
    ranks_each = Fraction(ranks, partitions)
    readers = range(int(partition * ranks_each), ceil((partition + 1) * ranks_each))
    ranges = (part for rank in readers for part in ranges_of_rank(rank, ranks, partitions))
    return [cell_range for cell_range in ranges if cell_range.partition == partition]


def cell_numbers(recorded: np.ndarray | None, count: int, ranks: Ranks) -> np.ndarray:
    """Collective: the global numbers of this rank's `count` cells, as int64.

    They are the `recorded` ones, as from cellProcAddressing, if over all ranks those name each
    cell once. Otherwise the cells are numbered in the order of reading.
    """
    # Meshing or rebalancing in parallel leaves stale numbers behind. Comparing sums of hashes
    # finds those without gathering anything.
    running = np.arange(count, dtype=np.int64) + ranks.offset(count)
    surplus = None
    if recorded is not None:
        surplus = int(scramble(recorded).sum()) - int(scramble(running).sum())
    surpluses = ranks.gather_all(surplus)
    if recorded is None or None in surpluses or sum(filter(None, surpluses)) % 2**64:
        return running
    return recorded.astype(np.int64)


def scramble(numbers: np.ndarray) -> np.ndarray:
    """The splitmix64 hash of each integer, as uint64."""
    bits = numbers.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def point_keys(points: np.ndarray) -> np.ndarray:
    """A uint64 hash of each row of `points`, (n, 3), by which ranks match their common points."""
    # Adding 0.0 turns -0.0 into 0.0, which has other bits.
    bits = (np.asarray(points, np.float64) + 0.0).view(np.uint64)
    return scramble(scramble(scramble(bits[:, 0]) + bits[:, 1]) + bits[:, 2])
