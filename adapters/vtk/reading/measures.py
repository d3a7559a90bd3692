"""The sizes and directions of cells that come from a mesh file."""

from typing import Any

import numpy as np

from adapters.geometry import Grid, agreeing_signs, outward_signs, sum_by_group
from adapters.parallel import Ranks
from openfoam_io import Faces
from openfoam_io.mesh.geometry import cell_geometry


def dimension(piece: Any) -> int:
    """The dimension of a piece's cells, which all have the same: from 0 for points to 3."""
    return piece.GetCell(0).GetCellDimension()


def sizes(piece: Any) -> np.ndarray:
    """The volume, area or length of each cell of a piece, by its dimension; 1 for a point."""
    name = {3: "Volume", 2: "Area", 1: "Length"}.get(dimension(piece))
    if name is None:
        return np.ones(piece.n_cells)
    # VTK releases disagree on which way round a wedge's points go.
    return np.abs(piece.compute_cell_sizes().cell_data[name])


def polyhedra(grid: Grid) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which cells are closed polyhedra, and their centres and volumes.

    From their faces, since VTK's own measure is too large for concave ones.
    """
    count = len(grid.types)
    cells = np.repeat(np.arange(count, dtype=np.int32), grid.face_counts)
    face_centres, areas = grid.faces.geometry

    def is_closed(areas: np.ndarray) -> np.ndarray:
        gap = np.linalg.norm(sum_by_group(cells, areas, count), axis=1)
        return gap < 1e-7 * np.bincount(cells, grid.faces.areas, count)

    # Other programs' faces need not point outwards.
    if not is_closed(areas)[cells].all():
        areas = areas * agreeing_signs(grid.faces, cells)[0][:, None]
    enclosed = np.bincount(cells, np.sum(areas * face_centres, axis=1), count)
    areas = areas * np.where(enclosed < 0, -1, 1)[cells, None]
    centres, volumes = cell_geometry(face_centres, areas, cells, cells[:0], count)
    closed = is_closed(areas)
    return closed, centres[closed], np.abs(volumes[closed])


def outward_signs_across(polygons: Faces, ranks: Ranks) -> np.ndarray:
    """Collective: `outward_signs` for this rank's part of a surface. Rank 0 sees all of it."""
    outgoing: list[list[Any]] = [[] for _ in range(ranks.size)]
    parts = ranks.exchange([[polygons], *outgoing[1:]])
    if ranks.is_root:
        stops = np.cumsum([len(part) for part in parts])[:-1]
        outgoing = [[signs] for signs in np.split(outward_signs(Faces.join(parts)), stops)]
    return ranks.exchange(outgoing)[0]


def flat_axis(points: np.ndarray, bounds: np.ndarray, is_volume: bool, ranks: Ranks) -> int | None:
    """Collective: an axis along which the mesh has no extent, or is one cell thick."""
    low, high = bounds
    off_the_sides = np.minimum(points - low, high - points)
    tolerance = 1e-6 * (high - low) + 1e-12 * np.linalg.norm(high - low)
    inside = ranks.sum((off_the_sides > tolerance).sum(axis=0))
    flat = np.flatnonzero((inside == 0) & (is_volume | (high - low <= 2 * tolerance)))
    return int(flat[-1]) if len(flat) else None
