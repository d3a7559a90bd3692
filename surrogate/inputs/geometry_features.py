"""Features that follow from where a cell lies: its position, and the walls and openings near it."""

import numpy as np
import torch

from adapters.geometry import DistanceField, sharp_edges, triangles
from surrogate.inputs.feature import POSITIONS, Cells, Feature, vector

CELL_COUNT = "cell_count"


def _position(cells: Cells) -> np.ndarray:
    return cells.case.centres[cells.rows]


def to_walls(cells: Cells) -> np.ndarray:
    """(cells, 4): the distance from the nearest wall, and the direction if that is wanted."""
    return _distance_and_direction(cells, cells.case.to_walls, "wall_direction")


def _to_edges(cells: Cells) -> np.ndarray:
    field = cells.case.distance_to(sharp_edges(cells.case.walls))
    return _distance_and_direction(cells, field, "edge_direction")


def _to_openings(cells: Cells) -> np.ndarray:
    field = cells.case.distance_to(triangles(cells.case.gather_faces(cells.openings)))
    return _distance_and_direction(cells, field, "opening_direction")


def _distance_and_direction(cells: Cells, field: DistanceField | None, name: str) -> np.ndarray:
    """(cells, 4). The direction takes longer, and is computed only if `name` is wanted."""
    # On the wall itself, the distance has no logarithm and no gradient.
    case, centres = cells.case, cells.case.inner_centres[cells.rows]
    size = float(np.linalg.norm(np.ptp(case.bounds, axis=0)))
    if field is None:
        return np.broadcast_to([size, 0, 0, 0], (len(centres), 4))
    axes = [] if set(vector(name)).isdisjoint(cells.wanted) else case.axes
    columns = field.query(centres, axes, torch.get_num_threads())
    columns[:, 0] = np.maximum(columns[:, 0], 1e-12 * size)
    return columns


def _normal(cells: Cells) -> np.ndarray:
    normals = cells.case.normals
    return np.zeros_like(_position(cells)) if normals is None else normals[cells.rows]


def _frame_velocity(cells: Cells) -> np.ndarray:
    return cells.case.frame_velocity[cells.rows] / (cells.case.frame_speed or 1)


def _at_wall(cells: Cells) -> np.ndarray:
    """1 in the first layer of cells, where wall functions make the values jump."""
    at_wall = np.zeros(len(cells.case.centres))
    for patch in cells.case.patches:
        if patch.is_wall:
            at_wall[patch.cells] = 1
    return at_wall[cells.rows]


def _cell_count(cells: Cells) -> np.ndarray:
    return np.broadcast_to(float(cells.case.cell_count), len(_position(cells)))


TABLE = (
    Feature(POSITIONS, _position, is_length=True),
    Feature(["wall_distance"], to_walls, is_length=True, with_logarithm=True),
    Feature(["edge_distance"], _to_edges, is_length=True, with_logarithm=True),
    Feature(["opening_distance"], _to_openings, is_length=True, with_logarithm=True),
    Feature(vector("wall_direction"), to_walls, first_column=1),
    Feature(vector("edge_direction"), _to_edges, first_column=1),
    Feature(vector("normal"), _normal),
    Feature(vector("frame_velocity"), _frame_velocity),
    Feature(["at_wall"], _at_wall),
    # Cell volumes would tie a model to the resolution of its training meshes.
    Feature(["volume"], lambda cells: cells.case.volumes[cells.rows], is_default=False),
    # How a surface is cut into faces says nothing about the mesh that it was solved on.
    Feature([CELL_COUNT], _cell_count, is_default=False, applies=lambda case: case.normals is None),
)
