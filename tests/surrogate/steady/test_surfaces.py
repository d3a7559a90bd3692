"""Surface models that learn from files, and predict on bare shapes."""

import numpy as np
import pytest
import pyvista
from small_surfaces import as_surface, corners, cracked, setup_of, soup, wall

import adapters
import surrogate
from adapters import InputError
from surrogate.inputs.features import cell_features
from surrogate.inputs.surface_features import NAMES


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    speeds = [1, 2, 1.5, 1.2, 1.8]
    path = tmp_path_factory.mktemp("surface") / "wall.model"
    walls = [path.with_name(f"boundary_{number}.vtp") for number in range(5)]
    for number, speed in enumerate(speeds):
        wall(0.8 + 0.1 * number, speed).save(walls[number])
    conditions = [{"speed": speed, "k": 0.1 * speed**2, "nu": 1e-5} for speed in speeds]
    surrogate.train(walls, conditions=conditions, steps=150).save(path)
    return surrogate.load(path)


def predicted(model, mesh, **conditions):
    return model.predict(adapters.open_case(mesh, conditions=conditions))


def test_drag_from_a_bare_shape_whatever_its_triangles(model):
    solved = wall(1.0, 1.5)
    expected = adapters.summarise(adapters.open_case(solved))["forces"]
    shapes = [corners(solved), cracked(corners(solved)), corners(solved.subdivide(2))]
    reports = [predicted(model, soup(x), speed=1.5).summary()["forces"] for x in shapes]
    for report in reports:
        assert report["total"][0] == pytest.approx(expected["total"][0], rel=0.1)
        assert report["total"][0] == pytest.approx(reports[0]["total"][0], rel=0.01)
        assert report["drag_coefficient"] == pytest.approx(expected["drag_coefficient"], rel=0.1)


def test_only_the_conditions_that_do_not_follow_are_asked_for(model):
    with pytest.raises(InputError, match=r"speed \(1 to 2\).*add --condition speed=VALUE$"):
        predicted(model, soup(corners(wall())))
    case = adapters.open_case(soup(corners(wall())), conditions={"speed": 1.3})
    assert model.conditions(case)["k"] == pytest.approx(0.169)
    assert model.conditions(case)["nu"] == 1e-5
    with pytest.raises(InputError, match=r"nu is 0\.001, but was always 1e-05"):
        predicted(model, soup(corners(wall())), speed=1.3, nu=1e-3)


def test_a_volume_mesh_is_refused(model):
    with pytest.raises(InputError, match="is not a surface"):
        predicted(model, pyvista.ImageData(dimensions=(3, 3, 3)), speed=1.3)


def test_features_of_a_box_do_not_depend_on_its_triangles():
    setup, bounds = setup_of(wall()), (0, 1, -0.2, 0.2, 0, 0.3)
    coarse, fine = (
        as_surface(soup(corners(pyvista.Box(bounds, level=level))), setup) for level in (0, 25)
    )
    moments = []
    for surface in (coarse, fine):
        features = np.transpose(list(cell_features(surface, wanted=NAMES).values()))
        moments.append(np.sqrt(surface.volumes @ features**2 / surface.volumes.sum()))
    np.testing.assert_allclose(*moments, rtol=0.04)


def test_a_mirror_image_reverses_only_the_y_components():
    mesh = wall().rotate_z(20).rotate_x(30)
    setup = setup_of(wall())
    original, image = (
        cell_features(as_surface(shape, setup), wanted=NAMES)
        for shape in (mesh, mesh.scale([1, -1, 1]).flip_faces())
    )
    for name in NAMES:
        sign = -1 if name.endswith("_y") else 1
        np.testing.assert_allclose(image[name], sign * original[name], atol=5e-3, err_msg=name)
