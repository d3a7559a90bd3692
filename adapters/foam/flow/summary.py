"""The numbers that an engineer takes from a flow: forces, flow rates and means over patches."""

from typing import Any

import numpy as np

from adapters.case import mean_name
from adapters.foam.flow.flow import Flow
from adapters.foam.flow.forces import force_summary
from adapters.foam.flow.reference import Reference
from adapters.fv import continuity_errors
from openfoam_io import Field


def flow_summary(flow: Flow, reference: Reference) -> dict[str, Any]:
    """Collective: `forces`, `flow_rates`, `averages` and `mass_imbalance`, as `--json` has them.

    Raises `InputError` for a patch or a function object in `reference` that the case lacks.
    """
    case = flow.case
    reference = case.ranks.on_root(lambda: reference.completed(case.layout))
    chosen = reference.patch_names(case)
    patches = [p for p in case.mesh.poly_patches if case.mesh.patch_areas.get(p.name)]
    openings = [patch.name for patch in patches if patch.is_opening]
    listed = [patch.name for patch in patches if patch.is_opening or patch.name in chosen]
    averages: dict[str, dict[str, Any]] = {name: {} for name in listed}
    derived = {"U": flow.velocity, "p": flow.pressure}
    for field in flow.fields:
        values = derived.get(field)
        means = flow.mesh.patch_means(flow.with_ghosts(field) if values is None else values, listed)
        for name, mean in means.items():
            averages[name][field] = mean.tolist()
    rates = flow.mesh.patch_sums(_boundary_flux(flow), openings)
    return {
        "forces": force_summary(flow, reference, chosen),
        "flow_rates": {name: float(rate) for name, rate in rates.items()},
        "averages": averages,
        "mass_imbalance": continuity_errors(case.mesh.fv, flow.flux),
    }


def _boundary_flux(flow: Flow) -> np.ndarray:
    """The solver's own `phi` where it wrote one, and for a mean flow the mean of that."""
    case, mesh = flow.case, flow.mesh
    flux = flow.flux[mesh.boundary_faces].copy()
    if not flow.solved:
        return flux
    name = mean_name("phi") if "U" in case.averaged_fields(flow.time) else "phi"
    for piece in case.mesh.pieces:
        if (partition := piece.partition_in(case.layout)).find(flow.time.name, name):
            phi = Field(partition.open(flow.time.name, name), case.path)
            for part in (part for part in case.mesh.face_order.parts if part.piece is piece):
                if (stored := phi.stored_values(part.patch, part.rows)) is not None:
                    flux[part.faces] = stored
    return flux
