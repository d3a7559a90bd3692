"""VTKHDF output: one file, in which a mesh that does not move is stored once for all times."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from adapters.case import Case
from adapters.files import draft_beside
from adapters.geometry import Grid
from adapters.parallel import Ranks
from adapters.vtk.writing.step import MISSING, NO_CONDITIONS, PREDICTED, Step

# For each table of offsets under Steps, the dataset whose length it records.
_MESH_OFFSETS = {
    "PartOffsets": "NumberOfCells",
    "PointOffsets": "Points",
    "CellOffsets": "Types",
    "ConnectivityIdOffsets": "Connectivity",
    "FaceConnectivityOffsets": "FaceConnectivity",
    "FaceOffsetsOffsets": "PolyhedronToFaces",
    "PolyhedronToFaceIdOffsets": "PolyhedronToFaces",
}
# These have a column for each kind of cell array, of which an unstructured grid has one.
_BY_TOPOLOGY = ("CellOffsets", "ConnectivityIdOffsets")


class HdfSeries:
    """A .vtkhdf file, as `open_series` gives it. `cleanup` removes the draft of a failed run.

    Ranks take turns to append their cells, since h5py's usual build has no parallel writing.
    """

    def __init__(self, path: Path, ranks: Ranks, cleanup: ExitStack) -> None:
        self.path, self.ranks = path, ranks
        self.draft = ranks.on_root(lambda: draft_beside(path))
        if ranks.is_root:
            cleanup.callback(self.draft.unlink, missing_ok=True)
        self.mesh: Case | None = None
        # For each time, its row of each table under Steps, and its field data.
        self.steps: list[dict[str, Any]] = []
        self.constants: list[dict[str, float]] = []

    def add(self, step: Step) -> None:
        """Collective: write one more time."""
        step.check_destination(self.path)
        ranks, case = self.ranks, step.case
        lengths = ranks.on_root(self._lengths)
        arrays = {
            f"{section}/{name.replace('/', '_')}": values
            for section, data in step.arrays().items()
            for name, values in data.items()
        }
        offsets = {name.replace("/", "Offsets/"): lengths.get(name, 0) for name in arrays}
        if case is self.mesh:
            del arrays["CellData/cell_id"]
            kept = (*_MESH_OFFSETS, "CellDataOffsets/cell_id")
            offsets |= {table: self.steps[-1][table] for table in kept}
        else:
            self.mesh = case
            arrays |= _mesh_arrays(case.grid, ranks)
            offsets |= {table: lengths.get(name, 0) for table, name in _MESH_OFFSETS.items()}
        for rank in range(ranks.size):
            if rank == ranks.rank:
                with self._open() as file:
                    _append(file["VTKHDF"], arrays)
            ranks.barrier()
        self.steps.append({"Values": float(step.time), "NumberOfParts": 1, **offsets})
        self.constants.append({PREDICTED: 0.0, NO_CONDITIONS: 0.0, **step.conditions})

    def publish(self) -> None:
        """On rank 0: put the output in place of any earlier one."""
        with self._open() as file:
            root, count = file["VTKHDF"], len(self.steps)
            self._fill_missing_fields(root)
            root.attrs["Version"] = (2, 5)
            root.attrs["Type"] = np.bytes_("UnstructuredGrid")
            steps = root.create_group("Steps")
            steps.attrs["NSteps"] = count
            for table in self.steps[0]:
                rows = np.array([step[table] for step in self.steps])
                steps[table] = rows[:, None] if table in _BY_TOPOLOGY else rows
            for name in set(self.constants[0]).intersection(*self.constants):
                root[f"FieldData/{name}"] = [constants[name] for constants in self.constants]
                steps[f"FieldDataOffsets/{name}"] = np.arange(count)
                steps[f"FieldDataSizes/{name}"] = np.ones((count, 2), int)
        self.draft.replace(self.path)

    def _open(self) -> Any:
        import h5py

        # Turns already keep ranks apart, and many cluster file systems have no locks.
        return h5py.File(self.draft, "a", locking=False)

    def _lengths(self) -> dict[str, int]:
        lengths: dict[str, int] = {}
        with self._open() as file:
            file.require_group("VTKHDF").visititems(lambda n, item: lengths.update({n: len(item)}))
        return lengths

    def _fill_missing_fields(self, root: Any) -> None:
        """Every array needs an offset at every time, so one that a time lacks points at zeros."""
        for kind in ("Cell", "Point"):
            for name, values in root.get(f"{kind}Data", {}).items():
                table = f"{kind}DataOffsets/{name}"
                if any(table not in step for step in self.steps):
                    for step, constants in zip(self.steps, self.constants, strict=True):
                        constants[MISSING + name] = float(table not in step)
                        step.setdefault(table, len(values))
                    # HDF5 fills the new rows with zeros.
                    values.resize(len(values) + max(root[f"NumberOf{kind}s"]), axis=0)


def _append(root: Any, arrays: dict[str, np.ndarray]) -> None:
    for name, values in arrays.items():
        row = values.shape[1:]
        if name not in root:
            chunk = (int(np.clip(len(values) // 8, 64, 2**16)), *row)
            root.create_dataset(name, data=values[:0], maxshape=(None, *row), chunks=chunk)
        start = len(root[name])
        root[name].resize(start + len(values), axis=0)
        root[name][start:] = values


def _mesh_arrays(grid: Grid, ranks: Ranks) -> dict[str, np.ndarray]:
    """Collective: this rank's stretch of the arrays of one grid that holds all ranks' cells."""
    cells, faces = grid.cells, grid.faces
    sizes = {
        "NumberOfPoints": len(grid.points),
        "NumberOfCells": len(cells),
        "NumberOfConnectivityIds": len(cells.vertices),
        "NumberOfFaces": len(faces),
        "NumberOfPolyhedronToFaceIds": len(faces),
        "NumberOfFaceConnectivityIds": len(faces.vertices),
    }
    counts = np.array(ranks.gather_all(list(sizes.values())), np.int64)
    points, _, cell_ids, face_count, _, face_ids = counts[: ranks.rank].sum(axis=0)
    # Only the first rank writes the leading zero of a list of offsets.
    first = 0 if ranks.is_root else 1
    labels = {
        **{name: counts[:, column].sum(keepdims=True)[first:] for column, name in enumerate(sizes)},
        "Connectivity": cells.vertices + points,
        "Offsets": cells.offsets[first:] + cell_ids,
        "FaceConnectivity": faces.vertices + points,
        "FaceOffsets": faces.offsets[first:] + face_ids,
        "PolyhedronToFaces": np.arange(len(faces)) + face_count,
        "PolyhedronOffsets": np.r_[0, np.cumsum(grid.face_counts)][first:] + face_count,
    }
    return labels | {"Points": grid.points, "Types": grid.types}
