import csv
import json
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest
from small_cases import SPEED, speeds
from support import append, cli, cli_json, foam, one_error, snapshot, write_foam

import adapters
import surrogate
from adapters import InputError
from adapters.foam.running.parameters import Parameter
from adapters.foam.warm_start.start import write_start
from surrogate.workflows.sweep import schedule


def test_a_killed_sweep_resumes_and_ends_where_a_cold_one_does(openfoam, template, tmp_path):
    before, out = snapshot(template), tmp_path / "out"
    words = ["sweep", template, "--vary", f"{SPEED}=10:25", "-n", 8, "--jobs", 1]
    command = [sys.executable, "-m", "surrogate", *map(str, words), "-o", str(out)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as first:
        done = out / next(line for line in first.stderr if line[:3] == "3/8").split()[1][:-1]
        next(line for line in first.stderr if line[:3] == "4/8")
        first.kill()
    assert first.returncode == -signal.SIGKILL
    kept = snapshot(done)
    assert kept
    second = cli(*words, "-o", out)
    assert "resuming: " in second.stderr
    assert snapshot(done) == kept
    with (out / "sweep.csv").open() as stream:
        rows = list(csv.DictReader(stream))
    cold = cli_json(*words, "-o", tmp_path / "cold", "--cold")["cases"]
    assert [row["status"] for row in rows] == ["converged"] * 8
    warm = [(row, other) for row, other in zip(rows, cold, strict=True) if row["start"] == "warm"]
    assert len(warm) >= 3
    assert sum(int(row["iterations"]) - other["iterations"] for row, other in warm) < 0
    for row, other in warm:
        assert float(row["forces.total.x"]) == pytest.approx(other["forces"]["total"][0], rel=0.01)
        numbers = adapters.open_case(out / row["case"]).conditions(["U"]).numbers
        assert numbers["inlet.U.x"] == pytest.approx(float(row[SPEED]), 1e-12)
    assert surrogate.load(out / "sweep.model").fields
    assert snapshot(template) == before
    assert "differs in its designs" in one_error(cli(*words, "-o", out, "--seed", 1, check=False))


@pytest.mark.usefixtures("brief_training")
def test_a_diverged_warm_start_runs_again_cold(openfoam, template, tmp_path, monkeypatch):
    def ruined(prediction):
        prediction["U"][::2] = 1e150
        return write_start(prediction.case, dict(prediction))

    monkeypatch.setattr(surrogate.Prediction, "warm_start", ruined)
    rows = surrogate.sweep(template, tmp_path / "out", speeds(10, 15, 20), jobs=1)["cases"]
    assert [row["start"] for row in rows] == ["cold", "cold after warm", "cold"]
    assert {row["status"] for row in rows} == {"converged"}


def test_failed_cases_are_reported_and_the_rest_go_on(openfoam, template, tmp_path):
    table = tmp_path / "designs.csv"
    table.write_text("case,system/design:stepHeight,system/controlDict:endTime\n"
                     "good,0.02,999\nflat,0,999\nbrief,0.02,5\n")  # fmt: skip
    done = cli("sweep", template, "-o", tmp_path / "out", "--table", table, "--cold", check=False)
    assert "2 of 3 cases failed" in done.stderr
    with (tmp_path / "out/sweep.csv").open() as stream:
        good, flat, brief = csv.DictReader(stream)
    assert [row["status"] for row in (good, flat, brief)] == ["converged", "failed", "unconverged"]
    assert "log.mesh" in flat["error"]


@pytest.mark.usefixtures("brief_training")
def test_alike_meshes_are_blended_and_others_predicted(openfoam, template, tmp_path, monkeypatch):
    # On cases this small, choices by wall time are noise.
    monkeypatch.setattr(schedule, "warm_starts_harm", lambda *_: False)
    monkeypatch.setattr(schedule, "blend_is_next", lambda *_: True)
    designs = {f"at{u}": {SPEED: u, "system/design:stepHeight": 0.02} for u in range(10, 22)}
    designs["taller"] = {SPEED: 15, "system/design:stepHeight": 0.024}
    designs["lower"] = {SPEED: 15, "system/design:stepHeight": 0.016}
    designs["between"] = {SPEED: 15, "system/design:stepHeight": 0.0215}
    rows = surrogate.sweep(template, tmp_path / "out", designs, jobs=1)["cases"]
    cold, blends = (
        [r["iterations"] for r in rows if r.get("source") == s] for s in (None, "blend")
    )
    assert len(blends) >= 3
    assert np.median(blends) < min(cold) / 3
    assert rows[-1]["source"] == "network"


def test_a_stale_time_0_does_not_hide_the_design(openfoam, template, tmp_path):
    shutil.copytree(template / "0", template / "0.orig")
    (template / "Allmesh").write_text("blockMesh\n")
    designs = {f"at{u}": {"0/U:boundaryField.inlet.value.x": u} for u in (14, 16)}
    rows = surrogate.sweep(template, tmp_path / "out", designs, cold=True)["cases"]
    assert [row["averages"]["inlet"]["U"][0] for row in rows] == pytest.approx([14, 16])


def test_a_step_that_fails_within_a_script_fails_the_case(openfoam, template, tmp_path):
    (template / "Allmesh").write_text("blockMesh\ntopoSet > log.topoSet 2>&1\ntrue\n")
    (row,) = surrogate.sweep(template, tmp_path / "out", speeds(10))["cases"]
    assert "log.topoSet: a step before the solver failed" in row["error"]


def test_an_emergency_stop_is_no_convergence(openfoam, template, tmp_path):
    stop = "c { type equationMaxIter; fields (p); threshold 0; startIter 2; }"
    control = f"type runTimeControl; libs (utilityFunctionObjects); conditions {{ {stop} }}"
    append(template / "system/controlDict", f"functions {{ f {{ {control} }} }}")
    (row,) = surrogate.sweep(template, tmp_path / "out", speeds(10))["cases"]
    assert (row["status"], row["iterations"] < 9) == ("unconverged", True)
    assert row["forces"]["total"]


def test_a_mistake_can_be_mended_until_a_case_succeeds(openfoam, template, tmp_path):
    designs = {name: {"system/controlDict:endTime": 900 + len(name)} for name in ("a", "bb")}
    row = surrogate.sweep(template, tmp_path / "out", designs, patches=["flor"])["cases"][0]
    assert ("has no patch flor" in row["error"], row["iterations"]) == (True, 0)
    report = surrogate.sweep(template, tmp_path / "out", designs, patches=["floor"], cold=True)
    assert "a and bb give the same results" in report["warnings"][0]
    with pytest.raises(InputError, match="differs in its reference"):
        surrogate.sweep(template, tmp_path / "out", designs)


def test_a_case_that_was_solved_by_hand_is_left_alone(openfoam, template, tmp_path):
    surrogate.sweep(template, tmp_path / "out", speeds(10, 15), mesh_only=True)
    foam(by_hand := tmp_path / "out/at10", "simpleFoam")
    before = snapshot(by_hand)
    report = surrogate.sweep(template, tmp_path / "out", speeds(10, 15), cold=True)
    assert [row["status"] for row in report["cases"]] == ["meshed", "converged"]
    assert "left alone: at10" in report["warnings"][0]
    assert snapshot(by_hand) == before


@pytest.mark.alone
@pytest.mark.usefixtures("brief_training")
def test_in_parallel_from_a_template_folder(openfoam, template, tmp_path):
    (template / "0").rename(template / "0.orig")
    text = "numberOfSubdomains 2; method simple; coeffs { n (2 1 1); }"
    write_foam(template / "system/decomposeParDict", "dictionary", text)
    designs = {f"at{u}": {"0/U:boundaryField.inlet.value.x": u} for u in (14, 15, 16)}
    rows = surrogate.sweep(template, tmp_path / "out", designs, parallel=True, jobs=1)["cases"]
    assert [(row["ranks"], row["status"]) for row in rows] == [(2, "converged")] * 3
    assert rows[1]["start"] == "warm"
    assert [row["averages"]["inlet"]["U"][0] for row in rows] == pytest.approx([14, 15, 16])


def test_what_would_be_lost_or_wrong_is_refused(openfoam, template, tmp_path):
    (tmp_path / "out/at10").mkdir(parents=True)
    with pytest.raises(InputError, match="at10: exists, and is never replaced"):
        surrogate.sweep(template, tmp_path / "out", speeds(10))
    with pytest.raises(InputError, match="lies in the template"):
        surrogate.sweep(template, template / "out", speeds(10))
    with pytest.raises(InputError, match="has no entry speed; it has stepHeight"):
        surrogate.sweep(template, tmp_path / "new", {"a": {"system/design:speed": 1}})
    (template / "Allrun").write_text("blockMesh\nsnappyHexMesh -overwrite\nsimpleFoam\n")
    with pytest.raises(InputError, match="needs snappyHexMesh as well as blockMesh"):
        surrogate.sweep(template, tmp_path / "new", speeds(10))


@pytest.mark.parametrize(
    ("text", "entry", "value", "expected"),
    [
        ("nu [0 2 -1 0 0] 1e-5;", "nu", 2.5e-7, "nu [0 2 -1 0 0] 0.00000025;"),
        ("nu nu [0 2 -1 0 0] 1;", "NU", 2, "nu nu [0 2 -1 0 0] 2;"),
        ("a.b { c 5 [m/s]; }", "a.b/c", 7, "a.b { c 7 [m/s]; }"),
        ("i uniform (1 2 3); v $i;", "v.y", 9, "v uniform (1 9 3);"),
        ("v uniform (1 2 3);", "v", [4, 5, 6], "v uniform (4 5 6);"),
        ("n #eval{ 2*3 };", "n", 8, "n 8;"),
    ],
)
def test_entries_keep_their_form(tmp_path, text, entry, value, expected):
    path = write_foam(tmp_path / "constant/file", "dictionary", text)
    changed, content = Parameter.named(f"constant/file:{entry}", tmp_path).edited(tmp_path, value)
    assert changed == path
    assert content.endswith(expected.encode())


def test_a_journal_of_format_1_is_brought_up_to_date(openfoam, template, tmp_path):
    (row,) = surrogate.sweep(template, tmp_path / "out", speeds(10))["cases"]
    stored = json.loads((path := tmp_path / "out/.sweep.json").read_text())
    del stored["state"]["format"]
    stored["state"]["rows"]["at10"]["forces"]["area"] /= 2
    path.write_text(json.dumps(stored))
    assert surrogate.sweep(template, tmp_path / "out", speeds(10))["cases"] == [row]


@pytest.mark.usefixtures("brief_training")
def test_warm_runs_that_end_elsewhere_are_solved_cold(openfoam, template, tmp_path, monkeypatch):
    def astray(prediction):
        append(prediction.case.path / "constant/transportProperties", "nu 1e-3;")
        return write_start(prediction.case, dict(prediction))

    monkeypatch.setattr(surrogate.Prediction, "warm_start", astray)
    report = surrogate.sweep(template, tmp_path / "out", speeds(10, 15, 20), jobs=1)
    assert [(row["start"], row["status"]) for row in report["cases"]] == [("cold", "converged")] * 3
    assert "from a cold run in" in report["warnings"][-1]
    assert "1e-3" not in (tmp_path / "out/at15/constant/transportProperties").read_text()
    assert not list(tmp_path.glob("out/.at*"))
