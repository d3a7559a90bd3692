"""Macros: finding the entry that `$name` stands for, as openfoam.com and openfoam.org spell it."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from openfoam_io.syntax import arithmetic
from openfoam_io.syntax.dictionary import Dictionary, Entry, Unresolved
from openfoam_io.syntax.scanner import Scanner

MAX_NESTING = 64
_MAX_COPIED_TOKENS = 1_000_000
_MAX_NAME_LENGTH = 256
# $[(cast)name], ${name} or $<type>name.
_MACRO_IN_TEXT = re.compile(
    r"\$\[(?:\(\w+\))?([^\]]+)\]|\$\{([^{}]+)\}|\$(?:<\w+>)?([:.!]*\w+(?:[./]\w+)*)"
)


@dataclass(frozen=True)
class Reference:
    """One use of `entry` as a macro, at `span` in the file `path`.

    `span` is None where the macro's text cannot simply be replaced, as inside an expression.
    """

    entry: Entry
    path: Path
    span: slice | None


class Macros:
    """Expands the macros of one file, and records each use in `references`.

    Names are looked up in `scope` and then in the dictionaries around it. `scanner` is at the
    macro, and gives errors their line.
    """

    def __init__(self) -> None:
        self.references: list[Reference] = []
        self._copied = 0

    def copy(
        self, scanner: Scanner, name: str, scope: Dictionary, span: slice | None = None
    ) -> list[Any] | None:
        """The tokens of the entry `name`, or None if there is none. A dictionary is one token."""
        entry = _look_up(name, scope) if 0 < len(name) < _MAX_NAME_LENGTH else None
        if entry is None:
            return None
        self.references.append(Reference(entry, scanner.path, span))
        self._count(scanner, entry.value, depth=0)
        if not isinstance(entry.value, Dictionary):
            return list(entry.value)
        # A copy, since the dictionary may be one that is still being read.
        copy = Dictionary(entry.path, entry.key, scope)
        copy.merge(entry.value)
        return [copy]

    def substitute(self, scanner: Scanner, text: str, scope: Dictionary) -> str:
        """Replace the macros in an expression or a file name. Unknown ones are left as they are."""
        return _MACRO_IN_TEXT.sub(lambda match: self._as_text(scanner, match, scope), text)

    def evaluate(self, scanner: Scanner, text: str, scope: Dictionary, directive: str) -> Any:
        """The number or vector that the expression of a `directive` gives, or else `Unresolved`."""
        expression = self.substitute(scanner, text, scope)
        try:
            return arithmetic.evaluate(expression, integer_division=directive == "#calc")
        except ValueError as error:
            return Unresolved(f"{directive} {' '.join(text.split())[:80]!r}: {error}")

    def _count(self, scanner: Scanner, value: Any, depth: int) -> None:
        """Limit what macros copy, since a few lines can double it over and over."""
        # A dictionary takes far longer to copy than a token does.
        self._copied += 10 if isinstance(value, Dictionary) else 1
        if self._copied > _MAX_COPIED_TOKENS or depth > MAX_NESTING:
            limits = f"{_MAX_COPIED_TOKENS} tokens or {MAX_NESTING} levels"
            raise scanner.error(f"macros expand to more than {limits}")
        if isinstance(value, Dictionary):
            value = [entry.value for entry in value.entries.values()]
        if isinstance(value, list):
            for item in value:
                self._count(scanner, item, depth + 1)

    def _as_text(self, scanner: Scanner, match: re.Match[str], scope: Dictionary) -> str:
        name, rest = match[1] or match[2] or match[3], ""
        # In $a/2 and $v.x() the macro ends before the slash or the dot.
        while (tokens := self.copy(scanner, name, scope)) is None:
            shorter = re.fullmatch(r"(.*\w)([./]\w+)", name[:_MAX_NAME_LENGTH])
            if shorter is None:
                return match[0]
            name, rest = shorter[1], shorter[2] + rest
        match tokens:
            case [*_, list() as vector] if all(isinstance(x, int | float) for x in vector):
                return f"vector{tuple(vector)}{rest}"
            case [*_, float() as number] if number.is_integer():
                return f"{number:.0f}{rest}"
            case [*_, int() | float() | str() as last]:
                return f"{last}{rest}"
        return match[0]


def _look_up(name: str, scope: Dictionary) -> Entry | None:
    """Resolve `a`, `a.b`, `:a.b`, `..a`, `a/b`, `../a`, `/a/b` or `!a/b`, given without the `$`."""
    if name[0] in ":/!":
        while scope.parent:
            scope = scope.parent
        return _descend(name[1:], scope)
    if "/" not in name and name.startswith("."):
        rest = name.lstrip(".")
        return _descend("../" * (len(name) - len(rest) - 1) + rest, scope)
    # A pattern such as ".*" among the patches must not hide `internalField` further out.
    for by_pattern in (False, True):
        enclosing: Dictionary | None = scope
        while enclosing:
            entry = _descend(name, enclosing)
            if entry and (by_pattern or not entry.is_pattern or entry.key == name):
                return entry
            enclosing = enclosing.parent
    return None


def _descend(name: str, scope: Dictionary) -> Entry | None:
    if name in scope.entries:
        return scope.entries[name]
    if name.startswith("./"):
        return _descend(name[2:], scope)
    if name.startswith("../"):
        return _descend(name[3:], scope.parent) if scope.parent else None
    # A keyword may itself hold dots, as alpha.water does, so try every split.
    for split in re.finditer(r"[./]", name):
        head = scope.entries.get(name[: split.start()])
        inner = head.value if head else None
        if isinstance(inner, Dictionary) and (entry := _descend(name[split.end() :], inner)):
            return entry
    entry = scope.find(name)
    return entry if entry and isinstance(entry.value, Dictionary) else None
