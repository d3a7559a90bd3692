import pytest
from support import append

import adapters


def test_mapped_inlets_are_conditions(step):
    append(step / "0/U", "boundaryField { inlet { type timeVaryingMappedFixedValue; } }")
    (folder := step / "constant/boundaryData/inlet/0").mkdir(parents=True)
    (folder / "U").write_text("// measured\n2((10 0 0) (14 0 0))")
    numbers = adapters.open_case(step).conditions(["U"]).numbers
    assert (numbers["inlet.U.boundaryData.x"], numbers["speed"]) == pytest.approx((12, 12))
