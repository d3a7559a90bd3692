"""Advisory locks on folders, which end with the process.

The lock is on a hidden file in the folder, since NFS and Lustre pass only the locks of files to
other nodes. Only its holder removes that file, and whoever gets a lock checks that the file is
still in place.
"""

import errno
import fcntl
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

from openfoam_io.runtime.errors import InputError

LOCK_FILE = ".foam-surrogate.lock"
_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)
_READ_ONLY = (errno.EACCES, errno.EPERM, errno.EROFS)
# Long enough for another process that holds the lock only to remove its file.
_GRACE_SECONDS = 0.05


@contextmanager
def locked(
    folder: str | os.PathLike[str],
    busy: Callable[[], object] = lambda: None,
    shared: bool = False,
    keep_file: bool = False,
) -> Iterator[int]:
    """Hold the lock of a folder during the block, and give the descriptor that holds it.

    If another process has the lock, `busy` is called first, and then this one waits. A `shared`
    lock admits other shared ones. The lock file is removed afterwards, unless `keep_file` is set.
    """
    descriptor = _acquire(Path(folder, LOCK_FILE), fcntl.LOCK_SH if shared else fcntl.LOCK_EX, busy)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
        if not keep_file:
            remove_unused_lock(folder)


def remove_unused_lock(folder: str | os.PathLike[str]) -> None:
    """Remove a folder's lock file, unless a process holds it, such as a child that inherited it."""
    path = Path(folder, LOCK_FILE)
    # One that cannot be removed does no harm.
    with suppress(OSError):
        descriptor = os.open(path, os.O_RDWR | os.O_NOFOLLOW)
        try:
            if _lock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB) and _is_at(descriptor, path):
                path.unlink()
        finally:
            os.close(descriptor)


def refusal(path: os.PathLike[str]) -> Callable[[], NoReturn]:
    """A `busy` for `locked` that raises an `InputError` about `path` instead of waiting."""

    def refuse() -> NoReturn:
        raise InputError(path, "another foam-surrogate command is changing it; wait for it to end")

    return refuse


def _acquire(path: Path, kind: int, busy: Callable[[], object]) -> int:
    while True:
        descriptor, opened = _open(path)
        try:
            if not _lock(descriptor, kind | fcntl.LOCK_NB):
                time.sleep(_GRACE_SECONDS)
                if not _lock(descriptor, kind | fcntl.LOCK_NB):
                    busy()
                    _lock(descriptor, kind)
            if _is_at(descriptor, opened):
                return descriptor
        except BaseException as error:
            # NFS says that a file is stale once another node has removed it.
            if getattr(error, "errno", None) != errno.ESTALE:
                os.close(descriptor)
                raise
        os.close(descriptor)


def _open(path: Path) -> tuple[int, Path]:
    """The lock file; or its folder, for one who may only read there."""
    try:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)
    except OSError as error:
        if error.errno not in _READ_ONLY:
            raise
        readable = path if path.exists() else path.parent
        return os.open(readable, os.O_RDONLY), readable
    # Colleagues who share the folder must be able to lock it too.
    with suppress(OSError):
        os.fchmod(descriptor, 0o666)
    return descriptor, path


def _lock(descriptor: int, operation: int) -> bool:
    """False if another holds it. Where the file system has no locks, nobody does."""
    try:
        fcntl.flock(descriptor, operation)
    except BlockingIOError:
        return False
    except OSError as error:
        # NFS gives EBADF for an exclusive lock on what was opened only for reading.
        if error.errno not in (*_NO_LOCKS, errno.EBADF):
            raise
    return True


def _is_at(descriptor: int, path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(descriptor), path.stat())
    except FileNotFoundError:
        return False
