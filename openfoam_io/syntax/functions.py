"""`#includeFunc name(key=value, ...)`: a function object from a template and arguments."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from openfoam_io.runtime.errors import InputError
from openfoam_io.syntax.dictionary import Dictionary, Entry
from openfoam_io.syntax.entries import EntryParser
from openfoam_io.syntax.files import locate
from openfoam_io.syntax.scanner import COMMENT, DEPTH_CHANGE, Scanner, decode, encode

_PUNCTUATION = re.compile(rb'"[^"]*"|[(){},]')
_NAMED = re.compile(rb"\s*([\w./:]+)\s*=\s*(.*?)\s*", re.DOTALL)
_FORCE_TEMPLATE = re.compile(
    r"(?:caseDicts/\w+/forces/)?(forces|forceCoeffs)(Incompressible|Compressible|)(\.cfg)?"
)


def include_function(parser: EntryParser, scanner: Scanner, scope: Dictionary) -> None:
    """Add to `scope` the function object of the `#includeFunc` that `scanner` has just passed.

    An object that cannot be read has a gap and no type, and spoils nothing else in the file.
    """
    template, name, arguments = _read_call(scanner)
    function = scope.open_section(name, scanner.path)
    region = decode(scanner.data[arguments["region"]]) if "region" in arguments else ""
    try:
        # The template may use the arguments as macros, and they override what it sets.
        _read_arguments(parser, scanner, arguments, function)
        if path := _template_path(template, parser.case, region):
            parser.include_file(scanner, path, function)
        elif text := force_template(template):
            parser.include_text(template, text, function)
        else:
            function.gap = f"{template} is neither in system nor among OpenFOAM's templates"
        # The file may hold the entries themselves, or a dictionary of its own name.
        inner = function.entries.get(template)
        if inner and isinstance(inner.value, Dictionary):
            function.entries, function.gap = inner.value.entries, inner.value.gap
        _read_arguments(parser, scanner, arguments, function)
    except InputError as error:
        function.entries.pop("type", None)
        function.gap = str(error)


def _read_arguments(
    parser: EntryParser, scanner: Scanner, arguments: dict[str, slice], function: Dictionary
) -> None:
    for key, span in arguments.items():
        *sections, keyword = key.split("/")
        scope = function
        for section in sections:
            scope = scope.open_section(section, scanner.path)
        text = memoryview(bytes(scanner.data[: span.stop]) + b"\n;")
        tokens = parser.value(Scanner(scanner.path, text, span.start), scope, ";")
        scope.entries[keyword] = Entry(keyword, tokens, scanner.path, value_span=span)


def _read_call(scanner: Scanner) -> tuple[str, str, dict[str, slice]]:
    """The template, the object's name, and where each named argument's value stands in the file."""
    token = scanner.next()
    if token.kind not in ("word", "string"):
        raise scanner.unexpected(token, "the name of a function object")
    template, bracket, _ = token.text.partition("(")
    if bracket and token.kind == "word":
        scanner.position = token.start + bytes(scanner.data[token.start :]).index(b"(")
    if not scanner.peek().is_mark("("):
        return template, template, {}
    start = scanner.peek().start + 1
    # Comments become blanks of the same length, so that positions stay those of the file.
    text = COMMENT.sub(lambda comment: b" " * len(comment[0]), encode(scanner.enclosed(b"(")))
    arguments = {
        decode(named[1]): slice(start + named.start(2), start + named.end(2))
        for part in _between_commas(text)
        if (named := _NAMED.fullmatch(text, part.start, part.stop))
    }
    name = f"{template}({decode(b''.join(text.split()))})".replace('"', "")
    for key in ("funcName", "name"):
        if key in arguments:
            name = decode(scanner.data[arguments[key]])
    return template, name, arguments


def _between_commas(text: bytes) -> Iterator[slice]:
    start = depth = 0
    for mark in _PUNCTUATION.finditer(text + b","):
        depth += DEPTH_CHANGE.get(mark[0], 0)
        if mark[0] == b"," and depth == 0:
            yield slice(start, mark.start())
            start = mark.end()


def _template_path(template: str, case: Path, region: str) -> Path | None:
    """In the case's `system`, or else among those of the active OpenFOAM."""
    for folder in (case / "system" / region, case / "system"):
        if path := locate(folder / template):
            return path
    if project := os.environ.get("WM_PROJECT_DIR"):
        for group in ("postProcessing", "functions"):
            for parent, _, names in os.walk(f"{project}/etc/caseDicts/{group}"):
                if template in names:
                    return Path(parent, template)
    return None


def force_template(name: str) -> str | None:
    """The text of OpenFOAM's stock template `name` for forces, or None for any other name.

    It stands in for the file where no OpenFOAM is active.
    """
    match = _FORCE_TEMPLATE.fullmatch(name)
    if match is None or not (match[2] or match[3]):
        return None
    # A .cfg file holds only the entries that a user does not set.
    kind, flow, is_cfg = match.groups()
    entries = {"type": kind}
    if not is_cfg:
        entries |= {"CofR": "(0 0 0)", "rhoInf": "1.225"}
    if not is_cfg and kind == "forceCoeffs":
        entries |= {"magUInf": "20", "lRef": "1", "Aref": "1"}
        entries |= {"dragDir": "(1 0 0)", "pitchAxis": "(0 1 0)", "liftDir": "(0 0 1)"}
    if flow == "Incompressible":
        entries |= {"rho": "rhoInf", "rhoInf": "1"} if kind == "forceCoeffs" else {"rho": "rhoInf"}
    return "".join(f"{key} {value};" for key, value in entries.items())
