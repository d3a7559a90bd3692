from small_cases import control
from support import append, edit

from openfoam_io import Layout
from openfoam_io.case.controls import stops_early
from openfoam_io.case.logs import Log

LIMIT = "type maxDuration; duration 3;"


def test_inner_loops_are_no_criteria(step):
    assert not Log("Time = 1\nPIMPLE: converged in 2 iterations\n").is_converged([])
    assert not Log("Time = 1\n    solution not converged in 9 iterations\n").is_converged([])
    edit(step / "system/fvSolution", "residualControl", "unused")
    append(step / "system/fvSolution", "PIMPLE { residualControl { p { tolerance 1; } } }")
    append(step / "system/controlDict", f"functions {{ {control('a', LIMIT)} }}")
    assert not stops_early(Layout(step))


def test_a_run_that_goes_on_with_nan_has_failed():
    log = Log("Time = 7\nSolving for Ux, Initial residual = -nan, Final residual = -nan\n")
    assert log.failure(0) == "residuals that are not numbers at time 7: it diverged"
