"""What a case's `forces` and `forceCoeffs` function objects ask for. Rank-local."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from adapters.foam.setup.coordinates import coordinate_system, direction, scalar, vector
from adapters.geometry.axes import axes_from
from openfoam_io import Dictionary, InputError, Layout
from openfoam_io.case.function_objects import functions_of, is_openfoam_org, type_of

_KINDS = ("forceCoeffs", "forces")
# Our names for the entries that are plain numbers.
_SCALES = {"speed": "magUInf", "area": "Aref", "length": "lRef"}
DIRECTIONS = {"drag": "dragDir", "pitch": "pitchAxis", "lift": "liftDir"}


@dataclass(frozen=True)
class Summation:
    """How an object sums forces. `axes` are those in which it reports them, if not the mesh's."""

    pressure: str = "p"
    velocity: str = "U"
    phase: str | None = None
    has_uniform_density: bool = False
    omits_stress_model: bool = False
    porosity: bool = False
    axes: np.ndarray | None = None


def force_objects(layout: Layout) -> list[Dictionary]:
    """The enabled objects of the layout's region, first those that run and give coefficients."""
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
            cause = f"the function object {item.name} cannot be read: {item.gap}"
            raise InputError(item.path, cause)
        items.append(item)
    return sorted(items, key=lambda item: (_is_idle(item, layout), _KINDS.index(item.word("type"))))


def _is_idle(item: Dictionary, layout: Layout) -> bool:
    """Whether its time window leaves out the latest time, or the endTime of an unsolved case."""
    if not {"timeStart", "timeEnd"} & set(item):
        return False
    end = max(layout.times, default=0) or layout.required("system", "controlDict").get("endTime", 0)
    return not scalar(item, "timeStart", -np.inf) <= end <= scalar(item, "timeEnd", np.inf)


def patches_of(item: Dictionary) -> list[str]:
    listed = item.tokens("patch" if "patch" in item and "patches" not in item else "patches")[-1]
    return [str(name) for name in listed] if isinstance(listed, list) else [str(listed)]


def reference_values(item: Dictionary, layout: Layout, given: set[str]) -> dict[str, Any]:
    """The object's values by our names. Those that are `given` need not be readable."""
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
        values |= _frame(item, layout)
    return values


def summation(item: Dictionary, layout: Layout) -> Summation:
    if item.switch("directForceDensity", False):
        raise item.error("directForceDensity", "takes forces from a field, which is not supported")
    phase = item.word("phase", "")
    is_turned = item["type"] == "forces" and has_coordinate_system(item, layout)
    return Summation(
        item.word("p", "p"),
        item.word("U", "U"),
        phase or None,
        _has_uniform_density(item),
        _omits_stress_model(layout),
        item.switch("porosity", False),
        coordinate_system(item, layout).axes if is_turned else None,
    )


def has_coordinate_system(item: Dictionary, layout: Layout) -> bool:
    """openfoam.com prefers one to CofR and the directions, and openfoam.org has none."""
    is_given = "coordinateSystem" in item or ("origin" in item and "CofR" not in item)
    return is_given and not is_openfoam_org(layout)


def _has_uniform_density(item: Dictionary) -> bool:
    return item.get("rho", item.get("rhoName")) == "rhoInf"


def _omits_stress_model(layout: Layout) -> bool:
    """Whether openfoam.com's forces take the fluid's own viscosity, where its solver does not.

    They do so for phases with `density variable`, and for a laminar thermophysical fluid.
    """
    turbulence = layout.dictionary("constant", "turbulenceProperties")
    if turbulence is None or is_openfoam_org(layout):
        return False
    is_thermal = layout.dictionary("constant", "thermophysicalProperties") is not None
    is_laminar = turbulence.get("simulationType") == "laminar"
    return turbulence.get("density") == "variable" or (is_thermal and is_laminar)


def _frame(item: Dictionary, layout: Layout) -> dict[str, Any]:
    frame: dict[str, Any] = {}
    has_directions = item["type"] == "forceCoeffs"
    if has_coordinate_system(item, layout):
        system = coordinate_system(item, layout)
        frame["centre"] = system.origin
        axes: list[Any] = list(system.axes)
    else:
        frame["centre"] = vector(item, "CofR") if "CofR" in item else None
        keys = DIRECTIONS.values() if has_directions else ()
        axes = [direction(item, key) if key in item else None for key in keys]
        if "dragDir" in item and "liftDir" in item and axes and not is_openfoam_org(layout):
            # openfoam.com keeps the lift's direction, squares the drag's to it, and derives pitch.
            axes = list(axes_from(axes[2], axes[0], 2))
    return frame | (dict(zip(DIRECTIONS, axes, strict=True)) if has_directions else {})
