import numpy as np
import pytest

import adapters
from adapters.case.field_errors import relative_errors


@pytest.mark.parametrize("name", ["p", "p_rgh", "T", "T.air", "Static_Pressure"])
def test_a_level_does_not_flatter_an_error(name):
    drop = np.linspace(-50, 50, 11)
    for level in (0, 300, 1e5):
        predicted, solved = {name: level + 1.1 * drop}, {name: level + drop}
        assert relative_errors(predicted, solved, adapters.Ranks())[name] == pytest.approx(0.1)


def test_other_fields_uniform_ones_and_floating_pressures():
    drop, ranks = np.linspace(-50, 50, 11), adapters.Ranks()
    solved = {"k": 100 + drop, "T": np.full(11, 300.0), "p": 1e5 + drop}
    predicted = {"k": 1.02 * solved["k"], "T": solved["T"] + 3, "p": 1e5 + 30 + 1.1 * drop}
    errors = relative_errors(predicted, solved, ranks, floating=True)
    assert errors == pytest.approx({"k": 0.02, "T": 0.01, "p": 0.1})
    assert relative_errors(predicted, solved, ranks)["p"] > 0.9
