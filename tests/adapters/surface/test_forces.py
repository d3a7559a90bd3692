"""Forces on surface files, against those that follow from the divergence theorem."""

import numpy as np
import pytest
import pyvista
from small_surfaces import corners, soup, wall

import adapters
from adapters import InputError


def forces(mesh, **reference):
    return adapters.summarise(adapters.open_case(mesh), **reference)["forces"]


def test_fields_as_ahmedml_ships_them_give_forces_and_coefficients():
    mesh = wall(speed=3)
    report = forces(mesh, density=1.2)
    np.testing.assert_allclose(report["pressure"], [1.2 * 9 * mesh.volume, 0, 0], atol=1e-6)
    np.testing.assert_allclose(report["viscous"], [1.2 * 0.09 * mesh.area, 0, 0], atol=1e-6)
    assert report["speed"] == pytest.approx(3)
    assert report["area"] == pytest.approx(np.pi * 0.2 * 0.15, rel=0.02)
    drag = (mesh.volume + 0.01 * mesh.area) * 2 / report["area"]
    assert report["drag_coefficient"] == pytest.approx(drag)


def test_a_mean_is_preferred_under_drivaermls_names():
    mesh, expected = wall(), forces(wall())["total"]
    for name in ("pMean", "wallShearStressMean"):
        mesh[name.removesuffix("Mean")] = 0 * mesh[name]
        mesh.rename_array(name, f"{name}Trim")
    assert forces(mesh)["total"] == pytest.approx(expected)


def test_a_body_gives_the_same_forces_however_it_is_wound():
    mesh = wall()
    mixed = soup(corners(mesh))
    mixed["pMean"] = -mixed.cell_centers().points[:, 0]
    for other in (mesh.flip_faces(), mixed):
        assert forces(other)["pressure"] == pytest.approx(forces(mesh)["pressure"], abs=1e-7)


def test_the_fluid_in_a_duct_pushes_outwards():
    nozzle = pyvista.Cone(direction=(1, 0, 0), height=1, radius=0.2, resolution=64, capping=False)
    nozzle.cell_data["p"] = np.ones(nozzle.n_cells)
    assert forces(nozzle)["pressure"][0] == pytest.approx(np.pi * 0.04, rel=0.01)


def test_an_absolute_pressure_is_in_pascals_already():
    mesh = wall()
    mesh["pMean"] = mesh["pMean"].astype(float) + 1e5
    assert forces(mesh, density=1.2)["pressure"][0] == pytest.approx(mesh.volume, rel=1e-4)


def test_what_cannot_give_forces_is_refused():
    with pytest.raises(InputError, match="has no wall pressure"):
        forces(soup(corners(wall())))
    with pytest.raises(InputError, match="no patches"):
        forces(wall(), patches=["car"])
    mesh = wall()
    mesh["wallShearStressMean"] = mesh["wallShearStressMean"][:, 0].copy()
    with pytest.raises(InputError, match="wallShearStressMean is not a vector"):
        forces(mesh)
