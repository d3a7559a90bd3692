"""What a long command has finished, so that the same command goes on after a kill. Rank-local."""

import json
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from adapters.files.output import replace_file
from openfoam_io import InputError


class Journal:
    """The JSON file `path`, which holds a command's `task` and the `state` that it has reached.

    `task` describes the work, and must be the same to resume. Given the stored state,
    `may_change` names the keys of the task that may differ, and `changed` lists those that do.
    Raises InputError for another task or a damaged file, and for a new task if any of `outputs`
    exists.
    """

    def __init__(
        self,
        path: Path,
        task: dict[str, Any],
        outputs: list[Path],
        may_change: Callable[[dict[str, Any]], Collection[str]] = lambda _: (),
    ) -> None:
        self.changed: list[str] = []
        self.path, self.task = path, json.loads(json.dumps(task))
        self.state: dict[str, Any] = {}
        if not path.exists():
            if taken := [output for output in outputs if output.exists() or output.is_symlink()]:
                raise InputError(taken[0], "exists, and is never replaced; choose another folder")
            self.save()
            return
        try:
            stored = json.loads(path.read_bytes())
            self.state = stored["state"]
            self.changed = [key for key in task if stored[key] != self.task[key]]
        except (ValueError, KeyError, TypeError):
            raise InputError(path, "is damaged; choose another folder") from None
        if differing := [key for key in self.changed if key not in may_change(self.state)]:
            cause = f"holds a run that differs in its {differing[0]}; choose another folder"
            raise InputError(path.parent, cause)

    def save(self) -> None:
        """Write `state`. A kill leaves either the old file or the new one."""
        replace_file(self.path, json.dumps(self.task | {"state": self.state}, indent=1).encode())
