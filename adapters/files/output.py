"""Small results as files: replaced only once they are complete, and safe in a spreadsheet."""

import csv
import glob
import hashlib
import io
import os
import shutil
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from openfoam_io import InputError

_STARTS_A_FORMULA = ("=", "+", "-", "@", "\t", "\r")


def check_writable(path: Path) -> None:
    """Raise InputError if the file `path` could not be written. Call it before long work."""
    if path.is_dir():
        raise InputError(path, "is a folder; name a file")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(path, f"cannot be written, since {folder} is not a writable folder")


def draft_beside(path: Path) -> Path:
    """A hidden path beside `path`, to be written and then renamed to it.

    The drafts that killed commands left there from this machine are removed.
    """
    stem = f".{path.name}.draft-{zlib.crc32(os.uname().nodename.encode()):x}-"
    for earlier in path.parent.glob(f"{glob.escape(stem)}[0-9]*"):
        process = earlier.name.removeprefix(stem)
        if process.isdigit() and not _is_another_process(int(process)):
            remove = shutil.rmtree if earlier.is_dir() else os.unlink
            with suppress(OSError):
                remove(earlier)
    return path.with_name(f"{stem}{os.getpid()}")


def _is_another_process(number: int) -> bool:
    try:
        os.kill(number, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return number != os.getpid()


def replace_file(path: Path, content: bytes) -> None:
    """Write a file and any missing folders. A reader sees the old content or all of the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = draft_beside(path)
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_csv(path: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    """Write a table with a column for each key that any row has.

    Nested values get dotted names, such as `forces.total.x`. Text that a spreadsheet would run as
    a formula gets an apostrophe before it.
    """
    flat = [dict(_columns("", row)) for row in rows]
    names = list(dict.fromkeys(name for row in flat for name in row))
    text = io.StringIO()
    lines: list[list[Any]] = [names, *([row.get(name) for name in names] for row in flat)]
    csv.writer(text).writerows(map(_as_text, line) for line in lines)
    replace_file(path, text.getvalue().encode(errors="replace"))


def _columns(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _columns(f"{name}.{key}" if name else key, inner)
    elif isinstance(value, list) and all(isinstance(item, str) for item in value):
        yield name, "; ".join(value)
    elif isinstance(value, list):
        ends: Sequence[Any] = "xyz" if len(value) == 3 else range(len(value))
        yield from ((f"{name}.{end}", item) for end, item in zip(ends, value, strict=True))
    elif value is not None:
        yield name, value


def _as_text(cell: Any) -> Any:
    is_formula = isinstance(cell, str) and cell.lstrip(" ").startswith(_STARTS_A_FORMULA)
    return f"'{cell}" if is_formula else cell


def remove_if_empty(folders: list[Path]) -> None:
    """Remove those of `folders` that hold nothing, the innermost first."""
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            folder.rmdir()


def digest(path: Path) -> str | None:
    """The SHA-256 of a file's content, or of where a link points. None if it is neither."""
    if path.is_symlink():
        return hashlib.sha256(b"link to " + os.fsencode(os.readlink(path))).hexdigest()
    if not path.is_file():
        return None
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
