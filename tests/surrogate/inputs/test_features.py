import numpy as np
import pytest
import pyvista
from support import DEMO

import adapters
import surrogate
from surrogate.inputs.features import FEATURES, Feature, cell_features


def test_walls_and_the_corner_of_the_step_are_found():
    case = adapters.open_case(DEMO / "step")
    features = cell_features(case)
    x, y, _ = case.centres.T
    assert np.allclose(features["edge_distance"], np.hypot(x, y))
    assert np.allclose(features["edge_direction_x"], x / np.hypot(x, y), atol=0.02)
    upstream = x < -0.02
    assert np.allclose(features["wall_distance"][upstream], np.minimum(y, 0.04 - y)[upstream])
    assert np.allclose(features["opening_distance"][upstream], x[upstream] + 0.1, rtol=2e-3)
    assert np.allclose(features["wall_direction_y"][upstream & (y < 0.01)], 1)


def test_left_handed_cells_have_the_same_sharp_edges():
    cube = pyvista.ImageData(dimensions=(5, 5, 4), origin=(-2, -2, 0))
    x, y, _ = cube.cell_centers().points.T
    grid = cube.cast_to_structured_grid().extract_cells((x < 0) | (y < 0))
    corners = grid.cell_connectivity.reshape(-1, 8)
    mirrored = pyvista.UnstructuredGrid({12: np.roll(corners, 4, axis=1)}, grid.points)
    case = adapters.open_case(mirrored)
    distances = cell_features(case, wanted=["edge_distance"])["edge_distance"]
    assert np.allclose(distances, np.linalg.norm(case.centres[:, :2], axis=1))


def test_a_new_row_in_the_table_becomes_an_input(monkeypatch):
    def radius(cells):
        return np.linalg.norm(cells.case.centres[cells.rows], axis=1)

    row = Feature(["radius"], radius, is_length=True, with_logarithm=True)
    monkeypatch.setitem(FEATURES, "radius", row)
    model = surrogate.train([DEMO / "step"], steps=1)
    assert [item.log for item in model.encoding.inputs if item.name == "radius"] == [False, True]
    names = {item.name for item in model.encoding.inputs}
    assert {"x", "y", "wall_direction_y", "wake_velocity_y", "wall_facing1_y"} <= names
    assert not [name for name in names if name.endswith("z") or name in ("volume", "cell_count")]


def test_only_wanted_features_are_given_and_a_missing_zone_is_named():
    case, rows = adapters.open_case(DEMO / "step"), np.array([3, 5])
    features = cell_features(case, rows, ["volume", "y", "inlet.U.x"])
    assert set(features) == {"volume", "y"}
    assert np.array_equal(features["y"], case.centres[rows, 1])
    with pytest.raises(adapters.InputError, match="has no cell zone rotor"):
        cell_features(case, wanted=["zone:rotor"])
