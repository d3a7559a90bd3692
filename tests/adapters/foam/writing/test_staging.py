import numpy as np
import pytest
from support import MODEL, copy_step, snapshot

import adapters
import surrogate
from adapters import InputError
from adapters.foam.warm_start.start import write_start


def test_a_name_cannot_lead_a_write_out(step, tmp_path):
    copy_step(tmp_path / "other")
    before, case = snapshot(tmp_path), adapters.open_case(step)
    with pytest.raises(InputError, match="field named"):
        write_start(case, {"../../other/0/k": case.volumes})
    assert snapshot(tmp_path) == before


def test_no_nan_is_written(step, tmp_path):
    before, case = snapshot(tmp_path), adapters.open_case(step)
    with pytest.raises(InputError, match="k is not finite"):
        write_start(case, {"k": np.where(case.cell_ids == 7, np.nan, 1.0)})
    model = surrogate.load(MODEL)
    model.network.module.placeholder.data[0] = np.nan
    with pytest.raises(InputError, match="not finite"):
        model.predict(case)
    assert snapshot(tmp_path) == before
