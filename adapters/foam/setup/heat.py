"""How well a pure fluid holds and conducts heat, from its thermophysical properties. Rank-local."""

from typing import Any

import numpy as np
from numpy.polynomial.polynomial import polyval

from adapters.foam.setup.entries import scalar
from adapters.foam.setup.thermo import FieldValues, Thermo, specific_gas_constant

_ENDS = ("low", "high")


def heat_capacity(thermo: Thermo, temperature: np.ndarray) -> Any:
    """Cp in J/(kg K), or None for a mixture or a model that is not supported."""
    if (specie := thermo.species.get("")) is None or "thermodynamics" not in specie:
        return None
    entries = specie.section("thermodynamics")
    match thermo.models.get("thermo"):
        case "hConst":
            return scalar(entries, "Cp")
        case "eConst":
            return scalar(entries, "Cv") + (thermo.gas_constant or 0)
        case "hPolynomial":
            return polyval(temperature, entries["CpCoeffs<8>"])
        case "janaf":
            low, high = (polyval(temperature, entries[f"{end}CpCoeffs"][:5]) for end in _ENDS)
            is_low = temperature < scalar(entries, "Tcommon")
            return specific_gas_constant(specie) * np.where(is_low, low, high)
    return None


def conductivity(thermo: Thermo, field: FieldValues) -> Any:
    """The molecular conductivity in W/(m K), or None as for `heat_capacity`."""
    if (capacity := heat_capacity(thermo, field("T"))) is None:
        return None
    specie = thermo.species[""]
    entries = specie.section("transport")
    match thermo.models.get("transport"):
        case "const" if "Pr" in entries:
            return capacity * scalar(entries, "mu") / scalar(entries, "Pr")
        case "sutherland":
            # Eucken's relation, as OpenFOAM modifies it.
            at_constant_volume = capacity - (thermo.gas_constant or 0)
            per_viscosity = 1.32 * at_constant_volume + 1.77 * specific_gas_constant(specie)
            return thermo.dynamic_viscosity(field) * per_viscosity
        case "polynomial":
            return polyval(field("T"), entries["kappaCoeffs<8>"])
    return None
