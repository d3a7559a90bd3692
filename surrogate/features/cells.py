"""The features of each cell. They follow from the geometry alone, and vary continuously."""

from collections.abc import Collection
from functools import cache

import numpy as np
import torch

from adapters import Case
from surrogate.features.distance import DistanceField
from surrogate.features.walls import gather_faces, sharp_edges, triangles

POSITIONS = ("x", "y", "z")
DISTANCES = ("wall_distance", "edge_distance", "opening_distance")
DIRECTIONS = tuple(
    f"{kind}_{axis}"
    for kind in ("wall_direction", "edge_direction", "normal")
    for axis in POSITIONS
)
FEATURES = (*POSITIONS, *DISTANCES, *DIRECTIONS, "at_wall", "volume")


def cell_features(
    case: Case, rows: np.ndarray | slice = slice(None), wanted: Collection[str] = FEATURES
) -> dict[str, np.ndarray]:
    """Collective: the wanted features for some of this rank's cells."""
    centres = case.centres[rows]
    features = dict(zip(POSITIONS, centres.T, strict=True))
    features["volume"] = case.volumes[rows]
    normals = np.zeros_like(centres) if case.normals is None else case.normals[rows]
    features |= {f"normal_{axis}": n for axis, n in zip(POSITIONS, normals.T, strict=True)}
    # Wall functions make the first cell's values jump.
    at_wall = np.zeros(len(case.centres))
    for patch in case.patches:
        at_wall[patch.cells] += patch.is_wall
    features["at_wall"] = np.minimum(at_wall[rows], 1)

    walls = cache(lambda: gather_faces(case, walls=True))
    size = float(np.linalg.norm(np.ptp(case.bounds, axis=0)))
    axes = case.axes
    in_plane = np.isin(range(3), axes).astype(float)
    shapes_of = {
        "wall": lambda: triangles(walls()),
        "edge": lambda: sharp_edges(walls()),
        "opening": lambda: triangles(gather_faces(case, walls=False)),
    }
    for kind in shapes_of:
        names = [f"{kind}_distance", *(f"{kind}_direction_{axis}" for axis in POSITIONS)]
        if set(names).isdisjoint(wanted):
            continue
        if len(shapes := shapes_of[kind]()):
            field = DistanceField(shapes * in_plane)
            found = field.query(
                centres * in_plane,
                axes if set(names[1:]) & set(wanted) else [],
                torch.get_num_threads(),
            )
            found[:, 0] = np.maximum(found[:, 0], 1e-12 * size)
        else:
            found = np.broadcast_to([size, 0, 0, 0], (len(centres), 4))
        features |= dict(zip(names, found.T, strict=True))
    return {name: values for name, values in features.items() if name in wanted}
