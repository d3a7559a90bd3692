"""Predicted fields on this rank's cells, and the ways to hand them on."""

import copy
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from adapters import Case, InputError, SolverCase, open_series
from adapters.case import relative_errors
from adapters.foam import WarmStart
from adapters.surface import SurfaceCase
from adapters.vtk import Step
from openfoam_io import Time, unchanging_files
from surrogate.inputs.training_range import range_warnings


class Prediction(Mapping[str, np.ndarray]):
    """Predicted fields by name. Methods are collective.

    `prediction["U"]` is float64 in SI units, with a row for each of this rank's cells.
    The boundary conditions are those of `source`: `time` itself for a steady prediction, and the
    last written time for a frame of a rollout. `outside_range` names each quantity in which the
    case lies outside the training range, and `warnings` repeat that for a person. `smooth_to`
    is the momentum residual that `smoothed` aims for, and None where no smoothing is left to do.
    """

    def __init__(
        self,
        case: Case,
        time: Time,
        fields: dict[str, np.ndarray],
        warnings: list[str],
        source: Time | None = None,
        outside_range: Sequence[str] = (),
        smooth_to: float | None = None,
    ) -> None:
        self.case, self.time, self.outside_range = case, time, list(outside_range)
        self.warnings = range_warnings(self.outside_range) + warnings
        # Further cell arrays for ParaView, such as the slice weights.
        self.extras: dict[str, np.ndarray] = {}
        # Fields that are copied from the case, since its solver only reads them.
        self.given: list[str] = []
        self.source = time if source is None else source
        self._fields, self._smooth_to = fields, smooth_to

    def __repr__(self) -> str:
        what = f"{', '.join(self)} for {self.case.path} at time {self.time}"
        return f"<Prediction of {what}, warnings: {len(self.warnings)}>"

    def __getitem__(self, name: str) -> np.ndarray:
        return self._fields[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def errors(self, time: float | str | None = None) -> dict[str, float]:
        """Each field's relative L2 error against the solver's results at `time`.

        Pressures and temperatures are measured from their level.
        The default is a frame's own time, and for a steady prediction the latest results.
        """
        case = self.case
        with case.ranks.together():
            if time is None:
                time = case.solved_time() if self.time == self.source else self.time
            case.refuse_prediction(time)
            return relative_errors(self, case.finite_fields(list(self), time), case.ranks)

    @property
    def has_floating_pressure(self) -> bool:
        """Whether the fluid is a gas in a closed domain, whose mass sets the pressure's level."""
        return self.case.physics.has_floating_pressure(self, self.source)

    def smoothed(self) -> "Prediction":
        """A copy whose U and p better satisfy the momentum equation, as a warm start writes them.

        It is the prediction itself if that is already smoothed, or if the model never smooths.
        """
        if self._smooth_to is None:
            return self
        case = self.case
        with case.ranks.together(), unchanging_files():
            changed = case.physics.smoothed(self, self.source, self._smooth_to)
            check_plausible(changed, case, "smoothing", case.driving_speed)
        other = copy.copy(self)
        other._fields, other._smooth_to = self._fields | changed, None
        return other

    @property
    def has_patches(self) -> bool:
        """Whether `summary` applies, as it does to a wall and to an OpenFOAM case's flow."""
        return isinstance(self.case, SurfaceCase) or (self.case.has_setup and "U" in self)

    def summary(self, **reference: Any) -> dict[str, Any]:
        """Forces, flow rates, patch averages and the mass imbalance, as `adapters.summarise`."""
        with self.case.ranks.together():
            return self.case.physics.summary(self, self.source, reference)

    def mass_imbalance(self) -> dict[str, float]:
        """The relative continuity error of U, over the whole `boundary` and in the `cells`."""
        with self.case.ranks.together():
            return self.case.physics.mass_imbalance(self, self.source)

    def as_step(self) -> Step:
        """The fields with their patch values, for `adapters.open_series(...).add`."""
        step = Step(self.case, self.time)
        with self.case.ranks.together():
            for name, values in self.items():
                step.add(name, values, self.source, predicted=True)
        step.fields |= self.extras
        return step

    def write_vtk(self, path: str | os.PathLike[str]) -> None:
        """Write a .pvd, with a .patches.pvd beside it, or a .vtkhdf."""
        with open_series(path, self.case.ranks) as series:
            series.add(self.as_step())

    def write_openfoam(self, folder: str | os.PathLike[str]) -> list[str]:
        """Write a new OpenFOAM case that holds the prediction. Returns warnings about it."""
        return self._solver_case().export(dict(self), self.source, self.time, folder)

    def warm_start(self) -> WarmStart:
        """Write the smoothed fields where the solver starts, after backing up the originals."""
        later = None if self.time == self.source else (self.source, self.time)
        fields = {name: x for name, x in self.smoothed().items() if name not in self.given}
        return self._solver_case().write_start(fields, later)

    def _solver_case(self) -> SolverCase:
        if isinstance(self.case, SurfaceCase):
            raise InputError(self.case.path, "a surface model predicts no fields for its cells")
        return SolverCase.of(self.case, "it cannot take fields")


def check_plausible(
    fields: Mapping[str, np.ndarray], case: Case, model: str, usual_speed: float
) -> None:
    """Collective: refuse fields that no solver would give. Nothing overrides this."""
    refuse_implausible(case.physics.implausibility(fields, usual_speed), case, model)


def refuse_implausible(cause: str | None, case: Case, model: str) -> None:
    """Raise `InputError` if there is a `cause` to think that `model` predicted nonsense."""
    if cause:
        remedy = "the case is far outside the training range, or a training run had diverged"
        raise InputError(case.path, f"{model} gives no plausible flow here: {cause}; {remedy}")
