"""A steady model that holds its solved cases, and predicts a weighted sum of them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from adapters import Case, InputError
from openfoam_io import Time
from surrogate.inputs.encoding import Encoding, Input
from surrogate.inputs.features import cell_features
from surrogate.inputs.probes import at_probes, probe_ids, topology
from surrogate.inputs.training_range import refuse_unless_forced
from surrogate.steady.interpolation.interpolant import MESH, Design, Interpolant
from surrogate.steady.interpolation.kriging import Kriging
from surrogate.steady.interpolation.modes import Modes
from surrogate.steady.model import SteadyModel

NAME = "interpolation"
_INPUT_VALUES = re.compile("input:.+:(value|component|near)[^:]*")
_MODE_ARRAYS = ("mean", "units", "basis")


@dataclass(kw_only=True, repr=False)
class InterpolationModel(SteadyModel):
    """`solved` has each training case's encoded fields, on all rows in the order of their ids."""

    plain_entries = (*SteadyModel.plain_entries, "rows", "topology")
    interpolant: Interpolant
    solved: Sequence[dict[str, np.ndarray]]
    rows: int
    topology: str

    @property
    def architecture(self) -> str:
        return NAME

    def check_options(self, steps: int | None = None, slices: bool = False) -> int:
        if slices:
            raise InputError(self.name, "interpolates, so --slices does not apply")
        return super().check_options(steps)

    def _checked_conditions(
        self, case: Case, time: Time, force: bool, needs_fields: bool
    ) -> tuple[dict[str, float], list[str]]:
        if case.cell_count != self.rows or topology(case) != self.topology:
            cause = other_mesh(case.cell_count, self.rows, f"the cases of {self.name}")
            raise InputError(case.path, cause)
        conditions, outside_range = super()._checked_conditions(case, time, force, needs_fields)
        given = self._given(case)
        unlike = [
            f"{name} differs in a way in which the training cases did not"
            for name, modes in self.interpolant.modes.items()
            if modes.unexplained(given[name]) > modes.tolerance
        ]
        refuse_unless_forced(case, unlike, force)
        return conditions, outside_range + unlike

    def _fields(
        self, case: Case, conditions: dict[str, float], slices: bool, memory: float | None
    ) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
        self.check_options(slices=slices)
        design = Design(conditions, self._given(case))
        return self.interpolant.predict(design, self.solved, case.cell_ids), {}

    def _given(self, case: Case) -> dict[str, np.ndarray]:
        return given_values(case, probe_ids(self.rows), list(self.interpolant.modes))

    def _stored(self, half: bool) -> tuple[dict[str, Tensor], dict[str, Any]]:
        fitted, (_, entries) = self.interpolant, super()._stored(half)
        arrays = {
            f"case.{number}.{name}": values
            for number, fields in enumerate(self.solved)
            for name, values in fields.items()
        }
        for name, modes in fitted.modes.items():
            arrays |= {f"modes.{name}.{key}": getattr(modes, key) for key in _MODE_ARRAYS}
        krigings = {name: asdict(kriging) for name, kriging in fitted.krigings.items()}
        for settings in krigings.values():
            arrays["points"] = settings.pop("points")
        entries[NAME] = {
            "parameters": [asdict(item) for item in fitted.parameters],
            "krigings": krigings,
            "tolerances": {name: modes.tolerance for name, modes in fitted.modes.items()},
        }
        return {name: torch.from_numpy(values) for name, values in arrays.items()}, entries

    @classmethod
    def _restored(cls, tensors: dict[str, Tensor], description: dict[str, Any]) -> dict[str, Any]:
        arrays, stored = {name: x.numpy() for name, x in tensors.items()}, description[NAME]
        points, modes = arrays["points"], {}
        for name, tolerance in stored["tolerances"].items():
            mean, units, basis = (arrays[f"modes.{name}.{key}"] for key in _MODE_ARRAYS)
            modes[name] = Modes(mean, units, basis, tolerance)
        krigings = {name: Kriging(points, **item) for name, item in stored["krigings"].items()}
        outputs = Encoding.from_json(description["encoding"]).outputs
        parameters = [Input(**item) for item in stored["parameters"]]
        return super()._restored(tensors, description) | {
            "interpolant": Interpolant(outputs, modes, parameters, krigings),
            "solved": [{f: arrays[f"case.{n}.{f}"] for f in krigings} for n in range(len(points))],
        }


def given_names(features: Iterable[str]) -> list[str]:
    """The keys of `Design.given`: `MESH`, and the `features` that hold an input's own values."""
    return [MESH, *filter(_INPUT_VALUES.fullmatch, features)]


def given_values(case: Case, ids: np.ndarray, names: Sequence[str]) -> dict[str, np.ndarray]:
    """Collective: `Design.given` on the rows with these `ids`. `names` are features, or `MESH`."""
    features = cell_features(case, wanted=[name for name in names if name != MESH])
    values = {MESH: case.centres} | {name: x[:, None] for name, x in features.items()}
    return {name: at_probes(case, ids, values[name]) for name in names}


def other_mesh(rows: int, expected: int, others: str) -> str:
    """Why a case cannot be interpolated with some `others`."""
    how = f"{rows:,} cells or points, not {expected:,}"
    if rows == expected:
        how = "as many cells or points, but joined or numbered otherwise"
    return (
        f"has another mesh than {others}: {how}; interpolation needs one mesh, whose points may"
        " move, so train a network, which takes any"
    )
