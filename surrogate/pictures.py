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
    case.ranks.on_root(
        lambda: _draw(
            [o for part in parts for o in part[0]], np.hstack([p[1] for p in parts]), path
        )
    )


def cell_outlines(case: Case) -> tuple[list[np.ndarray], np.ndarray]:
    """Rank-local: polygons in the plane of a 2-D case, and the cell of each."""
    outlines, cells = [], [np.empty(0, int)]
    in_plane = [axis for axis in range(3) if axis != case.flat_axis]
    for patch in (patch for patch in case.patches if patch.type == "empty"):
        front = np.flatnonzero(patch.faces.geometry[1][:, case.flat_axis] > 0)
        faces = patch.faces.select(front)
        outlines += np.split(faces.points[faces.vertices][:, in_plane], faces.offsets[1:])[:-1]
        cells.append(patch.cells[front])
    return outlines, np.concatenate(cells)


def _draw(outlines: list[np.ndarray], sizes: np.ndarray, path: Path) -> None:
    figure = Figure(figsize=(10, 4.6), layout="constrained")
    titles = ("Prediction", "Solver", "Difference")
    for axes, title, values in zip(figure.subplots(3), titles, sizes, strict=True):
        is_difference = title == titles[2]
        colours, top = ("magma", values.max()) if is_difference else ("viridis", sizes[1].max())
        cells = PolyCollection(
            outlines, array=values, cmap=colours, clim=(0, top), antialiased=False
        )
        axes.add_collection(cells)
        axes.margins(0)
        axes.autoscale_view()
        axes.set(aspect="equal", title=title)
        axes.set_axis_off()
        figure.colorbar(cells, ax=axes, label="|U| in m/s", aspect=8, pad=0.01)
    figure.savefig(path, dpi=130, metadata={"Software": None})
