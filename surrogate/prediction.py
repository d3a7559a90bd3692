"""Predicted fields on this rank's cells, and the ways to hand them on."""

import copy
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from adapters import Case, FoamCase, InputError, open_series
from adapters.divergence import absurd_value
from adapters.flow.flux import mass_imbalance
from adapters.flow.momentum import relaxed
from adapters.flow.pressure import has_floating_pressure
from adapters.flow.reference import Reference
from adapters.flow.state import Flow
from adapters.flow.summary import flow_of, flow_summary
from adapters.foam.export import export_case
from adapters.foam.runaway import runaway
from adapters.foam.start import WarmStart, write_start
from adapters.vtk.step import Step
from openfoam_io import Time
from openfoam_io.memo import unchanging_files
from surrogate.coverage import range_warnings
from surrogate.errors import relative_errors


class Prediction(Mapping[str, np.ndarray]):
    """`prediction["U"]` is float64 in SI units, with the case's rows. Methods are collective.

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
        # Fields that are the case's own, since its solver only reads them.
        self.given: list[str] = []
        self.source = time if source is None else source
        self._fields, self._smooth_to = fields, smooth_to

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
        """Whether it is of a gas that is shut in, so that no boundary sets the pressure's level."""
        is_gas = isinstance(self.case, FoamCase) and "p" in self and "T" in self
        return is_gas and has_floating_pressure(Flow(self._foam_case(), self, self.source))

    def smoothed(self) -> "Prediction":
        """With U and p brought closer to the case's momentum equation, as a warm start has them."""
        if self._smooth_to is None or not isinstance(case := self.case, FoamCase):
            return self
        with case.ranks.together(), unchanging_files():
            changed = relaxed(Flow(case, self, self.source), self._smooth_to)
            check_plausible(changed, case, "smoothing", case.driving_speed)
        other = copy.copy(self)
        other._fields, other._smooth_to = self._fields | changed, None
        return other

    @property
    def has_patches(self) -> bool:
        """Whether `summary` applies, as it does to the flow of an OpenFOAM case."""
        return isinstance(self.case, FoamCase) and "U" in self

    def summary(self, **reference: Any) -> dict[str, Any]:
        """Forces, flow rates, patch averages and the mass imbalance, as `adapters.summarise`."""
        with self.case.ranks.together():
            return flow_summary(flow_of(self.case, self, self.source), Reference(**reference))

    def mass_imbalance(self) -> dict[str, float]:
        """Of the predicted velocity: `boundary` for the whole case, and `cells` for its cells."""
        with self.case.ranks.together():
            return mass_imbalance(flow_of(self.case, self, self.source))

    def as_step(self) -> Step:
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
        return export_case(self._foam_case(), dict(self), self.source, self.time, folder)

    def warm_start(self) -> WarmStart:
        """Write the smoothed fields where the solver starts, after backing up the originals."""
        later = None if self.time == self.source else (self.source, self.time)
        fields = {name: x for name, x in self.smoothed().items() if name not in self.given}
        return write_start(self._foam_case(), fields, later)

    def _foam_case(self) -> FoamCase:
        if not isinstance(self.case, FoamCase):
            raise InputError(self.case.path, "is not an OpenFOAM case, so it cannot take fields")
        return self.case


def check_plausible(
    fields: Mapping[str, np.ndarray], case: Case, model: str, usual_speed: float
) -> None:
    """Collective: refuse fields that no solver would give. Nothing overrides this."""
    cause = absurd_value(fields, case.ranks, in_si=isinstance(case, FoamCase))
    if not cause and isinstance(case, FoamCase):
        cause = runaway(case, fields, usual_speed, predicted=True)
    refuse_implausible(cause, case, model)


def refuse_implausible(cause: str | None, case: Case, model: str) -> None:
    if cause:
        remedy = "the case is far outside its range, or it learned from a run that diverged"
        raise InputError(case.path, f"{model} gives no plausible flow here: {cause}; {remedy}")
