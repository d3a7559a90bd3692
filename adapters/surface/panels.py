"""A surface as small panels, over which smooth functions can be integrated."""

from typing import NamedTuple

import numpy as np

from adapters.geometry import as_faces, subdivided, triangles
from openfoam_io import Faces, unit_vectors


class FacePanels(NamedTuple):
    """Their centres, their normals into the fluid, their areas, and the face that each lies in.

    In 2-D, `areas` are lengths.
    """

    centres: np.ndarray
    normals: np.ndarray
    areas: np.ndarray
    faces: np.ndarray


def face_panels(faces: Faces, size: float, flat_axis: int | None, span: float) -> FacePanels:
    """Rank-local: each face as it is, or in pieces if it is larger than about `size`.

    `span` is the thickness of a 2-D case, along its `flat_axis`.
    """
    # A 2-D face is squeezed, so that it is cut only along its length.
    thickness = 1 if flat_axis is None else size / 2
    scale = np.where(np.arange(3) == flat_axis, thickness / span, 1)
    faces = Faces(faces.points * scale, faces.offsets, faces.vertices)
    (centres, vectors), owners = faces.geometry, faces.corners()[0]
    is_far = np.linalg.norm(faces.points[faces.vertices] - centres[owners], axis=1) > size
    is_large = np.bincount(owners, is_far, len(faces)) > 0
    small, large = np.flatnonzero(~is_large), np.flatnonzero(is_large)
    pieces, parents = subdivided(triangles(faces.select(large)), size)
    owners = np.repeat(large, np.diff(faces.offsets)[large] - 2)[parents]
    more_centres, more_vectors = as_faces(pieces).geometry
    normals = -unit_vectors(vectors)[rows := np.r_[small, owners]]
    # Signed, since a fan over a concave face overlaps itself.
    areas = -np.sum(np.r_[vectors[small], more_vectors] * normals, axis=1) / thickness
    return FacePanels(np.r_[centres[small], more_centres] / scale, normals, areas, rows)
