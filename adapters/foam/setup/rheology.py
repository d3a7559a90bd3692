"""Viscosities that depend on the rate of strain. Rank-local."""

from collections.abc import Callable
from typing import Any

import numpy as np

from adapters.foam.setup.coordinates import scalar
from openfoam_io import Dictionary

StrainRate = Callable[[], np.ndarray]

_NEWTONIAN = ("Newtonian", "constant")


def transport_viscosity(transport: Dictionary, strain_rate: StrainRate) -> Any:
    """The kinematic viscosity of an incompressible fluid or phase; None for an unknown model."""
    model = transport.word("transportModel", transport.word("viscosityModel", "Newtonian"))
    if model in _NEWTONIAN:
        return scalar(transport, "nu") if "nu" in transport else None
    entries = transport.coefficients(model)
    return _of_model(model, entries, scalar(entries, "nu0", 0), strain_rate)


def generalised_viscosity(laminar: Dictionary, nu: Any, strain_rate: StrainRate) -> Any:
    """`nu`, as the `laminar` entries of turbulenceProperties or momentumTransport modify it."""
    stress_model = laminar.word("model", laminar.word("laminarModel", "Stokes"))
    if stress_model not in ("generalizedNewtonian", "generalisedNewtonian"):
        return nu
    entries = laminar.coefficients(stress_model)
    model = entries.word("viscosityModel")
    if model in _NEWTONIAN:
        return nu
    # Here openfoam.com takes the fluid's own viscosity as the consistency, whatever `k` says.
    consistency = nu if stress_model == "generalizedNewtonian" else None
    return _of_model(model, entries.coefficients(model), nu, strain_rate, consistency)


def _of_model(
    model: str, entries: Dictionary, at_rest: Any, strain_rate: StrainRate, consistency: Any = None
) -> np.ndarray | None:
    def number(key: str) -> float:
        return scalar(entries, key)

    def power_law() -> np.ndarray:
        return (number("k") if consistency is None else consistency) * rate ** (number("n") - 1)

    def relaxed_rate(time_constant: str) -> np.ndarray:
        stress = scalar(entries, "tauStar", 0)
        return rate * (at_rest / stress if stress > 0 else number(time_constant))

    rate = np.maximum(strain_rate(), 1e-15)
    if model == "powerLaw":
        return np.clip(power_law(), number("nuMin"), number("nuMax"))
    if model == "HerschelBulkley":
        return np.minimum(at_rest, number("tau0") / rate + power_law())
    if model == "Casson":
        nu = (np.sqrt(number("tau0") / rate) + np.sqrt(number("m"))) ** 2
        return np.clip(nu, number("nuMin"), number("nuMax"))
    if model == "CrossPowerLaw":
        thinning = 1 / (1 + relaxed_rate("m") ** number("n"))
    elif model == "BirdCarreau":
        width = scalar(entries, "a", 2)
        thinning = (1 + relaxed_rate("k") ** width) ** ((number("n") - 1) / width)
    else:
        return None
    return number("nuInf") + (at_rest - number("nuInf")) * thinning
