"""How far a rollout may go before the solver must take over again."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from adapters import InputError, SolverCase
from surrogate.models.prediction import Prediction
from surrogate.transient.model import Start, TransientModel

LONGEST = 60
# The model must foresee the solver's last frames to within this share of their variation.
_HINDCAST_FRAMES, _WORST_HINDCAST = 3, 0.1
# A rollout ends when errors that grow at that rate could have reached this share.
_ALLOWED_DRIFT = 0.5
# Or when its cells leak this share of their flow, beyond twice what the solver's seem to.
_ALLOWED_LEAK = 0.002


def trusted_steps(model: TransientModel, start: Start, case: SolverCase) -> int:
    """Collective: from how well the model continues all but the last of the solver's frames."""
    cut = -_HINDCAST_FRAMES
    earlier = replace(start, times=start.times[:cut], grids=start.grids[:cut], force=True)
    solved = [model.encoded(case, time, start.conditions) for time in start.times[cut - 1 :]]
    squares = np.zeros(2)
    for frame, exact in zip(model.frames_after(earlier, case, -cut), solved[1:], strict=True):
        predicted = model.encoding.encode_outputs(dict(frame), start.conditions)
        squares += [np.sum((predicted - exact) ** 2), np.sum((solved[0] - exact) ** 2)]
    error, change = np.sqrt(case.ranks.sum(squares))
    if not error < _WORST_HINDCAST * change:
        return 0
    return int(min(_ALLOWED_DRIFT * _HINDCAST_FRAMES * change / (error + 1e-300), LONGEST))


def residual(case: SolverCase, fields: Prediction | dict[str, np.ndarray], start: Start) -> float:
    """Collective: the cells' leaks, over what flows through them."""
    return case.physics.mass_imbalance(fields, start.times[-1])["cells"]


def sound_frames(
    model: TransientModel, start: Start, case: SolverCase, steps: int
) -> Iterator[Prediction]:
    """Collective: the rollout, up to the first frame that fails the equation of continuity."""
    solved = (case.finite_fields(model.fields, time) for time in start.times[-_HINDCAST_FRAMES:])
    limit = _ALLOWED_LEAK + 2 * max(residual(case, fields, start) for fields in solved)
    try:
        for frame in model.frames_after(replace(start, force=False), case, steps):
            if not residual(case, frame, start) <= limit:
                return
            yield frame
    except InputError:
        # It has blown up or lost a phase, and the frames before that stand.
        return
