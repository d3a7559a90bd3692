"""What a rollout is measured against."""

from typing import Any

import numpy as np

from adapters import Case, Ranks
from surrogate.models.model import Model


def score_rollout(
    model: Model, case: Case, steps: int, time: float | str | None, force: bool
) -> dict[str, Any]:
    score = model.score(case, time=time, steps=steps, force=force)
    row = {"time": score.time, "steps": steps, "errors": score.errors, **score.forecasts}
    return row | {"warnings": score.warnings, "final": (score.prediction, score.solved)}


def dmd_weights(frames: np.ndarray, steps: int, ranks: Ranks) -> np.ndarray:
    """Collective: each later frame as a combination of `frames`, by dynamic mode decomposition.

    At full rank, DMD is the recurrence that best gives the last frame from the earlier ones.
    """
    flat = frames.reshape(len(frames), -1 if frames.size else 0)
    gram = ranks.sum(flat @ flat.T)
    recurrence = np.linalg.lstsq(gram[:-1, :-1], gram[:-1, -1], rcond=1e-12)[0]
    weights = list(np.eye(len(frames)))
    for _ in range(steps):
        weights.append(recurrence @ np.array(weights[-len(recurrence) :]))
    return np.array(weights[len(frames) :])
