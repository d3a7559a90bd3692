"""One time step, ready for a writer."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from adapters.case import Case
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
    """This rank's arrays in VTK's component order: `fields` on cells, `on_patches` by patch.

    `conditions` are numbers for the whole step, which become the file's field data.
    """

    case: Case
    time: float
    fields: dict[str, np.ndarray] = field(default_factory=dict)
    on_patches: dict[str, dict[str, np.ndarray]] = field(default_factory=dict)
    conditions: dict[str, float] = field(default_factory=dict)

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
    def cell_arrays(self) -> dict[str, np.ndarray]:
        """The fields, and `cell_id`: each cell's number in the whole case."""
        return {**self.fields, "cell_id": self.case.cell_ids}
