"""Families other than the step, and the smoothing that follows the network."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from support import (
    MODEL,
    decompose,
    edit,
    entry,
    foam,
    iterations,
    make_family,
    program,
    relative_error,
)

import adapters
import surrogate
from adapters.foam.warm_start.start import write_start
from surrogate.inputs.training_range import TrainingRange


def learned(cases):
    """A brief model, and a case between those that it learned from."""
    return surrogate.train(cases[1:], steps=200), cases[0]


@pytest.fixture(scope="module")
def mixer(solved_family):
    cases = solved_family("mixer")
    slowest, slow, middle, *fast = sorted(
        cases, key=lambda c: float(entry(c, "system/design", "omega"))
    )
    return learned([middle, slowest, slow, *fast])


def test_a_flat_roof_lies_within_the_family(openfoam, tmp_path):
    (case,) = make_family("step", tmp_path, "-n", 1, "--set", "roofAngle=0")
    assert surrogate.load(MODEL).predict(adapters.open_case(case)).errors()["U"] < 0.005


def test_a_speed_sweep_in_a_rotating_frame(mixer):
    model, case = mixer
    assert any("omega" in name for name in model.training["varying"])
    report = surrogate.evaluate(model, [adapters.open_case(case)], solver=True, force=True)
    assert report["errors"]["U"] < 0.05
    assert report["median_saving"] > 1.5
    assert report["cases"][0]["warm"]["differences"]["U"] < 0.02


def test_smoothing_does_not_depend_on_the_partition(mpi, mixer, family, tmp_path):
    step_model = replace(surrogate.load(MODEL), residual=0)
    for trained, case in (mixer, (step_model, family[0])):
        model = replace(trained, training_range=TrainingRange(), smooths=True)
        model.save(path := tmp_path / f"{case.name}.model")
        expected = model.predict(adapters.open_case(case))
        plain = replace(model, smooths=False).predict(adapters.open_case(case))
        assert relative_error(plain["U"], expected["U"]) > 1e-4
        copy = decompose(shutil.copytree(case, tmp_path / case.name), 2, "-time", "0:")
        program("open_and_predict.py", tmp_path / "on_ranks.npz", path, case, copy, ranks=3)
        on_ranks = np.load(tmp_path / "on_ranks.npz")
        for number, name in ((0, "U"), (0, "p"), (1, "U"), (1, "p")):
            assert relative_error(on_ranks[f"{number} predicted {name}"], expected[name]) < 1e-5


def test_a_closed_gas_keeps_its_mass(solved_family):
    model, path = learned(solved_family("cavity"))
    assert set(model.fields) == {"T", "U", "alphat", "k", "nut", "omega", "p", "p_rgh"}
    case = adapters.open_case(path)
    prediction = model.predict(case, force=True)
    cold = case.volumes @ (case.field("p", 0) / case.field("T", 0))
    assert case.volumes @ (prediction["p"] / prediction["T"]) == pytest.approx(cold, rel=1e-9)
    report = surrogate.evaluate(model, [case], solver=True, force=True, starts=["warm"])
    assert report["cases"][0]["warm"]["differences"]["p"] < 0.05


@pytest.mark.parametrize("inherited", [False, True])
def test_a_free_stream_gets_the_pressure_that_fits_the_start(solved_family, tmp_path, inherited):
    (solved,) = solved_family("airfoil")
    (path,) = make_family("airfoil", tmp_path / "new", "-n", 1, "--mesh-only")
    if inherited:
        edit(path / "0/p", "farField {", '"far.*" {')
    exact = adapters.open_case(solved)
    fields = {name: exact.field(name) for name in ("U", "p", "nuTilda", "nut")}
    write_start(adapters.open_case(path), fields)
    assert entry(path, "0/p", "boundaryField.farField.freestreamValue") == "uniform 0"
    assert entry(path, "0/p", "boundaryField.farField.value").startswith("nonuniform")
    assert (path / "0/p").read_text().count("\ninternalField") == 1 + inherited
    assert iterations(foam(path, "simpleFoam")) < exact.times[-1] / 10
