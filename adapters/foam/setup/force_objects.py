"""What a case's `forces` and `forceCoeffs` function objects ask for. Rank-local."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from adapters.foam.setup.coordinates import coordinate_system
from adapters.foam.setup.entries import direction, names_of, scalar, vector
from adapters.geometry import axes_from
from openfoam_io import Dictionary, InputError, Layout
from openfoam_io.case.function_objects import functions_of, is_openfoam_org, type_of

_KINDS = ("forceCoeffs", "forces")
# Our names for the entries that are plain numbers.
_SCALES = {"speed": "magUInf", "area": "Aref", "length": "lRef"}
DIRECTIONS = {"drag": "dragDir", "pitch": "pitchAxis", "lift": "liftDir"}


@dataclass(frozen=True)
class Summation:
    """How a function object sums forces.

    `pressure`, `velocity` and `phase` name its fields. `has_uniform_density` is `rho rhoInf`.
    `omits_stress_model` says that it takes the fluid's viscosity without the turbulence model's.
    The rows of `axes`, (3, 3), are those in which it reports vectors, if not the mesh's.
    """

    pressure: str = "p"
    velocity: str = "U"
    phase: str | None = None
    has_uniform_density: bool = False
    omits_stress_model: bool = False
    porosity: bool = False
    axes: np.ndarray | None = None


def force_objects(layout: Layout) -> list[Dictionary]:
    """The enabled objects of the layout's region, in the order of preference.

    Those whose time window includes the latest time come first, and forceCoeffs before forces.
    Raises `InputError` if an object that may be one of these cannot be read.
    """
    functions = functions_of(layout)
    if functions.gap and "force" in functions.gap.lower():
        raise InputError(functions.path, f"its function objects cannot be read: {functions.gap}")
    items = []
    for item in functions.sections():
        kind = type_of(item)
        seems_forces = "force" in item.name.lower() or {"CofR", "magUInf"} & set(item)
        if not (kind in _KINDS or (kind is None and seems_forces)):
            continue
        region = item.word("region", "region0")
        if not item.switch("enabled", True) or region != (layout.region or "region0"):
            continue
        if item.gap:
            raise InputError(item.path, f"function object {item.name} cannot be read: {item.gap}")
        items.append(item)
    return sorted(items, key=lambda item: (_is_idle(item, layout), _KINDS.index(item.word("type"))))


def _is_idle(item: Dictionary, layout: Layout) -> bool:
    """Whether its time window leaves out the latest time, or the endTime of an unsolved case."""
    if not {"timeStart", "timeEnd"} & set(item):
        return False
    end = max(layout.times, default=0) or layout.required("system", "controlDict").get("endTime", 0)
    return not scalar(item, "timeStart", -np.inf) <= end <= scalar(item, "timeEnd", np.inf)


def patches_of(item: Dictionary) -> list[str]:
    """The names, groups and patterns in a function object's `patches`, or in its `patch`."""
    return names_of(item, "patch" if "patch" in item and "patches" not in item else "patches")


def reference_values(item: Dictionary, layout: Layout, given: set[str]) -> dict[str, Any]:
    """A function object's reference values, under the names of the fields of `Reference`.

    Raises `InputError` for one that cannot be read, unless the user has `given` it instead.
    """
    keys = {"level": "pRef"}
    if item["type"] == "forceCoeffs" or _has_uniform_density(item):
        keys["density"] = "rhoInf"
    if item["type"] == "forceCoeffs":
        keys |= _SCALES
    values: dict[str, Any] = {}
    for name, key in keys.items():
        if name not in given and key in item:
            values[name] = scalar(item, key)
            if name != "level" and values[name] <= 0:
                raise item.error(key, "must be more than 0")
    if "patches" not in given:
        values["patches"] = patches_of(item)
    if not {"centre", "drag", "lift"} <= given:
        values |= _centre_and_directions(item, layout)
    return values


def summation(item: Dictionary, layout: Layout) -> Summation:
    """How this function object sums forces. Raises `InputError` for `directForceDensity`."""
    if item.switch("directForceDensity", False):
        raise item.error("directForceDensity", "is not supported; switch it off")
    has_axes = item["type"] == "forces" and has_coordinate_system(item, layout)
    return Summation(
        item.word("p", "p"),
        item.word("U", "U"),
        item.word("phase", "") or None,
        _has_uniform_density(item),
        _omits_stress_model(layout),
        item.switch("porosity", False),
        coordinate_system(item, layout).axes if has_axes else None,
    )


def has_coordinate_system(item: Dictionary, layout: Layout) -> bool:
    """Whether a coordinate system replaces CofR and the directions. openfoam.org ignores one."""
    is_given = "coordinateSystem" in item or ("origin" in item and "CofR" not in item)
    return is_given and not is_openfoam_org(layout)


def _has_uniform_density(item: Dictionary) -> bool:
    return item.get("rho", item.get("rhoName")) == "rhoInf"


def _omits_stress_model(layout: Layout) -> bool:
    """Whether openfoam.com's forces leave out the stress model that its solver uses.

    They do so for phases with `density variable`, and for a laminar thermophysical fluid.
    """
    turbulence = layout.dictionary("constant", "turbulenceProperties")
    if turbulence is None or is_openfoam_org(layout):
        return False
    is_thermal = layout.dictionary("constant", "thermophysicalProperties") is not None
    is_laminar = turbulence.get("simulationType") == "laminar"
    return turbulence.get("density") == "variable" or (is_thermal and is_laminar)


def _centre_and_directions(item: Dictionary, layout: Layout) -> dict[str, Any]:
    if has_coordinate_system(item, layout):
        system = coordinate_system(item, layout)
        directions = dict(zip(DIRECTIONS, system.axes, strict=True))
        return {"centre": system.origin} | (directions if item["type"] == "forceCoeffs" else {})
    values = {"centre": vector(item, "CofR") if "CofR" in item else None}
    if item["type"] == "forceCoeffs":
        values |= {name: direction(item, key) for name, key in DIRECTIONS.items() if key in item}
        if "dragDir" in item and "liftDir" in item and not is_openfoam_org(layout):
            # openfoam.com keeps liftDir, makes dragDir normal to it, and derives the pitch axis.
            axes = axes_from(direction(item, "liftDir"), direction(item, "dragDir"), 2)
            values.update(zip(DIRECTIONS, axes, strict=True))
    return values
