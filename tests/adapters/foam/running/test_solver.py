"""What `Solver` does to a working copy's files. The runs themselves are tested end to end."""

import pytest
from support import edit, snapshot

import adapters
from adapters import InputError
from adapters.foam.running.runs import Run
from adapters.foam.running.solver import Solver
from openfoam_io import read_dictionary


def test_a_copy_goes_on_from_its_last_times(wake, tmp_path):
    case, before = adapters.open_case(wake), snapshot(wake)
    solver = Solver(tmp_path / "copy", case)
    solver.copy_results(case, case.times[-2], 3)
    assert solver.reopen().times == [0, *case.times[-4:-1]]
    solver.discard_after(case.times[-3])
    assert solver.latest_time() == case.times[-3]
    for end in (400, 300):
        solver.end_at(end, 0.75)
    path = solver.folder / "system/controlDict"
    assert read_dictionary(path, solver.folder)["endTime"] == 300
    assert "endTime 400" not in path.read_text()
    assert snapshot(wake) == before


def test_a_temporary_copy_is_removed_even_after_an_error(step):
    case, before = adapters.open_case(step), snapshot(step.parent)
    raises = pytest.raises(InputError, match="the solver failed with status 1")
    with raises, Solver.temporary(step, "cold") as solver:
        solver.copy_cold(case, case.times[0])
        assert solver.open().cell_count == case.cell_count
        solver.raise_for_failure(Run(failure="status 1"))
    assert snapshot(step.parent) == before


def test_a_missing_solver_is_named_before_anything_is_made(step, tmp_path, monkeypatch):
    solver = Solver(tmp_path / "out/step", adapters.open_case(step))
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match="simpleFoam is not on the PATH"), solver.locked(print):
        pass
    assert not (tmp_path / "out").exists()


def test_only_a_case_with_criteria_can_miss_them(step):
    solver = Solver(step)
    assert solver.convergence_error(Run(9, converged=True)) is None
    assert "9 iterations: U had not" in str(solver.convergence_error(Run(9, unsettled=["U"])))
    edit(step / "system/fvSolution", "residualControl", "unused")
    assert solver.convergence_error(Run(9)) is None
    assert solver.convergence_error(Run(9, aborted=True))
