"""Any PyVista mesh as one unstructured grid of the cells that hold data. Rank-local."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyvista
from vtkmodules.util.numpy_support import vtk_to_numpy

from adapters.geometry import POLYHEDRON, Grid, face_keys, sum_over_points
from adapters.parallel import CellRange
from openfoam_io import Faces, InputError

# The bits of vtkGhostType.
_DUPLICATE, _HIDDEN_POINT, _REFINED_CELL, _HIDDEN_CELL = 1, 2, 8, 32
# Arrays that are 0 where there is no data: outside a resampled mesh, or in an overset hole.
_MASKS = ("vtkValidPointMask", "IBlank", "iblank")
# What the readers of CGNS and Exodus note about a block.
_READERS_NOTES = ("ispatch", "issurface", "ElementBlockIds", "mode_shape", "mode_shape_range")
_EMPTY_CELL, _TRIANGLE_STRIP = 0, 6
# A point array of three columns: the numbers of a point's file and block, and its own in the file.
ORIGIN = "vtkOriginOfPoint"
# Point arrays in which writers number the points of all pieces.
POINT_IDS = ("GlobalIds", "GlobalNodeId", "GlobalPointIds", "point_id")
# Before its name, this marks a point array for which the file has a cell array too.
ALSO_ON_POINTS = "vtkAlsoOnPoints:"


def data_cells(mesh: Any, source: Path, cell_range: CellRange) -> Any:
    """One grid of the cells of the highest dimension, each once, with all data on the cells.

    The point data are kept as well. `mesh` is any PyVista mesh or blocks, and is not changed. Only
    `cell_range` of those cells are kept, which may be none. Errors name the file `source`.
    """
    blocks = list(_leaves(mesh))
    field_data = {name: b.field_data[name] for b in [*blocks, mesh] for name in b.field_data}
    grids = [_as_grid(block) for block in _numbered(blocks, cell_range.partition)]
    dimensions = [_cell_dimensions(grid) for grid in grids]
    highest = max((of_cells.max(initial=0) for of_cells in dimensions), default=0)
    kept = []
    for grid, of_cells in zip(grids, dimensions, strict=True):
        if (wanted := (of_cells == highest) & _holds_data(grid)).any():
            kept.append(_with_cell_data(_only(grid, np.flatnonzero(wanted))))
    if not kept:
        return pyvista.UnstructuredGrid()
    grid = kept[0] if len(kept) == 1 else pyvista.MultiBlock(kept).combine()
    if not np.isfinite(grid.points).all():
        raise InputError(source, "has coordinates that are not finite")
    # Blocks may overlap, as the parts that foamToEnsight makes of cell zones do. But among
    # surfaces, cells that coincide are the two sides of a baffle.
    if len(kept) > 1 and highest == 3:
        keys = face_keys(cell_array(grid.points, grid.GetCells()))
        grid = _only(grid, np.sort(np.unique(keys, return_index=True)[1]))
    if not cell_range.is_whole:
        grid = grid.extract_cells(np.array(cell_range.of(grid.n_cells), int))
    grid.field_data.clear()
    grid.field_data.update({n: x for n, x in field_data.items() if n not in _READERS_NOTES})
    return grid


def _leaves(mesh: Any) -> Iterator[Any]:
    if isinstance(mesh, pyvista.MultiBlock | pyvista.PartitionedDataSet):
        for block in mesh:
            yield from _leaves(block)
    elif mesh is not None:
        yield mesh


def _numbered(blocks: list[Any], file: int) -> Iterator[Any]:
    """Copies of those blocks that have points, with the array `ORIGIN`."""
    start = 0
    for number, block in enumerate(block.copy(deep=False) for block in blocks if block.n_points):
        origin = np.full((block.n_points, 3), (file, number, start), np.int64)
        origin[:, 2] += np.arange(block.n_points)
        block.point_data.set_array(origin, ORIGIN)
        start += block.n_points
        yield block


def _as_grid(block: Any) -> Any:
    """A cloud gets a cell for each of its points, and a strip one for each of its triangles."""
    if block.n_cells == 0:
        return _cloud(block, np.arange(block.n_points))
    grid = block.cast_to_unstructured_grid()
    if np.isin(grid.celltypes, pyvista.CellType.POLY_VERTEX).all():
        return _cloud(grid, np.unique(grid.cell_connectivity))
    if _TRIANGLE_STRIP in grid.celltypes and _cell_dimensions(grid).max() == 2:
        return grid.triangulate()
    return grid


def _cloud(block: Any, points: np.ndarray) -> Any:
    cloud = pyvista.PolyData(block.points[points])
    cloud.point_data.update({name: x[points] for name, x in block.point_data.items()})
    return cloud.cast_to_unstructured_grid()


def _holds_data(grid: Any) -> np.ndarray:
    """False for cells that are ghosts or blanked, or that have a point without data."""
    valid = _is_valid(grid.cell_data, grid.n_cells, _DUPLICATE | _REFINED_CELL | _HIDDEN_CELL)
    valid &= grid.celltypes != _EMPTY_CELL
    # Pieces of a mesh share the points between them, but those of a cloud should not.
    is_cloud = np.isin(grid.celltypes, pyvista.CellType.VERTEX).all()
    unwanted = _HIDDEN_POINT | _DUPLICATE if is_cloud else _HIDDEN_POINT
    valid_points = _is_valid(grid.point_data, grid.n_points, unwanted)
    if not valid_points.all():
        cells = cell_array(grid.points, grid.GetCells())
        valid &= sum_over_points(cells, (~valid_points).astype(int)) == 0
    return valid


def _is_valid(arrays: Any, count: int, unwanted_ghosts: int) -> np.ndarray:
    valid = np.ones(count, bool)
    if "vtkGhostType" in arrays:
        valid &= np.asarray(arrays["vtkGhostType"]).astype(np.uint8) & unwanted_ghosts == 0
    for name in _MASKS:
        if name in arrays:
            valid &= np.asarray(arrays[name]) != 0
    return valid


def _only(grid: Any, cells: np.ndarray) -> Any:
    """These cells, without the points that none of them uses, which would count in the bounds."""
    if len(cells) < grid.n_cells:
        return grid.extract_cells(cells)
    is_used = np.zeros(grid.n_points, bool)
    is_used[grid.cell_connectivity] = True
    # Asked to extract all cells, VTK keeps all points.
    return grid if is_used.all() else grid.remove_unused_points()


def _with_cell_data(grid: Any) -> Any:
    """The grid, with each point array that its cells lack averaged over them."""
    aside = {}
    for name in list(grid.point_data):
        if name in (ORIGIN, "point_id"):
            aside[name] = grid.point_data.pop(name)
        elif name in _MASKS or name.startswith("vtk"):
            del grid.point_data[name]
        elif name in grid.cell_data:
            aside[ALSO_ON_POINTS + name] = grid.point_data.pop(name)
    if grid.point_data:
        grid = grid.point_data_to_cell_data(pass_point_data=True)
    for name, values in aside.items():
        grid.point_data.set_array(values, name)
    return grid


def joined(arrays: list[Any], row_shape: tuple[int, ...], dtype: type = np.float64) -> np.ndarray:
    """The rows of all pieces' `arrays`. There may be none."""
    nothing: np.ndarray = np.empty((0, *row_shape), dtype)
    return np.concatenate([nothing, *map(np.asarray, arrays)], dtype=dtype, casting="unsafe")


