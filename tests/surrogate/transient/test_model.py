import shutil

import numpy as np
import pytest
import torch
from support import WAKE_MODEL, append, first_frame, snapshot

import adapters
import surrogate
from adapters import InputError


def test_a_long_rollout_stays_bounded(wake):
    case = adapters.open_case(wake)
    tops = [
        np.abs(frame["U"]).max() for frame in surrogate.load(WAKE_MODEL).rollout(case, steps=200)
    ]
    assert max(tops) < 1.1 * np.abs(case.field("U")).max()


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ("startFrom startTime;", "startFrom must be latestTime"),
        ("endTime 1;", "endTime must lie beyond"),
    ],
)
def test_a_time_that_the_solver_would_ignore_is_not_written(wake, entries, cause):
    append(wake / "system/controlDict", entries)
    before = snapshot(wake)
    with pytest.raises(InputError, match=cause):
        first_frame(wake).warm_start()
    assert snapshot(wake) == before


def test_histories_that_cannot_be_continued(wake):
    times = adapters.open_case(wake).times
    last = wake / str(times[-1])
    shutil.copytree(wake / "constant/polyMesh", last / "polyMesh")
    with pytest.raises(InputError, match="its mesh moves"):
        first_frame(wake)
    shutil.rmtree(last / "polyMesh")
    last = last.rename(wake / "999")
    with pytest.raises(InputError, match=f"unevenly spaced: 999 follows {times[-2]}"):
        first_frame(wake)
    last.rename(wake / "aside")
    with pytest.raises(InputError, match="has 9 written times, and 10 are needed"):
        first_frame(wake)
    for number, name in enumerate([*map(str, times[1:-1]), "aside"], 1):
        (wake / name).rename(wake / str(number))
    with pytest.raises(InputError, match=r"is written every 1, but .* every 0\.75"):
        first_frame(wake)


def test_a_rollout_that_blows_up_is_stopped(wake):
    model = surrogate.load(WAKE_MODEL)
    with torch.no_grad():
        model.network.module.embedder.head.weight *= 1000
    with pytest.raises(InputError, match="blows up at step 1"):
        first_frame(wake, model)


def test_particles_are_not_left_behind(wake):
    append(wake / "system/controlDict", "endTime 999;")
    (wake / str(adapters.open_case(wake).times[-1]) / "lagrangian").mkdir()
    with pytest.raises(InputError, match="lagrangian: cannot be predicted"):
        first_frame(wake).warm_start()
