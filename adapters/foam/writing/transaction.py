"""Replacing a set of a case's files so that it ends up all old or all new. Rank-local."""

import json
import logging
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from adapters.files import remove_if_empty
from adapters.foam.reading.manifest import BACKUP
from openfoam_io import CodedWarning, InputError
from openfoam_io.runtime.locks import locked, refusal, remove_unused_lock

ROLLED_BACK = CodedWarning("rolled-back", "an interrupted command was rolled back")
_JOURNAL = f"{BACKUP}/staging/journal.json"


def inside(root: Path, name: str) -> Path:
    """The path of a case's file, unless reaching it leads out of the case."""
    path = root / name
    if not path.parent.resolve().is_relative_to(root.resolve()) or path.name == "..":
        raise InputError(path.parent, "leads out of the case, where nothing is written")
    return path


def missing_folders(root: Path, names: Iterable[str]) -> list[str]:
    """The folders that would have to be made for these files of a case."""
    folders = {parent for name in names for parent in Path(name).parents}
    return sorted(str(folder) for folder in folders if not (root / folder).exists())


class Transaction:
    """New files are written to `staging` first, and `commit` then moves them into place.

    `recovered` says whether a killed command had left a commit half done.
    """

    def __init__(self, root: Path) -> None:
        self.root = root
        self._journal = inside(root, _JOURNAL)
        self.staging = self._journal.parent
        self.recovered = self._journal.exists()

    def commit(self, changes: dict[str, Path | None]) -> None:
        """Give each named file the staged content, or remove it where that is None."""
        targets = [inside(self.root, name) for name in changes]
        files = [[name, os.path.lexists(self.root / name)] for name in changes]
        plan = {"files": files, "new folders": missing_folders(self.root, changes)}
        draft = self._journal.with_suffix(".draft")
        draft.write_text(json.dumps(plan))
        draft.replace(self._journal)
        # All old files leave before any new one arrives, so a solver never starts from a mixture.
        for index, target in enumerate(targets):
            if os.path.lexists(target):
                target.replace(self.staging / f"previous{index}")
        for target, staged in zip(targets, changes.values(), strict=True):
            if staged is not None:
                target.parent.mkdir(parents=True, exist_ok=True)
                staged.replace(target)
        self._journal.unlink()

    def clean_up(self) -> None:
        """Put back what an unfinished commit moved, and drop what is staged."""
        if self._journal.exists():
            plan = json.loads(self._journal.read_text())
            files = [
                (inside(self.root, name), self.staging / f"previous{index}", existed)
                for index, (name, existed) in enumerate(plan["files"])
            ]
            # As in a commit, all of one set leave before any of the other arrives.
            for target, previous, existed in reversed(files):
                if os.path.lexists(previous) or not existed:
                    target.unlink(missing_ok=True)
            for target, previous, _ in reversed(files):
                if os.path.lexists(previous):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    previous.replace(target)
            remove_if_empty([inside(self.root, name) for name in plan["new folders"]])
            self._journal.unlink()
        shutil.rmtree(self.staging, ignore_errors=True)
        backup = self.root / BACKUP
        remove_if_empty([backup, *backup.rglob("*")])


@contextmanager
def transaction(root: Path) -> Iterator[Transaction]:
    """Hold the case's lock, and leave the case as it was unless a commit completes."""
    with locked(root, refusal(root)):
        change = Transaction(root)
        change.clean_up()
        try:
            yield change
        finally:
            change.clean_up()


def recover(root: Path) -> None:
    """Roll back what a killed command left half done, before anything reads the case."""
    if (root / _JOURNAL).exists():
        with transaction(root):
            logging.getLogger("foam-surrogate").warning("warning: %s: %s", root, ROLLED_BACK)
    remove_unused_lock(root)
