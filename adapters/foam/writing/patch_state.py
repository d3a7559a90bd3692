"""The values that a solver would have left on the patches, for fields that it has not touched.

Most boundary conditions store a `value` that the solver computes, but reads first: for the density,
and for the gradients of its first iteration. Left at the cold start's, it disturbs a warm one.
"""

import re

import numpy as np

from adapters.case import PRESSURES
from adapters.foam.flow.flow import Flow
from adapters.foam.reading.faces import PatchPart
from adapters.foam.setup.entries import is_prescribed
from adapters.foam.writing.processors import PatchValues, whole_patches
from adapters.fv import geopotential
from openfoam_io import CodedWarning, Dictionary, Field, read_values

# The types whose `value` is known to be computed. In others, such as those of a user's own
# library, it may be a setting.
_COMPUTED = re.compile(
    r".*(InletOutlet|OutletInlet|TotalPressure|TotalTemperature|FlowRate|[Ff]reestream|Coupled).*"
    r"|(inletOutlet|outletInlet|total|prgh|pressure|flowRate|fixedMean|mapped|outlet"
    r"|turbulent(Intensity|MixingLength)|atmBoundaryLayerInlet|compressible::thermalBaffle).*"
    r"|calculated|cyclicAMI|mixed|fixedGradient|uniformFixedGradient"
    r"|advective|waveTransmissive|fanPressure|plenumPressure"
    r"|externalWallHeatFluxTemperature|wallHeatTransfer"
    r"|nutUSpaldingWallFunction"
)
# These may compute their value from the stored one, by an expression. Only constant ones change.
_FROM_FUNCTION = ("uniformFixedValue", "surfaceNormalFixedValue")
_FIXED_FLUX = ("fixedFluxPressure", "fixedFluxExtrapolatedPressure")
# The solver computes these on all patches before its first iteration.
_EDDY_FIELDS = ("nut", "alphat")


def patch_state(
    flow: Flow, name: str, as_result: bool
) -> tuple[dict[str, PatchValues], list[CodedWarning]]:
    """Collective: a field's values on the patches by entry, such as `value`; and warnings.

    Entries that the user prescribes are left out. A solver's start needs only those that it reads.
    `as_result` is for a time that post-processing will read, which computes none: it takes all
    openings, and the eddy fields on walls.
    """
    case = flow.case
    fields = case.files.open(name, flow.time)
    wanted = []
    for part in case.mesh.face_order.parts:
        condition = (field := fields[part.piece]).condition(part.patch)
        is_state = "value" in condition and not is_prescribed(condition, "value")
        kind = condition.word("type")
        if kind in _FIXED_FLUX or (is_state and _is_needed(name, part, kind, as_result)):
            wanted.append((part, field))
    kinds = {field.condition(part.patch).word("type") for part, field in wanted}
    estimate = _Estimate(flow, name, kinds.union(*case.ranks.gather_all(kinds)))
    parts: dict[str, list] = {"value": [], "gradient": []}
    stale = set()
    for part, field in wanted:
        kind, entries = field.condition(part.patch).word("type"), estimate.on(part, field)
        for key, values in entries.items():
            parts[key].append((part.piece.cell_range.partition, part.patch, part.rows, values))
        if as_result and not entries and kind.endswith("WallFunction"):
            stale.add(kind)
    warnings = []
    for kind in sorted(stale.union(*case.ranks.gather_all(stale))):
        text = f"{name} keeps its old values on {kind} walls, so run the solver for one iteration"
        text += " before you take wall shear or heat flux from this case"
        warnings.append(CodedWarning("stale-wall-values", text))
    return {key: whole_patches(case, some) for key, some in parts.items()}, warnings


def _is_needed(name: str, part: PatchPart, kind: str, as_result: bool) -> bool:
    if as_result and (part.patch.is_opening or (name in _EDDY_FIELDS and "WallFunction" in kind)):
        return True
    if kind == "calculated" and name in _EDDY_FIELDS:
        return False
    return kind in _FROM_FUNCTION or bool(_COMPUTED.fullmatch(kind))


