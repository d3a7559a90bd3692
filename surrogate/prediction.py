"""Predicted fields on this rank's cells, and the ways to hand them on."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from adapters import Case, FoamCase, InputError, Ranks, open_series
from adapters.divergence import absurd_value
from adapters.flow.flux import mass_imbalance
from adapters.flow.reference import Reference
from adapters.flow.summary import flow_of, flow_summary
from adapters.foam.export import export_case
from adapters.foam.runaway import runaway
from adapters.foam.start import WarmStart, write_start
from adapters.vtk.step import Step
from openfoam_io import Time
from surrogate.coverage import range_warnings


class Prediction(Mapping[str, np.ndarray]):
    """`prediction["U"]` is float64 in SI units, with the case's rows. Methods are collective.

    The boundary conditions are those of `source`: `time` itself for a steady prediction, and the
    last written time for a frame of a rollout. `outside_range` names each quantity in which the
    case lies outside the training range, and `warnings` repeat that for a person.
    """

    def __init__(
        self,
        case: Case,
        time: Time,
        fields: dict[str, np.ndarray],
        warnings: list[str],
        source: Time | None = None,
        outside_range: Sequence[str] = (),
    ) -> None:
        self.case, self.time, self.outside_range = case, time, list(outside_range)
        self.warnings = range_warnings(self.outside_range) + warnings
        # Further cell arrays for ParaView, such as the slice weights.
        self.extras: dict[str, np.ndarray] = {}
        self.source = time if source is None else source
        self._fields = fields

    def __getitem__(self, name: str) -> np.ndarray:
        return self._fields[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def errors(self, time: float | str | None = None) -> dict[str, float]:
        """Each field's relative L2 error against the solver's results at `time`.

        The default is a frame's own time, and for a steady prediction the latest results.
        """
        case = self.case
        with case.ranks.together():
            if time is None:
                time = case.solved_time() if self.time == self.source else self.time
            case.refuse_prediction(time)
            return relative_errors(self, case.finite_fields(list(self), time), case.ranks)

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
        """Write the fields where the solver will start from, after backing up the originals."""
        later = None if self.time == self.source else (self.source, self.time)
        drift = self._phase_drift() if later else []
        start = write_start(self._foam_case(), dict(self), later)
        return replace(start, warnings=start.warnings + drift)

    def _phase_drift(self) -> list[str]:
        """A solver never makes up for liquid that a rollout has lost."""
        case, found = self.case, []
        for name in (name for name in self if name.partition(".")[0] == "alpha"):
            own = [case.volumes @ self[name], case.volumes @ case.field(name, self.source)]
            now, before = case.ranks.sum(own)
            if before > 0 and abs(now / before - 1) > 1e-3:
                found.append(
                    f"the volume of {name} is {now / before - 1:+.1%} from time {self.source}"
                )
        return found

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
    if cause:
        remedy = "the case is far outside its range, or it learned from a run that diverged"
        raise InputError(case.path, f"{model} gives no plausible flow here: {cause}; {remedy}")


def relative_errors(
    predicted: Mapping[str, np.ndarray], solved: Mapping[str, np.ndarray], ranks: Ranks
) -> dict[str, float]:
    """Collective: |predicted - solved| / |solved| for each field, with every cell counting once."""
    own = [[np.sum((predicted[n] - solved[n]) ** 2), np.sum(solved[n] ** 2)] for n in predicted]
    totals = zip(predicted, ranks.sum(own), strict=True)
    return {name: float(np.sqrt(error / (size or 1))) for name, (error, size) in totals}
