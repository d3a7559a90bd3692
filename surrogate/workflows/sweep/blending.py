"""A start from the solved cases themselves, where their cells match the new one's. Rank-local.

Cell by cell, a solution varies smoothly with the design, down to the ripples that the mesh gives
it. So a weighted sum of solved cases can be far closer than a network gets in the time at hand.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from adapters import SolverCase
from adapters.foam.running import Solver
from surrogate.models.prediction import Prediction
from surrogate.steady.interpolation.kriging import Kriging
from surrogate.steady.model import SteadyModel

# With this many, the fields in memory are about as large as the solver is.
_NEAREST = 24
_SAMPLED_CELLS = 20_000


def blended(model: SteadyModel, case: SolverCase, offsets: Mapping[Path, np.ndarray]) -> Prediction:
    """A weighted sum of the nearest solved cases, as a prediction for `case`.

    `offsets` has each solved case's folder, and its design less this one's. Their meshes must have
    the `connectivity` of this one. The model only supplies the scaling and the corrections.
    """
    nearest = sorted(offsets, key=lambda path: np.linalg.norm(offsets[path]))[:_NEAREST]
    solved = [_encoded(model, case, path) for path in nearest]
    stride = -(-case.cell_count // _SAMPLED_CELLS)
    samples = np.array([values[::stride].ravel() for values in solved], float)
    points = np.array([offsets[path] for path in nearest])
    # It is fitted anew for each case, so only one kernel is tried.
    weights = Kriging.fit(points, samples, kernels=["gaussian"]).weights(0 * points[0])
    total = sum(w * values.astype(float) for w, values in zip(weights, solved, strict=True))
    time = case.setup_time(model.fields)
    fields = model.encoding.decode(np.asarray(total), _scaling(model, case))
    return model.finished(case, time, fields)


def _encoded(model: SteadyModel, like: SolverCase, path: Path) -> np.ndarray:
    case = Solver(path, like).reopen()
    fields = case.finite_fields(model.fields, time := case.solved_time())
    fields |= case.physics.pressure_departures(fields, time)
    return model.encoding.encode_outputs(fields, _scaling(model, case))


def _scaling(model: SteadyModel, case: SolverCase) -> dict[str, float]:
    """The speed and the levels, which may come from a field that the model does not predict."""
    others = model.training_range.others
    return case.conditions(model.fields + (others.solved if others else [])).numbers
