"""The exchange of values across faces whose two cells are not direct neighbours on this rank.

Those are the faces where the mesh is cut between ranks, and processor and cyclic faces.
"""

from dataclasses import dataclass

import numpy as np

from adapters.parallel import Ranks


class UnpairedFacesError(ValueError):
    """A face's key was given once, or more than twice."""


@dataclass(frozen=True)
class Halo:
    """Made by `Halo.pair`. Arrays have a row for each halo face, whose cell here is in `cells`."""

    ranks: Ranks
    cells: np.ndarray
    send_order: np.ndarray
    arrival_order: np.ndarray
    faces_per_rank: np.ndarray
    # For each rotational cyclic: its rows, and a (3, 3) matrix for each that turns what arrives.
    rotations: tuple[tuple[np.ndarray, np.ndarray], ...] = ()

    @staticmethod
    def pair(cells: np.ndarray, keys: np.ndarray, ranks: Ranks) -> "Halo":
        """Collective: join the faces that have the same uint64 key, on whichever ranks they lie.

        Raises `UnpairedFacesError` unless each key occurs exactly twice.
        """
        # Both sides of a face send its key to the same rank, which tells each where the other is.
        addresses = np.c_[keys.view(np.int64), np.full(len(keys), ranks.rank), np.arange(len(keys))]
        met = ranks.route(addresses, keys % np.uint64(ranks.size))
        met = met[np.argsort(met[:, 0])]
        if len(met) % 2 or np.any(met[::2, 0] != met[1::2, 0]):
            raise UnpairedFacesError
        partners = met.reshape(-1, 2, 3)[:, ::-1].reshape(-1, 3)
        rows, other_ranks, other_rows = ranks.route(np.c_[met[:, 2], partners[:, 1:]], met[:, 1]).T
        # Values are sent in the order of the receiver's rows.
        send_order = rows[np.lexsort((other_rows, other_ranks))]
        arrival_order = rows[np.lexsort((rows, other_ranks))]
        counts = np.bincount(other_ranks, minlength=ranks.size)
        return Halo(ranks, cells, send_order, arrival_order, counts)

    def exchange(self, values: np.ndarray) -> np.ndarray:
        """Collective: for each halo face, the row of `values` that its other side passed in.

        Vectors and tensors are turned across rotational cyclics.
        """
        across = np.empty_like(values)
        across[self.arrival_order] = self.ranks.swap(values[self.send_order], self.faces_per_rank)
        if values.shape[1:] in ((3,), (3, 3)):
            for rows, turns in self.rotations:
                turned = np.einsum("fij,fj...->fi...", turns, across[rows])
                across[rows] = turned if values.ndim == 2 else turned @ turns.swapaxes(1, 2)
        return across
