"""The pictures of a report: maps of the error, and the solver's convergence."""

import base64
import io
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from adapters import Case
from adapters.case import PRESSURES
from surrogate.models.prediction import Prediction
from surrogate.workflows.evaluate.comparison import STARTS
from surrogate.workflows.evaluate.report.pictures import cell_outlines, draw_cells

_MOST_CELLS = 60_000
_MOST_FIELDS = 3
_COLOURS = {"solver": "viridis", "error": "magma"}


def error_maps(predicted: Prediction, solved: Mapping[str, np.ndarray]) -> str | None:
    """Collective: on rank 0, a PNG in base 64 of the solver's fields beside the errors in them."""
    names = sorted(solved, key=lambda name: name not in ("U", "p", "T"))[:_MOST_FIELDS]
    case = predicted.case
    outlines, cells = cell_outlines(case) if case.cell_count <= _MOST_CELLS else _section(case)
    if not case.ranks.sum(len(cells)):
        outlines, cells = _section(case)
    errors = {name: predicted[name] - solved[name] for name in names}
    if predicted.has_floating_pressure:
        for name in (name for name in names if name in PRESSURES):
            errors[name] -= case.ranks.sum(errors[name].sum()) / case.cell_count
    values = [[_sizes(solved[name][cells]), np.abs(_sizes(errors[name][cells]))] for name in names]
    parts = case.ranks.gather_all((outlines, np.array(values)))
    if not case.ranks.is_root or not (outlines := [shape for part in parts for shape in part[0]]):
        return None
    low, high = _view(np.array([outline.mean(axis=0) for outline in outlines]))
    height = np.clip(4.2 * (high[1] - low[1]) / (high[0] - low[0]), 0.7, 2.6) + 0.45
    figure = Figure(figsize=(10, height * len(names)), layout="constrained")
    panels = figure.subplots(len(names), 2, squeeze=False)
    pairs = np.concatenate([part[1] for part in parts], -1)
    for name, pair, row in zip(names, pairs, panels, strict=True):
        for axes, sizes, (kind, colours) in zip(row, pair, _COLOURS.items(), strict=True):
            limits = np.percentile(sizes, [0.2, 99.8])
            drawn = draw_cells(axes, f"{name}, {kind}", outlines, sizes, colours, limits)
            figure.colorbar(drawn, ax=axes, aspect=10)
            axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    return _encoded(figure)


def convergence_curves(row: dict[str, Any]) -> str:
    """Rank-local: a PNG in base 64 of each start's largest residual and drag, from a case's row."""
    has_drag = "drag" in row["cold"]
    figure = Figure(figsize=(10, 3), layout="constrained")
    panels = figure.subplots(1, 2 if has_drag else 1, squeeze=False)[0]
    for start in (start for start in STARTS if start in row and row[start]["residuals"]):
        series = row[start]["residuals"].values()
        count, colour = max(map(len, series)), f"C{STARTS.index(start)}"
        largest = np.max([values for values in series if len(values) == count], axis=0)
        panels[0].semilogy(np.arange(count) + 1, largest, colour, label=start)
        if has_drag and (drag := row[start].get("drag")):
            off = 100 * (np.array(drag) / (row["cold"]["drag"][-1] or 1) - 1)
            panels[1].plot(np.arange(len(off)) + 1, off, colour)
    panels[0].set(xlabel="iteration", ylabel="largest residual")
    panels[0].legend()
    if has_drag:
        panels[1].set(xlabel="iteration", ylabel="drag against the cold result, %", ylim=(-10, 10))
        panels[1].axhspan(-1, 1, color="0.9")
    return _encoded(figure)


def _section(case: Case) -> tuple[list[np.ndarray], np.ndarray]:
    """Collective: squares for the cells on a plane through the middle, along the longest side."""
    sizes, (low, high) = np.cbrt(case.volumes), case.bounds
    if (across := case.flat_axis) is None:
        across = int(np.argsort(high - low, kind="stable")[1])
        distances = np.abs(case.centres[:, across] - (low + high)[across] / 2)
        cells = np.flatnonzero(distances < 0.6 * sizes)
    else:
        cells, sizes = np.arange(len(sizes)), np.sqrt(case.volumes / ((high - low)[across] or 1))
    cells = cells[:: max(1, int(case.ranks.sum(len(cells))) // _MOST_CELLS)]
    cells = cells[np.argsort(-sizes[cells])]
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * 0.55
    centres = np.delete(case.centres[cells], across, axis=1)
    return list(centres[:, None] + corners * sizes[cells, None, None]), cells


def _view(centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where most cells are, which leaves out a far field."""
    low, high = np.percentile(centres, [15, 85], axis=0)
    margin = 0.75 * (high - low) + 1e-12
    low = np.maximum(low - margin, centres.min(axis=0) - 1e-12)
    return low, np.minimum(high + margin, centres.max(axis=0))


def _sizes(values: np.ndarray) -> np.ndarray:
    return values if values.ndim == 1 else np.linalg.norm(values, axis=1)


def _encoded(figure: Figure) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=100, metadata={"Software": None})
    return base64.b64encode(image.getvalue()).decode()
