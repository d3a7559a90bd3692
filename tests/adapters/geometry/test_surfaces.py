import numpy as np
import pytest
import pyvista

from adapters.geometry.orientation import flipped
from adapters.geometry.surfaces import sharp_edges, triangles
from openfoam_io import Faces


def box():
    """A box of 1 x 2 x 3 whose normals point outwards."""
    mesh = pyvista.Box((0, 1, 0, 2, 0, 3))
    labels = mesh.regular_faces.ravel().astype(np.int32)
    return Faces(np.array(mesh.points, float), np.arange(0, 25, 4, dtype=np.int32), labels)


def test_triangles_cover_the_faces():
    a, b, c = triangles(box()).transpose(1, 0, 2)
    assert np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2 == pytest.approx(22)


def test_a_body_has_sharp_edges_and_a_room_has_none():
    # The normals of a wall point out of the flow.
    room, body = box(), flipped(box(), -np.ones(6))
    edges = sharp_edges(body)
    lengths = np.linalg.norm(edges[:, 2] - edges[:, 0], axis=1)
    assert sorted(lengths) == pytest.approx(np.repeat([1, 2, 3], 4))
    assert len(sharp_edges(room)) == 0
