import shutil
from pathlib import Path

import pytest
from support import MODEL, copy_step, snapshot, warm

import adapters
import surrogate
from adapters import InputError, undo_warm_start


def test_links_are_replaced_and_never_followed(step, tmp_path):
    other = copy_step(tmp_path / "other")
    (step / "0/p").unlink()
    (step / "0/p").symlink_to("../../other/0/p")
    before, theirs = snapshot(step), snapshot(other)
    warm(step)
    undo_warm_start(step)
    assert snapshot(step) == before
    shutil.rmtree(step / "0")
    (step / "0").symlink_to(other / "0")
    with pytest.raises(InputError, match="leads out of the case"):
        warm(step)
    assert snapshot(other) == theirs


def test_a_failure_at_any_move_leaves_the_case_unchanged(step, monkeypatch):
    prediction, before = surrogate.load(MODEL).predict(adapters.open_case(step)), snapshot(step)
    replace = Path.replace
    for failing in range(100):
        moves = iter(range(1000))

        def sometimes(path, target, failing=failing, moves=moves):
            if next(moves) == failing:
                raise OSError(28, "No space left on device")
            return replace(path, target)

        monkeypatch.setattr(Path, "replace", sometimes)
        try:
            prediction.warm_start()
            break
        except OSError:
            assert snapshot(step) == before
    assert failing > 15
