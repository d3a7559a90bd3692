import numpy as np
import pytest
from small_meshes import plate
from support import relative_error

import adapters
import surrogate
from surrogate.workflows.evaluate import baselines
from surrogate.workflows.evaluate.report.tables import evaluation_tables

RATES = np.linspace(1, 3, 6)


@pytest.fixture
def runs(tmp_path):
    (tmp_path / "runs").mkdir()
    for number, rate in enumerate(RATES):
        plate(rate).save(tmp_path / "runs" / f"{number}.vtu")
    return sorted((tmp_path / "runs").iterdir())


@pytest.fixture
def model(runs):
    return surrogate.train(runs, steps=1)


def evaluate(model, mesh, **options):
    return surrogate.evaluate(model, [adapters.open_case(mesh)], force=True, **options)


def test_baselines_are_those_of_the_training_cases(model, tmp_path):
    result, exact = evaluate(model, plate(1.9), report=tmp_path / "r.html"), plate(1.9)["c"]
    mean = np.mean([plate(rate)["c"] for rate in RATES], axis=0)
    assert result["mean_field"]["c"] == pytest.approx(relative_error(mean, exact))
    assert result["nearest_case"]["c"] == pytest.approx(relative_error(plate(1.8)["c"], exact))
    assert result["interpolation"]["c"] < 1e-3
    labels = [row[0] for row in evaluation_tables(result)["Errors"][-3:]]
    assert labels == ["mean field", "nearest case", "interpolation"]
    assert "nearest case" in (tmp_path / "r.html").read_text()
    assert not result["notes"]


def test_a_case_is_not_its_own_baseline(model, runs):
    result, exact = evaluate(model, runs[0]), plate(1)["c"]
    mean = np.mean([plate(rate)["c"] for rate in RATES[1:]], axis=0)
    assert result["mean_field"]["c"] == pytest.approx(relative_error(mean, exact))
    assert result["nearest_case"]["c"] == pytest.approx(relative_error(plate(1.4)["c"], exact))
    assert 1e-5 < result["interpolation"]["c"] < 0.05


def test_another_mesh_takes_the_values_of_the_nearest_cells(model):
    fine = plate(1.8, cells=(24, 18))
    result, mapped = evaluate(model, fine), np.kron(plate(1.8)["c"].reshape(6, 8), np.ones((3, 3)))
    assert result["nearest_case"]["c"] == pytest.approx(relative_error(mapped.ravel(), fine["c"]))
    assert "interpolation" not in result


def test_cases_that_are_gone_or_changed_are_reported(model, runs, tmp_path):
    runs[0].unlink()
    plate(2.9).save(runs[1])
    assert "use 4 cases: 2 of the 6" in evaluate(model, plate(1.9))["notes"][0]
    moved = (tmp_path / "runs").rename(tmp_path / "moved")
    result = evaluate(model, plate(1.9), report=tmp_path / "r.html")
    assert "mean_field" not in result
    assert "no longer there" in result["notes"][0]
    assert "no longer there" in (tmp_path / "r.html").read_text()
    assert "mean_field" in evaluate(model, plate(1.9), training=moved)


def test_only_a_few_large_cases_are_read(model, monkeypatch):
    opened = []

    def counting(path, *others, **options):
        opened.append(path)
        return adapters.open_case(path, *others, **options)

    monkeypatch.setattr(baselines, "open_case", counting)
    monkeypatch.setattr(baselines, "_MOST_ROWS", 10)
    result = surrogate.evaluate(model, [adapters.open_case(plate(1.8)) for _ in range(3)])
    assert len(opened) <= 4
    assert "use 3 of the 6" in result["notes"][0]
    assert result["nearest_case"]["c"] < 1e-6


def test_cases_may_differ_in_an_input_field_alone(runs):
    def sourced(rate):
        mesh = plate(rate)
        mesh["S"] = 2 * mesh["c"]
        mesh.clear_field_data()
        return mesh

    for path, rate in zip(runs, RATES, strict=True):
        sourced(rate).save(path)
    result = evaluate(surrogate.train(runs, inputs=["S"], steps=1), sourced(1.9))
    expected = relative_error(plate(1.8)["c"], plate(1.9)["c"])
    assert result["nearest_case"]["c"] == pytest.approx(expected)
    assert result["interpolation"]["c"] < expected / 10
