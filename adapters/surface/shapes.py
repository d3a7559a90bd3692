"""A shape as CAD programs save it, made into faces like those of a solver's mesh. Rank-local."""

from pathlib import Path

import numpy as np
import scipy

from adapters.geometry import (
    Rays,
    agreeing_signs,
    as_faces,
    face_keys,
    outward_signs,
    subdivided,
)
from adapters.parallel import Ranks
from adapters.surface.orientation import facing
from adapters.surface.setup import SurfaceSetup
from openfoam_io import Faces, InputError, unit_vectors

# Of the shape's size. Points that are closer than this are one, as rounding in a text file leaves.
_SAME_POINT = 3e-6
# A part of a duct from which fewer rays escape is a body inside the duct.
_ENCLOSED = 0.45
_LENGTH_UNITS = {"millimetres": 1e3, "centimetres": 1e2, "inches": 1 / 0.0254}
_FAR_SIZE = 15


def check_units(size: float, usual: float, path: Path) -> None:
    """Raise `InputError` if a surface's `size` is so far from the `usual` that its units differ."""
    if 1 / _FAR_SIZE < size / usual < _FAR_SIZE:
        return
    cause = f"measures {size:.4g} across, but the training surfaces about {usual:.3g}"
    unit, factor = min(_LENGTH_UNITS.items(), key=lambda x: abs(np.log(size / usual / x[1])))
    if size < usual or not 1 / 3 < size / usual / factor < 3:
        raise InputError(path, f"{cause}; scale it to the same unit of length")
    remedy = f"surfaceConvert -scale {1 / factor:.3g} {path.name} scaled.stl"
    raise InputError(path, f"{cause}, so it seems to be in {unit}; convert it, as with `{remedy}`")


def wetted_faces(polygons: Faces, setup: SurfaceSetup, path: Path) -> Faces:
    """The parts of a whole shape that the fluid touches, as small triangles wound out of it."""
    from adapters.vtk.reading.triangles import clipped_triangles

    axes = [axis for axis in range(3) if axis != setup.flat_axis]
    size = float(np.linalg.norm(np.ptp(polygons.points, axis=0)[axes]))
    planes = [(axis, at + side * 3 * _SAME_POINT * size, side) for axis, at, side in setup.planes]
    triangles = _distinct(clipped_triangles(_welded(polygons, _SAME_POINT * size), planes))
    step = setup.face_size * size
    if setup.flat_axis is not None:
        triangles = _flattened(triangles, setup.flat_axis, step / 2)
    if not len(triangles):
        raise InputError(path, "has no faces where the training cases had fluid; move it there")

    faces = as_faces(triangles)
    parts = agreeing_signs(faces)[1]
    pieces, parents = subdivided(_turned(triangles, outward_signs(faces) < 0), step)
    has_area = as_faces(pieces).areas > (_SAME_POINT * size) ** 2
    pieces, parts = pieces[has_area], parts[parents[has_area]]
    rays = Rays(pieces, axes)
    is_turned = _facing_away(pieces, parts, rays, setup, axes)
    # Where solids overlap or touch, each hides a part of the other.
    pieces = _turned(pieces, is_turned)[~rays.hidden(is_turned)]
    if setup.flat_axis is not None and setup.bounds:
        low, high = np.array(setup.bounds)[:, setup.flat_axis]
        pieces[..., setup.flat_axis] = low + pieces[..., setup.flat_axis] * (high - low) * 2 / step
    return as_faces(np.ascontiguousarray(pieces[:, ::-1]))


def _welded(faces: Faces, distance: float) -> Faces:
    points, numbers = np.unique(faces.points, axis=0, return_inverse=True)
    pairs = scipy.spatial.KDTree(points).query_pairs(distance, output_type="ndarray")
    graph = scipy.sparse.coo_matrix((np.ones(len(pairs)), tuple(pairs.T)), (len(points),) * 2)
    groups = scipy.sparse.csgraph.connected_components(graph, directed=False)[1]
    firsts = np.unique(groups, return_index=True)[1]
    return Faces(points[firsts], faces.offsets, groups[numbers.ravel()][faces.vertices])


def _distinct(triangles: np.ndarray) -> np.ndarray:
    """Each triangle once, and none that has two corners in one place."""
    triangles = triangles[(triangles != np.roll(triangles, 1, axis=1)).any(axis=2).all(axis=1)]
    return triangles[np.sort(np.unique(face_keys(as_faces(triangles)), return_index=True)[1])]


def _flattened(triangles: np.ndarray, axis: int, thickness: float) -> np.ndarray:
    """An extruded outline without its end caps, squeezed to lie between 0 and `thickness`."""
    sides = triangles[np.abs(unit_vectors(as_faces(triangles).geometry[1])[:, axis]) < 0.9]
    if len(sides):
        sides[..., axis] -= sides[..., axis].min()
        sides[..., axis] *= thickness / (sides[..., axis].max() or 1)
    return sides


def _turned(triangles: np.ndarray, which: np.ndarray) -> np.ndarray:
    return np.where(which[:, None, None], triangles[:, ::-1], triangles)


def _facing_away(
    pieces: np.ndarray, parts: np.ndarray, rays: Rays, setup: SurfaceSetup, axes: list[int]
) -> np.ndarray:
    """Whether each triangle has its back to the fluid. Those of one of the `parts` agree."""
    areas = as_faces(pieces).areas
    front, back = (np.bincount(parts, areas * share) for share in rays.escaping())
    # CAD programs leave cracks, and a patch between cracks is too small to enclose anything.
    faces_in = (back > 1.5 * front)[parts]
    if np.dot(facing(as_faces(_turned(pieces, ~faces_in)), axes, Ranks()), setup.facing or 0) >= 0:
        return faces_in
    is_outer = np.maximum(front, back) > _ENCLOSED * np.bincount(parts, areas)
    return faces_in != is_outer[parts]
