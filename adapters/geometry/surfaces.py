"""A case's walls as triangles, and the sharp edges on them, where flow separates."""

import numpy as np

from adapters.parallel import point_keys
from openfoam_io import Faces, unit_vectors

# Not a round angle, so that no designed corner sits on the threshold.
_SHARP = np.cos(np.radians(33.3))


def triangles(walls: Faces) -> np.ndarray:
    """Each face as a fan from its first point, as (count, 3 corners, 3)."""
    face, following = walls.corners()
    first = walls.offsets[face]
    inner = np.flatnonzero((np.arange(len(face)) != first) & (following != first))
    return walls.points[walls.vertices[np.stack([first[inner], inner, inner + 1], axis=1)]]


def quadrature(faces: Faces) -> tuple[np.ndarray, np.ndarray]:
    """Areas and points whose weighted sum integrates a quadratic over flat faces exactly."""
    face, following = faces.corners()
    centres, areas = faces.geometry
    starts = faces.points[faces.vertices]
    corners = np.stack([centres[face], starts, starts[following]])
    sides = corners[1:] - corners[0]
    # Signed, since the centre of a concave face may lie outside it.
    sizes = np.sum(np.cross(*sides) * unit_vectors(areas)[face], axis=1) / 2
    midpoints = (corners + np.roll(corners, 1, axis=0)) / 2
    return np.tile(sizes / 3, 3), midpoints.reshape(-1, 3)


def sharp_edges(walls: Faces) -> np.ndarray:
    """The edges at which a wall juts into the flow, as (count, 3, 3) triangles without area.

    The normals of `walls` must point out of the flow, as those of a patch do.
    """
    face, following = walls.corners()
    # Ranks number their points separately, so edges are matched by position.
    keys = point_keys(walls.points)[walls.vertices]
    order = np.argsort(edge_keys := keys + keys[following])
    edge_keys = edge_keys[order]
    pairs = np.flatnonzero(edge_keys[1:] == edge_keys[:-1])
    one, other = face[order[pairs]], face[order[pairs + 1]]

    centres, areas = walls.geometry
    normals = unit_vectors(areas)
    bent = np.sum(normals[one] * normals[other], axis=1) < _SHARP
    # Normals point into the solid. The two sides of a baffle coincide, and count as jutting.
    between = centres[other] - centres[one]
    depth = np.sum((normals[one] - normals[other]) * between, axis=1)
    jutting = depth > -1e-6 * np.sqrt(walls.areas[one])
    # Where three or more faces meet, pairs depend on their order, so those edges always count.
    crowded = np.isin(edge_keys[pairs], edge_keys[:-2][edge_keys[2:] == edge_keys[:-2]])
    first_pair = np.diff(pairs, prepend=-2) > 1
    corners = order[pairs[((bent & jutting) | crowded) & first_pair]]
    start, end = (walls.points[walls.vertices[at]] for at in (corners, following[corners]))
    return np.stack([start, (start + end) / 2, end], axis=1)
