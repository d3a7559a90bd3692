"""One mesh file through PyVista or meshio, as an unstructured grid with cell data. Rank-local."""

from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np
import pyvista
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkLogger, vtkOutputWindow, vtkStringOutputWindow

from adapters.vtk.grid import POLYHEDRON, Grid
from openfoam_io import Faces, InputError

HDF_SUFFIXES = (".vtkhdf", ".hdf")
_VTK_SUFFIXES = (".vtm", ".vtu", ".vtp", ".vti", ".vtr", ".vts", ".vtk", ".pvti", ".pvtr", ".pvts")
_DUPLICATE_OR_HIDDEN = 1 | 32


def read_mesh(path: Path, step: int = 0) -> Any:
    if not path.is_file():
        raise InputError(path, "the file is missing")
    with _complaints_as_errors(path):
        if path.suffix.lower() not in (*_VTK_SUFFIXES, *HDF_SUFFIXES):
            import meshio

            return pyvista.from_meshio(meshio.read(path))
        reader = pyvista.get_reader(path, force_ext=path.suffix.lower())
        if path.suffix.lower() in HDF_SUFFIXES:
            reader.reader.SetStep(step)
        return reader.read()


def stored_times(path: Path) -> list[float]:
    """The times inside a VTKHDF file."""
    import h5py

    with _complaints_as_errors(path), h5py.File(path, "r", locking=False) as file:
        return list(map(float, file["VTKHDF"].get("Steps/Values", [0.0])))


@contextmanager
def _complaints_as_errors(path: Path) -> Iterator[None]:
    """VTK reports a cut-off file only in its log, and returns what it had; meshio exits."""
    usual, window, printed = vtkOutputWindow.GetInstance(), vtkStringOutputWindow(), StringIO()
    verbosity = vtkLogger.GetCurrentVerbosityCutoff()
    vtkOutputWindow.SetInstance(window)
    vtkLogger.SetStderrVerbosity(vtkLogger.VERBOSITY_OFF)
    failure = ""
    try:
        with redirect_stdout(printed), redirect_stderr(printed):
            yield
    except (Exception, SystemExit) as error:
        failure = printed.getvalue() or str(error) or type(error).__name__
    finally:
        vtkOutputWindow.SetInstance(usual)
        vtkLogger.SetStderrVerbosity(verbosity)
    complaints = [
        part.partition("\n")[2] for part in window.GetOutput().split("\n\n") if part.strip()
    ]
    if cause := " ".join((complaints[0].rpartition("): ")[2] if complaints else failure).split()):
        raise InputError(path, f"is cut off, damaged or not a mesh: {cause[:200]}")


def own_cells(mesh: Any, source: Path) -> Any:
    """One grid of the cells of the highest dimension, less ghosts, with all data on the cells."""
    blocks = list(_leaves(mesh))
    field_data = {name: b.field_data[name] for b in [*blocks, mesh] for name in b.field_data}
    grids = [_with_cell_data(block) for block in blocks if block.n_points]
    if not grids:
        return pyvista.UnstructuredGrid()
    dimensions = [_cell_dimensions(grid) for grid in grids]
    highest = max(own.max(initial=0) for own in dimensions)
    kept = []
    for grid, own in zip(grids, dimensions, strict=True):
        ghosts = grid.cell_data.get("vtkGhostType", np.zeros(len(own), np.uint8))
        wanted = (own == highest) & (ghosts.astype(np.uint8) & _DUPLICATE_OR_HIDDEN == 0)
        if wanted.any():
            kept.append(grid if wanted.all() else some_cells(grid, np.flatnonzero(wanted)))
    if not kept:
        return pyvista.UnstructuredGrid()
    grid = kept[0] if len(kept) == 1 else pyvista.MultiBlock(kept).combine()
    if not np.isfinite(grid.points).all():
        raise InputError(source, "has coordinates that are not finite")
    grid.field_data.update(field_data)
    return grid


def some_cells(grid: Any, cells: np.ndarray) -> Any:
    part = grid.extract_cells(cells)
    part.field_data.update(grid.field_data)
    return part


def _leaves(mesh: Any) -> Iterator[Any]:
    if isinstance(mesh, pyvista.MultiBlock | pyvista.PartitionedDataSet):
        for block in mesh:
            yield from _leaves(block)
    elif mesh is not None:
        yield mesh


def _with_cell_data(block: Any) -> Any:
    is_one_cloud = block.n_cells == 1 and block.GetCell(0).GetCellDimension() == 0
    if block.n_cells == 0 or is_one_cloud:
        cloud = pyvista.PolyData(block.points)
        cloud.point_data.update(block.point_data)
        block = cloud
    grid = block.cast_to_unstructured_grid()
    for name in [n for n in grid.point_data if n in grid.cell_data or n.startswith("vtk")]:
        del grid.point_data[name]
    return grid.point_data_to_cell_data() if grid.point_data else grid


def _cell_dimensions(grid: Any) -> np.ndarray:
    _, first, inverse = np.unique(grid.celltypes, return_index=True, return_inverse=True)
    return np.array([grid.GetCell(int(cell)).GetCellDimension() for cell in first], int)[inverse]


def cell_array(points: np.ndarray, cells: Any) -> Faces:
    offsets, vertices = cells.GetOffsetsArray(), cells.GetConnectivityArray()
    return Faces(points, *(vtk_to_numpy(a).astype(np.int32) for a in (offsets, vertices)))


def plain_grid(grid: Any) -> Grid:
    """The arrays of a PyVista grid, or of no cells for None."""
    no_faces = Faces.join([])
    if grid is None:
        return Grid(no_faces, np.empty(0, np.uint8), no_faces, np.empty(0, np.int32))
    points, types = np.array(grid.points, float), np.array(grid.celltypes, np.uint8)
    faces, counts = (
        Faces(points, no_faces.offsets, no_faces.vertices),
        np.zeros(len(types), np.int32),
    )
    if POLYHEDRON in types:
        lists = cell_array(points, grid.GetPolyhedronFaceLocations())
        stored = cell_array(points, grid.GetPolyhedronFaces())
        faces, counts = stored.select(lists.vertices, keep_points=True), np.diff(lists.offsets)
    return Grid(cell_array(points, grid.GetCells()), types, faces, counts)
