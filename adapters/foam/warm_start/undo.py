"""Undoing a warm start, and reporting whether it is still in place. Rank-local."""

import os
from dataclasses import dataclass
from pathlib import Path

from adapters.foam.reading.manifest import BACKUP, Manifest
from adapters.foam.reading.results import was_decomposed_after, was_rewritten
from adapters.foam.writing.backup import Backup
from adapters.foam.writing.transaction import ROLLED_BACK, transaction
from openfoam_io import CodedWarning, InputError, Layout, Time, case_folder
from openfoam_io.case.controls import start_time


@dataclass(frozen=True)
class Undone:
    """The files that were restored, and where a prediction may remain."""

    restored: list[str]
    warnings: list[CodedWarning]


@dataclass(frozen=True)
class Status:
    """Whether the solver would start from the prediction, and a sentence that explains."""

    in_place: bool
    message: str


def undo_warm_start(case: str | os.PathLike[str]) -> Undone:
    """Rank-local: restore the files that warm starts replaced in the case at this path.

    Raises `InputError`, and changes nothing, if there is no warm start or if undoing it would
    discard a later edit.
    """
    root, warnings = case_folder(Path(case)), []
    with transaction(root) as change:
        backup = Backup(root)
        if change.recovered and not backup.manifest:
            return Undone([], [ROLLED_BACK])
        if backup.manifest and _is_in_processors(root, backup.manifest):
            text = "the processor folders still hold the prediction; run decomposePar -force"
            warnings.append(CodedWarning("still-decomposed", text))
        restored = backup.restore(change)
    if (root / BACKUP).exists():
        text = "files that you edited between two warm starts are back as you edited them;"
        text += f" their earlier originals are in {root / BACKUP / 'originals'}"
        warnings.append(CodedWarning("earlier-originals", text))
    return Undone(restored, warnings)


def warm_start_status(case: str | os.PathLike[str]) -> Status:
    """Rank-local: whether the solver would still start from the prediction."""
    root = case_folder(Path(case))
    with transaction(root) as change:
        backup = Backup(root)
    in_place, message = _status(backup)
    return Status(in_place, f"{ROLLED_BACK}; {message}" if change.recovered else message)


def _status(backup: Backup) -> tuple[bool, str]:
    if (manifest := backup.manifest) is None:
        return False, "the case has no warm start"
    if backup.is_stale and _is_rewritten(backup.root, manifest):
        return True, "the prediction is in place, rewritten by another program"
    if backup.is_stale:
        return False, "the prediction has been overwritten or removed"
    if backup.changed:
        return False, f"changed since the warm start: {', '.join(backup.changed)}"
    if backup.mesh_changed():
        return False, "the mesh has changed since the warm start"
    start = start_time(Layout(backup.root, manifest.region, manifest.decomposed))
    if start != Time(manifest.time):
        return False, f"the prediction is in {manifest.time}, but the solver starts from {start}"
    return True, f"the prediction is in place in time {manifest.time}"


def _is_in_processors(root: Path, manifest: Manifest) -> bool:
    if manifest.decomposed or not any(root.glob("processor*")):
        return False
    return was_decomposed_after(Layout(root, manifest.region), Time(manifest.time))


def _is_rewritten(root: Path, manifest: Manifest) -> bool:
    try:
        layout = Layout(root, manifest.region)
    except InputError:
        # A clean-up has removed the mesh.
        return False
    return was_rewritten(layout, start_time(layout), manifest)
