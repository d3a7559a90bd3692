import shutil

import pytest
from support import DEMO, MODEL, snapshot

import adapters
import surrogate
from adapters.case.field_errors import relative_errors
from adapters.foam.case.physics import FoamPhysics
from adapters.foam.running import solver
from adapters.foam.running.runs import Run
from surrogate.workflows.evaluate import comparison


def test_errors_follow_the_set_up_though_the_copies_are_gone(step, monkeypatch):
    solved = adapters.open_case(DEMO / "step")
    last = solved.times[-1].name

    def stand_in(layout, processes):
        shutil.copytree(solved.path / last, layout.root / last)
        return Run(iterations=int(last), seconds=1)

    monkeypatch.setattr(solver, "run_solver", stand_in)
    monkeypatch.setattr(solver, "solver_command", lambda layout: [])
    monkeypatch.setattr(comparison, "_start_up_seconds", lambda: 0.0)
    # That a gas is shut in can be read only from files that still exist.
    monkeypatch.setattr(FoamPhysics, "has_floating_pressure", lambda self, *_: self.path.exists())
    model, case, before = surrogate.load(MODEL), adapters.open_case(step), snapshot(step.parent)
    result = surrogate.evaluate(model, [case], solver=True, starts=["warm"], time=last)
    predicted, exact = {"p": model.predict(case)["p"]}, {"p": solved.field("p")}
    floating, fixed = (relative_errors(predicted, exact, case.ranks, f)["p"] for f in (True, False))
    assert result["errors"]["p"] == pytest.approx(floating) != fixed
    assert result["cases"][0]["warm"]["ends_elsewhere"] == []
    assert "time-ignored" in [warning.code for warning in result["cases"][0]["warnings"]]
    assert snapshot(step.parent) == before
