import shutil

import pytest
from support import append, copy_step, snapshot, warm

from adapters import InputError, undo_warm_start, warm_start_status


def test_undo_never_discards_an_edit(step):
    before = snapshot(step)
    warm(step)
    append(step / "0/U", "// mine")
    assert warm_start_status(step).message == "changed since the warm start: 0/U"
    edited = snapshot(step)
    with pytest.raises(InputError, match="would discard later changes to 0/U"):
        undo_warm_start(step)
    assert snapshot(step) == edited
    (step / "0/U").unlink()
    undo_warm_start(step)
    assert snapshot(step) == before


def test_fresh_originals_get_a_fresh_backup(step, tmp_path):
    warm(step)
    shutil.rmtree(step / "0")
    shutil.copytree(copy_step(tmp_path / "fresh") / "0", step / "0")
    append(step / "0/p", "// newer")
    fresh = snapshot(step / "0")
    assert not warm_start_status(step).in_place
    warm(step)
    undo_warm_start(step)
    assert snapshot(step / "0") == fresh
