import numpy as np
import pytest
from support import DEMO

import adapters
from openfoam_io import Time
from surrogate.transient.conservation import Account, GasMass


def test_a_shut_in_gas_keeps_its_mass():
    case = adapters.open_case(DEMO / "wake")
    ones, slope = np.ones(case.cell_count), case.centres[:, 0]
    budget = GasMass(case)
    budget.history[Time("1")] = budget.measure({"p": 1e5 * ones, "T": 300 * ones})
    fields = {"p": 1e5 + slope, "p_rgh": 1e5 * ones, "T": 330 * ones}
    assert Account(budget, Time("1")).advance(fields, 2, hold=True) == pytest.approx(0, abs=1e-12)
    assert np.average(fields["p"], weights=case.volumes) == pytest.approx(1.1e5)
    assert np.allclose(fields["p"] - fields["p_rgh"], slope)
