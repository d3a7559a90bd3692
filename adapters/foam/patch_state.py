"""The values that a solver would have left on the patches, for fields that it has not touched."""

from collections.abc import Mapping

import numpy as np

from adapters.foam.case import FoamCase
from adapters.foam.entries import is_prescribed
from adapters.foam.pieces import Piece, unit_vectors
from adapters.foam.processors import PatchValues, whole_patches
from adapters.foam.wall_functions import wall_viscosity
from openfoam_io import Dictionary, Patch, Time


def patch_state(
    case: FoamCase, name: str, fields: Mapping[str, np.ndarray], source: Time
) -> tuple[PatchValues, list[str]]:
    """Collective: new values where a patch stores one that nobody set, and what is left stale.

    Openings take the adjacent cells' values, and `nut` on walls follows its wall function.
    """
    nu = (
        case.conditions([], source).numbers.get("transportProperties.nu") if name == "nut" else None
    )
    moving = case.patch_values("U", fields["U"], source, True) if nu and "U" in fields else {}
    seen = dict.fromkeys(moving, 0)
    parts, stale = [], set()
    for piece, field in case.open_field(name, source):
        for patch in piece.mesh.patches:
            condition = field.condition(patch)
            if "value" not in condition or is_prescribed(condition, "value"):
                continue
            rows, cells, _ = piece.beside(patch)
            if patch.type in ("patch", "cyclicAMI"):
                parts.append((piece.share.partition, patch, rows, fields[name][cells]))
            elif name == "nut" and condition.word("type").endswith("WallFunction"):
                values = None
                if nu and patch.name in moving:
                    start, seen[patch.name] = seen[patch.name], seen[patch.name] + len(rows)
                    wall = moving[patch.name][start : seen[patch.name]]
                    values = _on_wall(case, piece, patch, condition, nu, fields, wall)
                if values is None:
                    stale.add(condition.word("type"))
                else:
                    parts.append((piece.share.partition, patch, rows, values))
    warnings = [
        f"nut keeps its old values on {kind} walls, so wall shear and viscous forces are wrong"
        " until the solver has run one iteration"
        for kind in sorted(stale.union(*case.ranks.gather_all(stale)))
    ]
    return whole_patches(case, parts), warnings


def _on_wall(
    case: FoamCase,
    piece: Piece,
    patch: Patch,
    condition: Dictionary,
    nu: float,
    fields: Mapping[str, np.ndarray],
    wall_velocity: np.ndarray,
) -> np.ndarray | None:
    cells = piece.beside(patch)[1]
    centres, areas = piece.mesh.faces.select(piece.mesh.patch_faces(patch)[0]).geometry
    y = np.abs(np.sum((centres - case.centres[cells]) * unit_vectors(areas), axis=1))
    # In a corner, the nearer of a cell's wall faces sets the distance for both.
    nearest = np.full(len(case.centres), np.inf)
    np.minimum.at(nearest, cells, y)
    speed = np.linalg.norm(fields["U"][cells] - wall_velocity, axis=1)
    k = fields["k"][cells] if "k" in fields else None
    return wall_viscosity(condition, nu, nearest[cells], y, speed, k)
