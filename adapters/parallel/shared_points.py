"""Points that several pieces or ranks hold a copy of, and the one copy that stands for each."""

import numpy as np

from adapters.parallel.partitioning import point_keys, scramble
from adapters.parallel.ranks import Ranks


class SharedPoints:
    """Matches the copies of each point, whichever ranks hold them. All is collective.

    Each of this rank's copies has a position in `points`, its number in the files in `numbers`,
    and a label for its block of the mesh in `blocks`. Blocks share the points at which they touch.
    Within a block, points that coincide stay apart, as on the two sides of a crack. Where the files
    have `recorded` global numbers, those tell coinciding points apart instead.

    `owned` lists the copies that stand for their points, in the order of the files. `ids` numbers
    those points from 0 without gaps, in the same way on any number of ranks.
    """

    def __init__(
        self,
        points: np.ndarray,
        numbers: np.ndarray,
        blocks: np.ndarray,
        recorded: np.ndarray | None,
        ranks: Ranks,
    ) -> None:
        keys = point_keys(points)
        # The copies of a point meet on one rank, so that none holds all points.
        self._trip = trip = _RoundTrip((keys >> 32).astype(int) % ranks.size, ranks)
        keys, met = trip.out(keys), trip.out(numbers)
        twins = _twins(keys, trip.out(blocks), met) if recorded is None else trip.out(recorded)
        self._point = np.unique(keys + scramble(twins), return_inverse=True)[1]
        # The first copy in the files wins. Ranks that split one file draw lots, for an even load.
        order = np.lexsort((scramble(met * ranks.size + trip.senders), met, self._point))
        self._owner = order[np.diff(self._point[order], prepend=-1) > 0]
        owned = np.flatnonzero(trip.back(self._owner[self._point] == np.arange(len(met))))
        self.owned = owned[np.argsort(numbers[owned])]
        labels = numbers if recorded is None else recorded
        self.ids = _places_in_order(labels[self.owned], numbers[self.owned], ranks)
        self._copies = len(points)

    def total(self, values: np.ndarray) -> np.ndarray:
        """For each owned point, the sum of `values`, which has a row for each copy."""
        sums = np.zeros((len(self._owner), *values.shape[1:]))
        np.add.at(sums, self._point, self._trip.out(values))
        return self._trip.back(sums[self._point])[self.owned]

    def spread(self, values: np.ndarray) -> np.ndarray:
        """For each copy, its point's row of `values`, which has a row for each owned point."""
        copies = np.zeros((self._copies, *values.shape[1:]), values.dtype)
        copies[self.owned] = values
        return self._trip.back(self._trip.out(copies)[self._owner[self._point]])


class _RoundTrip:
    """Sends row i to rank `destinations[i]`, and brings an answer to each row back."""

    def __init__(self, destinations: np.ndarray, ranks: Ranks) -> None:
        self._destinations, self._ranks = destinations, ranks
        self.senders = self.out(np.full(len(destinations), ranks.rank))

    def out(self, rows: np.ndarray) -> np.ndarray:
        return self._ranks.route(rows, self._destinations)

    def back(self, answers: np.ndarray) -> np.ndarray:
        arrived = self._ranks.route(answers, self.senders)
        rows = np.empty_like(arrived)
        rows[np.argsort(self._destinations, kind="stable")] = arrived
        return rows


def _twins(keys: np.ndarray, blocks: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """For each copy, how many earlier points of its block lie at the same place."""
    order = np.lexsort((numbers, keys))
    places = keys[order] + scramble(blocks[order])
    seen = np.cumsum(np.diff(numbers[order], prepend=-1) != 0)
    is_first = np.diff(places, prepend=~places[:1]) != 0
    twins = np.empty_like(seen)
    twins[order] = seen - np.maximum.accumulate(seen * is_first)
    return twins


def _places_in_order(labels: np.ndarray, ties: np.ndarray, ranks: Ranks) -> np.ndarray:
    """Where each row would stand if those of all ranks were sorted by `labels`, then by `ties`."""
    top = max(ranks.gather_all(labels.max(initial=0)))
    trip = _RoundTrip(np.maximum(labels, 0) // (top // ranks.size + 1), ranks)
    order = np.lexsort((trip.out(ties), trip.out(labels)))
    return trip.back(np.argsort(order) + ranks.offset(len(order)))
