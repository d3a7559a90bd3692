"""The numbers that an engineer takes from a flow: forces, flow rates and means over patches."""

from typing import Any

import numpy as np

from adapters.foam.flow.flow import Flow
from adapters.foam.flow.flux import mass_imbalance
from adapters.foam.flow.forces import force_summary
from adapters.foam.flow.reference import Reference
from openfoam_io import Field


def flow_summary(flow: Flow, reference: Reference) -> dict[str, Any]:
    """Collective. Keys: `forces`, `flow_rates`, `averages` and `mass_imbalance`."""
    case = flow.case
    reference = case.ranks.on_root(lambda: reference.completed(case.layout))
    chosen = reference.patch_names(case)
    patches = [p for p in case.pieces[0].mesh.patches if case.patch_areas.get(p.name)]
    openings = [patch.name for patch in patches if patch.is_opening]
    listed = [patch.name for patch in patches if patch.is_opening or patch.name in chosen]
    averages: dict[str, dict[str, Any]] = {name: {} for name in listed}
    derived = {"U": flow.velocity, "p": flow.pressure}
    for field in flow.fields:
        values = derived.get(field)
        means = flow.patch_means(flow.extended(field) if values is None else values, listed)
        for name, mean in means.items():
            averages[name][field] = mean.tolist()
    rates = flow.patch_sums(_boundary_flux(flow), openings)
    return {
        "forces": force_summary(flow, reference, chosen),
        "flow_rates": {name: float(rate) for name, rate in rates.items()},
        "averages": averages,
        "mass_imbalance": mass_imbalance(flow),
    }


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
