"""What an OpenFOAM case's set-up and equations say about its fields."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from adapters.case import (
    Conditions,
    Convergence,
    Fields,
    OtherFields,
    Physics,
    SetupChanges,
    absurd_value,
)
from adapters.foam.flow.convergence import convergence_doubt
from adapters.foam.flow.flow import Flow
from adapters.foam.flow.oncoming import oncoming_flow
from adapters.foam.flow.pressure import (
    consistent_pressures,
    departures,
    has_floating_pressure,
    wild_pressure,
)
from adapters.foam.flow.reference import Reference
from adapters.foam.flow.runaway import crash_after, runaway, solved_runaway
from adapters.foam.flow.summary import flow_summary
from adapters.foam.reading.case import FoamCase
from adapters.foam.reading.changes import changed_at_restart, next_change
from adapters.foam.reading.given_fields import (
    classify_fields,
    given_conditions,
    new_given_fields,
    source_regions,
)
from adapters.foam.reading.profiles import boundary_choices, boundary_profiles
from adapters.fv import continuity_errors, smoothed
from openfoam_io import InputError, Time, is_transient


class FoamPhysics(Physics):
    """`Physics` documents the methods."""

    def __init__(self, case: FoamCase) -> None:
        super().__init__(case.path, case.ranks)
        self.case = case

    def other_fields(self, predicted: list[str], time: Time) -> OtherFields:
        solved, given = classify_fields(self.case, self.case.setup_time(predicted), time)
        return OtherFields([name for name in solved if name not in predicted], given)

    def complete_conditions(
        self, conditions: Conditions, predicted: list[str], others: OtherFields, time: Time
    ) -> None:
        case, setup = self.case, self.case.setup_time(predicted)
        present, initial = case.field_names(time), case.field_names(setup)
        for name in predicted + [name for name in others.solved if name in present]:
            for entry, pattern in boundary_profiles(case, name, time).items():
                conditions.patterns[entry] = pattern
                # Further digits depend on those that the files were written with.
                conditions.add(f"{entry}.spread", float(f"{pattern.spread:.4g}"))
            if name in initial:
                # From the set-up, since a solver writes these out in its own way.
                conditions.fill(boundary_choices(case, name, setup))
        known = [*predicted, *others.solved, *others.given]
        for name in others.given + new_given_fields(case, setup, known):
            if (more := given_conditions(case, name, setup, time)) is not None:
                conditions.fill(more)
                conditions.given_fields.append(name)

    def source_regions(self, conditions: Conditions) -> dict[str, np.ndarray]:
        return source_regions(self.case, conditions)

    def setup_changes(
        self, predicted: list[str], times: list[Time], varying: list[str]
    ) -> SetupChanges:
        first, last = (self.case.field_names(time) for time in (times[0], times[-1]))
        solved = dict.fromkeys([*predicted, *self.case.solved_fields(times[-1])])
        names = [name for name in solved if name in first and name in last]
        until, entry = next_change(self.case, names, times[-1])
        return SetupChanges(until, entry, changed_at_restart(self.case, names, times, varying))

    def sign_of_divergence(self, fields: Fields, time: Time) -> str | None:
        def crash() -> str | None:
            # A transient's earlier times stand, but a steady run's iterations lead only to its end.
            cause = crash_after(self.case.layout, time)
            return None if not cause or is_transient(self.case.layout) else cause

        return (
            absurd_value(fields, self.ranks, in_si=True)
            or solved_runaway(self.case, fields, time)
            or (self.ranks.on_root(crash) if time in self.case.times[-1:] else None)
        )

    def convergence(self, fields: Fields, time: Time) -> Convergence:
        flow = Flow(self.case, fields, time, solved=True)
        momentum = flow.momentum()
        return Convergence(convergence_doubt(flow), momentum.residual() if momentum else None)

    def implausibility(self, fields: Fields, usual_speed: float) -> str | None:
        cause = absurd_value(fields, self.ranks, in_si=True)
        return cause or runaway(self.case, fields, usual_speed, predicted=True)

    def implausible_pressure(self, fields: Fields, time: Time) -> str | None:
        return wild_pressure(Flow(self.case, fields, time))

    def has_floating_pressure(self, fields: Fields, time: Time) -> bool:
        return _may_be_gas(fields) and has_floating_pressure(Flow(self.case, fields, time))

    def pressure_departures(self, fields: Fields, time: Time) -> dict[str, np.ndarray]:
        return departures(Flow(self.case, fields, time)) if _may_be_gas(fields) else {}

    def consistent_pressures(self, fields: Fields, time: Time) -> dict[str, np.ndarray]:
        return consistent_pressures(Flow(self.case, fields, time)) if _may_be_gas(fields) else {}

    def smoothed(self, fields: Fields, time: Time, residual: float) -> dict[str, np.ndarray]:
        momentum = Flow(self.case, fields, time).momentum()
        return smoothed(momentum, residual) if momentum else {}

    def summary(
        self, fields: Fields, time: Time, reference: Mapping[str, Any], solved: bool = False
    ) -> dict[str, Any]:
        return flow_summary(self._moving_flow(fields, time, solved), Reference(**reference))

    def mass_imbalance(self, fields: Fields, time: Time) -> dict[str, float]:
        return continuity_errors(self.case.mesh.fv, self._moving_flow(fields, time).flux)

    def oncoming_flow(self, fields: Fields, time: Time) -> tuple[np.ndarray, float]:
        """The mean velocity and density over the inlets; if closed, no velocity and the mean."""
        return oncoming_flow(self._moving_flow(fields, time))

    def is_kinematic(self, time: Time) -> bool:
        """Whether the solver's pressure is divided by the density."""
        return Flow(self.case, {}, time).fluid.kinematic

    def _moving_flow(self, fields: Fields, time: Time, solved: bool = False) -> Flow:
        if "U" not in fields:
            raise InputError(self.path, "forces and flow rates need the velocity U")
        return Flow(self.case, fields, time, solved)


def _may_be_gas(fields: Fields) -> bool:
    return "p" in fields and "T" in fields