class _Estimate:
    """One field on the boundary: by the condition's own rule, or else as in the adjacent cells."""

    def __init__(self, flow: Flow, name: str, kinds: set[str]) -> None:
        """Collective. `kinds` are the types of condition that any rank will ask for."""
        self.name, self.mesh, rows = name, flow.mesh, flow.mesh.boundary_rows
        self.values = flow.fields[name][self.mesh.boundary_cells]
        self.wall_viscosities: dict[PatchPart, np.ndarray | None] = {}
        self.velocity = np.zeros_like(self.mesh.boundary_normals)
        self.density: np.ndarray | None = None
        self.gradients: np.ndarray | None = None
        self.prescribed = flow.case.prescribed()
        if self.name == "p_rgh" and kinds & set(_FIXED_FLUX):
            self.gradients = _hydrostatic_gradients(flow)
        if not kinds or "U" not in flow.fields:
            return
        self.velocity = flow.velocity[rows]
        if self.name == "U":
            self.values = self.velocity
        elif self.name in _EDDY_FIELDS and any("WallFunction" in kind for kind in kinds):
            self.wall_viscosities = flow.wall_viscosities if "nut" in flow.fields else {}
            self.density = None if flow.density is None else flow.density[rows]
        elif self.name in PRESSURES and kinds & {"totalPressure", "freestreamPressure"}:
            pressure = self.mesh.with_ghosts(flow.fields[self.name])
            conditions = flow.pressure_conditions(self.name)
            if flow.density is not None:
                # The conditions are for a kinematic pressure, whose dynamic part is U^2 / 2.
                conditions.apply(pressure, flow.velocity * np.sqrt(flow.density)[:, None])
                self.values = pressure[rows]

    def on(self, part: PatchPart, field: Field) -> dict[str, np.ndarray]:
        """Rank-local: a patch's entries by key, or none where we cannot tell what fits."""
        condition = field.condition(part.patch)
        kind, values = condition.word("type"), self.values[part.faces]
        if kind.endswith("WallFunction"):
            return self._wall_function(self.wall_viscosities.get(part), part, condition)
        if kind in _FIXED_FLUX and self.gradients is not None:
            return {"value": values, "gradient": self.gradients[part.faces]}
        if kind in _FIXED_FLUX:
            # Without a gradient, the solver takes the adjacent cells by itself.
            return {"value": values} if "gradient" in condition else {}
        if kind in _FROM_FUNCTION:
            fixed = self.prescribed.fixed(part.piece, field, part.patch)
            return {} if fixed is None else {"value": fixed}
        if self.name != "U" and (entering := _entering_values(condition, field, part)) is not None:
            velocity, normals = self.velocity[part.faces], self.mesh.boundary_normals[part.faces]
            values = np.where(np.einsum("ij,ij->i", velocity, normals) < 0, entering.T, values.T).T
        return {"value": values}

    def _wall_function(
        self, viscosity: np.ndarray | None, part: PatchPart, condition: Dictionary
    ) -> dict[str, np.ndarray]:
        if viscosity is None:
            return {}
        if self.name == "nut":
            return {"value": viscosity}
        if condition.word("type") != "compressible::alphatWallFunction" or self.density is None:
            return {}
        return {"value": self.density[part.faces] * viscosity / condition.get("Prt", 0.85)}


def _hydrostatic_gradients(flow: Flow) -> np.ndarray | None:
    """Collective: the normal gradient of `p_rgh` that balances buoyancy on each boundary face.

    The solver starts from 0, which gives the cells beside a heated wall a hard push.
    """
    mesh, numbers, density = flow.mesh, flow.settings.numbers, flow.density
    if flow.fluid.kinematic:
        expansion = numbers.get("transportProperties.beta")
        density = -expansion * flow.with_ghosts("T") if expansion and "T" in flow.fields else None
    if density is None:
        return None
    faces = mesh.boundary_faces
    delta_coefficients = mesh.magsf_delta[faces] / mesh.boundary_magsf
    sn_grad = (density[mesh.boundary_rows] - density[mesh.boundary_cells]) * delta_coefficients
    return -geopotential(mesh.face_centres[faces], numbers) * sn_grad


def _entering_values(condition: Dictionary, field: Field, part: PatchPart) -> np.ndarray | None:
    key = {"inletOutlet": "inletValue", "freestream": "freestreamValue"}.get(condition.word("type"))
    if key is None or key not in condition:
        return None
    return read_values(condition, key, field.item, part.patch.size, part.rows)
