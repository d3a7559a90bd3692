"""Numbers that describe a case's shape as a whole, so that no shape parameter need be named."""

import numpy as np

from adapters import Case, Conditions
from adapters.geometry import quadrature
from adapters.surface import SurfaceCase
from openfoam_io import Faces

# Starts the name of every shape number, as in shape.outlet.size.
PREFIX = "shape."
_MOST_PATCHES = 12


def shape_numbers(case: Case, exact: bool = True) -> dict[str, float]:
    """Collective: the size and centre of the domain, and the size, centre and spread of patches.

    These do not depend on how finely a shape is meshed. Unless they are to be `exact`, each face
    counts as its centre, and the domain has a spread too, as older models expect.
    """
    if isinstance(case, SurfaceCase):
        return describe_parts(case, {"surface": quadrature(case.faces)})
    patches = [patch for patch in case.patches if patch.is_wall or patch.is_opening]
    walls = [patch for patch in patches if patch.is_wall]
    groups = {patch.name: [patch] for patch in patches}
    # Mapped inlets do not count here, since stored models know their walls by this rule.
    if len(walls) + sum(patch.type == "patch" for patch in patches) > _MOST_PATCHES:
        groups = {"walls": walls} | {patch.name: [patch] for patch in patches if not patch.is_wall}
    parts = {"domain": (case.volumes, case.centres)}
    for name, group in groups.items():
        faces = Faces.join([patch.faces for patch in group])
        parts[name] = quadrature(faces) if exact else (faces.areas, faces.geometry[0])
    numbers = describe_parts(case, parts)
    if exact and patches:
        # Cell centres understate it on a coarse mesh, and the patches tell the same.
        return {n: x for n, x in numbers.items() if not n.startswith(f"{PREFIX}domain.spread")}
    return numbers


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
    if name.startswith(PREFIX) and f"{vector}.x" not in numbers:
        # The domain has no spread of its own.
        spreads = (x for n, x in numbers.items() if n.startswith(PREFIX) and ".spread." in n)
        return max(spreads, default=0)
    return float(np.linalg.norm([numbers.get(f"{vector}.{axis}", 0) for axis in "xyz"]))


def resolution(name: str, numbers: dict[str, float]) -> float:
    """Smaller changes are noise: rounding in a value, and the mesh's coarseness in a shape."""
    return (2e-3 if name.startswith(PREFIX) else 2e-5) * typical_size(name, numbers)
