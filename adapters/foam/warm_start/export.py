"""A new case that holds predicted fields."""

import os
import shutil
from pathlib import Path

import numpy as np

from adapters.foam.reading.case import FoamCase
from adapters.foam.reading.manifest import BACKUP
from adapters.foam.warm_start.start import write_start
from adapters.foam.writing.copying import copy_setup, draft_folder
from openfoam_io import CodedWarning, InputError, Time


def export_case(
    case: FoamCase,
    fields: dict[str, np.ndarray],
    source: Time,
    time: Time,
    folder: str | os.PathLike[str],
) -> list[CodedWarning]:
    """Collective: a new case like this one, with `fields` at `time`. Returns warnings."""
    ranks, folder = case.ranks, Path(folder)
    if ranks.on_root(lambda: folder.exists() and (not folder.is_dir() or any(folder.iterdir()))):
        cause = "exists, and is never replaced; remove it or choose another folder"
        raise InputError(folder, cause)
    with draft_folder(folder, ranks) as draft:
        copy = case.reopened(ranks.on_root(lambda: copy_setup(case.layout, source, draft)))
        written = write_start(copy, fields, (source, time), is_export=True)
        ranks.on_root(lambda: _publish(draft, folder))
    return written.patch_warnings


def _publish(draft: Path, folder: Path) -> None:
    shutil.rmtree(draft / BACKUP)
    (draft / f"{folder.name}.foam").touch()
    draft.replace(folder)
