"""A new case that holds predicted fields."""

import os
import shutil
from pathlib import Path

import numpy as np

from adapters.files import draft_beside
from adapters.foam.reading.case import FoamCase
from adapters.foam.reading.manifest import BACKUP
from adapters.foam.warm_start.start import write_fields
from adapters.foam.writing.copying import copy_setup
from openfoam_io import CodedWarning, InputError, Layout, Time


def export_case(
    case: FoamCase,
    fields: dict[str, np.ndarray],
    source: Time,
    time: Time,
    folder: str | os.PathLike[str],
) -> list[CodedWarning]:
    """Collective: a new case like this one, with `fields` at `time`. Returns warnings."""
    ranks, folder = case.ranks, Path(folder)
    draft = ranks.on_root(lambda: _draft(case.layout, source, folder))
    try:
        with ranks.together():
            layout = ranks.on_root(
                lambda: Layout(draft, case.layout.region, case.layout.decomposed)
            )
            stale = write_fields(
                case.reopened(layout), fields, lambda _: (source, time), as_result=True
            ).patch_warnings
            ranks.on_root(lambda: _publish(draft, folder))
            return stale
    finally:
        if ranks.is_root:
            shutil.rmtree(draft, ignore_errors=True)


def _draft(layout: Layout, time: Time, folder: Path) -> Path:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(
            folder, "exists, and is never replaced; remove it or choose another folder"
        )
    draft = draft_beside(folder)
    try:
        copy_setup(layout, time, draft)
    except BaseException:
        shutil.rmtree(draft, ignore_errors=True)
        raise
    return draft


def _publish(draft: Path, folder: Path) -> None:
    shutil.rmtree(draft / BACKUP)
    (draft / f"{folder.name}.foam").touch()
    draft.replace(folder)
