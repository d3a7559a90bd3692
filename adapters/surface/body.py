"""Which patches of an OpenFOAM case make up its body, and the planes that bound the flow."""

import numpy as np

from adapters.foam import Reference, SolverCase
from adapters.parallel import point_keys
from adapters.surface.orientation import ENCLOSING, facing
from openfoam_io import Faces, InputError

_SYMMETRIES = ("symmetry", "symmetryPlane")


def body_patches(case: SolverCase, wanted: list[str] | None) -> list[str]:
    """Collective: the `wanted` names, groups and patterns as names of patches.

    The default is the patches of the case's forces function object. Without one, it is the walls
    that touch no inlet or outlet, which leaves out a wind tunnel. If those make no body, as a
    section of a duct does not, it is all walls.
    """
    reference = case.ranks.on_root(lambda: Reference(patches=wanted).completed(case.layout))
    names = [name for name in reference.patch_names(case) if case.mesh.patch_areas.get(name)]
    if reference.patches is None:
        free = _away_from_openings(case, names)
        faces = Faces.join([patch.faces for patch in case.patches if patch.name in free])
        names = free if free and facing(faces, case.axes, case.ranks)[0] > ENCLOSING else names
    if cyclic := [p.name for p in case.patches if p.name in names and p.type == "cyclic"]:
        raise InputError(case.path, f"{cyclic[0]} is cyclic, and no wall; choose other --patches")
    if not names:
        raise InputError(case.path, "has no wall faces; choose patches with --patches")
    return names


def bounding_planes(case: SolverCase, body: list[str]) -> list[tuple[int, float, int]]:
    """Collective: the sides of the domain that are a symmetry plane, or a wall beside the `body`.

    Each is an axis, a position along it, and 1 if the fluid lies above that or else -1.
    """
    sides = [(axis, case.bounds[end, axis], 1 - 2 * end) for axis in case.axes for end in (0, 1)]
    rounding = 1e-6 * np.ptp(case.bounds, axis=0)
    faces = Faces.join(
        [
            p.faces
            for p in case.patches
            if p.name not in body and (p.is_wall or p.type in _SYMMETRIES)
        ]
    )
    centres = faces.geometry[0]
    counts = [np.sum(np.abs(centres[:, axis] - at) < rounding[axis]) for axis, at, _ in sides]
    planes = zip(sides, case.ranks.sum(counts), strict=True)
    return [(axis, float(at), side) for (axis, at, side), count in planes if count]


def _away_from_openings(case: SolverCase, names: list[str]) -> list[str]:
    on_openings = [point_keys(patch.faces.points) for patch in case.patches if patch.is_opening]
    here = np.concatenate([np.empty(0, np.uint64), *on_openings])
    keys = np.concatenate(case.ranks.gather_all(here))
    walls = [patch for patch in case.patches if patch.name in names]
    touches = case.ranks.sum([np.isin(point_keys(p.faces.points), keys).any() for p in walls])
    return [patch.name for patch, count in zip(walls, touches, strict=True) if not count]
