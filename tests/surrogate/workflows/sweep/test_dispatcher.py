"""The order of a sweep's jobs, with stand-ins for the solver and for training."""

import pickle
import shutil
from functools import partial
from types import SimpleNamespace

import pytest
from small_cases import speeds
from support import MODEL

import surrogate
from adapters import InputError
from adapters.foam.running.processes import Processes
from adapters.foam.running.settling import Baseline
from adapters.foam.running.template import Template
from openfoam_io.runtime.messages import Progress
from surrogate.workflows.sweep import dispatcher, jobs
from surrogate.workflows.sweep.jobs import Check
from surrogate.workflows.sweep.state import CaseResult, SweepState

INCONCLUSIVE, AGREES, DISAGREES = Check(False), Check(True), Check(True, "ended elsewhere")


@pytest.fixture
def sweep(tmp_path, monkeypatch):
    """Sweeps nine designs, of which six start warm. Its checks have the given outcomes in turn."""
    model = SimpleNamespace(save=lambda path: None, training={"warnings": []})

    def solve_case(settings, name, plan, processes):
        (settings.folder / name).mkdir(exist_ok=True)
        return CaseResult("converged", "warm" if plan else "cold", 100, 1 if plan else 10)

    monkeypatch.setattr(jobs, "solve_case", solve_case)
    monkeypatch.setattr(jobs, "train_model", lambda *_: model)
    monkeypatch.setattr(jobs, "cold_baseline", lambda *_: Baseline(100, {}))

    def run(*outcomes, learns=True):
        checked, lines = [], []

        def check(settings, name, processes):
            checked.append(name)
            return outcomes[len(checked) - 1]

        monkeypatch.setattr(jobs, "check_warm_case", check)
        settings = jobs.Settings(None, tmp_path, speeds(*range(10, 19)), {}, False)
        state = SweepState(tmp_path / ".sweep.json", {}, [])
        driver = dispatcher.Dispatcher(settings, state, Processes(), 1, learns, lines.append)
        driver.run()
        warm = [name for name, result in state.results.items() if result.start == "warm"]
        assert len(state.results) == 9
        return SimpleNamespace(checked=checked, warm=warm, warnings=driver.warnings, lines=lines)

    return run


def test_one_check_that_agrees_is_enough(sweep):
    done = sweep(AGREES)
    assert (done.checked, len(done.warm), done.warnings) == (done.warm[:1], 6, [])
    fractions = [line.fraction for line in done.lines if isinstance(line, Progress)]
    assert fractions == [count / 9 for count in range(1, 10)]


def test_a_cold_run_that_does_not_converge_passes_the_check_on(sweep):
    done = sweep(INCONCLUSIVE, AGREES)
    assert (done.checked, done.warnings) == (done.warm[:2], [])


def test_a_later_disagreement_has_all_cases_solved_cold(sweep):
    done = sweep(INCONCLUSIVE, DISAGREES)
    assert done.warm == []
    assert f"the warm run of {done.checked[1]} ended elsewhere" in done.warnings[0]


def test_three_checks_are_tried_and_then_the_user_is_told(sweep):
    done = sweep(*[INCONCLUSIVE] * 6)
    assert done.checked == done.warm[:3]
    assert [warning.code for warning in done.warnings] == ["warm-starts-unchecked"]
    resumed = sweep(learns=False)
    assert (resumed.checked, resumed.warnings) == ([], done.warnings)


def test_after_a_failed_training_the_rest_start_cold(sweep, monkeypatch):
    def fail(*_):
        raise InputError("cases", "have no fields in common")

    monkeypatch.setattr(jobs, "train_model", fail)
    done = sweep()
    assert (done.warm, [warning.code for warning in done.warnings]) == ([], ["training-stopped"])


def test_a_failed_case_is_an_event_that_no_log_thins_out(sweep, monkeypatch):
    def fail(settings, name, plan, processes):
        (settings.folder / name).mkdir()
        return CaseResult(error="blockMesh failed")

    monkeypatch.setattr(jobs, "solve_case", fail)
    lines = [line for line in sweep().lines if "blockMesh failed" in line]
    assert [type(line) for line in lines] == [str] * 9


def test_a_job_can_be_sent_to_another_process(step, tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: name)
    settings = jobs.Settings(Template(step, None, False), tmp_path, speeds(10), {}, False)
    plan = jobs.WarmStartPlan(surrogate.load(MODEL), {}, Baseline(100, {}))
    work = pickle.loads(pickle.dumps(partial(jobs.solve_case, settings, "at10", plan)))
    assert work.args[0].template.fingerprint() == settings.template.fingerprint()
    assert work.args[2].model.fields == plan.model.fields
