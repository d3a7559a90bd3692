"""Comparing cases row by row: whether their meshes allow it, and a few rows to do it on."""

import numpy as np

from adapters import Case
from adapters.case import PointRows
from adapters.parallel import point_keys, scramble

# This many rows tell how alike two cases are, and estimate an error.
PROBES = 4096


def probe_ids(rows: int, count: int = PROBES) -> np.ndarray:
    """Rank-local: the sorted numbers of at most `count` scattered rows, the same in every case."""
    if rows <= count:
        return np.arange(rows)
    return np.unique(scramble(np.arange(count)) % np.uint64(rows)).astype(np.int64)


def at_probes(case: Case, ids: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Collective: from `values` on this rank's rows, those of the rows with the sorted `ids`."""
    here, gathered = np.isin(case.cell_ids, ids), np.zeros((len(ids), *values.shape[1:]))
    gathered[np.searchsorted(ids, case.cell_ids[here])] = values[here]
    return case.ranks.sum(gathered)


def topology(case: Case) -> str:
    """Collective: the same for cases whose rows are numbered and joined alike, wherever they lie.

    Unlike `SolverCase.connectivity`, it depends neither on the ranks nor on the decomposition.
    """
    cells, ranks = case.grid.cells, case.ranks
    if isinstance(case, PointRows):
        # Each cell is known by the numbers of its points.
        corners = scramble(case.at_corners(case.cell_ids))[cells.vertices]
        marks = _sums(np.repeat(np.arange(len(cells)), np.diff(cells.offsets)), corners, len(cells))
    else:
        # Each point is known by the numbers of its cells, which may lie on several ranks.
        corners = np.repeat(scramble(case.cell_ids), np.diff(cells.offsets))
        parts = np.c_[point_keys(cells.points), _sums(cells.vertices, corners, len(cells.points))]
        parts = parts[parts[:, 1] != 0]
        parts = ranks.route(parts, (parts[:, 0] % np.uint64(ranks.size)).astype(np.int64))
        keys, places = np.unique(parts[:, 0], return_inverse=True)
        marks = _sums(places, parts[:, 1], len(keys))
    return f"{sum(ranks.gather_all(int(scramble(marks).sum()))) % 2**64:016x}"


def _sums(groups: np.ndarray, hashes: np.ndarray, count: int) -> np.ndarray:
    """By group. They wrap around, and so are exact in any order."""
    sums = np.zeros(count, np.uint64)
    np.add.at(sums, groups, hashes)
    return sums
