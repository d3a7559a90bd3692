import numpy as np

import adapters
from surrogate.transient.scoring import dmd_weights


def test_dmd_continues_damped_waves_exactly():
    t, x = np.arange(15)[:, None], np.linspace(0, 1, 50)
    frames = 1 + 0.95**t * np.sin(7 * x - 0.8 * t) + np.cos(19 * x + 1.7 * t)
    assert np.allclose(dmd_weights(frames[:10], 5, adapters.Ranks()) @ frames[:10], frames[10:])
