"""What a long command has finished, so that the same command goes on after a kill. Rank-local."""

import json
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from adapters.files.output import replace_file
from openfoam_io import InputError


class Journal:
    """`task` must be the same to resume. A new one is refused where any of `outputs` exists.

    `may_change` names, for a state, the parts of the task that need not be the same.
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
            for output in (output for output in outputs if output.exists() or output.is_symlink()):
                raise InputError(output, "exists, and is never replaced; choose another folder")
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
        replace_file(self.path, json.dumps(self.task | {"state": self.state}, indent=1).encode())