def _cell_dimensions(grid: Any) -> np.ndarray:
    _, first, inverse = np.unique(grid.celltypes, return_index=True, return_inverse=True)
    return np.array([grid.GetCell(int(cell)).GetCellDimension() for cell in first], int)[inverse]


def cell_array(points: np.ndarray, cells: Any) -> Faces:
    """A vtkCellArray as offsets and point numbers into `points`."""
    offsets, vertices = cells.GetOffsetsArray(), cells.GetConnectivityArray()
    return Faces(points, *(vtk_to_numpy(a).astype(np.int32) for a in (offsets, vertices)))


def plain_grid(grid: Any) -> Grid:
    """The arrays of a PyVista unstructured grid."""
    points, types = np.array(grid.points, float), np.array(grid.celltypes, np.uint8)
    cells = cell_array(points, grid.GetCells())
    if POLYHEDRON not in types:
        no_faces = Faces(points, np.zeros(1, np.int32), np.empty(0, np.int32))
        return Grid(cells, types, no_faces, np.zeros(len(types), np.int32))
    locations = cell_array(points, grid.GetPolyhedronFaceLocations())
    faces = cell_array(points, grid.GetPolyhedronFaces())
    faces = faces.select(locations.vertices, keep_points=True)
    return Grid(cells, types, faces, np.diff(locations.offsets))
