"""Dimensions and units, in every spelling, as a factor to SI and seven exponents."""

import math
import re

import numpy as np

# The exponents of kg, m, s, K, kmol, A and Cd.
Dimensions = tuple[float, ...]

_BASE = ("kg", "m", "s", "K", "kmol", "A", "Cd")
# For each SI unit, the other names for it or for a multiple of it, with their factors.
_MULTIPLES: dict[str, dict[str, float]] = {
    "": {"dimless": 1, "rad": 1, "deg": math.pi / 180, "rot": math.tau, "%": 0.01},
    "kg": {"mass": 1, "g": 1e-3},
    "m": {"length": 1, "km": 1e3, "cm": 1e-2, "mm": 1e-3, "um": 1e-6, "ft": 0.3048, "in": 0.0254},
    "s": {"time": 1, "ms": 1e-3, "us": 1e-6, "min": 60, "hr": 3600, "day": 86400},
    "K": {"temperature": 1},
    "kmol": {"moles": 1, "mol": 1e-3},
    "A": {"current": 1},
    "Cd": {"luminousIntensity": 1},
    "m^2": {"area": 1},
    "m^3": {"volume": 1, "l": 1e-3, "ml": 1e-6},
    "s^-1": {"rate": 1, "turbulentOmega": 1, "Hz": 1, "rpm": math.tau / 60},
    "m/s": {"velocity": 1},
    "m/s^2": {"acceleration": 1},
    "kg m/s": {"momentum": 1},
    "kg/m^3": {"density": 1},
    "kg m/s^2": {"force": 1, "N": 1},
    "N m": {"energy": 1, "J": 1, "kJ": 1e3},
    "J/s": {"power": 1, "W": 1, "kW": 1e3},
    "N/m^2": {"pressure": 1, "Pa": 1, "kPa": 1e3, "MPa": 1e6, "bar": 1e5, "atm": 101325},
    "m^2/s^2": {"kinematicPressure": 1, "turbulentKineticEnergy": 1},
    "m^2/s^3": {"turbulentEpsilon": 1},
    "s^2/m^2": {"compressibility": 1},
    "m^2/s": {"kinematicViscosity": 1, "turbulentViscosity": 1, "cSt": 1e-6},
    "Pa s": {"dynamicViscosity": 1, "cP": 1e-3},
    "W/m/K": {"thermalConductivity": 1},
    "J/kg/K": {"specificHeatCapacity": 1},
    "m^3/s": {"volumetricFlux": 1},
    "kg/s": {"massFlux": 1},
}
_SI_UNIT = {name: unit for unit, names in _MULTIPLES.items() for name in names}
_TERM = re.compile(r"\s*([*/]?)\s*([A-Za-z%]+|1)(?:\^([-+]?\d+(?:\.\d+)?))?\s*")


def parse_unit(text: str) -> tuple[float, Dimensions]:
    """The factor to SI and the dimensions of what stands between square brackets.

    `text` is five or seven exponents, or a unit such as "mm/s". Raises ValueError if it is neither.
    """
    if re.fullmatch(r"\s*(?:[-+]?[\d.]+\s*){5,7}", text) and len(text.split()) in (5, 7):
        return 1.0, tuple(float(power) for power in [*text.split(), "0", "0"][:7])
    factor, exponents, position = 1.0, np.zeros(7), 0
    while position < len(text.rstrip()):
        term = _TERM.match(text, position)
        if term is None or abs(power := float(term[3] or 1)) > 12:
            raise ValueError(f"[{text}] is not a unit")
        sign, name, position = -1 if term[1] == "/" else 1, term[2], term.end()
        if name in _BASE:
            exponents[_BASE.index(name)] += sign * power
        elif name in _SI_UNIT:
            factor *= float(_MULTIPLES[_SI_UNIT[name]][name]) ** (sign * power)
            exponents += sign * power * np.array(parse_unit(_SI_UNIT[name])[1])
        elif name != "1":
            raise ValueError(f"[{text}] holds the unknown unit {name!r}")
    return factor, tuple((exponents + 0.0).tolist())


def format_dimensions(dimensions: Dimensions) -> str:
    """As OpenFOAM writes them, such as `[0 1 -1 0 0 0 0]`."""
    return "[" + " ".join(f"{power:g}" for power in dimensions) + "]"
