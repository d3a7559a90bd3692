"""One mesh file through PyVista, or through meshio where PyVista would read less. Rank-local."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np
import pyvista
from vtkmodules.vtkCommonCore import vtkOutputWindow, vtkStringOutputWindow
from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline as Pipeline

from adapters.vtk.reading.ensight import check_fields_are_whole, check_geometry_is_whole
from openfoam_io import InputError
from openfoam_io.syntax.files import first_bytes, read_bytes

_HDF = (".vtkhdf", ".hdf")
_WITH_TIMES = (".case", ".cgns", ".e", ".exo", ".ex2", ".exii", ".xdmf")
# Not all that PyVista knows: its .inp, .raw and .tri are other formats than CFD programs write
# under those names, and its .ply has no fields.
_PYVISTA = (
    *(".vtm", ".vtu", ".vtp", ".vti", ".vtr", ".vts", ".vtk", ".vtpd", ".pvti", ".pvtr", ".pvts"),
    *(".cas", ".h5", ".dat", ".neu", ".obj", ".stl", ".vrt", *_HDF, *_WITH_TIMES),
)
_ALIASES = {".msh": ".cas", ".encas": ".case", ".stlb": ".stl", ".tec": ".dat", ".xmf": ".xdmf"}
# These readers also warn of what they skip in a sound file, such as a boundary condition.
_WARNS_OF_SOUND_FILES = (".cgns", ".e", ".exo", ".ex2", ".exii", ".obj")
_FLUENT_REMEDY = "convert it with fluentMeshToFoam or fluent3DMeshToFoam"


def read_mesh(path: Path, step: int = 0) -> Any:
    """The PyVista mesh or blocks of a file, at its `step`-th stored time.

    Raises `InputError` if the file is missing, damaged or of an unknown format.
    """
    kind = _pyvista_format(path)
    if kind is None:
        return _read_with_meshio(path)
    if kind == ".cas":
        return _read_fluent(path)
    if kind == ".case":
        check_geometry_is_whole(path, step)
    with _unpacked(path) as plain, _complaints_as_errors(path, kind):
        reader = pyvista.get_reader(plain, force_ext=kind)
        if kind in _HDF:
            reader.reader.SetStep(step)
        elif kind in _WITH_TIMES and len(times := _times_of(reader)) > 1:
            if hasattr(reader, "set_active_time_point"):
                reader.set_active_time_point(step)
            else:
                reader.reader.GetOutputInformation(0).Set(Pipeline.UPDATE_TIME_STEP(), times[step])
        mesh = reader.read()
    if kind == ".case":
        check_fields_are_whole(path, [part for part in mesh if part is not None], step)
    # Of a Tecplot file that is cut off, VTK returns the points without complaint.
    if kind == ".dat" and not all(zone.n_cells for zone in mesh):
        raise InputError(path, "is cut off: a zone has no cells")
    return mesh


def stored_times(path: Path) -> list[float] | None:
    """The times inside a file, or None for a format that has none."""
    kind = _pyvista_format(path)
    if kind in _HDF:
        import h5py

        with _complaints_as_errors(path), h5py.File(path, "r", locking=False) as file:
            return list(map(float, file["VTKHDF"].get("Steps/Values", [0.0])))
    if kind not in _WITH_TIMES:
        return None
    with _unpacked(path) as plain, _complaints_as_errors(path, kind):
        times = _times_of(pyvista.get_reader(plain, force_ext=kind))
    # Some readers keep times in single precision, which would make 0.1 into 0.10000000149.
    return [float(str(np.float32(t))) if float(np.float32(t)) == t else t for t in times] or [0.0]


def _times_of(reader: Any) -> list[float]:
    if hasattr(reader, "time_values"):
        return list(reader.time_values)
    return list(reader.reader.GetOutputInformation(0).Get(Pipeline.TIME_STEPS()) or ())


def _pyvista_format(path: Path) -> str | None:
    """The ending under which PyVista knows a file's format, or None to leave it to meshio."""
    if not path.is_file():
        raise InputError(path, "the file is missing")
    suffix = Path(path.name.removesuffix(".gz")).suffix.lower()
    if suffix == ".msh":
        # Gmsh has the same ending, and meshio writes a kind of Fluent file that only it reads.
        start = first_bytes(path).lstrip()
        if not start.startswith(b"(") or start.startswith(b'(1 "meshio'):
            return None
    kind = _ALIASES.get(suffix, suffix)
    if kind == ".xdmf" and not re.search(rb"CollectionType\s*=", read_bytes(path)):
        # PyVista's reader is for version 2 of the format, but meshio's takes no collections.
        return None
    if kind == ".cgns" and not re.search(rb"CGNSLibraryVersion", read_bytes(path)):
        # What meshio writes under this name is no CGNS either.
        return None
    return kind if kind in _PYVISTA else None


