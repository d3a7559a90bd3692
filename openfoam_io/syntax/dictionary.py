"""A parsed dictionary, and the values that its entries hold."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from openfoam_io.runtime.errors import InputError

FALSE = (0, "false", "off", "no", "none", "n", "f")
_POSIX_CLASSES = {"digit": "0-9", "alpha": "A-Za-z", "alnum": "A-Za-z0-9", "upper": "A-Z"}


@dataclass(frozen=True)
class Bracket:
    """Dimensions or a unit: the text between square brackets."""

    text: str


@dataclass(frozen=True)
class Unresolved:
    """Stands for a value that cannot be evaluated. It is an error only to use it."""

    reason: str


class UnresolvedError(InputError):
    """A value is needed that cannot be evaluated."""


@dataclass
class Entry:
    """A keyword with a dictionary, or with tokens: numbers, words, lists, arrays, brackets."""

    key: str
    value: list[Any] | Dictionary
    path: Path
    is_pattern: bool = False
    # Where the entry and its value stand in `path`; None for a copy that a macro made.
    span: slice | None = None
    value_span: slice | None = None


def matches(pattern: str, name: str, path: Path) -> bool:
    """Whether a keyword or a list's item in the file `path` is `name`, or a pattern for it."""
    expression = re.sub(r"\[:(\w+):\]", lambda m: _POSIX_CLASSES.get(m[1], "a-z"), pattern)
    try:
        return pattern == name or re.fullmatch(expression, name) is not None
    except (re.error, OverflowError, RecursionError) as error:
        raise InputError(path, f'"{pattern}" is not a valid pattern: {error}') from None


def first_unresolved(tokens: list[Any]) -> Unresolved | None:
    """The first token that could not be evaluated, in these or in the lists among them."""
    for token in tokens:
        inner = first_unresolved(token) if isinstance(token, list) else token
        if isinstance(inner, Unresolved):
            return inner
    return None


class Dictionary:
    """Entries in the order of the file, with macros and includes expanded.

    A keyword is looked up as OpenFOAM does: by name, and then among the patterns. The methods that
    return a value raise an `InputError` that names the file and the entry if that is missing or of
    another kind, and an `UnresolvedError` if it cannot be evaluated.
    """

    def __init__(self, path: Path, name: str = "", parent: Dictionary | None = None) -> None:
        self.path = path
        self.name = name
        self.parent = parent
        self.entries: dict[str, Entry] = {}
        # Why entries may be missing: a directive among them that could not be evaluated.
        self.gap: str | None = None

    def __iter__(self) -> Iterator[str]:
        return iter(self.entries)

    def __contains__(self, key: str) -> bool:
        return self.find(key) is not None

    def __getitem__(self, key: str) -> Any:
        """A sub-dictionary, a single token, or a list where the entry has several."""
        if isinstance(value := self._entry(key).value, Dictionary):
            return value
        tokens = self.tokens(key)
        return tokens[0] if len(tokens) == 1 else tokens

    def get(self, key: str, default: Any = None) -> Any:
        """As `self[key]`, but `default` where the entry is missing."""
        return self[key] if key in self else default

    def find(self, key: str) -> Entry | None:
        """The entry of this name, else the last pattern that matches it."""
        if key in self.entries:
            return self.entries[key]
        patterns = (entry for entry in reversed(self.entries.values()) if entry.is_pattern)
        return next((entry for entry in patterns if matches(entry.key, key, entry.path)), None)

    def tokens(self, key: str) -> list[Any]:
        """An entry's tokens, always as a list, however many there are."""
        entry = self._entry(key)
        if isinstance(entry.value, Dictionary):
            raise self.error(key, "is a dictionary where a value is expected")
        if unresolved := first_unresolved(entry.value):
            cause = f"{self.full_name(key)} cannot be evaluated: {unresolved.reason}"
            raise UnresolvedError(entry.path, cause)
        return entry.value

    def section(self, key: str) -> Dictionary:
        """The sub-dictionary of this name."""
        if not isinstance(value := self[key], Dictionary):
            raise self.error(key, "is not a dictionary")
        return value

    def word(self, key: str, default: str | None = None) -> str:
        """An entry of one word or string. It may be missing only if there is a `default`."""
        if default is not None and key not in self:
            return default
        if not isinstance(value := self[key], str):
            raise self.error(key, "is not a word")
        return value

    def number(self, key: str) -> float:
        """An entry of one number, without dimensions or a unit."""
        if not isinstance(value := self[key], int | float):
            raise self.error(key, "is not a number")
        return value

    def switch(self, key: str, default: bool) -> bool:
        """An on/off entry in any of OpenFOAM's spellings, or `default` if it is missing."""
        return self[key] not in FALSE if key in self else default

    def sections(self) -> list[Dictionary]:
        """All sub-dictionaries, in the order of the file."""
        return [e.value for e in self.entries.values() if isinstance(e.value, Dictionary)]

    def coefficients(self, model: str) -> Dictionary:
        """A model's entries, which stand in `<model>Coeffs` or else beside its name."""
        return self.section(f"{model}Coeffs") if f"{model}Coeffs" in self else self

    def error(self, key: str, cause: str) -> InputError:
        """An error to raise about an entry. `cause` follows its name, as in "is not a word"."""
        entry = self.find(key)
        return InputError(entry.path if entry else self.path, f"{self.full_name(key)} {cause}")

    def full_name(self, key: str) -> str:
        """A keyword with the dictionaries around it, as in `boundaryField/inlet/value`."""
        return f"{self.parent.full_name(self.name)}/{key}" if self.parent else key

    def merge(self, other: Dictionary) -> None:
        """Copy in another dictionary's entries, as the macro `$other;` does."""
        self.gap = self.gap or other.gap
        for entry in list(other.entries.values()):
            if isinstance(entry.value, Dictionary):
                self.open_section(entry.key, entry.path, entry.is_pattern).merge(entry.value)
            else:
                self.entries[entry.key] = replace(entry, span=None, value_span=None)

    def open_section(self, key: str, path: Path, is_pattern: bool = False) -> Dictionary:
        """The sub-dictionary to add entries to: a repeated keyword continues the earlier one."""
        entry = self.entries.get(key)
        if entry is not None and isinstance(entry.value, Dictionary):
            return entry.value
        section = Dictionary(path, key, self)
        self.entries[key] = Entry(key, section, path, is_pattern)
        return section

    def set_word(self, key: str, word: str, path: Path) -> None:
        """Add an entry of one word that stands in no file, as if `path` held it."""
        self.entries[key] = Entry(key, [word], path)

    def _entry(self, key: str) -> Entry:
        if (entry := self.find(key)) is None:
            raise self.error(key, "is missing" + (f" ({self.gap})" if self.gap else ""))
        return entry
