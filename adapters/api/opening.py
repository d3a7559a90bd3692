"""`open_case`: the reader that suits a path or a mesh."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from adapters.case import Case
from adapters.files import is_openfoam_case
from adapters.foam import SolverCase, recover
from adapters.parallel import Ranks
from adapters.vtk import time_steps
from openfoam_io import InputError, Layout, case_folder

_BYTES_PER_CELL = 70


def open_case(
    source: Any,
    comm: Any = None,
    *,
    time: float | str | None = None,
    region: str | None = None,
    decomposed: bool | None = None,
    conditions: Mapping[str, float] | None = None,
) -> Case:
    """Collective: give each rank its own cells of a case.

    `source` is an OpenFOAM case (its folder, .foam file or controlDict), a mesh file that PyVista
    or meshio reads, or a PyVista mesh that every rank holds. `time` chooses the mesh of a case
    whose mesh moves; the default is the latest. `decomposed` chooses between the processor folders
    and the whole mesh where a case has both. `conditions` adds to those that the files hold.
    `region` names one of a multi-region case. `comm` is an mpi4py communicator or `world()`;
    without it the call is serial. Raises InputError, on every rank, for a case that cannot be read.
    """
    ranks = Ranks.of(comm)
    given = dict(conditions or {})
    with ranks.together():
        if isinstance(source, str | os.PathLike) and is_openfoam_case(Path(source)):
            ranks.on_root(lambda: recover(case_folder(Path(source))))
            layout = ranks.on_root(lambda: Layout(source, region, decomposed))
            return SolverCase(layout, ranks, time, given)
        try:
            from adapters.vtk.reading.case import MeshCase
        except ImportError as error:
            raise InputError(str(source), f"reading it needs PyVista ({error})") from None
        return MeshCase(source, ranks, time, given, region)


def estimate_cells(source: Any) -> int:
    """Rank-local: roughly how many cells a case has, from the size of its files alone."""
    if not isinstance(source, str | os.PathLike):
        return source.n_cells
    if is_openfoam_case(path := Path(source)):
        patterns = ("constant/**/polyMesh/faces*", "processor*/constant/**/polyMesh/faces*")
        groups = [list(case_folder(path).glob(pattern)) for pattern in patterns]
    else:
        groups = [list(time_steps(path).values())[-1]]
    return max(map(_unzipped_size, groups)) // _BYTES_PER_CELL


def _unzipped_size(files: list[Path]) -> int:
    return sum(f.stat().st_size * (4 if f.suffix == ".gz" else 1) for f in files if f.is_file())
