"""Cells that lie on a law of the wall must give back the shear stress that it was made with."""

import numpy as np
import pytest

from adapters.fv.wall_functions import WallCells, WallFunction, wall_viscosity

NU, U_TAU, KAPPA, E = 1.5e-5, 0.4, 0.41, 9.8


def shear_stress(wall, y_plus, u_plus):
    y, speed = y_plus * NU / U_TAU, u_plus * U_TAU
    k = np.full_like(y, U_TAU**2 / np.sqrt(0.09))
    return (NU + wall_viscosity(wall, WallCells(np.full_like(y, NU), y, y, speed, k))) * speed / y


@pytest.mark.parametrize("kind", ["nutkWallFunction", "nutUWallFunction"])
def test_the_viscous_sublayer_and_the_log_law(kind):
    y_plus = np.array([1.0, 5, 30, 300])
    u_plus = np.where(y_plus < 11, y_plus, np.log(E * y_plus) / KAPPA)
    assert shear_stress(WallFunction(kind), y_plus, u_plus) == pytest.approx(U_TAU**2)


def test_spaldings_law_through_the_buffer_layer():
    u_plus = np.array([1.0, 8, 12, 20])
    x = KAPPA * u_plus
    y_plus = u_plus + (np.exp(x) - 1 - x - x**2 / 2 - x**3 / 6) / E
    wall = WallFunction("nutUSpaldingWallFunction")
    assert shear_stress(wall, y_plus, u_plus) == pytest.approx(U_TAU**2)


def test_a_fully_rough_wall():
    y_plus, height_plus = np.array([500.0, 2000]), 200
    wall = WallFunction(
        "nutkRoughWallFunction", Ks=np.full(2, height_plus * NU / U_TAU), Cs=np.full(2, 0.5)
    )
    u_plus = np.log(E * y_plus / (1 + 0.5 * height_plus)) / KAPPA
    assert shear_stress(wall, y_plus, u_plus) == pytest.approx(U_TAU**2)


@pytest.mark.parametrize(
    "wall", [WallFunction("myWallFunction"), WallFunction("nutkWallFunction", blending="new")]
)
def test_an_unknown_wall_function_gives_nothing(wall):
    assert wall_viscosity(wall, WallCells(*np.ones((5, 2)))) is None
