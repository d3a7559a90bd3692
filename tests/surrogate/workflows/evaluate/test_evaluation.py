import pytest
from support import DEMO, MODEL

import adapters
import surrogate
from adapters import InputError


def test_progress_counts_the_cases_where_their_number_is_known():
    model, case, lines = surrogate.load(MODEL), adapters.open_case(DEMO / "step"), []
    result = surrogate.evaluate(model, [case, case], progress=lines.append)
    assert [line.fraction for line in lines] == [0, 0.5]
    assert list(result["cases"][0]) == ["case", "warnings", "errors"]
    assert result["errors"] == result["cases"][0]["errors"]


def test_a_transient_model_has_no_solver_iterations_to_count():
    with pytest.raises(InputError, match="is a transient model, so --solver"):
        surrogate.evaluate(surrogate.load(DEMO / "wake.model"), [], solver=True)
