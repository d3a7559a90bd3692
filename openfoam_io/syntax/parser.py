"""Reading a dictionary with its directives: #include, #eval, #if and the others."""

import os
from pathlib import Path
from typing import Any

from openfoam_io.runtime.parse_cache import remembered
from openfoam_io.syntax.dictionary import FALSE, Dictionary, Unresolved, first_unresolved, matches
from openfoam_io.syntax.entries import EntryParser
from openfoam_io.syntax.files import open_file
from openfoam_io.syntax.functions import force_template, include_function
from openfoam_io.syntax.includes import CONSTRAINT_TYPES, etc_path, included_path
from openfoam_io.syntax.scanner import Scanner, Token

_INCLUDES = ("include", "includeIfPresent", "sinclude", "includeEtc", "sincludeEtc")
_INPUT_MODES = ("default", "merge", "overwrite", "warn", "error", "protect")
_BRANCH_ENDS = ("elif", "else", "endif")


def read_dictionary(path: Path, case: Path | None = None, block: int | None = None) -> Dictionary:
    """Read a dictionary file, with its macros and directives expanded.

    `case` is the folder that `$FOAM_CASE` and `<case>` stand for, by default the one above the
    file's. `block` chooses a rank's part of a collated file. Raises `InputError` if the file is
    missing or not valid.
    """
    case = case or path.absolute().parent.parent
    return remembered(
        (path, case, block), lambda: open_file(path, block).parse(Parser(case).document)
    )


class Parser(EntryParser):
    """Carries out directives as OpenFOAM does while it reads, but never compiles or runs code.

    A value that would need code is `Unresolved`, and a dictionary that may lack entries for that
    reason has a `gap`. Either is an error only once the value is used.
    """

    def _directive(self, scanner: Scanner, token: Token, scope: Dictionary) -> None:
        if token.text in _INCLUDES:
            self._include(scanner, token, scope)
        elif token.text == "includeFunc":
            include_function(self, scanner, scope)
        elif token.text in ("if", "ifeq"):
            self._conditional(scanner, token.text, scope)
        elif token.text == "inputMode":
            self._input_mode = _argument(scanner).replace("default", "merge")
        elif token.text in _INPUT_MODES:
            usual, self._input_mode = self._input_mode, token.text
            self._entry(scanner, _operand(scanner), scope)
            self._input_mode = usual
        elif token.text == "remove":
            for name in _argument(scanner).split():
                for key in [key for key in scope if matches(name.strip('"'), key, scanner.path)]:
                    del scope.entries[key]
        else:
            _argument(scanner)
            if scanner.peek().is_mark("("):
                scanner.enclosed(b"(")
            scope.gap = f"#{token.text} is never run by foam-surrogate"

    def _directive_value(self, scanner: Scanner, token: Token, scope: Dictionary) -> list[Any]:
        if token.text in ("eval", "calc"):
            # A number before the expression is the size of the result.
            if scanner.peek().kind == "number":
                scanner.next()
            return [self._macros.evaluate(scanner, _argument(scanner), scope, f"#{token.text}")]
        if token.text == "neg":
            match self._tokens(scanner, _operand(scanner), scope):
                case [int() | float() as number]:
                    return [-number]
        elif token.text not in _INCLUDES:
            _argument(scanner)
        elif path := self._include_path(scanner, token, scope):
            with self._including(scanner, path):
                file = open_file(path)
                body = memoryview(bytes(file.data[file.body :]) + b"\n)")
                return self.value(Scanner(file.path, body), scope, ")")
        return [Unresolved(f"it comes from #{token.text}, which is never run by foam-surrogate")]

    def _include_path(self, scanner: Scanner, token: Token, scope: Dictionary) -> Path | None:
        """The file to read, or None where it may be absent and is."""
        name = self._macros.substitute(scanner, _argument(scanner), scope)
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
                scope.open_section(kind, scanner.path).set_word("type", kind, scanner.path)
            # The real file uses $internalField, which whoever edits the field must know.
            self._macros.copy(scanner, "internalField", scope)
        elif path is not None:
            self.include_file(scanner, path, scope)
        elif token.text.endswith("Etc") and (text := force_template(name)):
            self.include_text(name, text, scope)
        elif token.text == "includeEtc":
            scope.gap = f'#includeEtc "{name}" needs OpenFOAM\'s environment to be active'

    def _conditional(self, scanner: Scanner, directive: str, scope: Dictionary) -> None:
        """Read the first branch that holds; after an unknown condition, read every branch."""
        outer, taken = self._unknown, False
        while directive != "endif":
            count = {"else": 0, "ifeq": 2}.get(directive, 1)
            operands = [self._tokens(scanner, _operand(scanner), scope) for _ in range(count)]
            if unresolved := first_unresolved(operands):
                self._unknown = Unresolved(f"it stands under an #if, and {unresolved.reason}")
            is_known = self._unknown is outer
            if not taken and (not is_known or _holds(directive, operands)):
                directive = self._entries(scanner, scope, _BRANCH_ENDS)
                taken = is_known
            else:
                directive = _skip_branch(scanner)
        self._unknown = outer


def _operand(scanner: Scanner) -> Token:
    token = scanner.next()
    if token.kind in ("end", "mark") or (token.kind == "directive" and token.text == "neg"):
        raise scanner.unexpected(token, "a value")
    return token


def _argument(scanner: Scanner) -> str:
    """A directive's argument as text: one token, or all that stands in brackets."""
    if (token := scanner.peek()).is_mark("{") or token.is_mark("("):
        return scanner.enclosed(token.text.encode())
    return _operand(scanner).text


def _holds(directive: str, operands: list[list[Any]]) -> bool:
    tokens = [token for operand in operands for token in operand]
    words = [token if isinstance(token, int | float | str) else None for token in tokens]
    return words[:1] == words[-1:] if directive == "ifeq" else all(w not in FALSE for w in words)


def _skip_branch(scanner: Scanner) -> str:
    """Skip to the directive that ends this branch, and return its name."""
    depth = 0
    while (token := scanner.next()).kind != "end":
        if token.kind == "directive":
            if depth == 0 and token.text in _BRANCH_ENDS:
                return token.text
            depth += {"if": 1, "ifeq": 1, "endif": -1}.get(token.text, 0)
    raise scanner.unexpected(token, "#endif")
