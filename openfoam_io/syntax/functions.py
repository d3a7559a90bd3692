"""`#includeFunc name(key=value, ...)`: a function object from a template and arguments."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from openfoam_io.runtime.errors import InputError
from openfoam_io.syntax.dictionary import Dictionary, Entry
from openfoam_io.syntax.files import locate
from openfoam_io.syntax.scanner import Scanner, decode

if TYPE_CHECKING:
    from openfoam_io.syntax.parser import Parser

_COMMENT = re.compile(rb"//[^\n]*|/\*.*?\*/", re.DOTALL)
_PUNCTUATION = re.compile(rb'"[^"]*"|[(){},]')
_NAMED = re.compile(rb"\s*([\w./:]+)\s*=\s*(.*?)\s*", re.DOTALL)
_FORCE_TEMPLATE = re.compile(
    r"(?:caseDicts/\w+/forces/)?(forces|forceCoeffs)(Incompressible|Compressible|)(\.cfg)?"
)


@dataclass(frozen=True)
class Call:
    """`arguments` gives where each named argument's value stands in the calling file."""

    template: str
    name: str
    arguments: dict[str, slice]


def include_function(parser: Parser, scanner: Scanner, scope: Dictionary) -> None:
    """An object that cannot be read has a gap and no type, and spoils nothing else in the file."""
    call = _read_call(scanner)
    item = scope.open_section(call.name, scanner.path)
    try:
        # The template may use the arguments as macros, and they override what it sets.
        _read_arguments(parser, scanner, call, item)
        _read_template(parser, scanner, call, item)
        _read_arguments(parser, scanner, call, item)
    except InputError as error:
        item.entries.pop("type", None)
        item.gap = str(error)


def _read_arguments(parser: Parser, scanner: Scanner, call: Call, item: Dictionary) -> None:
    for key, span in call.arguments.items():
        *sections, keyword = key.split("/")
        owner = item
        for section in sections:
            owner = owner.open_section(section, scanner.path)
        text = memoryview(bytes(scanner.data[: span.stop]) + b"\n;")
        tokens = parser.value(Scanner(scanner.path, text, span.start), owner, ";")
        owner.entries[keyword] = Entry(keyword, tokens, scanner.path, value_span=span)


def _read_template(parser: Parser, scanner: Scanner, call: Call, item: Dictionary) -> None:
    region = decode(scanner.data[call.arguments.get("region", slice(0))])
    if path := _template_path(call.template, parser.case, region):
        parser.read_into(scanner, path, item)
    elif text := force_template(call.template):
        parser.read_text(call.template, text, item)
    else:
        item.gap = f"{call.template} is neither in system nor among OpenFOAM's templates"
    # The file may hold the entries themselves, or a dictionary of its own name.
    inner = item.entries.get(call.template)
    if inner and isinstance(inner.value, Dictionary):
        item.entries, item.gap = inner.value.entries, inner.value.gap


def _read_call(scanner: Scanner) -> Call:
    token = scanner.next()
    if token.kind not in ("word", "string"):
        raise scanner.unexpected(token, "the name of a function object")
    template, bracket, _ = token.text.partition("(")
    if bracket and token.kind == "word":
        scanner.position = token.start + bytes(scanner.data[token.start :]).index(b"(")
    if not scanner.peek().is_mark("("):
        return Call(template, template, {})
    start = scanner.peek().start + 1
    scanner.enclosed(b"(")
    text = _COMMENT.sub(
        lambda comment: b" " * len(comment[0]), bytes(scanner.data[start : scanner.position - 1])
    )
    arguments = {
        decode(named[1]): slice(start + named.start(2), start + named.end(2))
        for part in _between_commas(text)
        if (named := _NAMED.fullmatch(text, part.start, part.stop))
    }
    name = f"{template}({decode(b''.join(text.split()))})".replace('"', "")
    for key in arguments.keys() & {"name", "funcName"}:
        name = decode(scanner.data[arguments[key]])
    return Call(template, name, arguments)


def _between_commas(text: bytes) -> list[slice]:
    parts, start, depth = [], 0, 0
    for mark in _PUNCTUATION.finditer(text + b","):
        if mark[0] in (b"(", b"{"):
            depth += 1
        elif mark[0] in (b")", b"}"):
            depth -= 1
        elif mark[0] == b"," and depth == 0:
            parts.append(slice(start, mark.start()))
            start = mark.end()
    return parts


def _template_path(template: str, case: Path, region: str) -> Path | None:
    """In the case's `system`, or else among those of the active OpenFOAM."""
    for folder in (case / "system" / region, case / "system"):
        if path := locate(folder / template):
            return path
    project = os.environ.get("WM_PROJECT_DIR")
    for group in ("postProcessing", "functions") if project else ():
        for parent, _, names in os.walk(f"{project}/etc/caseDicts/{group}"):
            if template in names:
                return Path(parent, template)
    return None


def force_template(name: str) -> str | None:
    """The entries that OpenFOAM's stock templates for forces give, where those are not at hand."""
    match = _FORCE_TEMPLATE.fullmatch(name)
    if match is None or not (match[2] or match[3]):
        return None
    kind, is_kinematic, is_whole = match[1], match[2] == "Incompressible", not match[3]
    entries = {"type": kind}
    if is_whole:
        entries |= {"CofR": "(0 0 0)", "rhoInf": "1.225"}
    if is_whole and kind == "forceCoeffs":
        entries |= {"magUInf": "20", "lRef": "1", "Aref": "1"}
        entries |= {"dragDir": "(1 0 0)", "pitchAxis": "(0 1 0)", "liftDir": "(0 0 1)"}
    if is_kinematic:
        entries["rho"] = "rhoInf"
    if is_kinematic and kind == "forceCoeffs":
        entries["rhoInf"] = "1"
    return "".join(f"{key} {value};" for key, value in entries.items())
