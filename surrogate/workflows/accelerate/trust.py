"""How far a rollout may go before the solver must take over again."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from adapters import InputError, SolverCase
from surrogate.models.prediction import Prediction
from surrogate.transient.model import RolloutStart, TransientModel

_LONGEST = 60
# The model must foresee the solver's last frames to within this fraction of their variation.
_HINDCAST_FRAMES, _WORST_HINDCAST = 3, 0.1
# A rollout ends when errors that grow at that rate could have reached this fraction of it.
_ALLOWED_DRIFT = 0.5
# Or when its continuity error is this much more than twice that of the solver's own frames.
_ALLOWED_CONTINUITY_ERROR = 0.002


def trusted_steps(model: TransientModel, start: RolloutStart, case: SolverCase) -> int:
    """Collective: how many frames the model may predict, which is 0 for a poor one.

    That follows from how well it predicts the solver's last three frames from those before them.
    """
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
    return int(min(_ALLOWED_DRIFT * _HINDCAST_FRAMES * change / (error + 1e-300), _LONGEST))


def sound_frames(
    model: TransientModel, start: RolloutStart, case: SolverCase, steps: int
) -> Iterator[Prediction]:
    """Collective: the rollout, up to the first frame that fails the equation of continuity."""

    def continuity_error(fields: Mapping[str, np.ndarray]) -> float:
        return case.physics.mass_imbalance(fields, start.times[-1])["cells"]

    solved = (case.finite_fields(model.fields, time) for time in start.times[-_HINDCAST_FRAMES:])
    limit = _ALLOWED_CONTINUITY_ERROR + 2 * max(map(continuity_error, solved))
    try:
        for frame in model.frames_after(replace(start, force=False), case, steps):
            if not continuity_error(frame) <= limit:
                return
            yield frame
    except InputError:
        # It has blown up or lost a phase, and the frames before that stand.
        return
