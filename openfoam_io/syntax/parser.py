"""Tokens to dictionaries, expanding macros and directives as OpenFOAM does while it reads."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from openfoam_io.runtime.errors import InputError
from openfoam_io.runtime.parse_cache import remembered
from openfoam_io.syntax import arithmetic, functions, macros
from openfoam_io.syntax.dictionary import (
    FALSE,
    Bracket,
    Dictionary,
    Entry,
    Unresolved,
    first_unresolved,
    matches,
)
from openfoam_io.syntax.files import open_file
from openfoam_io.syntax.includes import CONSTRAINT_TYPES, etc_path, included_path
from openfoam_io.syntax.lists import ITEMS, read_list
from openfoam_io.syntax.scanner import Scanner, Token

MAX_NESTING = 64
MAX_EXPANDED_TOKENS = 1_000_000
MAX_INCLUDES = 1_000
_MAX_MACRO_LENGTH = 256
_MACRO_IN_TEXT = re.compile(
    r"\$\[(?:\(\w+\))?([^\]]+)\]|\$\{([^{}]+)\}|\$(?:<\w+>)?([:.!]*\w+(?:[./]\w+)*)"
)
_INCLUDES = ("include", "includeIfPresent", "sinclude", "includeEtc", "sincludeEtc")
_MODES = ("default", "merge", "overwrite", "warn", "error", "protect")


@dataclass(frozen=True)
class Reference:
    """One use of a macro. `span` is None where its text cannot simply be replaced."""

    entry: Entry
    path: Path
    span: slice | None


def read_dictionary(path: Path, case: Path | None = None, block: int | None = None) -> Dictionary:
    """Read a dictionary file. `case` is the folder that `$FOAM_CASE` and `<case>` stand for."""
    case = case or path.absolute().parent.parent
    return remembered(
        (path, case, block), lambda: open_file(path, block).parse(Parser(case).document)
    )


class Parser:
    """Reads one file and the files that it includes."""

    def __init__(self, case: Path) -> None:
        self.case = case
        self.references: list[Reference] = []
        self._open_files: list[Path] = []
        self._depth = self._expanded = self._included = 0
        self._mode = "merge"
        # Set inside an #if whose condition is unknown: what is defined there is unknown too.
        self._doubt: Unresolved | None = None

    def document(self, scanner: Scanner) -> Dictionary:
        content = Dictionary(scanner.path)
        self._entries(scanner, content, until=("",))
        return content

    def value(self, scanner: Scanner, scope: Dictionary, until: str) -> list[Any]:
        """The tokens up to a closing mark."""
        tokens: list[Any] = []
        with self._nested(scanner):
            while not (token := scanner.next()).is_mark(until):
                if token.kind == "end" or token.is_mark("}") or token.is_mark(")"):
                    raise scanner.unexpected(token, repr(until))
                if token.is_mark("{") and tokens and isinstance(tokens[-1], int):
                    tokens.append(self.value(scanner, scope, "}"))
                else:
                    tokens += self._tokens(scanner, token, scope)
        return tokens

    def bare_list(self, scanner: Scanner, scope: Dictionary) -> list[Any]:
        """The items of a file that holds one list, perhaps after their count."""
        if scanner.peek().kind == "number":
            scanner.next()
        scanner.expect("(")
        return self.value(scanner, scope, ")")

    @contextmanager
    def _nested(self, scanner: Scanner) -> Iterator[None]:
        if self._depth >= MAX_NESTING:
            raise scanner.error(f"brackets and includes nest more than {MAX_NESTING} deep")
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1

    def _entries(self, scanner: Scanner, scope: Dictionary, until: tuple[str, ...]) -> str:
        """Read entries into `scope`. Returns which of `until` ended them; "" is the file's end."""
        with self._nested(scanner):
            while True:
                token = scanner.next()
                if token.kind in ("mark", "directive", "end") and token.text in until:
                    return token.text
                if token.kind == "directive":
                    self._directive(scanner, token, scope)
                elif token.kind == "macro" and not scanner.peek().is_mark("{"):
                    self._macro_entry(scanner, token, scope)
                elif token.kind in ("word", "string", "macro", "number"):
                    self._entry(scanner, token, scope)
                elif not token.is_mark(";"):
                    closing = f" or {until[-1]!r}" if until[-1] else ""
                    raise scanner.unexpected(token, f"a keyword{closing}")

    def _entry(self, scanner: Scanner, keyword: Token, scope: Dictionary) -> None:
        key, is_pattern = keyword.text, keyword.kind == "string"
        if keyword.kind == "macro":
            key = str(next(iter(self._expand(scanner, keyword, scope)), key))
        if self._mode in ("default", "protect", "warn") and key in scope.entries:
            scope = Dictionary(scanner.path, scope.name, scope)
        start = scanner.peek()
        if start.is_mark("{"):
            if self._mode == "overwrite":
                scope.entries.pop(key, None)
            scanner.next()
            section = scope.open_section(key, scanner.path, is_pattern)
            entry = scope.entries[key]
            self._entries(scanner, section, until=("}",))
        else:
            tokens = self.value(scanner, scope, ";")
            if len(tokens) == 1 and isinstance(tokens[0], Dictionary):
                scope.open_section(key, scanner.path, is_pattern).merge(tokens[0])
                entry = scope.entries[key]
            else:
                entry = Entry(
                    key, [self._doubt] if self._doubt else tokens, scanner.path, is_pattern
                )
                scope.entries[key] = entry
        entry.path = scanner.path
        entry.span = slice(keyword.start, scanner.position)
        entry.value_span = slice(start.start, scanner.position - 1)

    def _macro_entry(self, scanner: Scanner, token: Token, scope: Dictionary) -> None:
        """`$name;` copies a dictionary's entries; `$name value;` takes a keyword from a macro."""
        match self._expand(scanner, token, scope):
            case [Dictionary() as other]:
                scope.merge(other)
            case [str()] if not scanner.peek().is_mark(";"):
                self._entry(scanner, token, scope)
            case _:
                scope.gap = f"{token.text} is not a dictionary that is defined before its use"

    def _tokens(self, scanner: Scanner, token: Token, scope: Dictionary) -> list[Any]:
        """What one token stands for inside a value."""
        match token.kind:
            case "number":
                whole = token.text.lstrip("+-").isdigit() and len(token.text) < 19
                return [int(token.text) if whole else float(token.text)]
            case "word" if token.text.startswith("List<") and token.text[5:-1] in ITEMS:
                if token.text == "List<bool>" and not scanner.encoding.binary:
                    return []
                return [read_list(scanner, token.text[5:-1])]
            case "bracket":
                return [Bracket(token.text)]
            case "macro":
                return self._expand(scanner, token, scope)
            case "directive":
                return self._computed(scanner, token, scope)
            case "mark" if token.text == "(":
                return [self.value(scanner, scope, ")")]
            case "mark" if token.text == "{":
                inner = Dictionary(scanner.path, "()", scope)
                self._entries(scanner, inner, until=("}",))
                return [inner]
            case "mark":
                return []
        return [token.text]

    def _expand(self, scanner: Scanner, token: Token, scope: Dictionary) -> list[Any]:
        name = token.text[1:]
        if name.startswith("{{"):
            return [self._evaluate(scanner, name[2:-2], scope, "${{ }}")]
        if name.startswith("{"):
            name = _MACRO_IN_TEXT.sub(lambda m: self._as_text(scanner, m, scope), name[1:-1])
        name, has_default, default = name.partition(":-")
        found = self._look_up(scanner, name, scope, slice(token.start, scanner.position))
        if found is not None:
            return found
        text = os.environ.get(name, default if has_default else None) if name else None
        if text is None:
            return [Unresolved(f"{token.text} is not defined")]
        inner = Scanner(scanner.path, memoryview(os.fsencode(text) + b"\n;"))
        return self.value(inner, scope, ";")

    def _look_up(
        self, scanner: Scanner, name: str, scope: Dictionary, span: slice | None
    ) -> list[Any] | None:
        entry = macros.look_up(name, scope) if len(name) < _MAX_MACRO_LENGTH else None
        if entry is None:
            return None
        self.references.append(Reference(entry, scanner.path, span))
        self._charge(scanner, entry.value, self._depth)
        if not isinstance(entry.value, Dictionary):
            return list(entry.value)
        # A copy, since the dictionary may be one that is still being read.
        copy = Dictionary(entry.path, entry.key, scope)
        copy.merge(entry.value)
        return [copy]

    def _charge(self, scanner: Scanner, value: Any, depth: int) -> None:
        """Count what macros copy, since a few lines can double it over and over."""
        # A dictionary takes far longer to copy than a token does.
        self._expanded += 10 if isinstance(value, Dictionary) else 1
        if self._expanded > MAX_EXPANDED_TOKENS or depth > MAX_NESTING:
            limits = f"{MAX_EXPANDED_TOKENS} tokens or {MAX_NESTING} levels"
            raise scanner.error(f"macros expand to more than {limits}")
        if isinstance(value, Dictionary):
            value = [entry.value for entry in value.entries.values()]
        for item in value if isinstance(value, list) else ():
            self._charge(scanner, item, depth + 1)

    def _as_text(self, scanner: Scanner, match: re.Match[str], scope: Dictionary) -> str:
        """A macro inside an expression or a file name. An unknown one is left as it is."""
        name, rest = match[1] or match[2] or match[3], ""
        # In $a/2 and $v.x() the macro ends before the slash or the dot.
        while (found := self._look_up(scanner, name, scope, None)) is None:
            shorter = re.fullmatch(r"(.*\w)([./]\w+)", name[:_MAX_MACRO_LENGTH])
            if shorter is None:
                return match[0]
            name, rest = shorter[1], shorter[2] + rest
        match found:
            case [*_, list() as vector] if all(isinstance(x, int | float) for x in vector):
                return f"vector{tuple(vector)}{rest}"
            case [*_, float() as number] if number.is_integer():
                return f"{number:.0f}{rest}"
            case [*_, int() | float() | str() as last]:
                return f"{last}{rest}"
        return match[0]

    def _evaluate(self, scanner: Scanner, text: str, scope: Dictionary, directive: str) -> Any:
        expanded = _MACRO_IN_TEXT.sub(lambda m: self._as_text(scanner, m, scope), text)
        try:
            return arithmetic.evaluate(expanded, whole_division=directive == "#calc")
        except ValueError as error:
            return Unresolved(f"{directive} {' '.join(text.split())[:80]!r}: {error}")

    def _computed(self, scanner: Scanner, token: Token, scope: Dictionary) -> list[Any]:
        """A directive inside a value."""
        if token.text in ("eval", "calc"):
            if scanner.peek().kind == "number":
                scanner.next()
            text = self._argument(scanner)
            return [self._evaluate(scanner, text, scope, f"#{token.text}")]
        if token.text == "neg":
            match self._tokens(scanner, self._operand(scanner), scope):
                case [int() | float() as number]:
                    return [-number]
        elif token.text in _INCLUDES:
            path = self._include_path(scanner, token, scope)
            if path is not None:
                with self._including(scanner, path):
                    file = open_file(path)
                    body = memoryview(bytes(file.data[file.body :]) + b"\n)")
                    return self.value(Scanner(file.path, body), scope, ")")
        else:
            self._argument(scanner)
        return [Unresolved(f"it comes from #{token.text}, which is never run")]

    def _operand(self, scanner: Scanner) -> Token:
        token = scanner.next()
        if token.kind in ("end", "mark") or (token.kind == "directive" and token.text == "neg"):
            raise scanner.unexpected(token, "a value")
        return token

    def _argument(self, scanner: Scanner) -> str:
        for opening in "{(":
            if scanner.peek().is_mark(opening):
                return scanner.enclosed(opening.encode())
        return self._operand(scanner).text

    def _directive(self, scanner: Scanner, token: Token, scope: Dictionary) -> None:
        """A directive among the entries."""
        if token.text in _INCLUDES:
            self._include(scanner, token, scope)
        elif token.text == "includeFunc":
            functions.include_function(self, scanner, scope)
        elif token.text in ("if", "ifeq"):
            self._conditional(scanner, token.text, scope)
        elif token.text == "inputMode":
            self._mode = self._argument(scanner).replace("default", "merge")
        elif token.text in _MODES:
            usual, self._mode = self._mode, token.text
            self._entry(scanner, self._operand(scanner), scope)
            self._mode = usual
        elif token.text == "remove":
            for name in self._argument(scanner).split():
                for key in [key for key in scope if matches(name.strip('"'), key, scanner.path)]:
                    del scope.entries[key]
        else:
            self._argument(scanner)
            if scanner.peek().is_mark("("):
                scanner.enclosed(b"(")
            scope.gap = f"#{token.text} is never run"

    def _include_path(self, scanner: Scanner, token: Token, scope: Dictionary) -> Path | None:
        """The file to read, or None where it may be absent and is."""
        name = self._argument(scanner)
        name = _MACRO_IN_TEXT.sub(lambda m: self._as_text(scanner, m, scope), name)
        if "\0" in name:
            raise scanner.error(f"{name[:80]!r} is not a file name")
        if token.text.endswith("Etc"):
            return etc_path(name)
        path = included_path(name, scanner.path, self.case)
        if os.path.isfile(path) or os.path.isfile(f"{path}.gz"):
            return path
        if token.text == "include":
            raise scanner.error(f"the included file {path} is missing", token.start)
        return None

    def _include(self, scanner: Scanner, token: Token, scope: Dictionary) -> None:
        name = scanner.peek().text
        path = self._include_path(scanner, token, scope)
        if token.text.endswith("Etc") and name.endswith("caseDicts/setConstraintTypes"):
            # Emulated, so that a case reads the same with and without OpenFOAM.
            for kind in CONSTRAINT_TYPES:
                section = scope.open_section(kind, scanner.path)
                section.entries["type"] = Entry("type", [kind], scanner.path)
            self._look_up(scanner, "internalField", scope, None)
        elif path is not None:
            self.read_into(scanner, path, scope)
        elif token.text.endswith("Etc") and (text := functions.force_template(name)):
            self.read_text(name, text, scope)
        elif token.text == "includeEtc":
            scope.gap = f'#includeEtc "{name}" needs OpenFOAM\'s environment to be active'

    def read_text(self, name: str, text: str, scope: Dictionary) -> None:
        """Add entries that stand in for those of a file in OpenFOAM's etc folder."""
        self._entries(Scanner(Path("<etc>", name), memoryview(text.encode())), scope, until=("",))

    def read_into(self, scanner: Scanner, path: Path, scope: Dictionary) -> None:
        with self._including(scanner, path):
            open_file(path).parse(lambda inner: self._entries(inner, scope, until=("",)))

    @contextmanager
    def _including(self, scanner: Scanner, path: Path) -> Iterator[None]:
        self._included += 1
        if path.resolve() in self._open_files:
            raise InputError(scanner.path, f"the includes form a loop through {path}")
        if self._included > MAX_INCLUDES:
            raise scanner.error(f"more than {MAX_INCLUDES} files are included")
        self._open_files.append(path.resolve())
        try:
            yield
        finally:
            self._open_files.pop()

    def _conditional(self, scanner: Scanner, directive: str, scope: Dictionary) -> None:
        ends, earlier_doubt, taken = ("elif", "else", "endif"), self._doubt, False
        while directive != "endif":
            count = {"else": 0, "ifeq": 2}.get(directive, 1)
            operands = [self._tokens(scanner, self._operand(scanner), scope) for _ in range(count)]
            words = [t if isinstance(t, int | float | str) else None for o in operands for t in o]
            if count and (unknown := first_unresolved(operands)):
                self._doubt = Unresolved(f"it stands under an #if, and {unknown.reason}")
            if self._doubt is not earlier_doubt or directive == "else":
                holds = True
            else:
                holds = (
                    words[:1] == words[-1:] if count == 2 else all(w not in FALSE for w in words)
                )
            if holds and not taken:
                directive = self._entries(scanner, scope, ends)
                taken = self._doubt is earlier_doubt
            else:
                directive = _skip_branch(scanner, ends)
        self._doubt = earlier_doubt


def _skip_branch(scanner: Scanner, ends: tuple[str, ...]) -> str:
    depth = 0
    while (token := scanner.next()).kind != "end":
        if token.kind == "directive":
            if depth == 0 and token.text in ends:
                return token.text
            depth += (token.text in ("if", "ifeq")) - (token.text == "endif")
    raise scanner.unexpected(token, "#endif")
