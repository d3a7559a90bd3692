from dataclasses import replace

import numpy as np
import pytest

from adapters.foam.running.agreement import Agreement
from adapters.foam.running.runs import Run
from surrogate.workflows.evaluate.trials import Ending, Trial


def trial(drags, preparing=0):
    """A converged run that takes a second for each iteration."""
    steps = np.arange(len(drags)) + 1.0
    forces = np.column_stack([steps, drags, 0 * steps, 0 * steps])
    run = Run(len(drags), float(len(drags)), True, elapsed=steps.tolist())
    return Trial(run, preparing, forces, np.array([3.0, 0, 0]))


COLD = trial([9, 8, 7, 6, 5, 4, 4, 4])
WARM = trial([5, 4.2, 4.2, 4.2], preparing=1)


def test_savings_count_the_time_of_the_start():
    entries = WARM.as_dict(COLD)
    assert (entries["saving"], entries["time_saving"]) == (8 / 4, 8 / 5)
    settled = {"iterations": 2, "total_seconds": 3, "saving": 6 / 2, "time_saving": 6 / 3}
    assert entries["settled"] == settled
    assert entries["drag_difference"] == entries["force_difference"] == pytest.approx(0.05)
    assert "saving" not in COLD.as_dict(COLD)


@pytest.mark.parametrize(
    "wasted",
    [
        replace(WARM, run=replace(WARM.run, converged=False)),
        replace(WARM, run=replace(WARM.run, converged=False, failure="status 1")),
        replace(WARM, ending=Ending(4, {}, {}, Agreement({"drag": 0.05}, ["drag"]))),
    ],
)
def test_a_run_without_the_cold_answer_is_charged_for_a_cold_run(wasted):
    assert wasted.as_dict(COLD)["saving"] == 8 / 12
