from dataclasses import replace

import numpy as np
import pytest
import pyvista
from support import read_cells, relative_error

import adapters
import surrogate
from surrogate.inputs.location import Location


def plate(gain):
    mesh = pyvista.ImageData(dimensions=(9, 7, 1), spacing=(0.5, 0.5, 1))
    mesh.point_data["w"] = gain * np.sin(2 * mesh.points[:, 0]) * np.cos(mesh.points[:, 1])
    mesh.field_data["gain"] = [gain]
    return mesh


def with_cell_data(mesh, name):
    mesh.cell_data[name] = mesh.point_data_to_cell_data().cell_data["w"]
    return mesh


def codes(warnings):
    return [warning.code for warning in warnings]


@pytest.fixture(scope="module")
def model():
    return surrogate.train([plate(gain) for gain in np.linspace(1, 2, 8)], steps=150)


def test_point_data_are_learned_closer_than_averaging_would_leave_them(model, tmp_path):
    model.save(tmp_path / "m.model")
    model, mesh = surrogate.load(tmp_path / "m.model"), plate(1.5)
    unsolved = mesh.copy()
    unsolved.clear_point_data()
    error = relative_error(model.predict(adapters.open_case(unsolved))["w"], mesh["w"])
    averaged = mesh.point_data_to_cell_data().cell_data_to_point_data()
    assert error < 0.5 * relative_error(averaged["w"], mesh["w"])
    assert 0 < model.training["validation_errors"]["w"] < 2 * error

    result = surrogate.evaluate(model, [adapters.open_case(mesh)], report=tmp_path / "r.html")
    assert result["errors"]["w"] == pytest.approx(error)
    assert result["cases"][0]["warnings"] == []
    assert 'alt="Error maps"' in (tmp_path / "r.html").read_text()


def test_fine_tuning_stays_where_its_model_is(model):
    both = [with_cell_data(plate(gain), "w") for gain in (1, 2)]
    assert surrogate.train(both, base=model, steps=1).location.kind == "points"
    tuned = surrogate.train([plate(1), plate(2)], base=replace(model, location=Location()), steps=1)
    assert tuned.location.kind == "cells"
    assert "points-averaged" in codes(tuned.training["warnings"])


def test_a_model_on_cells_scores_the_averages_and_says_what_they_lose(model):
    mesh = plate(1.5)
    score = replace(model, location=Location()).score(adapters.open_case(mesh))
    averaged = mesh.point_data_to_cell_data()
    assert np.allclose(score.solved["w"], averaged["w"])
    loss = relative_error(averaged.cell_data_to_point_data()["w"], mesh["w"])
    assert codes(score.warnings) == ["points-averaged"]
    assert f"w {loss:.2%}" in score.warnings[0]


@pytest.mark.parametrize(
    ("on_cells", "fields", "kind", "warnings"),
    [
        ("w", None, "cells", []),
        ("c", None, "cells", ["points-averaged"]),
        ("c", ["w"], "points", []),
    ],
)
def test_files_that_have_cell_data_too(on_cells, fields, kind, warnings):
    meshes = [with_cell_data(plate(gain), on_cells) for gain in (1, 2)]
    model = surrogate.train(meshes, fields=fields, steps=1)
    assert model.location.kind == kind
    assert [c for c in codes(model.training["warnings"]) if c == "points-averaged"] == warnings


def test_a_cloud_gets_point_data(tmp_path):
    clouds = [plate(gain).cast_to_poly_points() for gain in (1, 2)]
    for gain, cloud in enumerate(clouds):
        cloud.clear_cell_data()
        cloud.field_data["gain"] = [gain]
    prediction = surrogate.train(clouds, steps=2).predict(adapters.open_case(clouds[0]))
    prediction.write_vtk(tmp_path / "out.pvd")
    assert np.array_equal(read_cells(tmp_path / "out.pvd")[1].point_data["w"], prediction["w"])


def test_a_series_is_continued_on_its_points(tmp_path):
    entries = ""
    for time in range(1, 13):
        (mesh := plate(2 + np.sin(time))).field_data.clear()
        mesh.save(tmp_path / f"{time}.vti")
        entries += f'<DataSet timestep="{time}" file="{time}.vti"/>'
    (path := tmp_path / "in.pvd").write_text(
        f"<VTKFile><Collection>{entries}</Collection></VTKFile>"
    )
    surrogate.train([path], steps=2).save(tmp_path / "m.model")
    model, case = surrogate.load(tmp_path / "m.model"), adapters.open_case(path)
    assert np.array_equal(model.score(case, steps=2).solved["w"], mesh["w"])
    with adapters.open_series(tmp_path / "out.vtkhdf", case.ranks) as series:
        for frame in model.rollout(case, steps=2):
            series.add(frame.as_step())
    assert np.array_equal(read_cells(tmp_path / "out.vtkhdf", 14)[1].point_data["w"], frame["w"])
