import shutil
from dataclasses import replace

import pytest
from support import DEMO, WAKE_MODEL, append, edit_field, write_foam

import adapters
import surrogate
from adapters import InputError


@pytest.fixture
def wake(tmp_path):
    return shutil.copytree(DEMO / "wake", tmp_path / "wake")


def rollout(case, steps=10, **options):
    return list(surrogate.load(WAKE_MODEL).rollout(adapters.open_case(case), steps, **options))


def test_a_rollout_ends_where_a_source_starts(wake):
    model, source = surrogate.load(WAKE_MODEL), "push { timeStart 213; duration 9; }"
    model.training_range = replace(model.training_range, settings=None)
    write_foam(wake / "constant/fvOptions", "dictionary", source)
    assert list(model.rollout(adapters.open_case(wake), 4))[-1].warnings == []
    with pytest.raises(InputError, match=r"fvOptions\.push changes with time from 213 on"):
        model.rollout(adapters.open_case(wake), 5)


def test_a_boundary_value_that_was_changed_at_a_restart(wake):
    edit_field(wake / "210/U", "boundaryField { inlet { value uniform (1.02 0 0); } }")
    with pytest.raises(InputError, match=r"inlet\.U was changed between times 203\.25 and 210"):
        rollout(wake)


def test_a_viscosity_that_was_changed_at_a_restart(wake, tmp_path):
    fresh = shutil.copytree(wake, tmp_path / "fresh", copy_function=shutil.copy)
    append(wake / "system/controlDict", "endTime 999;")
    assert rollout(wake, 1)[0].warnings == rollout(fresh, 1)[0].warnings == []
    append(wake / "system/design", "nu 0.009;")
    with pytest.raises(InputError, match=r"system/design was edited after time 203\.25"):
        rollout(wake)
    assert "system/design" in rollout(wake, 1, force=True)[0].outside_range[0]
