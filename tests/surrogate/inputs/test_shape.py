import numpy as np
from small_cases import with_mapped_inlet
from support import DEMO

import adapters
from surrogate.inputs.features import cell_features
from surrogate.inputs.shape import shape_numbers


def test_a_mapped_inlet_is_an_inlet(step):
    plain = adapters.open_case(DEMO / "step")
    mapped = adapters.open_case(with_mapped_inlet(step))
    assert shape_numbers(mapped) == shape_numbers(plain)
    distances = [cell_features(case)["opening_distance"] for case in (plain, mapped)]
    assert np.array_equal(*distances)
