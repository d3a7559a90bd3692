"""Parsing a file only once, during work that reads it for every frame. Rank-local."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_MOST_FILES = 24
_recent: ContextVar[dict[Hashable, Any] | None] = ContextVar("recent", default=None)


@contextmanager
def unchanging_files() -> Iterator[None]:
    """A promise that no file which is read in this block also changes in it."""
    token = _recent.set({})
    try:
        yield
    finally:
        _recent.reset(token)


def remembered[Parsed](key: Hashable, parse: Callable[[], Parsed]) -> Parsed:
    """The result of `parse()`. Inside `unchanging_files`, a recent one for `key` is used again."""
    if (recent := _recent.get()) is None:
        return parse()
    recent[key] = parsed = recent.pop(key) if key in recent else parse()
    if len(recent) > _MOST_FILES:
        del recent[next(iter(recent))]
    return parsed
