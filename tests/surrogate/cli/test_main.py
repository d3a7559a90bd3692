"""The commands, run in this process."""

import gc
import json
import re
import shlex
import signal
import time

import pytest
from support import DEMO, MODEL, copy_step
from typer.main import get_command
from typer.testing import CliRunner

from surrogate.cli.main import app

COMMANDS = get_command(app).commands


@pytest.fixture
def run():
    """Runs a command, and afterwards undoes what `job` sets for the whole process."""
    handler = signal.getsignal(signal.SIGTERM)
    yield lambda *words: CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    signal.signal(signal.SIGTERM, handler)
    gc.unfreeze()


def test_help_shows_whole_summaries(run, monkeypatch):
    monkeypatch.setenv("COLUMNS", "50")
    printed = run("--help").stdout
    for command in COMMANDS.values():
        assert command.help.splitlines()[0] in printed


def test_every_option_has_help():
    for name, command in COMMANDS.items():
        assert [option.name for option in command.params if not option.help] == [], name


def test_a_batch_reports_each_case(run, tmp_path):
    cases = [copy_step(tmp_path / name, solved=True) for name in "ab"]
    done = run("forces", *cases, "--json")
    assert done.stderr.splitlines() == [f"case 1 of 2: {cases[0]}", f"case 2 of 2: {cases[1]}"]
    assert [row["case"] for row in json.loads(done.stdout)["cases"]] == list(map(str, cases))


def test_a_long_rollout_reports_its_frames(run, tmp_path):
    table = tmp_path / "wake.csv"
    words = ("predict", DEMO / "wake.model", DEMO / "wake", "--force", "--csv", table)
    frames = re.findall(r"frame (\d+) of 22", run(*words, "--steps", 22).stderr)
    assert (frames[0], frames[-1], len(frames)) == ("1", "22", 21)


def test_training_by_steps_has_no_deadline(run, monkeypatch, tmp_path):
    monkeypatch.setattr("surrogate.cli.train.STARTED", time.monotonic() - 3600)
    done = run("train", DEMO / "step", "-o", tmp_path / "m", "--steps", 21, "--json")
    assert json.loads(done.stdout)["steps"] == 21


def test_training_says_once_that_a_case_was_left_out(run, tmp_path):
    said = run("train", DEMO / "step", DEMO / "step", "-o", tmp_path / "m", "--steps", 1).stderr
    assert re.findall("^(warning: )?.* was left out", said, re.MULTILINE) == ["warning: "]
    assert " from 1 case\n" in said


def test_the_line_for_a_script_works_in_the_case(run, step, monkeypatch):
    (step / "Allrun").write_text("potentialFoam\nsimpleFoam\n")
    monkeypatch.chdir(MODEL.parent)
    printed = run("warm-start", "--memory", 1, MODEL.name, step, "--reconstructed").stderr
    words = shlex.split(re.search(r"foam-surrogate (warm-start .*)", printed)[1])
    assert words == ["warm-start", str(MODEL), ".", "--memory=1.0", "--reconstructed"]
    monkeypatch.chdir(step)
    assert "Wrote U" in run(*words).stdout
