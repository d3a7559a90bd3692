"""The state that forces and their coefficients refer to, where no function object gives one."""

from typing import NamedTuple

import numpy as np

from adapters.foam.flow.flow import Flow
from adapters.foam.reading.case import FoamCase
from adapters.foam.reading.conditions import boundary_values
from adapters.foam.setup.entries import scalar
from adapters.fv import Kind
from openfoam_io import Dictionary, Layout, Time

# A mean velocity below this fraction of the mean speed is rounding, as round a radial inlet.
_CANCELLED = 1e-6


def oncoming_flow(flow: Flow) -> tuple[np.ndarray, float]:
    """Collective: the mean velocity and density over the inlets; if closed, none and the mean.

    The inlets are the faces where an inflow is prescribed, or else where the pressure drives one.
    """
    mesh, conditions, ranks = flow.mesh, flow.velocity_conditions, flow.case.ranks
    velocity = flow.velocity[mesh.boundary_rows].copy()
    names_velocity = conditions.ref_values.any(axis=1)
    is_far_field = conditions.are(Kind.FREESTREAM, Kind.INLET_OUTLET) & names_velocity
    velocity[is_far_field] = conditions.ref_values[is_far_field]
    outflow = np.sum(velocity * mesh.face_areas[mesh.boundary_faces], axis=1)
    speeds = np.linalg.norm(velocity, axis=1)

    # What flows back in through an outlet is not the oncoming flow.
    openings = [patch.name for patch in flow.case.mesh.poly_patches if patch.is_opening]
    entering = [name for name, net in mesh.patch_sums(outflow, openings).items() if net < 0]
    is_inlet = is_far_field & mesh.is_opening | mesh.on_patches(entering)
    is_inlet &= ~conditions.are(Kind.SLIP) & (outflow < -_CANCELLED * speeds * mesh.boundary_magsf)
    for preferred in (conditions.prescribed, is_far_field):
        if ranks.sum(np.count_nonzero(is_inlet & preferred)):
            is_inlet &= preferred
            break

    weights = np.where(is_inlet, mesh.boundary_magsf, 0)
    density = np.ones(mesh.n_rows) if flow.local_density is None else flow.local_density
    sums = [*weights @ velocity, weights @ speeds, weights @ density[mesh.boundary_rows]]
    sums += [weights.sum(), mesh.volumes @ density[: mesh.n_cells], mesh.volumes.sum()]
    *vector, speed, inlet_density, area, mass, volume = ranks.sum(sums).tolist()
    if not area:
        return np.zeros(3), 1.0 if flow.fluid.kinematic else mass / volume
    mean = np.array(vector) / area if np.linalg.norm(vector) > _CANCELLED * speed else np.zeros(3)
    return mean, 1.0 if flow.fluid.kinematic else inlet_density / area


def ambient_pressure(flow: Flow) -> float:
    """Collective: the pressure of the surroundings, in the units of `p`.

    It is the lowest that a boundary condition fixes, or else the mean of a gas in a closed domain.
    """
    case, mesh, pressure = flow.case, flow.mesh, flow.pressure
    if pressure is None:
        return 0.0
    name = "p_rgh" if "p_rgh" in case.field_names(flow.time) else "p"
    fixed = boundary_values(name, case.files.open(name, flow.time), case.layout, case.ranks).numbers
    if f"{name}.level" in fixed:
        datum = flow.settings.numbers.get("pRef", 0.0) if name == "p_rgh" else 0.0
        return fixed[f"{name}.level"] + datum
    patches = case.mesh.poly_patches
    openings = [p.name for p in patches if p.is_opening and case.mesh.patch_areas[p.name]]
    if means := flow.mesh.patch_means(pressure, openings):
        return float(min(means.values()))
    if flow.fluid.is_thermal:
        return case.volume_mean(pressure[: mesh.n_cells])
    return case.ranks.on_root(lambda: _reference_value(case.layout))


def _reference_value(layout: Layout) -> float:
    """What the solver holds the pressure at, at one point of a closed, incompressible case."""
    solution = layout.dictionary("system", "fvSolution") or Dictionary(layout.root)
    algorithms = (part for part in solution.sections() if "pRefValue" in part)
    return next((scalar(algorithm, "pRefValue") for algorithm in algorithms), 0.0)


class Inflow(NamedTuple):
    """`speeds` are, by name, all that a user may mean by the speed of a profile."""

    velocity: np.ndarray
    speeds: dict[str, float]
    density: float


def initial_flow(case: FoamCase, time: Time) -> Flow:
    """Collective: the initial fields of `time`, as far as `oncoming_flow` reads them."""
    # The density turns a mass flow rate into a speed.
    names = [n for n in case.field_names(time) if n in ("U", "p", "T") or "alpha." in n]
    return Flow(case, {name: case.field(name, time) for name in names}, time)


def inflow_of(case: FoamCase) -> Inflow:
    """What an unsolved case's inlets prescribe."""
    time = case.find_time(0)
    if "U" not in case.field_names(time):
        return Inflow(np.zeros(3), {}, 1.0)
    velocity, density = oncoming_flow(flow := initial_flow(case, time))
    numbers = case.conditions(["U"], time).numbers
    speeds = {name: x for name, x in numbers.items() if name.endswith((".U.Uref", ".U.maxValue"))}
    prescribed = flow.velocity[case.mesh.fv.boundary_rows][flow.velocity_conditions.prescribed]
    speeds["mean"] = float(np.linalg.norm(velocity))
    speeds["peak"] = float(np.linalg.norm(prescribed, axis=1).max(initial=0))
    return Inflow(velocity, speeds, density)
