"""The density and viscosity that a thermophysicalProperties file gives. Rank-local."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.polynomial.polynomial import polyval

from adapters.foam.setup.entries import path_in_case, scalar
from openfoam_io import Dictionary, InputError, read_dictionary

# A field's values by its name. Raises `MissingFieldError` for one that the flow lacks.
FieldValues = Callable[[str], np.ndarray]

# In J/(kmol K), as OpenFOAM's own constants give it.
_GAS_CONSTANT = 8314.47


class MissingFieldError(InputError):
    """A property depends on a field that the flow lacks."""


class Thermo:
    """A pure fluid or a mixture of species, from the `entries` of the case in the folder `case`.

    A property is a number or an array like the fields, or None if its model is not supported.
    """

    def __init__(self, entries: Dictionary, case: Path) -> None:
        models = entries["thermoType"]
        self.models = models if isinstance(models, Dictionary) else Dictionary(entries.path)
        self.is_pure = self.models.get("mixture") == "pureMixture"
        self.species: dict[str, Dictionary] = {}
        self.is_water = False
        # A fluid that cannot be read is unknown, which spoils only what needs its properties.
        with suppress(InputError):
            self.species = {"": entries["mixture"]} if self.is_pure else _species(entries, case)
            self.is_water = self.models.get("properties") == "liquid" and _is_plain_water(entries)

    @property
    def gas_constant(self) -> float | None:
        """In J/(kg K) if the fluid is a single perfect gas, else None."""
        if "" in self.species and self.models.get("equationOfState") == "perfectGas":
            return specific_gas_constant(self.species[""])
        return None

    def density(self, field: FieldValues) -> Any:
        """In kg/m3. Raises `InputError` for a missing field or a bad entry."""
        if self.is_water:
            # NSRDS correlation 5, with the coefficients for water.
            return 98.343885 / 0.30542 ** (1 + (1 - field("T") / 647.13) ** 0.081)

        def specific_volume(specie: Dictionary) -> Any:
            density = _density(self.models.word("equationOfState", ""), specie, field)
            return None if density is None else 1 / density

        volume = self._by_mass(specific_volume, field)
        return None if volume is None else 1 / volume

    def dynamic_viscosity(self, field: FieldValues) -> Any:
        """In Pa s. Raises as `density` does."""

        def mixed(key: str) -> Any:
            return self._by_mass(lambda specie: scalar(specie.section("transport"), key), field)

        def fitted(specie: Dictionary) -> np.ndarray | None:
            entries, temperature = specie.section("transport"), field("T")
            if model == "polynomial":
                return polyval(temperature, entries["muCoeffs<8>"])
            if model == "logPolynomial":
                return np.exp(polyval(np.log(temperature), entries["muLogCoeffs<8>"]))
            return _tabulated(entries, "mu", temperature)

        model = self.models.get("transport")
        if self.is_water:
            # NSRDS correlation 1.
            t = field("T")
            return np.exp(-51.964 + 3670.6 / t + 5.7331 * np.log(t) - 5.3495e-29 * t**10)
        if not self.species:
            return None
        if model == "const":
            return mixed("mu")
        if model == "sutherland":
            return mixed("As") * np.sqrt(field("T")) / (1 + mixed("Ts") / field("T"))
        is_fitted = model in ("polynomial", "logPolynomial", "tabulated")
        return self._by_mass(fitted, field) if is_fitted else None

    def _by_mass(self, of_specie: Callable[[Dictionary], Any], field: FieldValues) -> Any:
        values = {name: of_specie(specie) for name, specie in self.species.items()}
        if not values or any(value is None for value in values.values()):
            return None
        if self.is_pure:
            return values[""]
        if not (fractions := self._mass_fractions(field)):
            return None
        return sum(y * values[name] for name, y in fractions.items()) / sum(fractions.values())

    def _mass_fractions(self, field: FieldValues) -> dict[str, np.ndarray]:
        if self.models.get("mixture") == "homogeneousMixture":
            # A premixed flame's regress variable is the fraction that has not burnt.
            return {"reactants": field("b"), "products": 1 - field("b")}
        fractions = {}
        for name in self.species:
            # A solver writes no field for a specie of which there is none.
            with suppress(MissingFieldError):
                fractions[name] = field(name)
        return fractions


def _is_plain_water(entries: Dictionary) -> bool:
    liquid = entries.section("mixture")
    return list(liquid) == ["H2O"] and not list(liquid["H2O"])


def _species(entries: Dictionary, case: Path) -> dict[str, Dictionary]:
    """Each specie's entries; none where they are in another format, such as CHEMKIN's."""

    def named_file(key: str) -> Dictionary:
        if key not in entries:
            return entries
        return read_dictionary(path_in_case(entries.word(key), case), case)

    if "reactants" in entries and "products" in entries:
        return {name: entries.section(name) for name in ("reactants", "products")}
    listing, data = named_file("foamChemistryFile"), named_file("foamChemistryThermoFile")
    names = listing.tokens("species")[-1] if "species" in listing else []
    return {name: data.section(name) for name in names} if all(n in data for n in names) else {}


def _tabulated(entries: Dictionary, key: str, temperature: np.ndarray) -> np.ndarray | None:
    """From a list of (T value) pairs; None for a table in any other form."""
    is_list = isinstance(entries.get(key), list)
    return np.interp(temperature, *np.transpose(entries.tokens(key)[-1])) if is_list else None


def specific_gas_constant(specie: Dictionary) -> float:
    """In J/(kg K)."""
    return _GAS_CONSTANT / scalar(specie.section("specie"), "molWeight")


def _density(model: str, specie: Dictionary, field: FieldValues) -> Any:
    def number(key: str) -> float:
        return scalar(specie.section("equationOfState"), key)

    def listed(key: str) -> Any:
        return specie.section("equationOfState").tokens(key)[-1]

    match model:
        case "rhoConst":
            return number("rho")
        case "perfectGas":
            return field("p") / (specific_gas_constant(specie) * field("T"))
        case "incompressiblePerfectGas":
            return number("pRef") / (specific_gas_constant(specie) * field("T"))
        case "perfectFluid":
            return number("rho0") + field("p") / (number("R") * field("T"))
        case "Boussinesq":
            return number("rho0") * (1 - number("beta") * (field("T") - number("T0")))
        case "icoPolynomial":
            return polyval(field("T"), listed("rhoCoeffs<8>"))
        case "rPolynomial":
            c, p, t = listed("C"), field("p"), field("T")
            return 1 / (c[0] + c[1] * t + c[2] * t**2 - c[3] * p - c[4] * p * t)
        case "icoTabulated":
            return _tabulated(specie.section("equationOfState"), "rho", field("T"))
    return None
