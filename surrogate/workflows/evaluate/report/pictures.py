"""Pictures of 2-D cases. Matplotlib draws them, so they need no display and no OpenGL."""

from pathlib import Path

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


def comparison_figure(
    outlines: list[np.ndarray], sizes: np.ndarray
) -> tuple[Figure, list[PolyCollection]]:
    """Three panels, one above the other for a long domain and side by side for another."""
    width, height = np.ptp(np.concatenate(outlines), axis=0)
    is_long = width > 3 * height
    figure = Figure(figsize=(10, 4.6) if is_long else (12, 3.1), layout="constrained")
    panels = figure.subplots(3, 1) if is_long else figure.subplots(1, 3)
    drawn: list[PolyCollection] = []
    for axes, title, values in zip(
        panels, ("Prediction", "Solver", "Difference"), sizes, strict=True
    ):
        colours, top = ("magma", values.max()) if len(drawn) == 2 else ("viridis", sizes[1].max())
        cells = PolyCollection(
            outlines, array=values, cmap=colours, clim=(0, top), antialiased=False
        )
        drawn.append(axes.add_collection(cells))
        axes.margins(0)
        axes.autoscale_view()
        axes.set(aspect="equal", title=title)
        axes.set_axis_off()
        side, aspect = ("right", 8) if is_long else ("bottom", 30)
        figure.colorbar(cells, ax=axes, label="|U| in m/s", location=side, aspect=aspect, pad=0.02)
    return figure, drawn
