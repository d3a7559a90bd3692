"""What an OpenFOAM case's set-up and equations say about its fields."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from adapters.case import (
    PRESSURES,
    Conditions,
    Convergence,
    Fields,
    OtherFields,
    Physics,
    SetupChanges,
    absurd_value,
    peak,
)
from adapters.case.patterns import Profile
from adapters.foam.flow.carrying import CONDUCTIVITIES, carried_values
from adapters.foam.flow.convergence import convergence_doubt
from adapters.foam.flow.flow import Flow
from adapters.foam.flow.linear_flows import linear_flows
from adapters.foam.flow.oncoming import oncoming_flow
from adapters.foam.flow.reference import Reference
from adapters.foam.flow.runaway import crash_after, runaway, solved_runaway
from adapters.foam.flow.summary import flow_summary
from adapters.foam.reading.case import FoamCase
from adapters.foam.reading.changes import changed_at_restart, next_change
from adapters.foam.reading.field_files import cell_values
from adapters.foam.reading.given_fields import (
    classify_fields,
    given_conditions,
    given_files,
    new_given_fields,
)
from adapters.foam.reading.profiles import boundary_choices, boundary_profiles
from adapters.fv import LinearFlows, continuity_errors, geopotential, smoothed
from openfoam_io import InputError, MeshFiles, Time

# A pressure of this many squared speeds must not ask for a change as large as the flow itself.
_SUSPECT_PRESSURE, _WILD_RESIDUAL = 5, 1.0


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
            for entry, profile in self.profiles(name, time).items():
                conditions.patterns[entry] = pattern = profile.pattern(self.ranks)
                # Further digits depend on those that the files were written with.
                conditions.add(f"{entry}.spread", float(f"{pattern.spread:.4g}"))
            if name in initial:
                # From the set-up, since a solver writes these out in its own way.
                conditions.fill(boundary_choices(case, name, setup))
        known = [*predicted, *others.solved, *others.given]
        for name in others.given + new_given_fields(case, setup, known):
            if (more := given_conditions(case, name, time)) is not None:
                conditions.fill(more)
                conditions.given_fields.append(name)

    def given_values(self, name: str, time: Time) -> np.ndarray | None:
        with self.ranks.together():
            if (found := given_files(self.case, name, time)) is None:
                return None
            if len(values := cell_values(found[1])) != len(self.case.volumes):
                raise InputError(self.path, f"{name} lies on another mesh than that of time {time}")
            return values

    def profiles(self, name: str, time: Time) -> dict[str, Profile]:
        is_present = name in self.case.field_names(time)
        return boundary_profiles(self.case, name, time) if is_present else {}

    def is_conductivity(self, name: str, time: Time) -> bool:
        found = given_files(self.case, name, time)
        return bool(found and found[1][self.case.mesh.pieces[0]].dimensions[:4] in CONDUCTIVITIES)

    def carried(self, name: str, medium: np.ndarray, patch: str | None = None) -> np.ndarray | None:
        return carried_values(self.case, name, medium, patch)

    def linear_flows(self, wall_distance: Callable[[], np.ndarray]) -> LinearFlows | None:
        return linear_flows(self.case, wall_distance)

    def source_regions(self, conditions: Conditions) -> dict[str, np.ndarray]:
        case, regions = self.case, {}
        for key, name in sorted(conditions.words.items()):
            if key.endswith(".cellZone") and name in case.zones:
                regions[f"zone:{name}"] = case.zones[name]
            elif key.endswith(".cellSet"):
                inside = []
                for piece in case.mesh.pieces:
                    files = MeshFiles(piece.partition_in(case.layout), case.mesh.time)
                    inside.append(np.isin(np.r_[piece.partition_rows], files.cell_set(name)))
                regions[f"set:{name}"] = np.concatenate(inside)
        return regions

    def setup_changes(
        self, predicted: list[str], times: list[Time], varying: list[str]
    ) -> SetupChanges:
        first, last = (self.case.field_names(time) for time in (times[0], times[-1]))
        solved = dict.fromkeys([*predicted, *self.case.solved_fields(times[-1])])
        names = [name for name in solved if name in first and name in last]
        until, entry = next_change(self.case, names, times[-1])
        return SetupChanges(until, entry, changed_at_restart(self.case, names, times, varying))

    def sign_of_divergence(self, fields: Fields, time: Time) -> str | None:
        case = self.case
        sign = absurd_value(fields, self.ranks, in_si=True) or solved_runaway(case, fields, time)
        if sign or time not in case.times[-1:]:
            return sign
        return self.ranks.on_root(lambda: crash_after(case.layout, time))

    def convergence(self, fields: Fields, time: Time) -> Convergence:
        flow = Flow(self.case, fields, time, solved=True)
        momentum = flow.momentum()
        return Convergence(convergence_doubt(flow), momentum.residual() if momentum else None)

    def implausibility(self, fields: Fields, usual_speed: float) -> str | None:
        cause = absurd_value(fields, self.ranks, in_si=True)
        return cause or runaway(self.case, fields, usual_speed, predicted=True)

    def implausible_pressure(self, fields: Fields, time: Time) -> str | None:
        """A kinematic pressure that neither the speed nor friction accounts for."""
        flow = Flow(self.case, fields, time)
        if not flow.fluid.kinematic or not {"U", "p"} <= set(fields):
            return None
        level = self.ranks.sum(fields["p"].sum()) / self.case.cell_count
        departure, speed = peak(fields["p"] - level, self.ranks), peak(fields["U"], self.ranks)
        if departure <= _SUSPECT_PRESSURE * speed**2 or (momentum := flow.momentum()) is None:
            return None
        if momentum.residual() <= _WILD_RESIDUAL:
            return None
        return f"p varies by {departure:.2g} m2/s2 in a flow of {speed:.2g} m/s"

    def has_floating_pressure(self, fields: Fields, time: Time) -> bool:
        return _may_be_gas(fields) and Flow(self.case, fields, time).has_floating_pressure

    def pressure_departures(self, fields: Fields, time: Time) -> dict[str, np.ndarray]:
        if not self.has_floating_pressure(fields, time):
            return {}
        pressures = {name: fields[name] for name in PRESSURES if name in fields}
        return {name: p - self.case.volume_mean(p) for name, p in pressures.items()}

    def consistent_pressures(self, fields: Fields, time: Time) -> dict[str, np.ndarray]:
        """`p` follows `p_rgh`. Raises `InputError` unless T and the pressure are above 0."""
        if not _may_be_gas(fields):
            return {}
        case, flow = self.case, Flow(self.case, fields, time)
        if not (constant := flow.fluid.gas_constant):
            return {}
        if (coldest := fields["T"].min(initial=np.inf)) <= 0:
            cause = f"the predicted T falls to {coldest:.3g} K, which no gas has"
            raise InputError(case.path, cause)
        RT, numbers = constant * fields["T"], flow.settings.numbers
        gh, offset = np.zeros(len(RT)), 0.0
        if "p_rgh" in fields:
            gh, offset = geopotential(case.centres, numbers), numbers.get("pRef", 0)
        reduced = fields.get("p_rgh", fields["p"]) + offset
        # The density is the reduced pressure times this.
        psi = 1 / (RT - gh)
        if flow.has_floating_pressure:
            density = case.field("p", time) / (constant * case.field("T", time))
            sums = [case.volumes @ (density - reduced * psi), case.volumes @ psi]
            lacking, rate = self.ranks.sum(sums)
            reduced = reduced + lacking / rate
        if reduced.min(initial=np.inf) <= 0:
            raise InputError(case.path, "the predicted pressure falls below 0, which no gas has")
        pressures = {"p": reduced * psi * RT, "p_rgh": reduced - offset}
        return {name: values for name, values in pressures.items() if name in fields}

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
