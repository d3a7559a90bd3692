"""`sweep`: solving the designs side by side, and training on the results meanwhile."""

import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch

from adapters import InputError
from adapters.files import write_csv
from adapters.foam import Reference
from adapters.foam.running import Design, Parameter, Processes, Template, Value
from openfoam_io import CodedWarning, ProgressCallback
from surrogate.workflows.sweep.designs import check_names
from surrogate.workflows.sweep.dispatcher import MODEL, Dispatcher
from surrogate.workflows.sweep.jobs import Settings
from surrogate.workflows.sweep.state import CaseResult, SweepState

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
    progress: ProgressCallback = lambda _: None,
    **reference: Any,
) -> dict[str, Any]:
    """Rank-local: make and solve a case in `folder` for each name, with its values by FILE:ENTRY.

    `jobs` cases run side by side, by default enough to fill the cores. `mesh` names the template's
    meshing script, and `parallel` adds decomposePar to it. With `cold` nothing is trained, with
    `mesh_only` nothing is solved, and without `table` sweep.csv is not written. `reference` has the
    keywords of `adapters.summarise`. A second call resumes the first.

    Returns what `sweep --json` prints. A case that fails has an `error` there, and the rest go on.
    Raises `InputError` for a template, a design or a folder that cannot be used.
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
    values = {name: {p.name: x for p, x in design.items()} for name, design in resolved.items()}
    task = {"designs": values, "template": source.fingerprint(), "reference": reference}
    settings, processes = Settings(source, folder, resolved, reference, mesh_only), Processes()
    with processes.working_in(folder, progress):
        outputs = [folder / name for name in (*designs, MODEL, TABLE)]
        state = SweepState(folder / ".sweep.json", task, outputs)
        dispatcher = Dispatcher(settings, state, processes, jobs, not cold, progress)
        threads = torch.get_num_threads()
        # Training and prediction take the place of one solver, not of all.
        torch.set_num_threads(1)
        try:
            dispatcher.run()
        finally:
            torch.set_num_threads(threads)
            results = {name: state.results[name] for name in designs if name in state.results}
            rows = [{"case": name, **values[name], **results[name].as_row()} for name in results]
            if table and rows:
                write_csv(folder / TABLE, rows)
    return {
        "cases": rows,
        "csv": str(folder / TABLE) if table else None,
        "model": str(folder / MODEL) if dispatcher.model else None,
        "training_seconds": round(sum(training.seconds for training in state.rounds), 1),
        "seconds": round(time.monotonic() - started, 1),
        "warnings": dispatcher.warnings + _twins(results, resolved),
    }


def _resolved(designs: Mapping[str, Mapping[str, Value]], template: Path) -> dict[str, Design]:
    first = next(iter(designs.values()), None)
    if first is None or any(design.keys() != first.keys() for design in designs.values()):
        raise InputError("designs", "give at least one, and the same entries in each")
    parameters = {name: Parameter.named(name, template) for name in first}
    if len(set(parameters.values())) < len(parameters):
        raise InputError(template, "one entry is varied twice, under two spellings")
    for name, parameter in parameters.items():
        parameter.edited(template, first[name])
    return {name: {p: designs[name][n] for n, p in parameters.items()} for name in designs}


def _twins(results: dict[str, CaseResult], designs: dict[str, Design]) -> list[CodedWarning]:
    """Warns where a varied entry has no effect, such as a value that is only a placeholder."""
    first: dict[str, str] = {}
    for name, result in results.items():
        if result.summary and result.summary["forces"]["patches"]:
            twin = first.setdefault(repr([result.summary[k] for k in ("forces", "averages")]), name)
            if designs[twin] != designs[name]:
                text = f"{twin} and {name} give the same results; is the right entry varied?"
                return [CodedWarning("same-results", text)]
    return []
