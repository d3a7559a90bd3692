import numpy as np
import pytest

from adapters.geometry.overlap import covered_fractions
from openfoam_io import Faces

SQUARE = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], float)
OPPOSED = SQUARE[::-1]
EIGHTH_TURN = np.array([[1, -1, 0], [1, 1, 0], [0, 0, 2**0.5]]) / 2**0.5


def quads(*corners):
    points = np.array(corners, float).reshape(-1, 3)
    offsets = np.arange(0, len(points) + 1, 4, dtype=np.int32)
    return Faces(points, offsets, np.arange(len(points), dtype=np.int32))


@pytest.mark.parametrize(
    ("across", "fraction"),
    [
        ([OPPOSED], 1),
        ([OPPOSED + np.array([1, 0.5, 0])], 0.5 * 0.75),
        ([OPPOSED + np.array([2, 0, 0])], 0),
        ([OPPOSED / 2 + np.array([0, 0, 0.01])], 0.25),
        ([OPPOSED + np.array([x, 0, 0]) for x in (-1.5, 1)], 0.75),
        ([OPPOSED @ EIGHTH_TURN], 2 * (2**0.5 - 1)),
        ([SQUARE], 0),
        ([], 0),
    ],
    ids=["same", "shifted", "beside", "smaller", "two", "octagon", "facing away", "none"],
)
def test_the_fraction_of_a_square_that_others_cover(across, fraction):
    assert covered_fractions(quads(SQUARE), quads(*across)) == pytest.approx([fraction], abs=1e-12)