def _read_with_meshio(path: Path) -> Any:
    import meshio

    name = path.name.removesuffix(".gz").lower()
    if not name.endswith(tuple(meshio.extension_to_filetypes)):
        raise InputError(path, "is not in a known mesh format; save it as .vtu or .vtp")
    with _unpacked(path) as plain, _complaints_as_errors(path):
        return pyvista.from_meshio(meshio.read(plain))


def _read_fluent(path: Path) -> Any:
    """The zones of cells. For each zone of faces, VTK repeats the cells beside it."""
    # Without these names, which end the file, VTK aborts the whole process.
    if not re.search(rb"\((39|45) *\(\d+ +(fluid|solid) ", read_bytes(path)):
        cause = f"is cut off, or names no fluid or solid zone; if it is complete, {_FLUENT_REMEDY}"
        raise InputError(path, cause)
    try:
        with _unpacked(path) as plain, _complaints_as_errors(path):
            zones = pyvista.get_reader(plain, force_ext=".cas").read()
    except InputError as error:
        cause = f"is a Fluent file that VTK cannot read; {_FLUENT_REMEDY}"
        raise InputError(path, cause) from error
    kept = [zones[n] for n, name in enumerate(zones.keys()) if name.endswith((":fluid", ":solid"))]
    return pyvista.MultiBlock(kept)


@contextmanager
def _unpacked(path: Path) -> Iterator[Path]:
    if path.suffix != ".gz":
        yield path
        return
    with tempfile.TemporaryDirectory() as folder:
        (plain := Path(folder, path.stem)).write_bytes(read_bytes(path))
        # Fluent keeps a case's fields in a file beside it.
        fields = path.with_name(f"{plain.stem}.dat.gz")
        if plain.suffix == ".cas" and fields.is_file():
            plain.with_suffix(".dat").write_bytes(read_bytes(fields))
        yield plain


@contextmanager
def _complaints_as_errors(path: Path, kind: str | None = None) -> Iterator[None]:
    """VTK reports a cut-off file only in its log, and returns what it had; meshio exits."""
    usual, window, printed = vtkOutputWindow.GetInstance(), vtkStringOutputWindow(), StringIO()
    vtkOutputWindow.SetInstance(window)
    failure = ""
    try:
        with pyvista.vtk_verbosity("off"), redirect_stdout(printed), redirect_stderr(printed):
            yield
    except (Exception, SystemExit) as error:
        failure = printed.getvalue().strip() or str(error) or type(error).__name__
    finally:
        vtkOutputWindow.SetInstance(usual)
    messages = [part.strip() for part in window.GetOutput().split("\n\n") if part.strip()]
    complaints = [
        message.partition("\n")[2].rpartition("): ")[2]
        for message in messages
        if kind not in _WARNS_OF_SOUND_FILES or message.startswith("ERROR")
    ]
    if cause := " ".join((complaints[0] if complaints else failure).split()):
        doubt = "is cut off, damaged, or written in a way that its reader does not know"
        raise InputError(path, f"{doubt}: {cause[:200]}")
