"""How the velocity and the pressure on the boundary follow from the cells beside it."""

from contextlib import suppress
from enum import IntEnum

import numpy as np

from adapters.foam.reading.case import FoamCase
from adapters.foam.reading.prescribed import fixed_values, onto_wedge, turning_faces
from openfoam_io import InputError, Time
from openfoam_io.fields.field import read_values


class Kind(IntEnum):
    UNKNOWN = 0
    FIXED = 1
    FREE = 2
    SLIP = 3
    FIXED_INFLOW = 4
    NORMAL_INFLOW = 5
    FREE_STREAM = 6
    TOTAL = 7
    TURNING = 8


# Each type's kind, and the entry that holds its values.
_KINDS = {
    "zeroGradient": (Kind.FREE, None),
    "fixedFluxPressure": (Kind.FREE, None),
    **dict.fromkeys(("slip", "symmetry", "symmetryPlane", "wedge"), (Kind.SLIP, None)),
    "inletOutlet": (Kind.FIXED_INFLOW, "inletValue"),
    "freestream": (Kind.FIXED_INFLOW, "freestreamValue"),
    "pressureInletOutletVelocity": (Kind.NORMAL_INFLOW, None),
    "freestreamVelocity": (Kind.FREE_STREAM, "freestreamValue"),
    "freestreamPressure": (Kind.FREE_STREAM, "freestreamValue"),
    "totalPressure": (Kind.TOTAL, "p0"),
}
# Velocity conditions that we cannot evaluate, and under which the pressure drives the flow.
_DRIVEN = ("pressure", "fluxCorrected", "outlet", "advective", "waveTransmissive", "permeable")


class _Rules:
    """Collective. For each boundary face of the stencil: a kind, and the value that it names."""

    def __init__(self, case: FoamCase, name: str, time: Time) -> None:
        self.stencil, areas = case.stencil, case.patch_areas
        self.opened = case.open_field(name, time)
        fields = {piece.cell_range: field for piece, field in self.opened}
        count, is_vector = len(self.stencil.adjacent), name == "U"
        self.kinds = np.zeros(count, int)
        # Faces whose value does not follow from the pressure, even if we cannot work it out.
        self.prescribed = np.zeros(count, bool)
        self.named = np.zeros((count, 3) if is_vector else count)
        for side in (side for side in self.stencil.sides if len(side.rows)):
            field = fields[side.piece.cell_range]
            # A condition that cannot be read stays UNKNOWN, and its users allow for that.
            with suppress(InputError):
                condition = field.condition(side.patch)
                kind, key = _KINDS.get(condition.word("type"), (Kind.UNKNOWN, None))
                if key:
                    values = read_values(condition, key, field.item, side.patch.size, side.rows)
                    self.named[side.place] = values
                elif (fixed := fixed_values(side.piece, field, side.patch, areas)) is not None:
                    kind, self.named[side.place] = Kind.FIXED, fixed
                elif condition.word("type") == "movingWallVelocity":
                    kind, stored = Kind.FIXED, field.stored_values(side.patch, side.rows)
                    self.named[side.place] = 0 if stored is None else stored
                self.kinds[side.place] = kind
                self.prescribed[side.place] = kind in (Kind.FIXED, Kind.FREE_STREAM) or (
                    kind == Kind.UNKNOWN and not condition.word("type").startswith(_DRIVEN)
                )
            may_turn = self.kinds[side.place.start] in (Kind.FIXED, Kind.UNKNOWN)
            if is_vector and case.rotating_frames and may_turn:
                turning, velocity = turning_faces(case, side.piece, field, side.patch)
                self.kinds[side.place][turning] = Kind.TURNING
                self.named[side.place][turning] = velocity[turning]

    def are(self, *kinds: Kind) -> np.ndarray:
        return np.isin(range(len(Kind)), kinds)[self.kinds]


class VelocityRules(_Rules):
    def __init__(self, case: FoamCase, time: Time) -> None:
        super().__init__(case, "U", time)
        self.walls = np.zeros(len(self.kinds), bool)
        for side in self.stencil.sides:
            self.walls[side.place] = side.patch.is_wall
        # Faces whose flux the velocity sets, and not the pressure.
        self.sets_flux = self.are(Kind.FIXED, Kind.SLIP, Kind.TURNING) | self.walls
        self.held = self.sets_flux | self.are(Kind.FREE_STREAM)
        self._fixed, self._slip = self.are(Kind.FIXED, Kind.TURNING), self.are(Kind.SLIP)
        self._slip |= self.walls & self.are(Kind.UNKNOWN)
        wedges = [side.patch.name for side in self.stencil.sides if side.patch.type == "wedge"]
        self._wedge = np.flatnonzero(self.stencil.on_patches(wedges))

    def fix(self, faces: np.ndarray, velocity: np.ndarray) -> None:
        """Hold some faces at a velocity that their condition alone does not give."""
        self.kinds[faces], self.named[faces] = Kind.FIXED, velocity
        self.sets_flux[faces] = self.held[faces] = self._fixed[faces] = True

    def apply(self, velocity: np.ndarray) -> np.ndarray:
        """Set an extended array's boundary rows. Returns each face's share of the named value."""
        normals, inside = self.stencil.normals, velocity[self.stencil.adjacent]
        outward = np.einsum("ij,ij->i", inside, normals)
        share = (self._fixed | (self.kinds == Kind.FIXED_INFLOW) & (outward < 0)).astype(float)
        stream = np.flatnonzero(self.kinds == Kind.FREE_STREAM)
        passing = named = self.named[stream]
        # The share follows the direction of the value that it gives.
        for _ in range(2 if len(stream) else 0):
            share[stream] = (1 - _cosine(passing, normals[stream])) / 2
            passing = inside[stream] + share[stream, None] * (named - inside[stream])
        values = inside + share[:, None] * (self.named - inside)
        values -= (self._slip * outward)[:, None] * normals
        if len(self._wedge):
            values[self._wedge] = onto_wedge(inside[self._wedge], normals[self._wedge])
        entering = np.flatnonzero((self.kinds == Kind.NORMAL_INFLOW) & (outward < 0))
        values[entering] = outward[entering, None] * normals[entering]
        velocity[self.stencil.boundary_rows] = values
        return share


class PressureRules(_Rules):
    def apply(self, pressure: np.ndarray, velocity: np.ndarray) -> np.ndarray:
        """The same for a kinematic pressure, given the extended velocity."""
        rows, normals = self.stencil.boundary_rows, self.stencil.normals
        inside, passing, named = pressure[self.stencil.adjacent], velocity[rows], self.named.copy()
        share = self.are(Kind.FIXED, Kind.TOTAL).astype(float)
        stream = np.flatnonzero(self.kinds == Kind.FREE_STREAM)
        share[stream] = (1 + _cosine(passing[stream], normals[stream])) / 2
        total = np.flatnonzero(self.kinds == Kind.TOTAL)
        entering = total[_cosine(passing[total], normals[total]) < 0]
        named[entering] -= np.sum(passing[entering] ** 2, axis=1) / 2
        pressure[rows] = inside + share * (named - inside)
        return share


def _cosine(vectors: np.ndarray, normals: np.ndarray) -> np.ndarray:
    return np.sum(vectors * normals, axis=1) / (np.linalg.norm(vectors, axis=1) + 1e-300)
