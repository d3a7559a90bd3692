"""The solved and the predicted frames of an accelerated run, as one series and one table."""

from pathlib import Path
from typing import Any

from adapters import SolverCase, open_series
from adapters.files import write_csv
from adapters.vtk import PREDICTED, Step
from openfoam_io import unchanging_files
from surrogate.workflows.accelerate.alternation import Alternation


def write_series(run: Alternation, case: SolverCase, reference: dict[str, Any]) -> tuple[int, int]:
    """Collective: write a run's frames to a .pvd and a .csv beside its working copy, `case`.

    The rollouts are made again, which costs less than keeping them would. Returns the numbers of
    solved and of predicted frames.
    """
    rows = []
    with open_series(f"{case.path}.pvd", case.ranks) as series, unchanging_files():
        for time in case.result_times():
            if time > run.start:
                at_time = case.at(time)
                fields = at_time.finite_fields(at_time.solved_fields(time), time)
                step = Step(at_time, time, conditions={PREDICTED: 0})
                for name, values in fields.items():
                    step.add(name, values, time, predicted=False)
                series.add(step)
                summary = at_time.physics.summary(fields, time, reference, solved=True)
                rows.append({"time": time, "source": "solved", **summary})
            if steps := run.rollouts.get(repr(float(time))):
                for frame in run.model.rollout(case, steps, time, force=True):
                    series.add(frame.as_step())
                    summary = frame.summary(**reference)
                    rows.append({"time": frame.time, "source": "predicted", **summary})
    case.ranks.on_root(lambda: write_csv(Path(f"{case.path}.csv"), rows))
    predicted = sum(row["source"] == "predicted" for row in rows)
    return len(rows) - predicted, predicted
