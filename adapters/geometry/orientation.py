"""Which way the faces of a surface point, decided by its shape and not by its winding."""

from functools import partial

import numpy as np
import scipy

from adapters.parallel import point_keys
from openfoam_io import Faces

# Close to +z, then +y, then +x, but at an angle that no designed face is parallel to.
_UP = np.array([0.1372, 0.3419, 0.9297])
# A part is a sheet if it lies closer to the surface's centre than this fraction of its radius.
_SHEET = 0.5


def outward_signs(faces: Faces) -> np.ndarray:
    """-1 for each face that must be flipped, else 1.

    Neighbours agree. A closed part then points outwards, an open one away from the centre of the
    whole surface, and a sheet that passes near that centre upwards.
    """
    keys = face_keys(faces)
    # Only their winding tells the two sides of a baffle apart, so they follow the other faces.
    single = np.flatnonzero(occurrences(keys) == 1)
    if len(single) == len(faces):
        return _outward(faces, keys)
    signs = np.ones(len(faces))
    if len(single):
        others = _outward(faces.select(single), keys[single])
        signs[:] = 1 if others @ faces.areas[single] >= 0 else -1
        signs[single] = others
    return signs


def agreeing_signs(faces: Faces, groups: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Signs that make neighbours agree, and the number of each face's connected part.

    Faces of different `groups` are never neighbours.
    """
    count = len(faces)
    one, other, opposed, keys = _neighbours(faces, groups)
    front, back = _sides(count, one, other, opposed)
    if (front == back).any():
        # A one-sided surface needs a seam, which goes where it bends most.
        areas = faces.geometry[1]
        flatness = np.abs(np.sum(areas[one] * areas[other], axis=1))
        flatness /= np.maximum(faces.areas[one] * faces.areas[other], 1e-300)
        order = np.lexsort((keys, -flatness.round(3)))
        pairs = np.sort(np.c_[one, other][order], axis=1)
        pairs, place = np.unique(pairs, axis=0, return_index=True)
        graph = scipy.sparse.coo_matrix((place + 1.0, tuple(pairs.T)), (count, count))
        tree = order[scipy.sparse.csgraph.minimum_spanning_tree(graph).data.astype(int) - 1]
        front, back = _sides(count, one[tree], other[tree], opposed[tree])
    parts = np.unique(np.minimum(front, back), return_inverse=True)[1]
    return np.where(front < back, 1.0, -1.0), parts


def flipped(faces: Faces, signs: np.ndarray) -> Faces:
    """The faces, with those of negative sign wound the other way from the same first point."""
    face, _ = faces.corners()
    corner, first, stop = np.arange(len(face)), faces.offsets[face], faces.offsets[face + 1]
    moves = (signs[face] < 0) & (corner != first)
    vertices = faces.vertices[np.where(moves, stop - (corner - first), corner)]
    return Faces(faces.points, faces.offsets, vertices)


def face_keys(faces: Faces) -> np.ndarray:
    """A hash of the positions of each face's points, in whatever order they come."""
    return sum_over_points(faces, point_keys(faces.points))


def sum_over_points(faces: Faces, values: np.ndarray) -> np.ndarray:
    """For each face, the sum of `values`, which has an integer for each point."""
    running = np.concatenate([np.zeros(1, values.dtype), values[faces.vertices]]).cumsum()
    return np.diff(running[faces.offsets])


def sum_by_group(groups: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """For each of `count` groups, the sum of the rows of `values` that `groups` assigns to it."""
    sums = np.zeros((count, *values.shape[1:]))
    np.add.at(sums, groups, values)
    return sums


def occurrences(keys: np.ndarray) -> np.ndarray:
    """For each key, how many of the keys are equal to it."""
    _, inverse, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return counts[inverse]


def _outward(faces: Faces, keys: np.ndarray) -> np.ndarray:
    signs, parts = agreeing_signs(faces)
    centres, vectors = faces.geometry[0], faces.geometry[1] * signs[:, None]
    weights = np.maximum(faces.areas, 1e-300)
    total = partial(sum_by_group, parts, count=parts.max() + 1)
    area = total(weights)
    offsets = centres - weights @ centres / area.sum()
    in_part = offsets - (total(weights[:, None] * offsets) / area[:, None])[parts]
    # A face has a size of its own, which counts where it is a part by itself.
    radius = np.sqrt(total(weights * (np.sum(in_part**2, axis=1) + weights / 6)) / area)
    # Three times the volume that a part encloses, and the area vector of its openings.
    volume, opening = total(np.sum(vectors * offsets, axis=1)), total(vectors)
    encloses = np.abs(volume) > radius * (_SHEET * np.linalg.norm(opening, axis=1) + 1e-9 * area)
    is_open = np.abs(opening @ _UP) > 1e-9 * area
    # For a shape so symmetric that neither says anything.
    arbitrary = total(vectors @ _UP * (keys >> np.uint64(48)))
    score = np.select([encloses, is_open], [volume, opening @ _UP], arbitrary)
    return signs * np.where(score < 0, -1, 1)[parts]


def _neighbours(faces: Faces, groups: np.ndarray | None) -> tuple[np.ndarray, ...]:
    """For each edge of exactly two faces: those, whether they are wound apart, and its key."""
    face, following = faces.corners()
    # Pieces number their points separately, so edges are matched by position.
    starts = point_keys(faces.points)[faces.vertices]
    ends = starts[following]
    keys = starts + ends
    if groups is not None:
        keys += groups[face].astype(np.uint64)
    corners = np.flatnonzero((occurrences(keys) == 2) & (starts != ends))
    first, second = corners[np.argsort(keys[corners])].reshape(-1, 2).T
    # Faces that agree run along their common edge in opposite directions.
    return face[first], face[second], starts[first] == starts[second], keys[first]


def _sides(count: int, one: np.ndarray, other: np.ndarray, opposed: np.ndarray) -> list[np.ndarray]:
    """Labels for the front and for the back of each face, equal where one leads to the other."""
    rows = np.r_[one, one + count]
    columns = np.r_[other + np.where(opposed, count, 0), other + np.where(opposed, 0, count)]
    graph = scipy.sparse.coo_matrix((np.ones(len(rows), bool), (rows, columns)), (2 * count,) * 2)
    return np.split(scipy.sparse.csgraph.connected_components(graph, directed=False)[1], 2)
