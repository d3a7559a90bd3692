"""A .pvd of the cells, with a piece from each rank, and a .patches.pvd of the boundary."""

import secrets
import shutil
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import SubElement

import numpy as np

from adapters.files import remove_if_empty
from adapters.parallel import Ranks
from adapters.vtk.writing import xml
from adapters.vtk.writing.step import Step
from openfoam_io import Faces
from openfoam_io.runtime.locks import locked, refusal

_RUN = "run-" + "[0-9a-f]" * 8


class PvdSeries:
    """A .pvd file, as `open_series` gives it. `cleanup` removes a failed run's files, and unlocks.

    Each run writes to a new folder, so the index never points at a half-written piece.
    """

    def __init__(self, path: Path, ranks: Ranks, cleanup: ExitStack) -> None:
        self.path, self.ranks = path, ranks
        self.times: list[float] = []
        self.published = False
        self.folder = ranks.on_root(lambda: self._claim(cleanup))

    def add(self, step: Step) -> None:
        """Collective: write one more time."""
        step.check_destination(self.path)
        ranks, arrays = self.ranks, step.arrays()
        folder = self.folder / str(len(self.times))
        folder.mkdir(parents=True, exist_ok=True)
        constants = {"TimeValue": float(step.time), **step.conditions}
        filled = np.flatnonzero(ranks.gather_all(len(step.cells.cell_ids)))
        if ranks.rank in filled:
            xml.write_grid(folder / f"cells_{ranks.rank}.vtu", step.case.grid, arrays, constants)
        if ranks.is_root:
            pieces = [f"cells_{rank}.vtu" for rank in filled]
            xml.write_index(folder / "cells.pvtu", pieces, arrays, constants)
        self._write_patches(step, folder)
        self.times.append(float(step.time))

    def _claim(self, cleanup: ExitStack) -> Path:
        """One run at a time, since each removes the folders of all others."""
        pieces = self.path.with_suffix(".pieces")
        pieces.mkdir(exist_ok=True)
        cleanup.callback(remove_if_empty, [pieces])
        cleanup.enter_context(locked(pieces, refusal(self.path)))
        folder = pieces / f"run-{secrets.token_hex(4)}"
        cleanup.callback(self._discard, folder)
        return folder

    def _discard(self, folder: Path) -> None:
        if not self.published:
            shutil.rmtree(folder, ignore_errors=True)

    def _write_patches(self, step: Step, folder: Path) -> None:
        """One file a patch on any number of ranks; numbered, since names are users' text."""
        ranks = self.ranks
        # Point data reach the boundary as they are, and so need no patches.
        patches = step.case.patches if step.cells is step.case else []
        patches = [patch for patch in patches if patch.type != "empty"]
        outgoing: list[list[Any]] = [[] for _ in range(ranks.size)]
        for number, patch in enumerate(patches):
            cell_ids = step.case.cell_ids[patch.cells]
            arrays = step.on_patches.get(patch.name, {}) | {"cell_id": cell_ids}
            if len(patch.faces):
                outgoing[number % ranks.size].append((number, patch.faces, arrays))
        arrived = ranks.exchange(outgoing)
        numbers = sorted({number for number, *_ in arrived})
        for number in numbers:
            faces, parts = zip(*(rest for other, *rest in arrived if other == number), strict=True)
            names = [name for name in parts[0] if all(name in part for part in parts)]
            arrays = {name: np.concatenate([part[name] for part in parts]) for name in names}
            xml.write_surface(folder / f"patch_{number}.vtp", Faces.join(list(faces)), arrays)
        written = sorted(number for of_rank in ranks.gather_all(numbers) for number in of_rank)
        if ranks.is_root:
            root, body = xml.document("vtkMultiBlockDataSet")
            for index, number in enumerate(written):
                name, file = patches[number].name, f"patch_{number}.vtp"
                SubElement(body, "DataSet", index=str(index), name=name, file=file)
            xml.save(folder / "patches.vtm", root)

    def publish(self) -> None:
        """On rank 0: put the output in place of any earlier one."""
        indexes = {"patches.vtm": self.path.with_suffix(".patches.pvd"), "cells.pvtu": self.path}
        for name in indexes:
            root, body = xml.document("Collection")
            for index, time in enumerate(self.times):
                file = (self.folder / str(index) / name).relative_to(self.path.parent).as_posix()
                SubElement(body, "DataSet", timestep=repr(time), part="0", file=file)
            xml.save(self.folder / f"{name}.pvd", root)
        # Before the move, lest a signal just after it discard what the index points at.
        self.published = True
        for name, path in indexes.items():
            (self.folder / f"{name}.pvd").replace(path)
        for earlier in self.folder.parent.glob(_RUN):
            if earlier != self.folder:
                shutil.rmtree(earlier, ignore_errors=True)
