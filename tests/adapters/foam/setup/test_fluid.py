import numpy as np
import pytest
from support import write_foam

from adapters.foam.setup.fluid import Fluid
from adapters.foam.setup.thermo import MissingFieldError
from openfoam_io import InputError, Layout

GASES = """
thermoType { mixture multiComponentMixture; equationOfState rhoConst; }
species (light heavy);
light { equationOfState { rho 1; } }
heavy { equationOfState { rho 4; } }
"""


def density(step, error, **fields):
    def field(name):
        if name not in fields:
            raise error
        return np.array([fields[name]])

    write_foam(step / "constant/thermophysicalProperties", "dictionary", GASES)
    return Fluid(Layout(step), kinematic=False).density(field)


def test_a_specie_without_a_field_is_absent(step):
    missing = MissingFieldError(step, "no such field")
    assert density(step, missing, light=0.5, heavy=0.5) == pytest.approx([1.6])
    assert density(step, missing, heavy=1.0) == pytest.approx([4])
    assert density(step, missing) is None


def test_a_specie_with_a_damaged_field_leaves_the_density_unknown(step):
    assert density(step, InputError(step, "is cut off"), heavy=1.0) is None


def test_a_key_error_is_not_taken_for_a_missing_field(step):
    with pytest.raises(KeyError):
        density(step, KeyError("a bug"), heavy=1.0)
