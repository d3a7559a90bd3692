"""Dimensions and units, in every spelling, as a factor to SI and seven exponents."""

import math
import re

import numpy as np

Dimensions = tuple[float, ...]

_BASE = ("kg", "m", "s", "K", "kmol", "A", "Cd")
_DERIVED: dict[str, tuple[float, str]] = {
    "g": (1e-3, "kg"),
    "km": (1e3, "m"),
    "cm": (1e-2, "m"),
    "mm": (1e-3, "m"),
    "um": (1e-6, "m"),
    "ft": (0.3048, "m"),
    "in": (0.0254, "m"),
    "ms": (1e-3, "s"),
    "us": (1e-6, "s"),
    "min": (60, "s"),
    "hr": (3600, "s"),
    "day": (86400, "s"),
    "mol": (1e-3, "kmol"),
    "l": (1e-3, "m^3"),
    "ml": (1e-6, "m^3"),
    "Hz": (1, "s^-1"),
    "rpm": (math.tau / 60, "s^-1"),
    "rad": (1, ""),
    "deg": (math.pi / 180, ""),
    "rot": (math.tau, ""),
    "%": (0.01, ""),
    "N": (1, "kg m s^-2"),
    "J": (1, "N m"),
    "kJ": (1e3, "J"),
    "W": (1, "J/s"),
    "kW": (1e3, "W"),
    "Pa": (1, "N/m^2"),
    "kPa": (1e3, "Pa"),
    "MPa": (1e6, "Pa"),
    "bar": (1e5, "Pa"),
    "atm": (101325, "Pa"),
    "cSt": (1e-6, "m^2/s"),
    "cP": (1e-3, "Pa s"),
}
_NAMED = {
    "dimless": "",
    "mass": "kg",
    "length": "m",
    "time": "s",
    "temperature": "K",
    "moles": "kmol",
    "current": "A",
    "luminousIntensity": "Cd",
    "area": "m^2",
    "volume": "m^3",
    "rate": "s^-1",
    "velocity": "m/s",
    "momentum": "kg m/s",
    "acceleration": "m/s^2",
    "density": "kg/m^3",
    "force": "N",
    "energy": "J",
    "power": "W",
    "pressure": "Pa",
    "kinematicPressure": "m^2/s^2",
    "compressibility": "s^2/m^2",
    "kinematicViscosity": "m^2/s",
    "dynamicViscosity": "Pa s",
    "thermalConductivity": "W/m/K",
    "specificHeatCapacity": "J/kg/K",
    "turbulentKineticEnergy": "m^2/s^2",
    "turbulentEpsilon": "m^2/s^3",
    "turbulentOmega": "s^-1",
    "turbulentViscosity": "m^2/s",
    "volumetricFlux": "m^3/s",
    "massFlux": "kg/s",
}
_TERM = re.compile(r"\s*([*/]?)\s*([A-Za-z%]+|1)(?:\^([-+]?\d+(?:\.\d+)?))?\s*")


def parse_unit(text: str) -> tuple[float, Dimensions]:
    """Read what stands between square brackets. Raises ValueError for an unknown unit."""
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
        elif name in _DERIVED or name in _NAMED:
            scale, definition = _DERIVED[name] if name in _DERIVED else (1, _NAMED[name])
            inner_factor, inner = parse_unit(definition)
            factor *= (scale * inner_factor) ** (sign * power)
            exponents += sign * power * np.array(inner)
        elif name != "1":
            raise ValueError(f"[{text}] holds the unknown unit {name!r}")
    return factor, tuple((exponents + 0.0).tolist())


def format_dimensions(dimensions: Dimensions) -> str:
    return "[" + " ".join(f"{power:g}" for power in dimensions) + "]"
