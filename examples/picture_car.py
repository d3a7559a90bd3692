"""Draw a car's predicted wall pressure and streamlines beside the solver's.

The case is a solved one from `make_family.py car`. On a machine without a display, put `xvfb-run`
before the command:

    python examples/picture_car.py car.model runs/unseen/car00 car.png
"""

import argparse
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyvista

import adapters
import surrogate
from adapters.vtk import Step

PRESSURE_BAR = {
    "title": "pressure coefficient\n",
    "n_labels": 5,
    "fmt": "%.1f",
    "position_x": 0.3,
    "position_y": 0.03,
    "width": 0.4,
    "height": 0.12,
    "title_font_size": 20,
    "label_font_size": 18,
}


def as_meshes(
    case: adapters.Case, fields: Mapping[str, np.ndarray]
) -> tuple[pyvista.UnstructuredGrid, pyvista.PolyData]:
    """The cells and the car's surface, with U and p at their points."""
    step = Step(case, 0)
    for name in ("U", "p"):
        step.add(name, fields[name], 0, predicted=True)
    with tempfile.TemporaryDirectory() as folder:
        with adapters.open_series(Path(folder, "flow.pvd"), case.ranks) as series:
            series.add(step)
        cells = pyvista.read(Path(folder, "flow.pvd")).combine()
        patches = pyvista.read(Path(folder, "flow.patches.pvd"))[0]
    car = pyvista.MultiBlock([patches["car"]]).combine().extract_surface(algorithm=None)
    return cells.cell_data_to_point_data(), car.cell_data_to_point_data()


def draw(
    plotter: pyvista.Plotter,
    title: str,
    case: adapters.Case,
    fields: Mapping[str, np.ndarray],
    forces: dict,
) -> None:
    cells, car = as_meshes(case, fields)
    car["Cp"] = car["p"] / (forces["speed"] ** 2 / 2)
    style = {"cmap": "RdBu_r", "clim": (-1, 1), "ambient": 0.35, "diffuse": 0.7, "specular": 0.2}
    plotter.add_mesh(car, scalars="Cp", smooth_shading=True, scalar_bar_args=PRESSURE_BAR, **style)

    # A rake ahead of the nose, whose lines pass over the roof and along the near side.
    seeds = [(-0.25, -0.004, z) for z in np.linspace(0.2, 0.38, 6)]
    seeds += [(-0.25, -0.07, z) for z in np.linspace(0.09, 0.24, 6)]
    # In polyhedra, VTK sends some streamlines straight on, whatever the flow does.
    lines = cells.triangulate().streamlines_from_source(
        pyvista.PolyData(np.array(seeds)),
        "U",
        integration_direction="forward",
        max_length=1.65,
    )
    plotter.add_mesh(lines.tube(radius=0.0016), color="#404040")
    road = pyvista.Plane(center=(0.6, 0, 0), i_size=1.6, j_size=0.6)
    plotter.add_mesh(road, color="#ececec", lighting=False)
    plotter.add_text(
        f"{title}: Cd = {forces['drag_coefficient']:.4f}", position="upper_edge", font_size=10
    )
    plotter.camera_position = [(-0.6, -1.75, 0.9), (0.5, 0, 0.12), (0, 0, 1)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", type=Path)
    parser.add_argument("case", type=Path)
    parser.add_argument("picture", type=Path, help="the PNG file to write")
    options = parser.parse_args()

    case = adapters.open_case(options.case)
    # The network alone, since smoothing is a step of a solver.
    prediction = replace(surrogate.load(options.model), smooths=False).predict(case)
    solved = case.finite_fields(["U", "p"], case.solved_time())
    plotter = pyvista.Plotter(shape=(1, 2), off_screen=True, window_size=(1600, 560), border=False)
    draw(plotter, "Prediction", case, prediction, prediction.summary()["forces"])
    plotter.subplot(0, 1)
    draw(plotter, "OpenFOAM", case, solved, adapters.summarise(case)["forces"])
    plotter.enable_anti_aliasing("ssaa")
    plotter.screenshot(options.picture)


if __name__ == "__main__":
    main()
