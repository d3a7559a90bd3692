"""`sweep`: solving the designs side by side, and training on the results meanwhile."""

import os
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch

from adapters import InputError
from adapters.files.journal import Journal
from adapters.files.output import write_csv
from adapters.foam.flow.reference import Reference
from adapters.foam.running.children import working_in
from adapters.foam.running.parameters import Parameter, Value
from adapters.foam.running.template import Template
from surrogate.workflows.sweep.designs import check_names
from surrogate.workflows.sweep.jobs import MODEL, Jobs
from surrogate.workflows.sweep.solving import Row, Solving

TABLE = "sweep.csv"


def sweep(
    template: str | os.PathLike[str],
    folder: str | os.PathLike[str],
    designs: Mapping[str, Mapping[str, Value]],
    *,
    jobs: int | None = None,
    cold: bool = False,
    mesh: str | None = None,
    mesh_only: bool = False,
    parallel: bool = False,
    table: bool = True,
    progress: Callable[[str], None] = lambda _: None,
    **reference: Any,
) -> dict[str, Any]:
    """Rank-local: make and solve a case in `folder` for each name, with its values by FILE:ENTRY.

    `mesh` names the template's meshing script, and `parallel` adds decomposePar to it. With `cold`
    nothing is trained. `reference` goes to `adapters.summarise`. A second call resumes the first.
    """
    started, folder = time.monotonic(), Path(folder)
    Reference(**reference)
    # The journal is JSON, which takes no arrays.
    reference = {name: np.asarray(value).tolist() for name, value in reference.items()}
    source = Template(Path(template), mesh, parallel)
    if folder.resolve().is_relative_to(source.root.resolve()):
        raise InputError(folder, "lies in the template, which is never changed")
    check_names(list(designs), folder)
    resolved = _resolved(designs, source.root)
    values = {name: {p.name: x for p, x in own.items()} for name, own in resolved.items()}
    task = {"designs": values, "template": source.fingerprint(), "reference": reference}
    with working_in(folder, progress) as children:
        outputs = [folder / name for name in (*designs, MODEL, TABLE)]
        journal = Journal(folder / ".sweep.json", task, outputs, _may_change)
        solving = Solving(source, children, reference, mesh_only)
        run = Jobs(folder, resolved, solving, journal, jobs, not cold, progress)
        threads = torch.get_num_threads()
        # Training and prediction take the place of one solver, not of all.
        torch.set_num_threads(1)
        try:
            run.finish()
        finally:
            torch.set_num_threads(threads)
            rows = [{"case": n, **values[n], **run.rows[n]} for n in designs if n in run.rows]
            if table and rows:
                write_csv(folder / TABLE, rows)
    return {
        "cases": rows,
        "csv": str(folder / TABLE) if table else None,
        "model": str(folder / MODEL) if run.model else None,
        "training_seconds": round(sum(own["seconds"] for own in run.rounds), 1),
        "seconds": round(time.monotonic() - started, 1),
        "warnings": run.warnings + _twins(rows, values),
    }


def _resolved(
    designs: Mapping[str, Mapping[str, Value]], template: Path
) -> dict[str, dict[Parameter, Value]]:
    first = next(iter(designs.values()), None)
    if first is None or any(design.keys() != first.keys() for design in designs.values()):
        raise InputError("designs", "give at least one, and the same entries in each")
    parameters = {name: Parameter.named(name, template) for name in first}
    if len(set(parameters.values())) < len(parameters):
        raise InputError(template, "one entry is varied twice, under two spellings")
    for name, parameter in parameters.items():
        parameter.edited(template, first[name])
    return {name: {p: own[n] for n, p in parameters.items()} for name, own in designs.items()}


def _may_change(state: dict[str, Any]) -> tuple[str, ...]:
    """Until a case has succeeded, its set-up can be mended."""
    has_results = any(
        "error" not in row and "time" in row for row in state.get("rows", {}).values()
    )
    return () if has_results else ("template", "reference")


def _twins(rows: list[Row], designs: Mapping[str, Any]) -> list[str]:
    """Warns where a varied entry has no effect, such as a value that is only a placeholder."""
    first: dict[str, str] = {}
    for row in (row for row in rows if row.get("forces", {}).get("patches")):
        twin = first.setdefault(repr((row["forces"], row["averages"])), row["case"])
        if designs[twin] != designs[row["case"]]:
            return [f"{twin} and {row['case']} give the same results; is the right entry varied?"]
    return []
