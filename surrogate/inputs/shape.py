"""Numbers that describe a case's shape as a whole, so that no shape parameter need be named."""

import numpy as np

from adapters import Case, Conditions

# Starts the name of every shape number, as in shape.outlet.size.
PREFIX = "shape."
_MOST_PATCHES = 12


def shape_numbers(case: Case) -> dict[str, float]:
    """Collective: the size, centre and spread of the domain, of all walls, and of each patch."""
    parts = {"domain": (case.volumes, case.centres)}
    patches = [patch for patch in case.patches if patch.is_wall or patch.is_opening]
    walls = [patch for patch in patches if patch.is_wall]
    # Mapped inlets do not count here, since stored models know their walls by this rule.
    if len(walls) + sum(patch.type == "patch" for patch in patches) > _MOST_PATCHES:
        patches = [patch for patch in patches if not patch.is_wall]
        areas = np.concatenate([[], *(patch.faces.areas for patch in walls)])
        centres = np.concatenate([np.empty((0, 3)), *(wall.faces.geometry[0] for wall in walls)])
        parts["walls"] = areas, centres
    parts |= {patch.name: (patch.faces.areas, patch.faces.geometry[0]) for patch in patches}
    return describe_parts(case, parts)


def describe_parts(case: Case, parts: dict[str, tuple[np.ndarray, np.ndarray]]) -> dict[str, float]:
    """Collective: shape numbers, from the sizes and centres of each part's cells or faces."""
    origin = case.bounds.mean(axis=0)
    sums = [np.r_[w.sum(), w @ (x - origin), w @ (x - origin) ** 2] for w, x in parts.values()]
    shape = Conditions()
    for name, moments in zip(parts, case.ranks.sum(sums), strict=True):
        if moments[0] > 0:
            centre, square = moments[1:4] / moments[0], moments[4:] / moments[0]
            shape.add(f"{PREFIX}{name}.size", moments[0])
            shape.add(f"{PREFIX}{name}.centre", origin + centre)
            shape.add(f"{PREFIX}{name}.spread", np.sqrt(np.maximum(square - centre**2, 0)))
    return shape.numbers


def typical_size(name: str, numbers: dict[str, float]) -> float:
    """What a change in a condition is measured against: the whole vector, or the part's spread."""
    if not name.endswith((".x", ".y", ".z")):
        return abs(numbers[name])
    vector = f"{name.rsplit('.', 2)[0]}.spread" if name.startswith(PREFIX) else name[:-2]
    return float(np.linalg.norm([numbers.get(f"{vector}.{axis}", 0) for axis in "xyz"]))


def resolution(name: str, numbers: dict[str, float]) -> float:
    """Smaller changes are noise: rounding in a value, and the mesh's coarseness in a shape."""
    return (2e-3 if name.startswith(PREFIX) else 2e-5) * typical_size(name, numbers)
