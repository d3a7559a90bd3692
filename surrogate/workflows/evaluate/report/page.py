"""The report of `evaluate`: one HTML file that needs no other, and runs no script."""

from base64 import b64encode
from html import escape
from pathlib import Path
from typing import Any

from adapters import InputError
from adapters.files import check_writable, replace_file
from surrogate.models.model import Model, Score
from surrogate.workflows.evaluate.report.pictures import convergence_curves, error_maps, png
from surrogate.workflows.evaluate.report.tables import Table, evaluation_tables

_MOST_PICTURED = 12
_IMAGE = '<img alt="{}" src="data:image/png;base64,{}">'
_STYLE = """
body { font: 15px/1.4 system-ui, sans-serif; max-width: 64em; margin: 2em auto; padding: 0 1em }
table { border-collapse: collapse } td, th { padding: .15em .8em; text-align: right }
td:first-child, th:first-child { text-align: left; padding-left: 0 }
tr { border-bottom: 1px solid #ddd } img { max-width: 100% } .warning { color: #a40 }
"""


class Page:
    """Collects the pictures of each case. Raises `InputError` at once if `path` will not do."""

    def __init__(self, path: Path, model: Model) -> None:
        if path.suffix.lower() not in (".html", ".htm"):
            raise InputError(path, "the report's name must end in .html")
        check_writable(path)
        self.path, self.model, self.sections = path, model, list[str]()

    def draw(self, score: Score, row: dict[str, Any]) -> None:
        """Collective: add the pictures of one case, whose `row` is as `evaluate` reports it."""
        if len(self.sections) == _MOST_PICTURED:
            return
        figures = {"Error maps": error_maps(score.prediction, score.solved)}
        if "cold" in row and score.prediction.case.ranks.is_root:
            figures["Convergence curves"] = convergence_curves(row)
        tags = (_IMAGE.format(alt, b64encode(png(f)).decode()) for alt, f in figures.items() if f)
        self.sections.append(f"<h2>{escape(row['case'])}</h2>{''.join(tags)}")

    def write(self, result: dict[str, Any]) -> None:
        """Rank-local: write the page, with the tables of what `evaluate` returns."""
        title, cases = f"Evaluation of {escape(self.model.name)}", result["cases"]
        lead = f"{self.model.architecture} on {len(cases)} cases. Errors are relative L2."
        if "starts" in result:
            lead += (
                " Seconds include making the start, and for the warm one Python's start-up. A run"
                " that fails or ends elsewhere is charged for a cold run as well."
            )
        if len(cases) > _MOST_PICTURED:
            lead += f" The first {_MOST_PICTURED} cases are pictured."
        tables = evaluation_tables(result)
        warnings = [f"{row['case']}: {warning}" for row in cases for warning in row["warnings"]]
        warnings += [row["error"] for row in result.get("failed", [])]
        parts = [
            f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>',
            f"<style>{_STYLE}</style><h1>{title}</h1><p>{lead}</p>",
            *(f'<p class="warning">{escape(warning)}</p>' for warning in warnings),
            *(f"<h2>{name}</h2>{_as_html(rows)}" for name, rows in tables.items()),
            *(f"<p>{escape(note)}</p>" for note in result.get("notes", [])),
            *self.sections,
            "</html>",
        ]
        replace_file(self.path, "\n".join(parts).encode(errors="replace"))


def _as_html(rows: Table) -> str:
    lines = ["".join(f"<th>{escape(cell)}</th>" for cell in rows[0])]
    lines += ["".join(f"<td>{escape(cell)}</td>" for cell in row) for row in rows[1:]]
    return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"
