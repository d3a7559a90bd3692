"""The surface of any case, and the set-up that a model keeps from its training cases."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from adapters.case import Case, entry_of
from adapters.files import is_openfoam_case
from adapters.foam import Reference, SolverCase
from adapters.surface.body import bounding_planes
from adapters.surface.case import SurfaceCase
from adapters.surface.files import FileSurface
from adapters.surface.names import PRESSURE, SHEAR_STRESS, name_among
from adapters.surface.orientation import facing
from adapters.surface.patches import PatchSurface
from adapters.surface.setup import SurfaceSetup
from openfoam_io import InputError, Layout

_REFERENCES = ("density", "speed", "area", "level", "drag", "lift", "centre", "length", "pitch")
# Limits on `face_size`. Finer detail costs too much, and coarser would miss the shape itself.
_FINEST, _COARSEST = 1 / 100, 1 / 16


def surface_of(case: Case, setup: SurfaceSetup | None = None) -> SurfaceCase:
    """Collective: the walls of an OpenFOAM case, or a surface file, with faces for its rows.

    With a model's `setup`, a file without wall fields is cut into faces like the model's own.
    Raises `InputError` for a volume mesh file, and for a surface in another unit of length.
    """
    if isinstance(case, SurfaceCase):
        return case if setup in (None, case.setup) else surface_of(case.source, setup)
    with case.ranks.together():
        if isinstance(case, SolverCase):
            return PatchSurface(case, setup or SurfaceSetup())
        return FileSurface(case, setup or SurfaceSetup())


def is_wall_file(case: Case) -> bool:
    """Collective: whether it is a surface file with a pressure and a wall shear stress."""
    if case.has_setup or case.polygons is None:
        return False
    names = case.field_names()
    return all(name_among(quantity, names) for quantity in (PRESSURE, SHEAR_STRESS))


def surface_setup(
    first: Case, patches: Sequence[str] | None, cases: Sequence[Any], region: str | None
) -> SurfaceSetup:
    """Collective: the set-up of a model that learns from `cases`, of which the `first` is open."""
    if patches and not first.has_setup:
        raise InputError(first.path, "is not an OpenFOAM case, so it has no patches to choose")
    surface = surface_of(first, SurfaceSetup(patches=list(patches) if patches else None))
    setup = replace(
        surface.own_setup() if isinstance(surface, FileSurface) else surface.setup,
        bounds=surface.bounds.tolist(),
        flat_axis=surface.flat_axis,
        face_size=_face_size(surface),
        facing=facing(surface.faces, surface.axes, surface.ranks).tolist(),
    )
    if not isinstance(surface, PatchSurface):
        return setup
    inflow, density, ambient = surface.surroundings
    speed = float(np.linalg.norm(inflow))
    shared = surface.ranks.on_root(lambda: _shared_reference(cases, setup.patches, region))
    # What agrees with the inflow is to follow it, where --condition changes that.
    if np.isclose(shared.get("speed", 0), speed, rtol=1e-6):
        shared.pop("speed", None)
    numbers = surface.conditions([]).numbers
    vectors = {entry_of(name): None for name in numbers if name.endswith(".z")}
    matching = (n for n in vectors if np.allclose([numbers[f"{n}.{x}"] for x in "xyz"], inflow))
    return replace(
        setup,
        planes=bounding_planes(surface.source, surface.patch_names) if setup.is_body else [],
        stream=(inflow / (speed or 1)).tolist(),
        velocity_condition=_inlet_first(matching) if speed else None,
        reference={"density": density} | shared,
        is_kinematic=surface.is_kinematic,
        ambient=ambient,
    )


def _inlet_first(names: Any) -> str | None:
    """A moving floor has the velocity of the inflow too, but need not keep it."""
    return min(names, key=lambda name: "inlet" not in name.partition(".")[0].lower(), default=None)


def _face_size(surface: SurfaceCase) -> float:
    """Collective: about the size of the faces that cover most of the area, over that of all."""
    areas, ranks = surface.volumes, surface.ranks
    if surface.flat_axis is None:
        sizes = np.sqrt(areas)
    else:
        sizes = areas / np.ptp(surface.bounds[:, surface.flat_axis])
    mean = ranks.sum(areas @ sizes) / ranks.sum(areas.sum())
    # Rounded, so that it does not depend on the ranks.
    return float(f"{np.clip(mean / surface.size, _FINEST, _COARSEST):.3g}")


def _shared_reference(
    cases: Sequence[Any], patches: list[str] | None, region: str | None
) -> dict[str, Any]:
    """Rank-local: the reference values that the function objects of all cases agree on."""
    references = []
    for case in cases:
        # Training will say what is wrong with a case that cannot be read.
        with suppress(InputError):
            if isinstance(case, SolverCase):
                references.append(Reference(patches).completed(case.layout))
            elif isinstance(case, str | os.PathLike) and is_openfoam_case(Path(case)):
                references.append(Reference(patches).completed(Layout(case, region, None)))
    columns = {name: [getattr(item, name) for item in references] for name in _REFERENCES}
    return {
        name: values[0]
        for name, values in columns.items()
        if values and values[0] is not None and all(value == values[0] for value in values)
    }
