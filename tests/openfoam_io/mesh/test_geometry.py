import numpy as np
import pytest

from openfoam_io import Faces, Mesh

SQUARE = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
ELL = [(0, 0, 0), (2, 0, 0), (2, 1, 0), (1, 1, 0), (1, 2, 0), (0, 2, 0)]
TRIANGLE = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]
# A shear, a stretch and a turn in one, and a shift far from the origin.
MAP, SHIFT = np.array([[2, 0.3, -0.5], [0.1, 1, 0.7], [0.4, -0.2, 3]]), np.array([1e3, -2e3, 5e2])


def faces_of(points, loops):
    offsets = np.cumsum([0, *map(len, loops)], dtype=np.int32)
    return Faces(np.array(points, float), offsets, np.concatenate(loops).astype(np.int32))


def cone(base, apex):
    count = len(base)
    sides = [[n, (n + 1) % count, count] for n in range(count)]
    return [*base, apex], [list(range(count))[::-1], *sides]


def prism(base):
    count = len(base)
    sides = [[n, (n + 1) % count, (n + 1) % count + count, n + count] for n in range(count)]
    ends = [list(range(count))[::-1], list(range(count, 2 * count))]
    return [*base, *np.add(base, (0, 0, 1))], ends + sides


@pytest.mark.parametrize(
    ("corners", "centre", "area"),
    [
        (TRIANGLE, (1 / 3, 1 / 3, 0), (0, 0, 0.5)),
        (SQUARE[::-1], (0.5, 0.5, 0), (0, 0, -1)),
        # The centroid of a trapezium is not the mean of its corners.
        ([(0, 0, 0), (4, 0, 0), (3, 3, 0), (1, 3, 0)], (2, 4 / 3, 0), (0, 0, 9)),
        # A warped face has half the cross product of its diagonals.
        ([(0, 0, 0), (1, 0, 1), (1, 1, 0), (0, 1, 1)], (0.5, 0.5, 0.5), (0, 0, 1)),
        ([(0, 0, 0), (1, 0, 0), (2, 0, 0)], (1, 0, 0), (0, 0, 0)),
    ],
    ids=["triangle", "reversed square", "trapezium", "warped", "collapsed"],
)
def test_face_centres_and_area_vectors(corners, centre, area):
    centres, areas = faces_of(corners, [range(len(corners))]).geometry
    assert centres[0] == pytest.approx(centre)
    assert areas[0] == pytest.approx(area)


@pytest.mark.parametrize(
    ("shape", "centre", "volume"),
    [
        (prism(SQUARE), (0.5, 0.5, 0.5), 1),
        (prism(TRIANGLE), (1 / 3, 1 / 3, 0.5), 0.5),
        (prism(ELL), (5 / 6, 5 / 6, 0.5), 3),
        (cone(TRIANGLE, (0, 0, 1)), (0.25, 0.25, 0.25), 1 / 6),
        (cone(SQUARE, (0.5, 0.5, 3)), (0.5, 0.5, 0.75), 1),
    ],
    ids=["hexahedron", "prism", "concave", "tetrahedron", "pyramid"],
)
def test_cell_centres_and_volumes_follow_an_affine_map(shape, centre, volume):
    points, loops = shape
    faces = faces_of(np.array(points) @ MAP.T + SHIFT, loops)
    owner = np.zeros(len(loops), np.int32)
    centres, volumes = Mesh(faces, owner, owner[:0], [], range(1), 1).geometry
    assert centres[0] == pytest.approx(MAP @ centre + SHIFT, abs=1e-9)
    assert volumes[0] == pytest.approx(volume * np.linalg.det(MAP))


def test_an_internal_face_serves_its_owner_and_its_neighbour():
    # A pyramid stands on the top of a cube, which is listed first as the one internal face.
    points, (bottom, top, *sides) = prism(SQUARE)
    roof = [[4 + n, 4 + (n + 1) % 4, 8] for n in range(4)]
    faces = faces_of([*points, (0.5, 0.5, 7)], [top, bottom, *sides, *roof])
    owner, neighbour = np.array([0] * 6 + [1] * 4, np.int32), np.array([1], np.int32)
    centres, volumes = Mesh(faces, owner, neighbour, [], range(2), 2).geometry
    assert centres == pytest.approx(np.array([[0.5, 0.5, 0.5], [0.5, 0.5, 2.5]]))
    assert volumes == pytest.approx([1, 2])
