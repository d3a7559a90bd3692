"""What a long command has finished, so that the same command goes on after a kill. Rank-local."""

import json
from pathlib import Path
from typing import Any

from adapters import InputError
from adapters.output_files import replace_file


class Journal:
    """`task` must be the same to resume. A new one is refused where any of `outputs` exists."""

    def __init__(self, path: Path, task: dict[str, Any], outputs: list[Path]) -> None:
        self.path, self.task = path, json.loads(json.dumps(task))
        self.state: dict[str, Any] = {}
        if not path.exists():
            for output in (output for output in outputs if output.exists() or output.is_symlink()):
                raise InputError(output, "exists, and is never replaced; choose another folder")
            self.save()
            return
        try:
            stored = json.loads(path.read_bytes())
            self.state, differing = stored["state"], [k for k in task if stored[k] != self.task[k]]
        except (ValueError, KeyError, TypeError):
            raise InputError(path, "is damaged; choose another folder") from None
        if differing:
            cause = f"holds a run that differs in its {differing[0]}; choose another folder"
            raise InputError(path.parent, cause)

    def save(self) -> None:
        replace_file(self.path, json.dumps(self.task | {"state": self.state}, indent=1).encode())
