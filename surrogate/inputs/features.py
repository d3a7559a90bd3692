"""The features of each cell. They follow from the geometry alone, and vary continuously.

To add one, write a function of `Cells` and give it a row in `_TABLE`. New models then take it as
an input wherever it varies, and stored models ignore it, since they ask for features by name.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np
import torch

from adapters import Case, InputError
from adapters.geometry import DistanceField, sharp_edges, triangles
from openfoam_io import OPENING_TYPES

POSITIONS = ("x", "y", "z")
# Starts the name of a feature that is 1 in a cell zone, and 0 outside it.
ZONE = "zone:"
_MOST_ZONES = 16


@dataclass(frozen=True)
class Cells:
    """The `rows` of this rank's cells, and the other arguments of `cell_features`."""

    case: Case
    rows: np.ndarray | slice
    wanted: Collection[str]
    openings: Collection[str]


@dataclass(frozen=True)
class Feature:
    """A scalar or a vector for each cell, and how training scales it.

    `compute` is collective, and gives (cells,) or (cells, columns). `names` name its columns from
    `first_column` on, so that two rows of the table can share one computation.

    Training standardises each column, and leaves out one that hardly varies. With `is_length`,
    "hardly" is measured against the size of the domain; otherwise values should be of order 1.
    `with_logarithm` adds the logarithm as a second input. Without `is_default`, only imported
    weights read the feature.
    """

    names: Collection[str]
    compute: Callable[[Cells], np.ndarray]
    first_column: int = 0
    is_length: bool = False
    with_logarithm: bool = False
    is_default: bool = True


def _position(cells: Cells) -> np.ndarray:
    return cells.case.centres[cells.rows]


def _to_walls(cells: Cells) -> np.ndarray:
    return _distance_and_direction(cells, cells.case.to_walls, "wall_direction")


def _to_edges(cells: Cells) -> np.ndarray:
    field = cells.case.distance_to(sharp_edges(cells.case.walls))
    return _distance_and_direction(cells, field, "edge_direction")


def _to_openings(cells: Cells) -> np.ndarray:
    field = cells.case.distance_to(triangles(cells.case.gather_faces(cells.openings)))
    return _distance_and_direction(cells, field, "opening_direction")


def _distance_and_direction(cells: Cells, field: DistanceField | None, name: str) -> np.ndarray:
    """(cells, 4). The direction takes longer, and is computed only if `name` is wanted."""
    case, centres = cells.case, _position(cells)
    size = float(np.linalg.norm(np.ptp(case.bounds, axis=0)))
    if field is None:
        return np.broadcast_to([size, 0, 0, 0], (len(centres), 4))
    axes = [] if set(_vector(name)).isdisjoint(cells.wanted) else case.axes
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


def _vector(name: str) -> list[str]:
    return [f"{name}_{axis}" for axis in POSITIONS]


# In the order of a new model's inputs. Cell zones, logarithms and conditions follow.
_TABLE = (
    Feature(POSITIONS, _position, is_length=True),
    Feature(["wall_distance"], _to_walls, is_length=True, with_logarithm=True),
    Feature(["edge_distance"], _to_edges, is_length=True, with_logarithm=True),
    Feature(["opening_distance"], _to_openings, is_length=True, with_logarithm=True),
    Feature(_vector("wall_direction"), _to_walls, first_column=1),
    Feature(_vector("edge_direction"), _to_edges, first_column=1),
    Feature(_vector("normal"), _normal),
    Feature(_vector("frame_velocity"), _frame_velocity),
    Feature(["at_wall"], _at_wall),
    # Cell volumes would tie a model to the resolution of its training meshes.
    Feature(["volume"], lambda cells: cells.case.volumes[cells.rows], is_default=False),
)
FEATURES = {name: feature for feature in _TABLE for name in feature.names}


def feature_named(name: str) -> Feature | None:
    """The table's row for an input, or that of a cell zone. None means that it is a condition."""
    if not name.startswith(ZONE):
        return FEATURES.get(name)

    def in_zone(cells: Cells) -> np.ndarray:
        if (zone := name.removeprefix(ZONE)) not in cells.case.zones:
            raise InputError(cells.case.path, f"has no cell zone {zone}, which the model needs")
        return cells.case.zones[zone][cells.rows].astype(np.float32)

    return Feature([name], in_zone)


def all_features(case: Case) -> list[str]:
    """Rank-local: the names of the features that a model may learn from on this case."""
    return [*FEATURES, *(ZONE + name for name in sorted(case.zones)[:_MOST_ZONES])]


def cell_features(
    case: Case,
    rows: np.ndarray | slice = slice(None),
    wanted: Collection[str] = FEATURES,
    openings: Collection[str] = OPENING_TYPES,
) -> dict[str, np.ndarray]:
    """Collective: each `wanted` feature as (rows,) in SI units, for `rows` of this rank's cells.

    Names that are not features are skipped. `openings` are the types of patch that
    `opening_distance` is measured to. Raises `InputError` if a wanted cell zone is missing.
    """
    cells, computed, features = Cells(case, rows, wanted, openings), {}, {}
    # Sorted, so that all ranks compute in the same order.
    for name in sorted(wanted):
        if feature := feature_named(name):
            if feature.compute not in computed:
                computed[feature.compute] = np.atleast_2d(feature.compute(cells).T)
            column = feature.first_column + list(feature.names).index(name)
            features[name] = computed[feature.compute][column]
    return features
