"""Forces, coefficients and averages from the fields on a wall."""

from typing import Any, NamedTuple

import numpy as np

from adapters.case import Fields
from adapters.foam import Reference
from adapters.foam.flow.forces import total_load
from adapters.fv import force_and_moment
from adapters.parallel import Ranks
from adapters.surface.names import HEAT_FLUX, PRESSURE, SHEAR_STRESS, name_among
from openfoam_io import Faces


class Wall(NamedTuple):
    """As in `SurfaceCase`. `parts` has a mask of the faces for each patch that counts."""

    faces: Faces
    parts: dict[str, np.ndarray]
    axes: list[int]
    inflow: np.ndarray
    is_kinematic: bool


def surface_summary(
    wall: Wall, fields: Fields, reference: Reference, ranks: Ranks
) -> dict[str, Any]:
    """Collective: `forces`, `averages` and, with a heat flux, `heat_flow`, as `--json` has them."""
    rows = np.flatnonzero(np.any(list(wall.parts.values()), axis=0))
    faces = wall.faces.select(rows)
    (centres, vectors), areas = faces.geometry, faces.areas
    arms = centres - (reference.centre or np.zeros(3))
    to_pascals = (reference.density or 1) if wall.is_kinematic else 1

    loads: dict[str, np.ndarray | None] = {"pressure": None, "viscous": None}
    if name := name_among(PRESSURE, fields):
        pascals = to_pascals * fields[name][rows] - (reference.level or 0)
        loads["pressure"] = force_and_moment(pascals[:, None] * vectors, arms, ranks)
    if name := name_among(SHEAR_STRESS, fields):
        # OpenFOAM's is the stress on the fluid, which is opposite to that on the wall.
        pulls = -to_pascals * fields[name][rows] * areas[:, None]
        loads["viscous"] = force_and_moment(pulls, arms, ranks)
    summary: dict[str, Any] = {
        "forces": total_load(loads, reference, faces, wall.inflow, wall.axes, ranks),
        "averages": {patch: {} for patch in wall.parts},
    }
    for patch, mask in wall.parts.items():
        weights = wall.faces.areas * mask
        weights /= ranks.sum(weights.sum()) or 1
        for name, values in fields.items():
            summary["averages"][patch][name] = ranks.sum(weights @ values).tolist()
    if name := name_among(HEAT_FLUX, fields):
        summary["heat_flow"] = float(ranks.sum(areas @ fields[name][rows]))
    return summary
