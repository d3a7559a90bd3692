"""Copies of a case as it was set up, without results or logs. Rank-local, unless noted."""

import hashlib
import shutil
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from adapters.files import digest, draft_beside
from adapters.parallel import Ranks
from openfoam_io import Layout, Time, times_in
from openfoam_io.case.layout import time_holders
from openfoam_io.runtime.locks import LOCK_FILE

_OUTPUTS = ("postProcessing", "VTK", "log", "logs")


def setup_digest(root: Path, others: list[str]) -> str:
    """A hash of all the files in `constant`, `system` and the files or folders `others`."""
    tops = [root / name for name in ("constant", "system", *others)]
    paths = sorted(path for top in tops for path in (top, *top.rglob("*")))
    return hashlib.sha256(repr([digest(path.resolve()) for path in paths]).encode()).hexdigest()


@contextmanager
def draft_folder(beside: Path, ranks: Ranks) -> Iterator[Path]:
    """Collective: a hidden path for a copy, which is removed at the end of the block."""
    draft = ranks.on_root(lambda: draft_beside(beside))
    try:
        with ranks.together():
            yield draft
    finally:
        if ranks.is_root:
            shutil.rmtree(draft, ignore_errors=True)


def copy_setup(case: Layout, time: Time, folder: Path, since: float = 0) -> Layout:
    """Copy what the solver needs to start at `time`, and no later results or logs.

    Results before `since` are left out too. Returns the copy's layout.
    """
    copy_case(case.root, folder, lambda other: other > time or 0 < other < since, case.decomposed)
    return Layout(folder, case.region, case.decomposed)


def copy_case(root: Path, folder: Path, is_unwanted: Callable[[Time], bool], parts: bool) -> None:
    """Copy a case without its logs, its outputs, and the times that are unwanted.

    `parts` says whether processor folders are copied. Links become copies, so that nothing done to
    the copy reaches the case.
    """
    holders = set(time_holders(root))

    def left_out(directory: str, names: list[str]) -> list[str]:
        here = Path(directory)
        skipped = [name for name in names if (here / name).resolve() == folder.resolve()]
        skipped += [name for name in names if name == LOCK_FILE or not (here / name).exists()]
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
