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
        return self.stop - self.start == 1

    def of(self, count: int) -> range:
        return range(int(self.start * count), int(self.stop * count))


def ranges_of_rank(rank: int, ranks: int, partitions: int) -> list[CellRange]:
    """Partitions are laid end to end and cut into equal lengths, so every rank has a share."""
    low, high = Fraction(rank * partitions, ranks), Fraction((rank + 1) * partitions, ranks)
    return [
        CellRange(index, rank, max(low - index, Fraction(0)), min(high - index, Fraction(1)))
        for index in range(int(low), ceil(high))
    ]


def ranges_of_partition(partition: int, ranks: int, partitions: int) -> list[CellRange]:
    sharing = range(partition * ranks // partitions, -(-(partition + 1) * ranks // partitions))
    shares = (share for rank in sharing for share in ranges_of_rank(rank, ranks, partitions))
    return [share for share in shares if share.partition == partition]


def cell_numbers(recorded: np.ndarray | None, count: int, ranks: Ranks) -> np.ndarray:
    """Collective: the recorded numbers if they name each cell once, else the order of reading.

    Meshing or rebalancing in parallel leaves stale numbers behind. Comparing sums of hashes
    finds those without gathering anything.
    """
    running = np.arange(count, dtype=np.int64) + ranks.offset(count)
    surplus = None
    if recorded is not None:
        surplus = int(scramble(recorded).sum()) - int(scramble(running).sum())
    surpluses = ranks.gather_all(surplus)
    if recorded is None or None in surpluses or sum(filter(None, surpluses)) % 2**64:
        return running
    return recorded.astype(np.int64)


def scramble(numbers: np.ndarray) -> np.ndarray:
    """The splitmix64 hash of each number."""
    bits = numbers.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def point_keys(points: np.ndarray) -> np.ndarray:
    """A hash of each point's position, by which ranks recognise the points that they share."""
    bits = (np.asarray(points, np.float64) + 0.0).view(np.uint64)
    return scramble(scramble(scramble(bits[:, 0]) + bits[:, 1]) + bits[:, 2])
