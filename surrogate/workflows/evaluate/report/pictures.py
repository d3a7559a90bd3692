"""Maps of fields and their errors, and convergence curves. Matplotlib needs no display."""

from collections.abc import Mapping
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from adapters import Case
from adapters.case import PRESSURES, PointRows
from surrogate.models.prediction import Prediction
from surrogate.workflows.evaluate.comparison import STARTS

_MOST_CELLS = 60_000
_MOST_FIELDS = 3
_COLOURS = {"solver": "viridis", "error": "magma"}


def error_maps(predicted: Prediction, solved: Mapping[str, np.ndarray]) -> Figure | None:
    """Collective: on rank 0, the solver's fields beside the errors in them."""
    names = sorted(solved, key=lambda name: name not in ("U", "p", "T"))[:_MOST_FIELDS]
    case = predicted.case
    errors = {name: predicted[name] - solved[name] for name in names}
    if predicted.has_floating_pressure:
        for name in (name for name in names if name in PRESSURES):
            errors[name] -= case.ranks.sum(errors[name].sum()) / case.cell_count
    values = np.array([[_sizes(solved[name]), np.abs(_sizes(errors[name]))] for name in names])
    if isinstance(case, PointRows):
        values = case.to_cells(values.T).T
        case = case.cells
    outlines, cells = cell_outlines(case) if case.cell_count <= _MOST_CELLS else _section(case)
    if not case.ranks.sum(len(cells)):
        outlines, cells = _section(case)
    outlines, pairs = _gathered(case, outlines, values[..., cells])
    if not case.ranks.is_root or not outlines:
        return None
    low, high = _view(np.array([outline.mean(axis=0) for outline in outlines]))
    height = np.clip(4.2 * (high[1] - low[1]) / (high[0] - low[0]), 0.7, 2.6) + 0.45
    figure = Figure(figsize=(10, height * len(names)), layout="constrained")
    panels = figure.subplots(len(names), 2, squeeze=False)
    for name, pair, row in zip(names, pairs, panels, strict=True):
        for axes, sizes, (kind, colours) in zip(row, pair, _COLOURS.items(), strict=True):
            limits = np.percentile(sizes, [0.2, 99.8])
            drawn = _draw_cells(axes, f"{name}, {kind}", outlines, sizes, colours, limits)
            figure.colorbar(drawn, ax=axes, aspect=10)
            axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    return figure


def convergence_curves(row: dict[str, Any]) -> Figure:
    """Rank-local: each start's largest residual and drag, from a case's row."""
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
    return figure


def draw_comparison(case: Case, predicted: np.ndarray, solved: np.ndarray, path: Path) -> None:
    """Collective: the size of a predicted and of a solved velocity, and of their difference."""
    sizes = np.linalg.norm([predicted, solved, predicted - solved], axis=2)
    outlines, cells = cell_outlines(case)
    outlines, sizes = _gathered(case, outlines, sizes[:, cells])
    case.ranks.on_root(lambda: path.write_bytes(png(comparison_figure(outlines, sizes)[0], 130)))


def png(figure: Figure, dpi: int = 100) -> bytes:
    """Rank-local: the content of a PNG file."""
    figure.savefig(image := BytesIO(), format="png", dpi=dpi, metadata={"Software": None})
    return image.getvalue()


def cell_outlines(case: Case) -> tuple[list[np.ndarray], np.ndarray]:
    """Collective: polygons in the plane of a 2-D case, and the cell of each."""
    outlines, cells = [], [np.empty(0, int)]
    in_plane = case.axes
    for patch in (patch for patch in case.patches if patch.type == "empty"):
        front = np.flatnonzero(patch.faces.geometry[1][:, case.flat_axis] > 0)
        faces = patch.faces.select(front)
        outlines += np.split(faces.points[faces.vertices][:, in_plane], faces.offsets[1:])[:-1]
        cells.append(patch.cells[front])
    is_plane = case.flat_axis is not None and not np.ptp(case.bounds[:, case.flat_axis])
    if is_plane and (np.diff((corners := case.grid.cells).offsets) > 2).all():
        # By angle, since pixels and quadratic cells do not list their points in a ring.
        cell, places = corners.corners()[0], corners.points[corners.vertices][:, in_plane]
        angles = np.arctan2(*(places - case.centres[cell][:, in_plane]).T)
        outlines = np.split(places[np.lexsort((angles, cell))], corners.offsets[1:])[:-1]
        cells = [np.arange(len(outlines))]
    return outlines, np.concatenate(cells)


def comparison_figure(
    outlines: list[np.ndarray], sizes: np.ndarray
) -> tuple[Figure, list[PolyCollection]]:
    """Three panels, stacked for a long domain and otherwise side by side, and their cells.

    `sizes` is (3, outlines), in m/s: the prediction, the solver's result and their difference.
    """
    width, height = np.ptp(np.concatenate(outlines), axis=0)
    is_long = width > 3 * height
    figure = Figure(figsize=(10, 4.6) if is_long else (12, 3.1), layout="constrained")
    panels = figure.subplots(3, 1) if is_long else figure.subplots(1, 3)
    drawn: list[PolyCollection] = []
    titles = ("Prediction", "Solver", "Difference")
    for axes, title, values in zip(panels, titles, sizes, strict=True):
        colours, top = ("magma", values.max()) if len(drawn) == 2 else ("viridis", sizes[1].max())
        drawn.append(cells := _draw_cells(axes, title, outlines, values, colours, (0, top)))
        axes.margins(0)
        axes.autoscale_view()
        side, aspect = ("right", 8) if is_long else ("bottom", 30)
        figure.colorbar(cells, ax=axes, label="|U| in m/s", location=side, aspect=aspect, pad=0.02)
    return figure, drawn


def _draw_cells(
    axes: Any, title: str, outlines: list[np.ndarray], values: np.ndarray, colours: str, limits: Any
) -> PolyCollection:
    """Fill each outline by its value. `colours` names a colour map, and `limits` are its ends."""
    cells = PolyCollection(outlines, array=values, cmap=colours, clim=limits, antialiased=False)
    axes.set_aspect("equal")
    axes.set_title(title, parse_math=False)
    axes.set_axis_off()
    return axes.add_collection(cells)


def _gathered(
    case: Case, outlines: list[np.ndarray], values: np.ndarray
) -> tuple[list[np.ndarray], np.ndarray]:
    """Collective: the outlines of all ranks, and their values, joined along the last axis."""
    parts = case.ranks.gather_all((outlines, values))
    everywhere = [outline for part in parts for outline in part[0]]
    return everywhere, np.concatenate([part[1] for part in parts], -1)


def _section(case: Case) -> tuple[list[np.ndarray], np.ndarray]:
    """Collective: squares for the cells on a plane through the middle, along the longest side."""
    volumes, (low, high) = case.volumes, case.bounds
    # The points of a cloud have no size, so each gets an equal part of the space that they span.
    if not case.has_setup and not case.ranks.sum(len(case.grid.cells.vertices) - len(volumes)):
        volumes = volumes * np.prod((high - low)[high > low]) / case.cell_count
    sizes = np.cbrt(volumes)
    if (across := case.flat_axis) is None:
        across = int(np.argsort(high - low, kind="stable")[1])
        distances = np.abs(case.centres[:, across] - (low + high)[across] / 2)
        cells = np.flatnonzero(distances < 0.6 * sizes)
    else:
        cells, sizes = np.arange(len(sizes)), np.sqrt(volumes / ((high - low)[across] or 1))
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
