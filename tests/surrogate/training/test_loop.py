import pytest
import pyvista
import torch

import surrogate
from openfoam_io.runtime.messages import Progress
from surrogate.training import job, loop


def meshes(count):
    grids = [pyvista.ImageData(dimensions=(3, 3, 3)) for _ in range(count)]
    for number, grid in enumerate(grids, 1):
        grid.cell_data["c"] = number * grid.cell_centers().points[:, 0]
        grid.field_data["Re"] = [float(number)]
    return grids


def weights(model):
    return torch.cat([parameter.flatten() for parameter in model.network.module.parameters()])


def codes(model):
    return [warning.code for warning in model.training["warnings"]]


def test_a_run_by_steps_is_repeatable_whatever_the_clock_says():
    first = surrogate.train(meshes(2), steps=22)
    long_ago = surrogate.train(meshes(2), steps=22, started=-1e6)
    assert torch.equal(weights(first), weights(long_ago))
    assert (first.training["steps"], codes(first)) == (22, [])
    assert not torch.equal(weights(first), weights(surrogate.train(meshes(2), steps=22, seed=1)))


def test_a_run_that_is_out_of_time_says_so():
    model = surrogate.train(meshes(2), steps=50, minutes=1, started=-1e6)
    assert (model.training["steps"], codes(model)) == (20, ["barely-trained"])


def test_a_resumed_run_says_that_it_cannot_be_repeated(tmp_path, monkeypatch):
    def interrupt(line):
        if "step 2 " in line:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "_REPORT_SECONDS", -1)
    options, said = {"checkpoint": tmp_path / "checkpoint", "steps": 4}, []
    with pytest.raises(KeyboardInterrupt):
        surrogate.train(meshes(2), progress=interrupt, **options)
    model = surrogate.train(meshes(2), progress=said.append, **options)
    assert [line.fraction for line in said if getattr(line, "task", "") == "training"] == [0.75, 1]
    assert codes(model) == ["not-repeatable"]
    assert codes(surrogate.train(meshes(2), **options | {"steps": 3})) == []


def test_reading_reports_each_tenth_and_not_each_case(monkeypatch):
    monkeypatch.setattr(job, "_REPORT_SECONDS", 1e9)
    said = []
    surrogate.train(meshes(20), steps=1, hold_back=False, progress=said.append)
    reported = [(line.task, line.fraction) for line in said if isinstance(line, Progress)]
    assert reported == [*(("reading cases", n / 10) for n in range(1, 11)), ("training", 1)]
    assert len(said) == 12
