"""The forces of a flow on patches and their coefficients, summed as OpenFOAM's `forces` does."""

from dataclasses import replace
from typing import Any

import numpy as np

from adapters.foam.flow.flow import Flow
from adapters.foam.flow.oncoming import ambient_pressure, oncoming_flow
from adapters.foam.flow.porosity import porous_forces
from adapters.foam.flow.reference import Reference
from adapters.foam.reading.case import FoamCase
from adapters.foam.setup.frames import read_frames
from adapters.fv import force_and_moment, viscous_forces
from adapters.geometry import frontal_area
from adapters.parallel import Ranks
from openfoam_io import Faces, InputError


def force_summary(flow: Flow, reference: Reference, patches: list[str]) -> dict[str, Any]:
    """Collective: forces in N and moments in N m on `patches`, with their coefficients.

    `reference` must be `completed`. What cannot be known, as under an unknown wall function, is
    None.
    """
    _refuse_unknown_walls(flow.case, patches)
    inflow, inflow_density = oncoming_flow(flow)
    density = reference.density or inflow_density
    level = reference.level
    if level is None:
        level = ambient_pressure(flow) * (density if flow.fluid.kinematic else 1)
    case, loads = flow.case, _loads(flow, reference, patches, density, level)
    faces = Faces.join([patch.faces for patch in case.patches if patch.name in patches])
    reference = replace(reference, patches=patches, density=density, level=level)
    return total_load(loads, reference, faces, inflow, case.axes, case.ranks)


def total_load(
    loads: dict[str, np.ndarray | None],
    reference: Reference,
    faces: Faces,
    inflow: np.ndarray,
    mesh_axes: list[int],
    ranks: Ranks,
) -> dict[str, Any]:
    """Collective: `force_summary`, from each part's force and moment on the `faces` of all ranks.

    `reference` must have its patches, its density and its level.
    """
    summary = {name: getattr(reference, name) for name in ("patches", "density", "level")}
    if reference.function:
        summary["function"] = reference.function
    axes = np.eye(3) if reference.summation.axes is None else reference.summation.axes
    for name, load in loads.items():
        summary[name] = None if load is None else (axes @ load[0]).tolist()
    summary |= dict.fromkeys(("total", "moment", "drag_coefficient", "lift_coefficient"))
    known = [load for load in loads.values() if load is not None]
    if len(known) < len(loads):
        return summary
    force, moment = total = np.sum(known, axis=0)
    summary |= {"total": (axes @ force).tolist(), "moment": (axes @ moment).tolist()}
    return summary | _coefficients(total, reference, faces, inflow, mesh_axes, ranks)


def _refuse_unknown_walls(case: FoamCase, patches: list[str]) -> None:
    if case.rotating_frames is None:
        # Walls in a rotating frame move, so say why the frame cannot be read.
        case.ranks.on_root(lambda: read_frames(case.layout))
    for patch in case.mesh.poly_patches:
        if patch.type == "cyclic" and patch.name in patches:
            cause = f"{patch.name} is cyclic, so the flow passes through it as between two cells"
        elif "scale" in patch.entries and patch.entries.get("nonOverlapPatch") in patches:
            cause = f"{patch.name} opens and closes by `scale`, so the area of its wall is unknown"
        else:
            continue
        raise InputError(case.path, f"{cause}; choose other patches for the forces")


def _loads(
    flow: Flow, reference: Reference, patches: list[str], density: float, level: float
) -> dict[str, np.ndarray | None]:
    """Each part's force and moment, as two rows."""
    case, mesh, summation = flow.case, flow.mesh, reference.summation
    rows, chosen = mesh.boundary_rows, mesh.on_patches(patches)
    areas, centres = (a[mesh.boundary_faces][chosen] for a in (mesh.face_areas, mesh.face_centres))
    if summation.phase:
        areas = areas * _named_field(flow, f"alpha.{summation.phase}")[rows][chosen, None]

    def load(forces: np.ndarray, points: np.ndarray) -> np.ndarray:
        return force_and_moment(forces, points - (reference.centre or np.zeros(3)), case.ranks)

    loads: dict[str, np.ndarray | None] = {"pressure": None, "viscous": None}
    name = summation.pressure
    pressure = flow.pressure if name == "p" else _named_field(flow, name)
    if pressure is not None:
        pascals = pressure[rows][chosen] * (density if flow.fluid.kinematic else 1)
        loads["pressure"] = load((pascals - level)[:, None] * areas, centres)
    viscosity = flow.fluid_viscosity if summation.omits_stress_model else flow.viscosity
    if viscosity is None or flow.local_density is None:
        return loads

    # A thermophysical model knows its dynamic viscosity, which `rho rhoInf` leaves alone.
    is_uniform = flow.fluid.kinematic or summation.has_uniform_density
    rho = np.full(mesh.n_rows, density) if is_uniform else flow.local_density
    to_dynamic = flow.local_density if flow.fluid.is_thermal else rho
    if summation.velocity == "U":
        gradient = flow.velocity_gradient[rows][chosen]
    else:
        gradient = flow.gradient_of(_named_field(flow, summation.velocity))[rows][chosen]
    mu = (to_dynamic * viscosity)[rows][chosen]
    loads["viscous"] = load(viscous_forces(areas, gradient, mu), centres)
    if summation.porosity:
        cells = slice(mesh.n_cells)
        mu = to_dynamic * flow.fluid_viscosity
        loads["porous"] = load(porous_forces(flow, rho[cells], mu[cells]), case.centres)
    return loads


def _named_field(flow: Flow, name: str) -> np.ndarray:
    """A field that the function object names. Where there is no mean, the field stands for it."""
    values = flow.optional(name)
    if values is None and name in ("UMean", "pMean"):
        values = flow.velocity if name == "UMean" else flow.pressure
    if values is None:
        cause = f"its function object takes forces from {name}, which time {flow.time} lacks"
        raise InputError(flow.case.path, cause)
    return values


def _coefficients(
    load: np.ndarray,
    reference: Reference,
    faces: Faces,
    inflow: np.ndarray,
    axes: list[int],
    ranks: Ranks,
) -> dict[str, float]:
    """Nothing where the flow has no speed or direction, or the patches no frontal area."""
    force, moment = load
    speed = reference.speed or float(np.linalg.norm(inflow))
    drag = _unit(reference.drag or inflow)
    if not speed or not drag.any():
        return {}
    if not (area := reference.area or frontal_area(faces, drag, ranks)):
        return {}
    lift = _unit(reference.lift or _upward(drag, axes))
    scale = (reference.density or 1) * speed**2 * area / 2
    coefficients = {
        "drag_coefficient": float(force @ drag / scale),
        "lift_coefficient": float(force @ lift / scale),
        "speed": speed,
        "area": area,
    }
    if reference.length:
        pitch = _unit(reference.pitch or np.cross(lift, drag))
        coefficients["pitch_coefficient"] = float(moment @ pitch / (scale * reference.length))
        coefficients["length"] = reference.length
    return coefficients


def _upward(drag: np.ndarray, axes: list[int]) -> np.ndarray:
    """The mesh's last axis that is not the flow's own, made perpendicular to the flow."""
    along = int(np.abs(drag).argmax())
    up = np.eye(3)[next(axis for axis in reversed(axes) if axis != along)]
    return up - drag * (up @ drag)


def _unit(vector: Any) -> np.ndarray:
    return np.array(vector, float) / (np.linalg.norm(vector) or 1)
