"""What a command prints. Only rank 0 speaks, and users' names are never read as markup."""

import json
import sys
from collections.abc import Sequence
from typing import Any


class Output:
    def __init__(self, speaks: bool, as_json: bool) -> None:
        self.speaks, self.as_json = speaks, as_json

    def progress(self, text: str) -> None:
        if self.speaks:
            print(text, file=sys.stderr, flush=True)

    def warn(self, warnings: Sequence[str], about: object = None) -> None:
        for warning in warnings:
            self.progress(f"warning: {about}: {warning}" if about else f"warning: {warning}")

    def result(self, document: dict[str, Any], *lines: str) -> None:
        """The outcome, as one JSON document or as lines for a person."""
        if self.speaks:
            print(json.dumps(document, indent=1) if self.as_json else "\n".join(lines), flush=True)


def table(rows: Sequence[Sequence[object]]) -> str:
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def percentages(errors: dict[str, float]) -> str:
    return ", ".join(f"{name} {error:.2%}" for name, error in errors.items())
