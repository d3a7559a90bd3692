"""The report of `evaluate`: one HTML file that needs no other, and runs no script."""

from collections.abc import Mapping
from html import escape
from pathlib import Path
from typing import Any

import numpy as np

from adapters import Case, InputError
from adapters.files.output import check_writable, replace_file
from surrogate.models.model import Model
from surrogate.workflows.evaluate.report.figures import convergence_curves, error_maps
from surrogate.workflows.evaluate.report.tables import Table, evaluation_tables

_MOST_PICTURED = 12
_STYLE = """
body { font: 15px/1.4 system-ui, sans-serif; max-width: 64em; margin: 2em auto; padding: 0 1em }
table { border-collapse: collapse } td, th { padding: .15em .8em; text-align: right }
td:first-child, th:first-child { text-align: left; padding-left: 0 }
tr { border-bottom: 1px solid #ddd } img { max-width: 100% } .warning { color: #a40 }
"""


class Page:
    def __init__(self, path: Path, model: Model) -> None:
        if path.suffix.lower() not in (".html", ".htm"):
            raise InputError(path, "the report's name must end in .html")
        check_writable(path)
        self.path, self.model, self.sections = path, model, list[str]()

    def draw(
        self,
        case: Case,
        row: dict[str, Any],
        predicted: Mapping[str, np.ndarray],
        solved: Mapping[str, np.ndarray],
    ) -> None:
        """Collective."""
        if len(self.sections) == _MOST_PICTURED:
            return
        images = {"Error maps": error_maps(case, predicted, solved)}
        if "cold" in row and case.ranks.is_root:
            images["Convergence curves"] = convergence_curves(row)
        tags = (
            f'<img alt="{alt}" src="data:image/png;base64,{png}">'
            for alt, png in images.items()
            if png
        )
        self.sections.append(f"<h2>{escape(row['case'])}</h2>{''.join(tags)}")

    def write(self, found: dict[str, Any]) -> None:
        title, cases = f"Evaluation of {escape(self.model.name)}", found["cases"]
        lead = f"{self.model.architecture} on {len(cases)} cases. Errors are relative L2."
        if "starts" in found:
            lead += (
                " Seconds include making the start, with Python's start-up for ours. A run that"
                " fails or ends elsewhere counts with a cold one."
            )
        if len(cases) > _MOST_PICTURED:
            lead += f" The first {_MOST_PICTURED} cases are pictured."
        parts = [
            f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>',
            f"<style>{_STYLE}</style><h1>{title}</h1><p>{lead}</p>",
            *(
                f'<p class="warning">{escape(row["case"])}: {escape(warning)}</p>'
                for row in cases
                for warning in row["warnings"]
            ),
            *(f'<p class="warning">{escape(row["error"])}</p>' for row in found.get("failed", [])),
            *(
                f"<h2>{name}</h2>{_as_html(rows)}"
                for name, rows in evaluation_tables(found).items()
            ),
            *self.sections,
            "</html>",
        ]
        replace_file(self.path, "\n".join(parts).encode(errors="replace"))


def _as_html(rows: Table) -> str:
    tags = ["th", *["td"] * (len(rows) - 1)]
    lines = (
        "".join(f"<{t}>{escape(c)}</{t}>" for c in row) for t, row in zip(tags, rows, strict=True)
    )
    return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"
