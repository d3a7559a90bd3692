"""A fluid's density and viscosity: of one phase, or of phases that share a velocity. Rank-local."""

from collections.abc import Callable
from typing import Any

import numpy as np

from adapters.foam.setup.entries import scalar
from adapters.foam.setup.rheology import StrainRate, generalised_viscosity, transport_viscosity
from adapters.foam.setup.thermo import FieldValues, Thermo
from openfoam_io import Dictionary, InputError, Layout

_PROPERTIES = ("thermophysicalProperties", "physicalProperties", "transportProperties")
_TURBULENCE = ("momentumTransport", "turbulenceProperties")


class Fluid:
    """The fluid that a case's files in `constant` describe.

    `kinematic` says that the solver's pressure is divided by the density, which then counts as 1.
    `is_thermal` says that a thermophysical model describes it, so that its pressure is absolute.
    A property is a number, or an array with the rows of the fields that it depends on. It is None
    where its model is not supported, or a field that it needs is absent.
    """

    def __init__(self, layout: Layout, kinematic: bool) -> None:
        self.kinematic = kinematic
        names = _PROPERTIES[::-1] if kinematic else _PROPERTIES
        properties = _first_file(layout, names)
        phases = _phases(layout, _first_file(layout, ("phaseProperties", *names)))
        self.has_phases = bool(phases)
        self._phases = {
            name: Thermo(entries, layout.root) if "thermoType" in entries else entries
            for name, entries in (phases or {"": properties}).items()
        }
        self.is_thermal = any(isinstance(phase, Thermo) for phase in self._phases.values())
        turbulence = _first_file(layout, _TURBULENCE)
        is_laminar = turbulence.get("simulationType") == "laminar" and "laminar" in turbulence
        self._laminar = turbulence.section("laminar") if is_laminar else Dictionary(layout.root)

    @property
    def thermo(self) -> Thermo | None:
        """The thermophysical model, if the fluid is a single phase that has one."""
        phase = self._phases.get("")
        return phase if isinstance(phase, Thermo) else None

    @property
    def gas_constant(self) -> float | None:
        """In J/(kg K) if the fluid is a single perfect gas, else None."""
        return self.thermo.gas_constant if self.thermo else None

    def density(self, field: FieldValues) -> Any:
        """In kg/m3, or 1 if `kinematic`. `field` looks up fields such as p and T by name."""
        if self.kinematic:
            return 1.0
        return self._mixed(lambda phase: _density(phase, field), field)

    def viscosity(self, field: FieldValues, density: Any, strain_rate: StrainRate) -> Any:
        """The kinematic viscosity in m2/s at this `density`, without the eddy viscosity."""

        def dynamic(phase: Thermo | Dictionary) -> Any:
            if isinstance(phase, Thermo):
                return phase.dynamic_viscosity(field)
            if "mu" in phase and "nu" not in phase:
                return scalar(phase, "mu")
            nu = transport_viscosity(phase, strain_rate)
            return None if nu is None else nu * (1 if self.kinematic else scalar(phase, "rho"))

        if density is None or (mu := self._mixed(dynamic, field)) is None:
            return None
        return mu / density

    def laminar_viscosity(self, nu: np.ndarray, strain_rate: StrainRate) -> Any:
        """`nu`, as changed by a laminar stress model such as generalizedNewtonian."""
        return generalised_viscosity(self._laminar, nu, strain_rate)

    def _mixed(self, of_phase: Callable[[Thermo | Dictionary], Any], field: FieldValues) -> Any:
        """A mean by volume. The last phase fills what the others leave."""
        *others, last = self._phases
        try:
            values = {name: of_phase(phase) for name, phase in self._phases.items()}
            fractions = {name: np.clip(field(f"alpha.{name}"), 0, 1) for name in others}
        except InputError:
            return None
        if any(value is None for value in values.values()):
            return None
        return values[last] + sum(fractions[n] * (values[n] - values[last]) for n in others)


def _density(phase: Thermo | Dictionary, field: FieldValues) -> Any:
    return phase.density(field) if isinstance(phase, Thermo) else scalar(phase, "rho")


def _first_file(layout: Layout, names: tuple[str, ...]) -> Dictionary:
    """The first of these files in `constant` that exists, or else an empty dictionary."""
    files = (layout.dictionary("constant", name) for name in names)
    return next(filter(None, files), Dictionary(layout.root / "constant" / names[0]))


def _phases(layout: Layout, listing: Dictionary) -> dict[str, Dictionary]:
    """Each phase's properties, which stand in the list, beside it, or in a file of their own."""
    if not isinstance(listed := listing.get("phases"), list):
        return {}
    phases: dict[str, Dictionary] = {}
    for item in listed:
        if isinstance(item, Dictionary) and phases:
            # It follows its phase's name.
            phases[next(reversed(phases))] = item
        elif isinstance(item, str):
            in_file = _first_file(layout, tuple(f"{name}.{item}" for name in _PROPERTIES))
            phases[item] = in_file if list(in_file) else listing.get(item, in_file)
    return phases
