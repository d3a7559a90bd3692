"""A case whose rows are the points of its mesh."""

from abc import abstractmethod

import numpy as np

from adapters.case.case import Case
from adapters.geometry import sum_by_group


class PointRows(Case):
    """What `Case.on_points` gives. Wherever `Case` speaks of cells, read points.

    A point that pieces or ranks share is a row on one rank only, and a rank's rows are in the order
    of the files. `point_ids` gives each row's number in its file, and `cell_ids` number the rows of
    all ranks without gaps. `centres` are the positions, and `volumes` hold an equal part of each
    cell around a point. The `cells` of a patch are the rows that lie on it, and not one for each
    face. `grid` is that of `cells`, which is the case with its cells for rows.
    """

    cells: Case
    point_ids: np.ndarray

    def on_points(self) -> "PointRows":
        return self

    @abstractmethod
    def at_corners(self, values: np.ndarray) -> np.ndarray:
        """Collective: `values` of the rows at each point of `grid`, whichever rank owns it."""

    def to_cells(self, values: np.ndarray) -> np.ndarray:
        """Collective: for each of this rank's cells, the mean of the `values` at its points."""
        corners = self.grid.cells
        at_corners = self.at_corners(values)[corners.vertices]
        sums = sum_by_group(corners.corners()[0], at_corners, len(corners))
        return (sums.T / np.diff(corners.offsets)).T

    @abstractmethod
    def from_cells(self, values: np.ndarray) -> np.ndarray:
        """Collective: for each row, the mean by volume of the `values` of the cells around it."""
