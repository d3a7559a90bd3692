import pytest

import surrogate
from adapters import InputError


def test_a_bad_reference_is_refused_before_any_case_is_solved(step, tmp_path):
    with pytest.raises(InputError, match="density"):
        surrogate.sweep(step, tmp_path / "out", {"a": {"system/design:inletSpeed": 9}}, density=0)
    assert not (tmp_path / "out").exists()
