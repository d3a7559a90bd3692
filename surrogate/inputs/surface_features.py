"""Features that carry the whole shape of a wall to each of its faces, with no volume mesh.

All are integrals over the surface with smooth weights. So they are nearly the same on a solver's
faces as on an STL of the same shape, however that is cut into triangles.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from adapters import Case, InputError
from adapters.geometry import Panels, gaussian_sums, slip_velocities, sum_by_group
from adapters.surface import SurfaceCase
from openfoam_io import unit_vectors
from surrogate.inputs.feature import Cells, Feature, vector

# The nearest planes count as mirrors for the potential flow, within this share of the size.
_MIRROR_REACH, _MOST_MIRRORS = 0.3, 2


def is_surface(case: Case) -> bool:
    """Rank-local: whether the rows of a case are the faces of a wall."""
    return isinstance(case, SurfaceCase)


def _is_body_in_stream(case: Case) -> bool:
    return isinstance(case, SurfaceCase) and case.setup.is_body and any(case.setup.stream)


def _face_means(on_panels: Callable[[SurfaceCase], np.ndarray], cells: Cells) -> np.ndarray:
    if not isinstance(case := cells.case, SurfaceCase):
        raise InputError(case.path, "has no surface inputs, since the model is not a surface model")
    panels, count = case.panels, len(case.volumes)
    sums = sum_by_group(panels.faces, panels.areas[:, None] * on_panels(case), count)
    areas = np.bincount(panels.faces, panels.areas, count)
    return (sums / np.maximum(areas, 1e-300)[:, None])[cells.rows]


def _sums(case: SurfaceCase, values: np.ndarray, radius: float) -> np.ndarray:
    """`gaussian_sums` of `values` times the area, from the panels to themselves."""
    centres, weighted = case.panels.centres, case.panels.areas[:, None] * values
    return gaussian_sums(centres, weighted, centres, radius, case.axes, case.ranks)


def _smooth_normal(case: SurfaceCase) -> np.ndarray:
    """A mean in which neighbours count as far as they face the same way, or the opposite way.

    It evens out facets, but keeps a sharp edge, and the two sides of a thin part.
    """
    normals = case.panels.normals
    products = (normals[:, :, None] * normals[:, None]).reshape(-1, 9)
    sums = _sums(case, products, case.resolution)[:, 0].reshape(-1, 3, 3)
    return unit_vectors(np.einsum("fij,fj->fi", sums, normals))


def _neighbourhood(fraction: float, case: SurfaceCase) -> np.ndarray:
    """The mean normal, the bend, the centre and the area of the surface within a radius.

    That is this `fraction` of the surface's size, but no less than the size of the training faces.
    """
    normals, radius = case.panels.normals, max(fraction * case.size, case.resolution)
    sums = _sums(case, np.c_[np.ones(len(normals)), normals], radius)
    of_a_plane = (2 * np.pi * radius**2) ** ((len(case.axes) - 1) / 2)
    means = sums / np.maximum(sums[:, :1, :1], 1e-9 * of_a_plane)
    # How fast the normal turns along each axis. Their sum is the mean curvature.
    bends = np.einsum("fii->fi", means[:, 1:, 1:]) - means[:, 1:, 0] * means[:, 0, 1:]
    return np.c_[means[:, 0, 1:], bends, means[:, 1:, 0], sums[:, 0, 0] / of_a_plane]


def _potential_flow(case: SurfaceCase) -> np.ndarray:
    """Round the closed body, and round one that continues into its wake: velocity and pressure."""
    inflow, (centres, _, areas, _), normals = case.inflow, case.panels, _smooth_normal(case)
    stream = unit_vectors((inflow if inflow.any() else np.array(case.setup.stream))[None])[0]
    panels = Panels(centres, normals, areas, _mirrors(case), case.resolution, case.size, case.axes)
    # The flow leaves a surface that falls away from it by more than about 35 degrees.
    is_attached = np.clip((0.8 - normals @ stream) / 0.4, 0, 1)
    solidity = np.c_[np.ones(len(areas)), is_attached]
    velocities = slip_velocities(panels, stream, solidity, case.ranks)
    closed, with_wake = np.moveaxis(velocities, 2, 0)
    return np.c_[closed, with_wake, 1 - np.sum(velocities**2, axis=1)]


def _mirrors(case: SurfaceCase) -> list[tuple[int, float]]:
    """The planes that lay close to the first training surface, so that all cases have the same."""
    bounds = np.array(case.setup.bounds)
    reach = _MIRROR_REACH * np.linalg.norm(np.ptp(bounds, axis=0)[case.axes])
    gaps = sorted((np.abs(bounds[:, n] - at).min(), n, at) for n, at, _ in case.setup.planes)
    return [(axis, at) for gap, axis, at in gaps[:_MOST_MIRRORS] if gap < reach]


def _neighbourhood_feature(name: str, fraction: float, columns: int) -> Feature:
    names = [*vector(f"{name}_normal"), *(f"{name}_{axis}_bend" for axis in "xyz")]
    names += [*vector(f"{name}_offset"), f"{name}_area"]
    compute = partial(_face_means, partial(_neighbourhood, fraction))
    return Feature(names[:columns], compute, applies=is_surface)


TABLE = (
    Feature(vector("smooth_normal"), partial(_face_means, _smooth_normal), applies=is_surface),
    # Close by, the centre and the area say more about the facets than about the shape.
    _neighbourhood_feature("near_wall", 0, columns=6),
    _neighbourhood_feature("middle_wall", 0.06, columns=9),
    _neighbourhood_feature("far_wall", 0.18, columns=10),
    Feature(
        [*vector("slip"), *vector("wake_slip"), "slip_pressure", "wake_slip_pressure"],
        partial(_face_means, _potential_flow),
        applies=_is_body_in_stream,
    ),
)
NAMES = [name for feature in TABLE for name in feature.names]
