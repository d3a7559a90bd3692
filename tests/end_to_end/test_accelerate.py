import csv
import re
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import pyvista
import torch
from support import DEMO, MODEL, WAKE_MODEL, append, cli, cli_json, decompose, one_error, snapshot

import adapters
import surrogate


@pytest.fixture
def wake(openfoam, tmp_path):
    return shutil.copytree(DEMO / "wake", tmp_path / "wake")


def after(case, frames):
    return adapters.open_case(case).times[-1] + 0.75 * frames


def rows_of(path):
    with open(path) as stream:
        return list(csv.DictReader(stream))


def test_a_killed_run_resumes_and_marks_each_step(wake, tmp_path):
    before, out, start = snapshot(wake), tmp_path / "out", after(wake, 0)
    cli("accelerate", WAKE_MODEL, wake, "-o", out, "--until", after(wake, 20))
    words = ["accelerate", WAKE_MODEL, wake, "-o", out, "--until", after(wake, 40)]
    command = [sys.executable, "-m", "surrogate", *map(str, words)]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as killed:
        while killed.poll() is None and not (out / "wake" / f"{after(wake, 23):g}").exists():
            time.sleep(0.002)
        killed.kill()
    # A run that had finished would also be resumed, but from its end.
    assert killed.returncode == -signal.SIGKILL
    assert len(rows_of(out / "wake.csv")) == 20
    resumed = float(re.search(r"resuming from time ([\d.]+)", cli(*words).stderr)[1])
    assert after(wake, 20) <= resumed < after(wake, 40)
    rows = rows_of(out / "wake.csv")
    assert [float(row["time"]) for row in rows] == list(start + 0.75 * np.arange(1, 41))
    sources = "".join(row["source"][0] for row in rows)
    assert sources == "p" * 17 + "s" * 13 + "p" * 7 + "sss"
    drags = np.array([float(row["forces.total.x"]) for row in rows])
    assert np.abs(drags / drags[20:30].mean() - 1).max() < 0.05
    reader = pyvista.get_reader(out / "wake.pvd")
    for number in (0, 19, 30):
        reader.set_active_time_point(number)
        assert reader.read()[0]["predicted_by_foam_surrogate"][0] == (sources[number] == "p")
    assert snapshot(wake) == before


def test_another_time_step_and_a_changed_case(wake, tmp_path):
    append(wake / "system/controlDict", "deltaT 0.04;")
    model, out = surrogate.load(WAKE_MODEL), tmp_path / "out"
    report = surrogate.accelerate(model, adapters.open_case(wake), out, after(wake, 7))
    times = [float(row["time"]) for row in rows_of(report["csv"])]
    assert times == pytest.approx([after(wake, n) for n in range(1, 8)])
    append(wake / "system/design", "nu 0.009;")
    with pytest.raises(adapters.InputError, match="differs in its set-up"):
        surrogate.accelerate(model, adapters.open_case(wake), out, after(wake, 9))


def test_a_poor_model_ends_as_a_plain_run(wake, tmp_path):
    model = surrogate.load(WAKE_MODEL)
    with torch.no_grad():
        model.network.module.embedder.head.weight.mul_(0.7)
    report = surrogate.accelerate(model, adapters.open_case(wake), tmp_path / "out", after(wake, 8))
    assert (report["solved"], report["predicted"]) == (8, 0)
    assert "too poor" in report["warnings"][0]


@pytest.mark.alone
def test_decomposed_and_on_ranks(mpi, wake, tmp_path):
    decompose(wake, 2, "-time", "0:")
    options = ("-o", tmp_path / "out", "--until", after(wake, 12))
    report = cli_json("accelerate", WAKE_MODEL, wake, *options, ranks=2)
    assert (report["solved"], report["predicted"]) == (3, 9)
    assert (tmp_path / "out/wake/processor1" / f"{after(wake, 12):g}" / "U").exists()


def test_refusals(wake, tmp_path):
    options = ("-o", tmp_path / "out", "--until")
    assert "not a BCAT" in one_error(cli("accelerate", MODEL, wake, *options, 999, check=False))
    assert "must lie beyond" in one_error(
        cli("accelerate", WAKE_MODEL, wake, *options, 1, check=False)
    )
    done = cli("accelerate", WAKE_MODEL, wake, "-o", tmp_path, "--until", 999, check=False)
    assert "exists, and is never replaced" in one_error(done)
