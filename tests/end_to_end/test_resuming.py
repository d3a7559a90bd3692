"""Training that is interrupted, that goes on from a model, or that is given a poor case."""

import re
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest
from support import DEMO, MODEL, append, cli, cli_json, foam

import adapters
import surrogate
from adapters import InputError


@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_resumes(family, tmp_path, interrupt):
    arguments = ["train", *map(str, family[:3]), "-o", str(tmp_path / "m.model"), "--minutes=0.3"]
    command = [sys.executable, "-m", "surrogate", *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as first:
        reports = (line for line in first.stderr if re.match(r" *[3-9]\d%", line))
        steps = int(next(reports).split()[2].replace(",", ""))
        first.send_signal(interrupt)
    assert first.returncode != 0
    assert not (tmp_path / "m.model").exists()
    second = cli(*arguments)
    assert int(re.search(r"resuming from .*, at (\d+)%", second.stderr)[1]) >= 20
    assert surrogate.load(tmp_path / "m.model").training["steps"] > steps
    assert [path.name for path in tmp_path.iterdir()] == ["m.model"]


def test_fine_tuning_starts_from_the_model_and_says_what_it_may_forget(family, tmp_path):
    base, case = surrogate.load(MODEL), adapters.open_case(DEMO / "step")
    before = base.predict(case)["U"]
    tuned, fresh = (surrogate.train(family[:3], steps=30, base=b) for b in (base, None))
    errors = [model.predict(case, force=True).errors()["U"] for model in (tuned, fresh)]
    assert errors[0] < errors[1] / 5
    assert np.array_equal(base.predict(case)["U"], before)
    assert "may have forgotten them" in tuned.training["warnings"][0]
    with pytest.raises(InputError, match="fine-tuning keeps that"):
        surrogate.train(family[:3], steps=1, base=base, fields=["U"])
    output = ("-o", tmp_path / "m.model", "--steps", 1)
    cli_json("train", family[0], "--from", MODEL, *output)
    assert surrogate.load(tmp_path / "m.model").predict(case).outside_range


def test_a_case_that_did_not_converge_is_named(family, step):
    append(step / "system/controlDict", "endTime 40; writeInterval 40;")
    foam(step, "simpleFoam")
    (warning,) = surrogate.train([*family[:3], step], steps=1).training["warnings"]
    assert warning.startswith(f"{step} did not converge: it ran to its endTime of 40")
    assert warning.endswith("it was left out")
    shutil.copy(family[0] / "system/controlDict", step / "system")
    (warning,) = surrogate.train([*family[:3], step], steps=1).training["warnings"]
    assert "its momentum residual is" in warning
