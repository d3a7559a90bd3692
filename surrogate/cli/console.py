"""Where a command prints: its result on standard output, and all else on standard error."""

import json
import os
import sys
import time
from collections.abc import Sequence
from typing import Any

from adapters import Case
from openfoam_io import Progress

_LINES_PER_TASK = 20
_LONGEST_SILENCE = 300  # seconds


class Console:
    """Prints only where it `speaks`, which is on rank 0. Methods are rank-local."""

    def __init__(self, speaks: bool, as_json: bool) -> None:
        self.speaks, self.as_json = speaks, as_json
        # Under mpirun, standard error is usually a pipe, and so gets the lines of a log.
        self._is_terminal = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._bar: Any = None
        # For each task, the twentieth in which its last line was logged, and the time of that.
        self._logged: dict[str, tuple[int, float]] = {}

    def progress(self, line: str, /) -> None:
        """Print an event, which is a plain str, or show a `Progress`.

        On a terminal, the latest `Progress` is a bar below the events. A log gets one for each
        twentieth of its task, and the first that comes after five minutes of silence.
        """
        if not self.speaks:
            return
        if isinstance(line, Progress) and self._is_terminal:
            self._draw(line)
        elif self._bar is not None:
            self._bar.console.out(line)
        elif not isinstance(line, Progress) or self._is_due(line):
            print(line, file=sys.stderr, flush=True)

    def opened(self, case: Case) -> None:
        """Say which mesh of a case was opened, and how large it is."""
        self.progress(f"{case.path}: {case.cell_count:,} cells in {case.description}")

    def warn(self, warnings: Sequence[str], about: object = None) -> None:
        """Print each warning, after the case that it is `about`."""
        for warning in warnings:
            self.progress(f"warning: {about}: {warning}" if about else f"warning: {warning}")

    def result(self, document: dict[str, Any], *lines: str) -> None:
        """Print the outcome: `document` with --json, and otherwise `lines` for a person."""
        self.close()
        if self.speaks:
            print(json.dumps(document, indent=1) if self.as_json else "\n".join(lines), flush=True)

    def close(self) -> None:
        """Remove the bar, if there is one."""
        if self._bar is not None:
            self._bar.stop()
            self._bar = None

    def _is_due(self, line: Progress) -> bool:
        part, now = int(round(line.fraction * _LINES_PER_TASK, 6)), time.monotonic()
        last_part, last_time = self._logged.get(line.task, (-1, now))
        if is_due := part != last_part or now - last_time >= _LONGEST_SILENCE:
            self._logged[line.task] = part, now
        return is_due

    def _draw(self, line: Progress) -> None:
        if self._bar is None or self._bar.tasks[0].description != line.task:
            from surrogate.cli.bar import new_bar

            self.close()
            self._bar = new_bar(line.task)
        # The bar shows the task's name, which a log needs in the line.
        text = " ".join(line.removeprefix(f"{line.task}:").split())
        self._bar.update(self._bar.task_ids[0], completed=line.fraction, text=text)
        self._bar.start()
        if line.fraction >= 1:
            self.close()
