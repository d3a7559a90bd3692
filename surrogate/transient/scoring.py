"""A rollout's errors, beside those of simple forecasts from the same frames."""

from collections import defaultdict
from typing import Any

import numpy as np

from adapters import Case, InputError, Ranks
from adapters.case.field_errors import Fields, ratio, squared_errors
from surrogate.networks.bcat.network import INPUT_FRAMES
from surrogate.transient.frames import even_frames
from surrogate.transient.model import TransientModel


def score_rollout(
    model: TransientModel, case: Case, steps: int, time: float | str | None, force: bool
) -> dict[str, Any]:
    """Collective: relative L2 errors over the cells of all `steps` frames after `time`.

    `last_frame` repeats that frame, `dmd` continues the input frames linearly, and `transfer` sends
    the solver's own frames to the grid and back, which bounds what the network can reach.
    `final` is the last frame, as predicted and as solved.
    """
    written = case.result_times()
    if time is not None:
        last = case.find_time(time)
        written = [moment for moment in written if moment > last]
        if len(written) < steps:
            cause = f"has {len(written)} written times after {time}; ask for fewer --steps"
            raise InputError(case.path, cause)
    elif INPUT_FRAMES < len(written) < INPUT_FRAMES + steps:
        most = len(written) - INPUT_FRAMES
        raise InputError(
            case.path, f"has {len(written)} written times, so --steps may be at most {most}"
        )
    count = INPUT_FRAMES + steps
    times = even_frames(case, count, count, None if time is None else written[steps - 1])
    start = model.start(case, times[INPUT_FRAMES - 1], force, steps)
    inputs = {name: np.array([case.field(name, t) for t in start.times]) for name in model.fields}
    linear = {name: dmd_weights(frames, steps, case.ranks) for name, frames in inputs.items()}

    squares: dict[tuple[str, str], np.ndarray] = defaultdict(lambda: np.zeros(2))
    for step, frame in enumerate(model.frames_after(start, case, steps)):
        solved = case.finite_fields(model.fields, times[INPUT_FRAMES + step])
        exact = start.transfer.to_grid(model.encoding.encode_outputs(solved, start.conditions))
        forecasts: dict[str, Fields] = {
            "errors": frame,
            "last_frame": {name: frames[-1] for name, frames in inputs.items()},
            "dmd": {name: np.tensordot(linear[name][step], inputs[name], 1) for name in inputs},
            "transfer": model.decoded(start, exact),
        }
        floating = frame.has_floating_pressure
        for method, forecast in forecasts.items():
            for name, pair in squared_errors(forecast, solved, case.ranks, floating).items():
                squares[method, name] += pair
    errors = {method: {n: ratio(squares[method, n]) for n in inputs} for method in forecasts}
    row = {"time": start.times[-1], "steps": steps, **errors, "warnings": frame.warnings}
    return row | {"final": (frame, solved)}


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
