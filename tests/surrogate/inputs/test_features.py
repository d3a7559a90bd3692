import numpy as np
import pyvista
from small_meshes import SPHERE, wound
from support import DEMO

import adapters
import surrogate
from surrogate.inputs.features import cell_features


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


def test_a_model_from_before_normals_were_turned_sees_the_winding(tmp_path):
    inward = wound(SPHERE, slice(None))
    inward.cell_data["p"] = SPHERE.cell_normals[:, 0]
    model = surrogate.train([inward], steps=20)
    expected = model.predict(adapters.open_case(inward))["p"]
    assert np.array_equal(model.predict(adapters.open_case(SPHERE))["p"], expected)
    del model.training_range.choices["normals"]
    assert np.allclose(model.predict(adapters.open_case(SPHERE))["p"], expected)
    assert not np.allclose(model.predict(adapters.open_case(inward))["p"], expected)
