"""Partly overlapping interfaces (cyclicACMI), whose faces are a wall where nothing lies across."""

import numpy as np
from scipy.spatial import KDTree

from openfoam_io import Faces, kernel


def covered_fractions(faces: Faces, across: Faces) -> np.ndarray:
    """The fraction of each convex face that the faces `across` cover, as seen along its normal.

    Only those faces count whose normals oppose its own.
    """
    if not len(faces) or not len(across):
        return np.zeros(len(faces))
    (centres, areas), (other_centres, other_areas) = faces.geometry, across.geometry
    nearby = KDTree(other_centres).query_ball_point(centres, _radii(faces) + _radii(across).max())
    covered = np.zeros(len(faces))
    for face, others in enumerate(nearby):
        normal = areas[face] / np.linalg.norm(areas[face])
        for other in (other for other in others if other_areas[other] @ normal < 0):
            covered[face] += _common_area(_corners(faces, face), _corners(across, other), normal)
    return covered / faces.areas


def _corners(faces: Faces, face: int) -> np.ndarray:
    return faces.points[faces.vertices[faces.offsets[face] : faces.offsets[face + 1]]]


def _radii(faces: Faces) -> np.ndarray:
    reach = faces.points[faces.vertices] - faces.geometry[0][faces.corners()[0]]
    return np.maximum.reduceat(np.linalg.norm(reach, axis=1), faces.offsets[:-1])


@kernel
def _common_area(window: np.ndarray, polygon: np.ndarray, normal: np.ndarray) -> float:
    """Cuts away what lies outside each of the window's edges in turn (Sutherland and Hodgman)."""
    for edge in range(len(window)):
        inward = np.cross(normal, window[edge] - window[edge - 1])
        depths = ((polygon - window[edge]) * inward).sum(axis=1)
        kept, count = np.empty((2 * len(polygon), 3)), 0
        for corner in range(len(polygon)):
            before, now = depths[corner - 1], depths[corner]
            if (before < 0) != (now < 0):
                crossing = now * polygon[corner - 1] - before * polygon[corner]
                kept[count] = crossing / (now - before)
                count += 1
            if now >= 0:
                kept[count] = polygon[corner]
                count += 1
        polygon = kept[:count]
    area = 0.0
    for corner in range(2, len(polygon)):
        sides = np.cross(polygon[corner - 1] - polygon[0], polygon[corner] - polygon[0])
        area += (sides * normal).sum() / 2
    return abs(area)
