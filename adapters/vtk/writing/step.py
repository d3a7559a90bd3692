"""One time step, ready for a writer."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from adapters.case import Case, PointRows
from adapters.geometry import to_vtk_order
from openfoam_io import InputError

# Field data that marks a prediction, so that it is never taken for a solver's results.
PREDICTED = "predicted_by_foam_surrogate"
# And that of a run whose times are only iterations.
STEADY = "steady_run"
# And that of a case whose conditions could not be read, lest it pass for one that has none.
NO_CONDITIONS = "conditions_unread"
# Before a field's name, it is 1 at the times where zeros only stand in for that field.
MISSING = "missing_"


@dataclass
class Step:
    """This rank's arrays in VTK's component order: `fields` on its rows, `on_patches` by patch.

    Where the rows are cells, `on_points` may add fields on the rows of `case.on_points()`.
    `conditions` are numbers for the whole step, which become the file's field data.
    """

    case: Case
    time: float
    fields: dict[str, np.ndarray] = field(default_factory=dict)
    on_patches: dict[str, dict[str, np.ndarray]] = field(default_factory=dict)
    conditions: dict[str, float] = field(default_factory=dict)
    on_points: dict[str, np.ndarray] = field(default_factory=dict)

    def add(self, name: str, values: np.ndarray, source: float, predicted: bool) -> None:
        """Collective: add a field, under the boundary conditions that it has at time `source`."""
        if predicted:
            self.conditions[PREDICTED] = 1
        self.fields[name] = to_vtk_order(values)
        for patch, on_patch in self.case.patch_values(name, values, source, predicted).items():
            self.on_patches.setdefault(patch, {})[name] = to_vtk_order(on_patch)

    def check_destination(self, path: Path) -> None:
        """Raise `InputError` if `path` is the file that the case was read from."""
        if path.exists() and self.case.path.exists() and path.samefile(self.case.path):
            raise InputError(path, "is the input, which is never replaced; write somewhere else")

    @property
    def cells(self) -> Case:
        """The case with its cells for rows."""
        return self.case.cells if isinstance(self.case, PointRows) else self.case

    def arrays(self) -> dict[str, dict[str, np.ndarray]]:
        """Collective: the `CellData` and any `PointData` for this rank's `case.grid`.

        Besides the fields, `cell_id` and `point_id` give each one's number in the whole case.
        """
        has_cells = self.cells is self.case
        on_cells, on_points = (self.fields, self.on_points) if has_cells else ({}, self.fields)
        arrays = {"CellData": on_cells | {"cell_id": self.cells.cell_ids}}
        if on_points:
            points = self.case.on_points()
            on_points = on_points | {"point_id": points.cell_ids}
            arrays["PointData"] = {name: points.at_corners(x) for name, x in on_points.items()}
        return arrays
