"""A start from the solved cases themselves, where their cells match the new one's. Rank-local.

Cell by cell, a solution varies smoothly with the design, down to the ripples that the mesh gives
it. So a weighted sum of solved cases can be far closer than a network gets in the time at hand.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import scipy

from adapters import SolverCase
from adapters.foam.running import Solver
from surrogate.models.prediction import Prediction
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
    weights = kriging_weights(np.array([offsets[path] for path in nearest]), samples)
    total = sum(w * values.astype(float) for w, values in zip(weights, solved, strict=True))
    time = case.setup_time(model.fields)
    fields = model.encoding.decode(np.asarray(total), _scaling(model, case))
    return model.finished(case, time, fields)


def kriging_weights(points: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """A weight for each of `points`, such that the weighted samples give the value at the origin.

    `points` is (cases, parameters) and `samples` is (cases, values). The length scales and the
    noise are those of the greatest likelihood.
    """
    count, squares = len(points), (points[:, None] - points) ** 2
    centred = samples - samples.mean(axis=0)
    gram = centred @ centred.T

    def inverse(logs: np.ndarray) -> tuple[np.ndarray, float]:
        """Of the covariance, bordered so that the weights sum to 1; and its log-determinant."""
        system = np.ones((count + 1, count + 1))
        system[:-1, :-1] = np.exp(-squares @ np.exp(logs[1:])) + np.exp(logs[0]) * np.eye(count)
        system[-1, -1] = 0
        return np.linalg.inv(system)[:-1], np.linalg.slogdet(system)[1]

    def negative_log_likelihood(logs: np.ndarray) -> float:
        precision, log_determinant = inverse(logs)
        misfit = abs(np.sum(precision[:, :-1] * gram))
        return log_determinant + (count - 1) * np.log(misfit + 1e-300)

    bounds = [(-20, 0), *[(-9, 4)] * points.shape[1]]
    first = np.r_[-9, np.zeros(points.shape[1])]
    logs = scipy.optimize.minimize(negative_log_likelihood, first, method="Powell", bounds=bounds).x
    return inverse(logs)[0] @ np.r_[np.exp(-(points**2) @ np.exp(logs[1:])), 1]


def _encoded(model: SteadyModel, like: SolverCase, path: Path) -> np.ndarray:
    case = Solver(path, like).reopen()
    fields = case.finite_fields(model.fields, time := case.solved_time())
    fields |= case.physics.pressure_departures(fields, time)
    return model.encoding.encode_outputs(fields, _scaling(model, case))


def _scaling(model: SteadyModel, case: SolverCase) -> dict[str, float]:
    """The speed and the levels, which may come from a field that the model does not predict."""
    others = model.training_range.others
    return case.conditions(model.fields + (others.solved if others else [])).numbers
