"""Viscosities that depend on the rate of strain. Rank-local."""

from collections.abc import Callable
from typing import Any

import numpy as np

from adapters.foam.setup.entries import scalar
from openfoam_io import Dictionary

# Gives the rate of strain in 1/s. It is costly, so it is called only where a model needs it.
StrainRate = Callable[[], np.ndarray]

_NEWTONIAN = ("Newtonian", "constant")


def transport_viscosity(transport: Dictionary, strain_rate: StrainRate) -> Any:
    """The viscosity in m2/s of an incompressible fluid or phase; None for an unknown model."""
    model = transport.word("transportModel", transport.word("viscosityModel", "Newtonian"))
    if model in _NEWTONIAN:
        return scalar(transport, "nu") if "nu" in transport else None
    entries = transport.coefficients(model)
    return _of_model(model, entries, scalar(entries, "nu0", 0), strain_rate)


def generalised_viscosity(laminar: Dictionary, nu: Any, strain_rate: StrainRate) -> Any:
    """`nu`, as the `laminar` entries of turbulenceProperties or momentumTransport modify it.

    None for a viscosity model that is not supported.
    """
    stress_model = laminar.word("model", laminar.word("laminarModel", "Stokes"))
    if stress_model not in ("generalizedNewtonian", "generalisedNewtonian"):
        return nu
    entries = laminar.coefficients(stress_model)
    model = entries.word("viscosityModel")
    if model in _NEWTONIAN:
        return nu
    # Here openfoam.com takes the fluid's viscosity as the consistency, whatever `k` says.
    consistency = nu if stress_model == "generalizedNewtonian" else None
    return _of_model(model, entries.coefficients(model), nu, strain_rate, consistency)


def _of_model(
    model: str, entries: Dictionary, nu0: Any, strain_rate: StrainRate, consistency: Any = None
) -> np.ndarray | None:
    def number(key: str) -> float:
        return scalar(entries, key)

    def power_law() -> np.ndarray:
        return (number("k") if consistency is None else consistency) * rate ** (number("n") - 1)

    def scaled_rate(time_constant: str) -> np.ndarray:
        stress = scalar(entries, "tauStar", 0)
        return rate * (nu0 / stress if stress > 0 else number(time_constant))

    rate = np.maximum(strain_rate(), 1e-15)
    if model == "powerLaw":
        return np.clip(power_law(), number("nuMin"), number("nuMax"))
    if model == "HerschelBulkley":
        return np.minimum(nu0, number("tau0") / rate + power_law())
    if model == "Casson":
        nu = (np.sqrt(number("tau0") / rate) + np.sqrt(number("m"))) ** 2
        return np.clip(nu, number("nuMin"), number("nuMax"))
    if model == "CrossPowerLaw":
        thinning = 1 / (1 + scaled_rate("m") ** number("n"))
    elif model == "BirdCarreau":
        transition = scalar(entries, "a", 2)
        thinning = (1 + scaled_rate("k") ** transition) ** ((number("n") - 1) / transition)
    else:
        return None
    return number("nuInf") + (nu0 - number("nuInf")) * thinning
