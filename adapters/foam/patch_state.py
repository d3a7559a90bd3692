"""The values that a solver would have left on the patches, for fields that it has not touched."""

from collections.abc import Sequence

from adapters.flow.boundaries import PressureRules
from adapters.flow.state import Flow
from adapters.foam.entries import is_prescribed
from adapters.foam.processors import PatchValues, whole_patches

# The solver's first momentum equation takes these as they are stored, before it updates them.
_STALE_AT_THE_START = ("freestreamPressure", "totalPressure")


def starting_state(flow: Flow, name: str) -> PatchValues | None:
    """Collective: of `patch_state`, the little that a steady solver's start depends on."""
    if name != "p" or "U" not in flow.fields or not flow.fluid.kinematic:
        return None
    return patch_state(flow, name, _STALE_AT_THE_START)[0]


def patch_state(
    flow: Flow, name: str, kinds: Sequence[str] | None = None
) -> tuple[PatchValues, list[str]]:
    """Collective: new values where a patch stores one that nobody set, and what is left stale.

    Openings take the adjacent cells' values, and `nut` on walls follows its wall function.
    """
    case, stencil = flow.case, flow.case.stencil
    on_walls = flow.wall_viscosities if name == "nut" and "U" in flow.fields else {}
    on_openings = flow.fields[name][stencil.adjacent]
    if name == "U":
        on_openings = flow.velocity[stencil.boundary_rows]
    elif name == "p" and "U" in flow.fields and flow.fluid.kinematic:
        pressure = stencil.extend(flow.fields[name])
        PressureRules(case, name, flow.time).apply(pressure, flow.velocity)
        on_openings = pressure[stencil.boundary_rows]
    fields = {piece.share: field for piece, field in case.open_field(name, flow.time)}
    parts, stale = [], set()
    for number, side in enumerate(stencil.sides):
        condition, values = fields[side.piece.share].condition(side.patch), None
        if "value" not in condition or is_prescribed(condition, "value"):
            continue
        if kinds and condition.word("type") not in kinds:
            continue
        if side.patch.is_opening or side.patch.type == "cyclicAMI":
            values = on_openings[side.place]
        elif name == "nut" and condition.word("type").endswith("WallFunction"):
            values = on_walls.get(number)
            stale |= {condition.word("type")} if values is None else set()
        if values is not None:
            parts.append((side.piece.share.partition, side.patch, side.rows, values))
    warnings = [
        f"nut keeps its old values on {kind} walls, so wall shear and viscous forces are wrong"
        " until the solver has run one iteration"
        for kind in sorted(stale.union(*case.ranks.gather_all(stale)))
    ]
    return whole_patches(case, parts), warnings
