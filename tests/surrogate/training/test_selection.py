import shutil

import pytest
import pyvista
from support import DEMO, append

import surrogate
from adapters import InputError


def test_a_mesh_file_is_measured_against_the_others():
    meshes = [pyvista.ImageData(dimensions=(5, 5, 5)) for _ in range(4)]
    for number, (mesh, size) in enumerate(zip(meshes, (1, 2, 1e6, 4), strict=True)):
        mesh.cell_data["c"] = size * mesh.cell_centers().points[:, 0]
        mesh.field_data["Re"] = [number + 1.0]
    model = surrogate.train(meshes, steps=1)
    assert [row[0] for row in model.training["sources"].values()][-1] == 4
    assert len(model.training["cases"]) == 3
    assert model.encoding.outputs[0].scale[0] < 10


def test_a_copy_with_new_settings_and_old_results_is_left_out(solved_step):
    stale = shutil.copytree(solved_step, solved_step.with_name("stale"))
    append(stale / "constant/transportProperties", "nu 1.5e-4;")
    assert surrogate.train([stale, solved_step], steps=1).training["cases"] == ["solved"]


def test_cases_that_cannot_be_learned_from(step, solved_step):
    with pytest.raises(InputError, match="step: has no solver results"):
        surrogate.train([solved_step, step], steps=1)
    next(solved_step.glob("[1-9]*/k*")).unlink()
    with pytest.raises(InputError, match="has the fields U, epsilon, nut, p, but"):
        surrogate.train([DEMO / "step", solved_step], steps=1)


def test_mesh_files_in_which_nothing_varies_are_refused_before_training():
    meshes = [pyvista.ImageData(dimensions=(5, 5, 5)) for _ in range(3)]
    for number, mesh in enumerate(meshes, 1):
        mesh.cell_data["c"] = number * mesh.cell_centers().points[:, 0]
    said = []
    with pytest.raises(InputError, match="nothing varies between the cases"):
        surrogate.train(meshes, progress=said.append)
    assert all(line.startswith("read") for line in said)
