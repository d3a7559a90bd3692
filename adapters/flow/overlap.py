"""Partly overlapping interfaces (cyclicACMI), whose faces are a wall where nothing lies across."""

import numpy as np
from scipy.spatial import KDTree

from adapters.foam.pieces import Piece
from adapters.ranks import Ranks
from openfoam_io import Faces
from openfoam_io.kernels import kernel

# OpenFOAM leaves this share of a face to both of its patches, so that neither has no area.
_LEAST = 1e-10


def area_shares(pieces: list[Piece], ranks: Ranks) -> dict[tuple[int, str], np.ndarray]:
    """Collective: the share of each face's area that counts, by piece number and patch name."""
    patches = [p for p in pieces[0].mesh.patches if p.type == "cyclicACMI"]
    shares = {}
    for patch in patches:
        opposite = [_faces(piece, patch.entries.word("neighbourPatch")) for piece in pieces]
        across = Faces.join([part for parts in ranks.gather_all(opposite) for part in parts])
        for number, piece in enumerate(pieces):
            covered = np.clip(covered_shares(_faces(piece, patch.name), across), _LEAST, 1 - _LEAST)
            shares[number, patch.name] = covered
            shares[number, patch.entries.word("nonOverlapPatch")] = 1 - covered
    return shares


def covered_shares(faces: Faces, across: Faces) -> np.ndarray:
    """The share of each convex face that the faces `across` cover, as seen along its normal."""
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


def _faces(piece: Piece, name: str) -> Faces:
    patch = next(patch for patch in piece.mesh.patches if patch.name == name)
    return piece.mesh.faces.select(piece.mesh.patch_faces(patch)[0])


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
                kept[count] = (now * polygon[corner - 1] - before * polygon[corner]) / (
                    now - before
                )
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
