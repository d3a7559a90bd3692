"""A fluid's density and viscosity, for the usual ways of stating them. Rank-local."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from adapters.case import Conditions

# In J/(kmol K), as OpenFOAM's own constants give it.
_GAS_CONSTANT = 8314.47
_THERMO = "thermophysicalProperties."


@dataclass(frozen=True)
class Fluid:
    """`kinematic` says that the pressure is divided by the density, which then counts as 1."""

    settings: Conditions
    kinematic: bool

    @property
    def gas_constant(self) -> float | None:
        """Of a single perfect gas, whose density follows its pressure."""
        weight = self._number("specie.molWeight")
        return (
            _GAS_CONSTANT / weight
            if weight and self._kind("equationOfState", "perfectGas")
            else None
        )

    def density(self, fields: Mapping[str, np.ndarray]) -> np.ndarray | float | None:
        if self.kinematic:
            return 1.0
        if self._kind("equationOfState", "rhoConst"):
            return self._number("equationOfState.rho") or None
        if "T" not in fields:
            return None
        if self.gas_constant and "p" in fields:
            return fields["p"] / (self.gas_constant * fields["T"])
        if self._kind("equationOfState", "incompressiblePerfectGas"):
            level, weight = self._number("equationOfState.pRef"), self._number("specie.molWeight")
            return level * weight / (_GAS_CONSTANT * fields["T"])
        if self._kind("equationOfState", "Boussinesq"):
            usual, level, rate = (
                self._number(f"equationOfState.{n}") for n in ("rho0", "T0", "beta")
            )
            return usual * (1 - rate * (fields["T"] - level))
        return None

    def viscosity(self, fields: Mapping[str, np.ndarray]) -> np.ndarray | float | None:
        """The laminar, kinematic one."""
        if self.kinematic:
            is_newtonian = "transportProperties.transportModel" not in self.settings.words
            return self.settings.numbers.get("transportProperties.nu") if is_newtonian else None
        if (density := self.density(fields)) is None:
            return None
        if self._kind("transport", "const"):
            return self._number("transport.mu") / density
        if self._kind("transport", "sutherland") and "T" in fields:
            scale, level = self._number("transport.As"), self._number("transport.Ts")
            return scale * np.sqrt(fields["T"]) / (1 + level / fields["T"]) / density
        return None

    def _kind(self, aspect: str, kind: str) -> bool:
        words = self.settings.words
        is_single = words.get(f"{_THERMO}thermoType.mixture") == "pureMixture"
        return is_single and words.get(f"{_THERMO}thermoType.{aspect}") == kind

    def _number(self, name: str) -> float:
        return self.settings.numbers.get(f"{_THERMO}mixture.{name}", 0.0)
