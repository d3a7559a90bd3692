"""`evaluate --solver`, its report, and the slice weights."""

import numpy as np
import pytest
from support import DEMO, MODEL, append, cli, cli_json, decompose, edit, read_cells, snapshot

import adapters
import surrogate
from adapters import InputError


@pytest.mark.alone
def test_four_starts_on_copies_of_a_decomposed_case(mpi, family, step, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    surrogate.train(family[:4], steps=1, base=surrogate.load(MODEL)).save(folder / "<b>.model")
    cli("warm-start", MODEL, decompose(step, 2))
    before = snapshot(step.parent)
    options = ("--solver", "-o", folder / "report.html")
    report = cli_json("evaluate", folder / "<b>.model", step, *options, ranks=2)
    assert snapshot(step.parent) == before
    (row,) = report["cases"]
    assert row["cold"]["iterations"] == pytest.approx(
        adapters.open_case(DEMO / "step").times[-1], 0.1
    )
    assert all(row[start]["converged"] for start in ("potentialFoam", "mapFields", "warm"))
    assert row["mapFields"]["source"] in map(str, family)
    assert row["mapFields"]["residuals"]["Ux"][0] < 0.5
    assert report["median_saving"] > max(2, row["mapFields"]["saving"])
    assert row["warm"]["settled"]["iterations"] < row["cold"]["settled"]["iterations"] / 3
    assert row["warm"]["total_seconds"] > row["warm"]["seconds"]
    assert row["warm"]["force_difference"] < 0.01
    assert report["errors"]["U"] < 0.01
    page = (folder / "report.html").read_text()
    assert page.count("data:image/png") == 2
    assert "<b>" not in page


def test_a_start_that_fails_counts_with_a_cold_run(openfoam, step):
    append(step / "system/fvSolution", "solvers { Phi { solver unknown; } }")
    report = surrogate.evaluate(surrogate.load(MODEL), [adapters.open_case(step)], solver=True)
    failed = report["cases"][0]["potentialFoam"]
    assert "unknown" in failed["failure"]
    assert failed["saving"] == 1
    assert failed["time_saving"] < 1


def test_slice_weights_reach_paraview(mpi, step, tmp_path):
    cli("predict", MODEL, step, "-o", tmp_path, "--slices", ranks=2)
    arrays, _ = read_cells(tmp_path / "step.pvd")
    assert np.allclose(arrays["slices_0"].sum(axis=1), 1, atol=1e-5)
    assert np.array_equal(arrays["strongest_slice"], arrays["slices_0"].argmax(axis=1))


def test_a_case_with_another_patch_is_refused(family, step):
    model = surrogate.train(family[:2], steps=1)
    edit(next(step.glob("constant/polyMesh/boundary*")), "roof", "lid")
    with pytest.raises(InputError, match="it has a patch lid, which no training case had"):
        model.predict(adapters.open_case(step))
