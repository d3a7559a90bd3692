"""The features of each cell. They follow from the geometry alone, and vary continuously."""

from collections.abc import Collection

import numpy as np
import torch

from adapters import Case, InputError
from adapters.geometry.surfaces import sharp_edges, triangles
from openfoam_io.mesh.polymesh import OPENING_TYPES

POSITIONS = ("x", "y", "z")
DISTANCES = ("wall_distance", "edge_distance", "opening_distance")
DIRECTIONS = tuple(
    f"{kind}_{axis}"
    for kind in ("wall_direction", "edge_direction", "normal")
    for axis in POSITIONS
)
FRAME = tuple(f"frame_velocity_{axis}" for axis in POSITIONS)
FEATURES = (*POSITIONS, *DISTANCES, *DIRECTIONS, *FRAME, "at_wall", "volume")
# Starts the name of a feature that is 1 in a cell zone.
ZONE = "zone:"
_MOST_ZONES = 16


def is_feature(name: str) -> bool:
    return name in FEATURES or name.startswith(ZONE)


def all_features(case: Case) -> list[str]:
    return [*FEATURES, *(ZONE + name for name in sorted(case.zones)[:_MOST_ZONES])]


def cell_features(
    case: Case,
    rows: np.ndarray | slice = slice(None),
    wanted: Collection[str] = FEATURES,
    openings: Collection[str] = OPENING_TYPES,
) -> dict[str, np.ndarray]:
    """Collective: the wanted features for some of this rank's cells. `openings` are patch types."""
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
    for name in (name.removeprefix(ZONE) for name in wanted if name.startswith(ZONE)):
        if name not in case.zones:
            raise InputError(case.path, f"has no cell zone {name}, which the model needs")
        features[ZONE + name] = case.zones[name][rows].astype(np.float32)
    if not set(FRAME).isdisjoint(wanted):
        turning = case.frame_velocity[rows] / (case.frame_speed or 1)
        features |= dict(zip(FRAME, turning.T, strict=True))

    size = float(np.linalg.norm(np.ptp(case.bounds, axis=0)))
    fields_of = {
        "wall": lambda: case.to_walls,
        "edge": lambda: case.distance_to(sharp_edges(case.walls)),
        "opening": lambda: case.distance_to(triangles(case.gather_faces(openings))),
    }
    for kind, field_of in fields_of.items():
        names = [f"{kind}_distance", *(f"{kind}_direction_{axis}" for axis in POSITIONS)]
        if set(names).isdisjoint(wanted):
            continue
        if (field := field_of()) is not None:
            axes = case.axes if set(names[1:]) & set(wanted) else []
            found = field.query(centres, axes, torch.get_num_threads())
            found[:, 0] = np.maximum(found[:, 0], 1e-12 * size)
        else:
            found = np.broadcast_to([size, 0, 0, 0], (len(centres), 4))
        features |= dict(zip(names, found.T, strict=True))
    return {name: values for name, values in features.items() if name in wanted}
