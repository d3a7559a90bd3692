"""Copies of a case: as it was set up, and as a new case that holds predicted fields."""

import os
import secrets
import shutil
import stat
from collections.abc import Callable
from pathlib import Path

import numpy as np

from adapters.foam.case import FoamCase
from adapters.foam.start import write_fields
from adapters.foam.transaction import BACKUP
from openfoam_io import InputError, Layout, Time
from openfoam_io.layout import times_in

_OUTPUTS = ("postProcessing", "VTK", "log", "logs")


def copy_setup(layout: Layout, time: Time, folder: Path, since: float = 0) -> None:
    """Rank-local: copy what the solver needs to start at `time`, and no later results or logs.

    Results before `since` are left out too.
    """
    copy_case(
        layout.root, folder, lambda other: other > time or 0 < other < since, layout.decomposed
    )


def copy_case(root: Path, folder: Path, is_unwanted: Callable[[Time], bool], parts: bool) -> None:
    """Rank-local. Links become copies, so that nothing done to the copy reaches the case."""
    holders = {root, *(path for path in root.glob("processor*") if path.is_dir())}

    def left_out(directory: str, names: list[str]) -> list[str]:
        here = Path(directory)
        skipped = [name for name in names if (here / name).resolve() == folder.resolve()]
        skipped += [name for name in names if not (here / name).exists()]
        if here in holders:
            skipped += [time.name for time in times_in(here) if is_unwanted(time)]
            skipped += [name for name in names if name in _OUTPUTS or name.startswith("log.")]
            skipped += [name for name in names if name.endswith((".pvd", ".pieces", ".vtkhdf"))]
        if here == root and not parts:
            skipped += [name for name in names if here / name in holders]
        return skipped

    shutil.copytree(root, folder, ignore=left_out)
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
