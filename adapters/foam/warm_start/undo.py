"""Undoing a warm start, and reporting whether it is still in place. Rank-local."""

import os
from dataclasses import dataclass
from pathlib import Path

from adapters.foam.reading.manifest import BACKUP, Manifest
from adapters.foam.reading.results import was_decomposed_after, was_rewritten
from adapters.foam.writing.backup import Backup
from adapters.foam.writing.transaction import transaction
from openfoam_io import InputError, Layout, Time
from openfoam_io.case.controls import start_time
from openfoam_io.case.layout import case_folder


@dataclass(frozen=True)
class Undone:
    """The files that were restored, and where a prediction may remain."""

    restored: list[str]
    warnings: list[str]


@dataclass(frozen=True)
class Status:
    in_place: bool
    message: str


def undo_warm_start(case: str | os.PathLike[str]) -> Undone:
    """Restore the files that warm starts replaced."""
    root, warnings = case_folder(Path(case)), []
    with transaction(root) as change:
        backup = Backup(root)
        if change.recovered and not backup.manifest:
            return Undone([], ["an interrupted command was rolled back"])
        done = backup.manifest
        if (
            done
            and not done.decomposed
            and any(root.glob("processor*"))
            and was_decomposed_after(Layout(root, done.region), Time(done.time))
        ):
            warnings.append(
                "the processor folders still hold the prediction; run decomposePar -force"
            )
        restored = backup.restore(change)
    if (root / BACKUP).exists():
        warnings.append(
            "files that were changed between two warm starts are back as they were changed;"
            f" their earlier originals are in {root / BACKUP / 'originals'}"
        )
    return Undone(restored, warnings)


def warm_start_status(case: str | os.PathLike[str]) -> Status:
    """Whether the solver would still start from the prediction."""
    root = case_folder(Path(case))
    with transaction(root) as change:
        backup = Backup(root)
    prefix = "an interrupted command was rolled back; " * change.recovered
    if backup.manifest is None:
        return Status(False, f"{prefix}the case has no warm start")
    if backup.is_stale:
        if _is_rewritten(root, backup.manifest):
            return Status(True, f"{prefix}the prediction is in place, rewritten by another program")
        return Status(False, f"{prefix}the prediction has been overwritten or removed")
    if backup.changed:
        return Status(False, f"{prefix}changed since the warm start: {', '.join(backup.changed)}")
    if backup.mesh_changed():
        return Status(False, f"{prefix}the mesh has changed since the warm start")
    time = backup.manifest.time
    start = start_time(Layout(root, backup.manifest.region, backup.manifest.decomposed))
    if start != Time(time):
        return Status(
            False, f"{prefix}the prediction is in {time}, but the solver starts from {start}"
        )
    return Status(True, f"{prefix}the prediction is in place in time {time}")


def _is_rewritten(root: Path, manifest: Manifest) -> bool:
    try:
        layout = Layout(root, manifest.region)
    except InputError:
        # A clean-up has removed the mesh.
        return False
    return was_rewritten(layout, start_time(layout), manifest)
