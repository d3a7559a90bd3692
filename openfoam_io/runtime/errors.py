"""The one error that bad input raises, in every layer."""

from os import PathLike


class InputError(Exception):
    """A file or setting that cannot be used. It prints as `source: cause`.

    `source` is the file, folder or option at fault. `cause` says what is wrong and what to do.
    """

    def __init__(self, source: str | PathLike[str], cause: str) -> None:
        super().__init__(str(source), cause)
        self.source = str(source)
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.source}: {self.cause}"
