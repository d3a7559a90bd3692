"""Finding the entry that a macro names, in the scoped forms of both OpenFOAM lines."""

import re

from openfoam_io.syntax.dictionary import Dictionary, Entry


def look_up(name: str, scope: Dictionary) -> Entry | None:
    """Resolve `a`, `a.b`, `:a.b`, `..a`, `a/b`, `../a`, `/a/b` or `!a/b`, given without the `$`."""
    if not name:
        return None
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
