import numpy as np
import pytest
from small_cases import unsolved_flow
from support import set_condition

import adapters
from adapters.foam.flow.oncoming import oncoming_flow


@pytest.mark.parametrize(
    "inlet",
    [
        "type uniformFixedValue; uniformValue table ((0 (0 0 0)) (50 (7 0 0)));",
        "type uniformNormalFixedValue; uniformValue -3.5; ramp table ((0 0) (50 2));",
        "type flowRateInletVelocity; volumetricFlowRate table ((0 0) (50 RATE));",
        "type flowRateInletVelocity; volumetricFlowRate RATE; extrapolateProfile yes;",
        "type flowRateInletVelocity; massFlowRate RATE; rhoInlet 1;",
    ],
)
def test_the_speed_is_what_the_inlet_prescribes(step, inlet):
    case = adapters.open_case(step)
    set_condition(
        step, "U", "inlet", inlet.replace("RATE", str(7 * case.mesh.patch_areas["inlet"]))
    )
    # The cells are wrong, and flow back in through the outlet.
    cells = np.outer(np.where(case.centres[:, 0] > 0.1, -4.0, 4.0), [1, 0, 0])
    assert oncoming_flow(unsolved_flow(step, U=cells))[0] == pytest.approx([7, 0, 0], abs=1e-9)
