"""Pictures of 2-D cases. Matplotlib draws them, so they need no display and no OpenGL."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from adapters import Case


def draw_comparison(case: Case, predicted: np.ndarray, solved: np.ndarray, path: Path) -> None:
    """Collective: the size of a predicted and of a solved velocity, and of their difference."""
    sizes = np.linalg.norm([predicted, solved, predicted - solved], axis=2)
    outlines, cells = cell_outlines(case)
    parts = case.ranks.gather_all((outlines, sizes[:, cells]))

    def draw() -> None:
        everywhere = [outline for part in parts for outline in part[0]]
        figure, _ = comparison_figure(everywhere, np.hstack([part[1] for part in parts]))
        figure.savefig(path, dpi=130, metadata={"Software": None})

    case.ranks.on_root(draw)


def cell_outlines(case: Case) -> tuple[list[np.ndarray], np.ndarray]:
    """Rank-local: polygons in the plane of a 2-D case, and the cell of each."""
    outlines, cells = [], [np.empty(0, int)]
    in_plane = case.axes
    for patch in (patch for patch in case.patches if patch.type == "empty"):
        front = np.flatnonzero(patch.faces.geometry[1][:, case.flat_axis] > 0)
        faces = patch.faces.select(front)
        outlines += np.split(faces.points[faces.vertices][:, in_plane], faces.offsets[1:])[:-1]
        cells.append(patch.cells[front])
    return outlines, np.concatenate(cells)


def draw_cells(
    axes: Any, title: str, outlines: list[np.ndarray], values: np.ndarray, colours: str, limits: Any
) -> PolyCollection:
    """Fill each outline by its value. `colours` names a colour map, and `limits` are its ends."""
    cells = PolyCollection(outlines, array=values, cmap=colours, clim=limits, antialiased=False)
    axes.set_aspect("equal")
    axes.set_title(title, parse_math=False)
    axes.set_axis_off()
    return axes.add_collection(cells)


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
        drawn.append(cells := draw_cells(axes, title, outlines, values, colours, (0, top)))
        axes.margins(0)
        axes.autoscale_view()
        side, aspect = ("right", 8) if is_long else ("bottom", 30)
        figure.colorbar(cells, ax=axes, label="|U| in m/s", location=side, aspect=aspect, pad=0.02)
    return figure, drawn
