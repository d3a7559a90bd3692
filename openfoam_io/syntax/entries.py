"""The grammar of a dictionary: keywords, values, lists and sub-dictionaries."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from openfoam_io.syntax.dictionary import Bracket, Dictionary, Entry, Unresolved
from openfoam_io.syntax.files import open_file
from openfoam_io.syntax.lists import ITEMS, read_list
from openfoam_io.syntax.macros import MAX_NESTING, Macros
from openfoam_io.syntax.scanner import Scanner, Token

_MAX_INCLUDES = 1_000


class EntryParser(ABC):
    """Reads the entries of one file and of those that it includes. `Parser` adds the directives.

    `case` is the folder that `$FOAM_CASE` and `<case>` stand for. As a file is read, `references`
    collects every use of a macro. All methods raise `InputError` for text that is not valid.
    """

    def __init__(self, case: Path) -> None:
        self.case = case
        self._macros = Macros()
        self.references = self._macros.references
        self._open_files: list[Path] = []
        self._depth = self._include_count = 0
        self._input_mode = "merge"
        # Set inside an #if whose condition is unknown: what is defined there is unknown too.
        self._unknown: Unresolved | None = None

    def document(self, scanner: Scanner) -> Dictionary:
        """Read all entries up to the end of the file."""
        content = Dictionary(scanner.path)
        self._entries(scanner, content)
        return content

    def value(self, scanner: Scanner, scope: Dictionary, until: str) -> list[Any]:
        """Read the tokens up to the mark `until`. Macros are looked up from `scope` outwards."""
        tokens: list[Any] = []
        with self._nested(scanner):
            while not (token := scanner.next()).is_mark(until):
                if token.kind == "end" or token.is_mark("}") or token.is_mark(")"):
                    raise scanner.unexpected(token, repr(until))
                if token.is_mark("{") and tokens and isinstance(tokens[-1], int):
                    # A list that repeats one item, such as 3{0}.
                    tokens.append(self.value(scanner, scope, "}"))
                else:
                    tokens += self._tokens(scanner, token, scope)
        return tokens

    def bare_list(self, scanner: Scanner, scope: Dictionary) -> list[Any]:
        """Read the items of a file that holds one list, perhaps after their count."""
        if scanner.peek().kind == "number":
            scanner.next()
        scanner.expect("(")
        return self.value(scanner, scope, ")")

    def include_file(self, scanner: Scanner, path: Path, scope: Dictionary) -> None:
        """Add the entries of the file `path` to `scope`. `scanner` is at the directive."""
        with self._including(scanner, path):
            open_file(path).parse(lambda included: self._entries(included, scope))

    def include_text(self, name: str, text: str, scope: Dictionary) -> None:
        """Add entries to `scope` that stand in for the file `name` of OpenFOAM's etc folder."""
        self._entries(Scanner(Path("<etc>", name), memoryview(text.encode())), scope)

    @abstractmethod
    def _directive(self, scanner: Scanner, token: Token, scope: Dictionary) -> None:
        """Carry out a directive that stands among the entries."""

    @abstractmethod
    def _directive_value(self, scanner: Scanner, token: Token, scope: Dictionary) -> list[Any]:
        """The tokens that a directive inside a value stands for."""

    @contextmanager
    def _nested(self, scanner: Scanner) -> Iterator[None]:
        if self._depth >= MAX_NESTING:
            raise scanner.error(f"brackets and includes nest more than {MAX_NESTING} deep")
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1

    @contextmanager
    def _including(self, scanner: Scanner, path: Path) -> Iterator[None]:
        self._include_count += 1
        if path.resolve() in self._open_files:
            raise scanner.error(f"the includes form a loop through {path}")
        if self._include_count > _MAX_INCLUDES:
            raise scanner.error(f"more than {_MAX_INCLUDES} files are included")
        self._open_files.append(path.resolve())
        try:
            yield
        finally:
            self._open_files.pop()

    def _entries(self, scanner: Scanner, scope: Dictionary, until: tuple[str, ...] = ("",)) -> str:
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
        if keyword.kind == "macro" and (expanded := self._expand(scanner, keyword, scope)):
            key = str(expanded[0])
        if self._input_mode in ("default", "protect", "warn") and key in scope.entries:
            # The earlier entry stays, so this one is read into a dictionary that is thrown away.
            scope = Dictionary(scanner.path, scope.name, scope)
        start = scanner.peek()
        if start.is_mark("{"):
            if self._input_mode == "overwrite":
                scope.entries.pop(key, None)
            scanner.next()
            section = scope.open_section(key, scanner.path, is_pattern)
            entry = scope.entries[key]
            self._entries(scanner, section, until=("}",))
        else:
            tokens = self.value(scanner, scope, ";")
            if len(tokens) == 1 and isinstance(tokens[0], Dictionary):
                scope.open_section(key, scanner.path, is_pattern).merge(tokens[0])
            else:
                tokens = [self._unknown] if self._unknown else tokens
                scope.entries[key] = Entry(key, tokens, scanner.path, is_pattern)
            entry = scope.entries[key]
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
                is_label = token.text.lstrip("+-").isdigit() and len(token.text) < 19
                return [int(token.text) if is_label else float(token.text)]
            case "word" if token.text.startswith("List<") and token.text[5:-1] in ITEMS:
                if token.text == "List<bool>" and not scanner.encoding.binary:
                    # Its items may be words, so it is read as an ordinary list.
                    return []
                return [read_list(scanner, token.text[5:-1])]
            case "bracket":
                return [Bracket(token.text)]
            case "macro":
                return self._expand(scanner, token, scope)
            case "directive":
                return self._directive_value(scanner, token, scope)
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
        """The tokens of a macro: those of an entry, an environment variable or its default."""
        name = token.text[1:]
        if name.startswith("{{"):
            return [self._macros.evaluate(scanner, name[2:-2], scope, "${{ }}")]
        if name.startswith("{"):
            name = self._macros.substitute(scanner, name[1:-1], scope)
        name, has_default, default = name.partition(":-")
        span = slice(token.start, scanner.position)
        if (tokens := self._macros.copy(scanner, name, scope, span)) is not None:
            return tokens
        text = os.environ.get(name, default if has_default else None) if name else None
        if text is None:
            return [Unresolved(f"{token.text} is not defined")]
        return self.value(Scanner(scanner.path, memoryview(os.fsencode(text) + b"\n;")), scope, ";")
