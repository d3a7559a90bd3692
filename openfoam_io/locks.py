"""Advisory locks on folders. They leave no file behind, and end with the process."""

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

from openfoam_io.errors import InputError


@contextmanager
def locked(
    folder: str | os.PathLike[str], busy: Callable[[], object] = lambda: None, shared: bool = False
) -> Iterator[int]:
    """Gives the descriptor that holds the lock. `busy` is called before any waiting."""
    descriptor, kind = os.open(folder, os.O_RDONLY), fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    try:
        # Some cluster file systems have no locks.
        with suppress(OSError):
            try:
                fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
            except BlockingIOError:
                busy()
                fcntl.flock(descriptor, kind)
        yield descriptor
    finally:
        os.close(descriptor)


def refusal(path: os.PathLike[str]) -> Callable[[], NoReturn]:
    """A `busy` that does not wait."""

    def refuse() -> NoReturn:
        raise InputError(path, "another foam-surrogate command is changing it")

    return refuse
