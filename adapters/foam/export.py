"""Copies of a case: as it was set up, and as a new case that holds predicted fields."""

import os
import secrets
import shutil
import stat
from pathlib import Path

import numpy as np

from adapters.foam.case import FoamCase
from adapters.foam.start import write_fields
from adapters.foam.transaction import BACKUP
from openfoam_io import InputError, Layout, Time
from openfoam_io.layout import times_in

_OUTPUTS = ("postProcessing", "VTK", "log", "logs")


def copy_setup(layout: Layout, time: Time, folder: Path) -> None:
    """Rank-local: copy what the solver needs to start at `time`, and no later results or logs.

    Links become copies of what they point at, so that nothing done to the copy reaches the case.
    """
    holders = {layout.root, *(path for path in layout.root.glob("processor*") if path.is_dir())}

    def left_out(directory: str, names: list[str]) -> list[str]:
        here = Path(directory)
        skipped = [name for name in names if (here / name).absolute() == folder.absolute()]
        skipped += [name for name in names if not (here / name).exists()]
        if here in holders:
            skipped += [later.name for later in times_in(here) if later > time]
            skipped += [name for name in names if name in _OUTPUTS or name.startswith("log.")]
            skipped += [name for name in names if name.endswith((".pvd", ".pieces", ".vtkhdf"))]
        if here == layout.root and not layout.decomposed:
            skipped += [name for name in names if here / name in holders]
        return skipped

    shutil.copytree(layout.root, folder, ignore=left_out)
    for path in (folder, *folder.rglob("*")):
        path.chmod(path.stat().st_mode | stat.S_IWUSR)


def export_case(
    case: FoamCase,
    fields: dict[str, np.ndarray],
    source: Time,
    time: Time,
    folder: str | os.PathLike[str],
) -> list[str]:
    """Collective: a new case like this one, with `fields` at `time`. Returns warnings."""
    ranks, folder = case.ranks, Path(folder)
    draft = ranks.on_root(lambda: _draft(case.layout, source, folder))
    try:
        with ranks.together():
            layout = ranks.on_root(
                lambda: Layout(draft, case.layout.region, case.layout.decomposed)
            )
            stale = write_fields(
                case.relocated(layout), fields, lambda _: (source, time), on_patches=True
            ).stale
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
    draft = folder.with_name(f".{folder.name}.{secrets.token_hex(4)}")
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
