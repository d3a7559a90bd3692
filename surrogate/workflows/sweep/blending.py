"""A start from the solved cases themselves, where their cells match the new one's. Rank-local.

Cell by cell, a solution varies smoothly with the design, down to the ripples that the mesh gives
it. So a weighted sum of solved cases can be far closer than a network gets in the time at hand.
"""

import hashlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import scipy

from adapters import SolverCase
from openfoam_io import Layout
from surrogate.models.prediction import Prediction
from surrogate.steady.model import SteadyModel

# With this many, the fields in memory are about as large as the solver is.
_NEAREST = 24
_SAMPLED_CELLS = 20_000


def blended(model: SteadyModel, case: SolverCase, offsets: Mapping[Path, np.ndarray]) -> Prediction:
    """`offsets` are the solved cases' designs less this one's. The model supplies the scaling."""
    nearest = sorted(offsets, key=lambda path: np.linalg.norm(offsets[path]))[:_NEAREST]
    solved = [_encoded(model, case, path) for path in nearest]
    stride = -(-case.cell_count // _SAMPLED_CELLS)
    samples = np.array([values[::stride].ravel() for values in solved], float)
    weights = kriging_weights(np.array([offsets[path] for path in nearest]), samples)
    total = sum(
        weight * values.astype(float) for weight, values in zip(weights, solved, strict=True)
    )
    time = case.setup_time(model.fields)
    fields = model.encoding.decode(np.asarray(total), _scaling(model, case))
    return model.finished(case, time, fields)


def kriging_weights(points: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """For the value at the origin, with the length scales and the noise that are most likely."""
    count, squares = len(points), (points[:, None] - points) ** 2
    centred = samples - samples.mean(axis=0)
    gram = centred @ centred.T

    def inverse(logs: np.ndarray) -> tuple[np.ndarray, float]:
        """Of the covariance, bordered so that the weights sum to 1; and its log-determinant."""
        system = np.ones((count + 1, count + 1))
        system[:-1, :-1] = np.exp(-squares @ np.exp(logs[1:])) + np.exp(logs[0]) * np.eye(count)
        system[-1, -1] = 0
        return np.linalg.inv(system)[:-1], np.linalg.slogdet(system)[1]

    def unlikelihood(logs: np.ndarray) -> float:
        precision, size = inverse(logs)
        return size + (count - 1) * np.log(abs(np.sum(precision[:, :-1] * gram)) + 1e-300)

    bounds = [(-20, 0), *[(-9, 4)] * points.shape[1]]
    first = np.r_[-9, np.zeros(points.shape[1])]
    logs = scipy.optimize.minimize(unlikelihood, first, method="Powell", bounds=bounds).x
    return inverse(logs)[0] @ np.r_[np.exp(-(points**2) @ np.exp(logs[1:])), 1]


def _encoded(model: SteadyModel, like: SolverCase, path: Path) -> np.ndarray:
    case = like.reopened(Layout(path))
    fields = case.finite_fields(model.fields, time := case.solved_time())
    fields |= case.physics.pressure_departures(fields, time)
    return model.encoding.encode_outputs(fields, _scaling(model, case))


def _scaling(model: SteadyModel, case: SolverCase) -> dict[str, float]:
    """The speed and the levels, which may come from a field that the model does not predict."""
    others = model.training_range.others
    return case.conditions(model.fields + (others.solved if others else [])).numbers


def topology(case: SolverCase) -> str:
    """The same for meshes whose cells are joined alike, wherever their points lie."""
    digest = hashlib.sha256()
    for piece in case.mesh.pieces:
        for labels in (piece.mesh.owner, piece.mesh.neighbour):
            digest.update(np.ascontiguousarray(labels).data)
    return f"m{digest.hexdigest()[:11]}"
