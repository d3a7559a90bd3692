import time

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from support import DATA, DEMO, FIELDS, cli, cli_json, program, relative_error

import adapters
import surrogate
from adapters import InputError
from surrogate.training import samples

SPEC = """
inputs = ["x", "y", "z", {name = "wall_distance", std = 0.01}, "normal_x", "normal_y", "speed"]
conditions = [{name = "inlet.U.x", mean = 15, std = 5}, "inlet.U.y", "angle"]
outputs = [
    {name = "U", mean = [1, 2, 3], std = 2},
    {name = "p", dimensions = [0, 2, -2, 0, 0, 0, 0]},
]
"""


def velocity_error(model):
    return model.predict(adapters.open_case(DEMO / "step"), force=True).errors()["U"]


def test_train_ends_within_its_minutes(family, tmp_path):
    started = time.monotonic()
    report = cli_json("train", *family, "-o", tmp_path / "m.model", "--minutes", 0.12, fresh=True)
    assert time.monotonic() - started < 7.2 + 5
    assert report["validation_errors"]


@pytest.mark.parametrize("architecture", ["transolver++", "transolver"])
def test_train_finds_everything_itself(family, tmp_path, architecture):
    path = tmp_path / "m.model"
    report = cli_json("train", *family, "-o", path, "--steps", 100, "--architecture", architecture)
    assert report["fields"] == FIELDS
    assert {"inlet.U.x", "shape.outlet.size"} <= set(report["varying"])
    assert "transportProperties.nu" not in report["varying"]
    assert (len(report["cases"]), len(report["held_back"])) == (9, 1)
    model = surrogate.load(path)
    assert model.architecture == architecture
    assert [output.name for output in model.encoding.outputs if output.floor] == [
        "epsilon",
        "k",
        "nut",
    ]
    assert report["validation_errors"]["U"] < 0.1
    assert velocity_error(model) < 0.1


@pytest.mark.parametrize("shard_from", [10**9, 0, "median"])
def test_whole_and_sharded_cases_on_ranks(mpi, family, tmp_path, shard_from):
    from adapters.api.opening import estimate_cells

    if shard_from == "median":
        shard_from = int(np.median([estimate_cells(case) for case in family]))
    assert program("train_briefly.py", tmp_path / "m.model", shard_from, 200, *family, ranks=2)
    assert velocity_error(surrogate.load(tmp_path / "m.model")) < 0.04


def test_only_a_bounded_sample_of_each_case_is_kept(family, monkeypatch):
    monkeypatch.setattr(samples, "SAMPLED_CELLS", 0)
    kept = []
    read = samples.read_sample
    monkeypatch.setattr(
        samples, "read_sample", lambda *a, **k: kept.append(read(*a, **k)) or kept[-1]
    )
    surrogate.train(family[:2], steps=1)
    assert [len(sample.cell_ids) for _, sample in kept] == [samples.LEAST_PER_CASE] * 2
    for summary, sample in kept:
        assert summary.cells > samples.LEAST_PER_CASE
        assert set(samples.probe_ids(summary.cells)) <= set(sample.cell_ids)


def test_converted_cases_stand_in_for_the_cases(family, tmp_path):
    for case in [*family, DEMO / "step"]:
        adapters.convert(adapters.open_case(case), tmp_path / f"{case.name}.vtkhdf")
    model = surrogate.train(sorted(tmp_path.glob("step0*.vtkhdf")), steps=300)
    assert "inlet.U.x" in model.training["varying"]
    report = surrogate.evaluate(model, [adapters.open_case(tmp_path / "step.vtkhdf")], force=True)
    assert report["errors"]["U"] < 0.1
    with pytest.raises(InputError, match="walls is wall patches, but was all outer faces"):
        model.predict(adapters.open_case(DEMO / "step"))


def test_import(tmp_path):
    from surrogate.inputs.features import cell_features

    weights = DATA / "transolver_plus.weights.safetensors"
    torch.save(
        {"model": {f"module.{n}": t for n, t in load_file(weights).items()}}, tmp_path / "w.pt"
    )
    (spec := tmp_path / "spec.toml").write_text(SPEC)
    cli("import", tmp_path / "w.pt", "--spec", spec, "-o", tmp_path / "m.model")

    case = adapters.open_case(DEMO / "step", conditions={"angle": 0.5})
    speed, ones = case.conditions(["U"]).numbers["speed"], np.ones(case.cell_count)
    x = np.c_[
        case.centres, cell_features(case)["wall_distance"] / 0.01, 0 * ones, 0 * ones, speed * ones
    ]
    y = surrogate.import_network(weights).predict(x, [(speed - 15) / 5, 0, 0.5]).numpy()
    prediction = surrogate.load(tmp_path / "m.model").predict(case)
    assert relative_error(prediction["U"], 2 * y[:, :3] + [1, 2, 3]) < 1e-5
    assert relative_error(prediction["p"], y[:, 3]) < 1e-5

    spec.write_text(SPEC.replace(', "speed"', ""))
    with pytest.raises(InputError, match=r"names 6 inputs, but .* has 7"):
        surrogate.import_model(weights, spec)
