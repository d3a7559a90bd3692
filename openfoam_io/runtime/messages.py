"""Sentences for a person that also carry what a program needs, so that none reads their text."""

from collections.abc import Callable
from typing import Any, Self


class CodedWarning(str):
    """A warning's sentence. `code` names its kind, and stays the same when the wording changes."""

    code: str

    def __new__(cls, code: str, text: str) -> Self:
        warning = super().__new__(cls, text)
        warning.code = code
        return warning

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.code, str(self)


class Progress(str):
    """A line of progress. `fraction`, from 0 to 1, says how much of `task` is done."""

    task: str
    fraction: float

    def __new__(cls, text: str, task: str, fraction: float) -> Self:
        line = super().__new__(cls, text)
        line.task, line.fraction = task, fraction
        return line


# Takes a `Progress`, or a plain line that reports an event.
ProgressCallback = Callable[[str], None]
