"""A rollout's errors, beside those of simple forecasts from the same frames."""

from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np

from adapters import Case, Ranks
from adapters.case import Fields, ratio, squared_errors
from openfoam_io import Time
from surrogate.models.model import Score
from surrogate.models.prediction import Prediction
from surrogate.networks.bcat.network import INPUT_FRAMES


def compare_rollout(
    rollout: Iterator[Prediction],
    case: Case,
    names: list[str],
    times: list[Time],
    through_grid: Callable[[dict[str, np.ndarray]], Fields],
) -> Score:
    """Collective: relative L2 errors of the fields `names`, over all cells of all predicted frames.

    `times` are those of the input frames, and then of the predicted ones. Of the simple forecasts,
    `last_frame` repeats the last input frame, and `dmd` continues the input frames linearly.
    `transfer` is the solver's frame after `through_grid`, the best that the network could reach.
    """
    given, later = times[:INPUT_FRAMES], times[INPUT_FRAMES:]
    inputs = {name: np.array([case.field(name, time) for time in given]) for name in names}
    linear = {name: dmd_weights(frames, len(later), case.ranks) for name, frames in inputs.items()}

    squares: dict[tuple[str, str], np.ndarray] = defaultdict(lambda: np.zeros(2))
    for step, frame in enumerate(rollout):
        solved = case.finite_fields(names, later[step])
        forecasts: dict[str, Fields] = {
            "model": frame,
            "last_frame": {name: frames[-1] for name, frames in inputs.items()},
            "dmd": {name: np.tensordot(linear[name][step], inputs[name], 1) for name in names},
            "transfer": through_grid(solved),
        }
        floating = frame.has_floating_pressure
        for method, forecast in forecasts.items():
            for name, pair in squared_errors(forecast, solved, case.ranks, floating).items():
                squares[method, name] += pair
    errors = {method: {n: ratio(squares[method, n]) for n in names} for method in forecasts}
    model_errors = errors.pop("model")
    return Score(model_errors, frame.warnings, frame, solved, errors, given[-1], len(later))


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
