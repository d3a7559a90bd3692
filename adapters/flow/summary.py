"""The numbers that an engineer takes from a flow: forces, flow rates and means over patches."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from adapters.case import Case
from adapters.flow.boundaries import Kind
from adapters.flow.flux import mass_imbalance
from adapters.flow.forces import pressure_forces, viscous_forces
from adapters.flow.reference import Reference
from adapters.flow.state import Flow
from adapters.foam.case import FoamCase
from openfoam_io import Field, InputError


def summarise(case: Case, time: float | str | None = None, **reference: Any) -> dict[str, Any]:
    """Collective: `flow_summary` of the solver's results at `time`, by default the latest."""
    with case.ranks.together():
        solved = case.solved_time(time)
        case = case.at(solved)
        fields = case.finite_fields(case.solved_fields(solved), solved)
        flow = flow_of(case, fields, solved, solved=True)
        return flow_summary(flow, Reference(**reference))


def flow_of(case: Case, fields: Mapping[str, np.ndarray], time: Any, solved: bool = False) -> Flow:
    if not isinstance(case, FoamCase):
        raise InputError(case.path, "is not an OpenFOAM case, so it has no patches to sum over")
    if "U" not in fields:
        raise InputError(case.path, "forces and flow rates need the velocity U")
    return Flow(case, fields, time, solved)


def flow_summary(flow: Flow, reference: Reference) -> dict[str, Any]:
    """Collective. Keys: `forces`, `flow_rates`, `averages` and `mass_imbalance`."""
    case, stencil = flow.case, flow.case.stencil
    reference = case.ranks.on_root(lambda: reference.completed(case.layout))
    chosen = reference.patch_names(case)
    patches = [p for p in case.pieces[0].mesh.patches if case.patch_areas.get(p.name)]
    openings = [patch.name for patch in patches if patch.is_opening]
    listed = [patch.name for patch in patches if patch.is_opening or patch.name in chosen]
    sizes = np.linalg.norm(stencil.areas[stencil.boundary_faces], axis=1)
    averages: dict[str, dict[str, Any]] = {name: {} for name in listed}
    for field in flow.fields:
        values = (flow.velocity if field == "U" else flow.extended(field))[stencil.boundary_rows]
        for name, total in _by_patch(flow, (values.T * sizes).T, listed).items():
            averages[name][field] = (total / case.patch_areas[name]).tolist()
    rates = _by_patch(flow, _boundary_flux(flow), openings)
    return {
        "forces": _forces(flow, reference, chosen),
        "flow_rates": {name: float(rate) for name, rate in rates.items()},
        "averages": averages,
        "mass_imbalance": mass_imbalance(flow),
    }


def oncoming_flow(flow: Flow) -> tuple[np.ndarray, float]:
    """Collective: the mean velocity and density of what enters; if closed, none and the mean."""
    stencil, rules = flow.case.stencil, flow.velocity_rules
    velocity = flow.velocity[stencil.boundary_rows].copy()
    named = rules.are(Kind.FREE_STREAM, Kind.FIXED_INFLOW)
    velocity[named] = rules.named[named]
    entering = np.maximum(-np.sum(velocity * stencil.areas[stencil.boundary_faces], axis=1), 0)
    entering[rules.walls | rules.are(Kind.SLIP)] = 0
    density = np.ones(stencil.size) if flow.density is None else flow.density
    own = [*entering @ velocity, entering @ density[stencil.boundary_rows], entering.sum()]
    own += [stencil.volumes @ density[: stencil.cells], stencil.volumes.sum()]
    *momentum, mass_flow, inflow, mass, volume = flow.case.ranks.sum(own).tolist()
    mean = mass_flow / inflow if inflow else mass / volume
    return np.array(momentum) / (inflow or 1), 1.0 if flow.fluid.kinematic else mean


def _by_patch(flow: Flow, values: np.ndarray, names: list[str]) -> dict[str, np.ndarray]:
    """Collective: sums of a value on each boundary face."""
    own = {name: np.zeros(values.shape[1:]) for name in names}
    for side in (side for side in flow.case.stencil.sides if side.patch.name in own):
        own[side.patch.name] += values[side.place].sum(axis=0)
    return dict(zip(names, flow.case.ranks.sum(list(own.values())), strict=True))


def _boundary_flux(flow: Flow) -> np.ndarray:
    """The solver's own `phi` where it wrote one."""
    case, stencil = flow.case, flow.case.stencil
    flux = flow.flux[stencil.boundary_faces].copy()
    for piece in case.pieces if flow.solved else []:
        if piece.partition.find(flow.time.name, "phi"):
            phi = Field(piece.partition.open(flow.time.name, "phi"), case.path)
            for side in (side for side in stencil.sides if side.piece is piece):
                if (stored := phi.stored_values(side.patch, side.rows)) is not None:
                    flux[side.place] = stored
    return flux


def _forces(flow: Flow, reference: Reference, chosen: list[str]) -> dict[str, Any]:
    stencil, (velocity, density) = flow.case.stencil, oncoming_flow(flow)
    density = reference.density or density
    factor = density if flow.fluid.kinematic else 1.0
    arms = stencil.centres[stencil.boundary_faces] - (reference.centre or np.zeros(3))
    parts = {
        "pressure": pressure_forces(flow, (reference.level or 0) / factor),
        "viscous": viscous_forces(flow),
    }
    found: dict[str, Any] = {"patches": chosen, "density": density}
    found |= dict.fromkeys((*parts, "total", "moment", "drag_coefficient", "lift_coefficient"))
    loads = []
    for name, forces in parts.items():
        if forces is not None:
            sums = _by_patch(flow, factor * np.c_[forces, np.cross(arms, forces)], chosen)
            loads.append(sum(sums.values(), np.zeros(6)))
            found[name] = loads[-1][:3].tolist()
    if len(loads) < len(parts):
        return found
    force, moment = np.split(loads[0] + loads[1], 2)
    found |= {"total": force.tolist(), "moment": moment.tolist()}
    speed = reference.speed or float(np.linalg.norm(velocity))
    drag = _unit(velocity if reference.drag is None else reference.drag)
    shadows = _by_patch(flow, np.abs(stencil.areas[stencil.boundary_faces] @ drag) / 2, chosen)
    area = reference.area or float(sum(shadows.values()))
    if speed and area and drag.any():
        lift = _unit(reference.lift or _upward(drag, flow.case.axes))
        scale = density * speed**2 * area / 2
        found |= {
            "drag_coefficient": float(force @ drag / scale),
            "lift_coefficient": float(force @ lift / scale),
        }
        found |= {"speed": speed, "area": area}
    return found


def _upward(drag: np.ndarray, axes: list[int]) -> np.ndarray:
    """The mesh's last axis that is not the flow's own, made perpendicular to the flow."""
    along = int(np.abs(drag).argmax())
    up = np.eye(3)[next(axis for axis in reversed(axes) if axis != along)]
    return up - drag * (up @ drag)


def _unit(vector: Any) -> np.ndarray:
    return np.array(vector, float) / (np.linalg.norm(vector) or 1)
