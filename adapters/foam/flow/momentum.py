"""A steady flow's momentum equation in the case's own schemes, with the eddy viscosity held fixed.

A network cannot know the ripples from cell to cell that a mesh gives the solver's answer. A solver
is slow to restore them, since SIMPLE damps a ripple in the pressure by only a tenth an iteration.
They are local, so a few smoothing iterations do it at a fraction of the cost.
"""

from __future__ import annotations

import numpy as np

from adapters.case.divergence import peak
from adapters.foam.flow.boundaries import Kind, PressureRules
from adapters.foam.flow.flow import Flow
from adapters.foam.setup.schemes import Schemes, momentum_schemes
from adapters.fv.face_terms import FaceGeometry, carried_in, momentum_terms, pressure_slopes
from adapters.fv.gradients import gradient, with_normal_slopes
from adapters.fv.projection import project

# A smoothing iteration is an implicit step in each cell's own time, at this Courant number.
COURANT = 2.0
VELOCITY_PASSES, PRESSURE_PASSES = 2, 12
# One costs a quarter of a solver's iteration. The first few remove the ripples; later ones pay
# only on a mesh so small that they reach across much of it.
FEWEST_ITERATIONS, MOST_ITERATIONS, SMOOTHED_CELLS = 8, 64, 2_000_000
# A pressure of this many squared speeds must not ask for a change as large as the flow itself.
_SUSPECT_PRESSURE, _WILD_RESIDUAL = 5, 1.0


class Momentum:
    """Collective. `velocity` and `pressure` are extended arrays, which `smooth` changes."""

    def __init__(self, flow: Flow, schemes: Schemes, viscosity: np.ndarray) -> None:
        self.flow, self.schemes, self.viscosity = flow, schemes, viscosity
        self.stencil = s = flow.case.stencil
        self.faces = FaceGeometry(
            s.near, s.far, s.weights, s.openness, s.areas, s.centres, s.positions,
            s.boundary_faces.start,
        )  # fmt: skip
        self.velocity_rules = flow.velocity_rules
        self.pressure_rules = PressureRules(flow.case, "p", flow.time)
        self.velocity, self.pressure = s.extend(flow.fields["U"]), s.extend(flow.fields["p"])
        # Two layers of cells beside a condition that we cannot follow stay as they are.
        unknown = np.zeros(len(s.near))
        rules = (self.velocity_rules, self.pressure_rules)
        unknown[s.boundary_faces] = sum(rule.are(Kind.UNKNOWN) for rule in rules)
        beside = s.to_faces(s.extend(s.outflow(unknown, 1.0)))
        self.free = (s.outflow(beside, 1.0) == 0).astype(float)
        self._in_plane = np.isin(range(3), flow.case.axes)
        self._speeds = flow.case.ranks.sum(np.linalg.norm(flow.fields["U"], axis=1).sum())
        self._apply_rules()
        self.flux = flow.relative_flux(self.velocity)
        # The flux and the matrix depend on each other, above all in thin cells.
        for _ in range(3):
            self._assemble()
            self.flux = self._coupled_flux()
        self._assemble()

    @staticmethod
    def of(flow: Flow) -> Momentum | None:
        """None where the solver's equation is not one that we follow."""
        case = flow.case
        schemes = case.ranks.on_root(lambda: momentum_schemes(case.layout, flow.settings))
        is_wedge = any(patch.type == "wedge" for patch in case.pieces[0].mesh.patches)
        if (
            not schemes
            or is_wedge
            or case.rotating_frames is None
            or not {"U", "p"} <= set(flow.fields)
        ):
            return None
        return None if flow.viscosity is None else Momentum(flow, schemes, flow.viscosity)

    def residual(self) -> float:
        """The change in velocity that the imbalance of momentum asks for, over the mean speed."""
        asked = self.free @ (np.sqrt(np.einsum("ij,ij->i", self.gain, self.gain)) / self.diagonal)
        return float(self.flow.case.ranks.sum(asked) / (self._speeds + 1e-300))

    def smooth(self) -> None:
        s, cells = self.stencil, slice(self.stencil.cells)
        inverse = (self.free / (self.diagonal * (1 + 1 / COURANT)))[:, None] * self._in_plane
        change = np.zeros_like(self.velocity)
        change[cells] = inverse * self.gain
        for _ in range(VELOCITY_PASSES):
            brought = carried_in(self.faces, self.flux, self.viscosity, s.share(change))
            change[cells] = inverse * (self.gain + brought[cells])
        self.velocity += change
        self._apply_rules()

        self.flux = self._coupled_flux()
        response = s.extend(COURANT * s.volumes / self.diagonal)
        conductance = s.to_faces(response) * s.openness
        conductance[s.boundary_faces] *= self._pressure_share
        correction = project(s, self.flux, conductance, PRESSURE_PASSES, self.free)
        correction[s.boundary_rows] = correction[s.adjacent] * (1 - self._pressure_share)
        self.pressure += correction
        push = gradient(s, correction)[cells] * self._in_plane
        self.velocity[cells] -= (self.free * response[cells])[:, None] * push
        self._apply_rules()
        self._assemble()

    def _apply_rules(self) -> None:
        self._velocity_share = self.velocity_rules.apply(self.stencil.share(self.velocity))
        share = self.pressure_rules.apply(self.stencil.share(self.pressure), self.velocity)
        self._pressure_share = share

    def _assemble(self) -> None:
        s, schemes, case = self.stencil, self.schemes, self.flow.case
        slopes = upwind = gradient(s, self.velocity, schemes.velocity_limit)
        if schemes.convection_limit != schemes.velocity_limit:
            upwind = gradient(s, self.velocity, schemes.convection_limit)
        with_normal_slopes(s, self.velocity, slopes)
        gain, sums = momentum_terms(
            self.faces, schemes, self.flux, self.velocity, self.viscosity, slopes, upwind
        )
        self._pressure_slopes = gradient(s, self.pressure, schemes.pressure_limit)
        self.gain = gain[: s.cells] - s.volumes[:, None] * self._pressure_slopes[: s.cells]
        for frame in case.rotating_frames or []:
            inside = frame.cells(case.zones, s.cells) * s.volumes
            self.gain -= inside[:, None] * np.cross(frame.spin, self.velocity[: s.cells])
        faces = s.boundary_faces
        diffusion = self.viscosity[s.boundary_rows] * s.openness[faces]
        held = self._velocity_share * (diffusion - self.flux[faces])
        own = sums[: s.cells, 0] + np.bincount(s.adjacent, held, s.cells)
        self.diagonal = np.maximum(np.maximum(own, sums[: s.cells, 1]), 1e-300)

    def _coupled_flux(self) -> np.ndarray:
        """Rhie and Chow's flux: the face's own pressure slope replaces the interpolated one."""
        s, slopes = self.stencil, self._pressure_slopes
        response = s.extend(self.schemes.relaxation * s.volumes / self.diagonal)
        unpushed = self.velocity + response[:, None] * slopes
        held = self.velocity_rules.held[:, None]
        rows = s.boundary_rows
        unpushed[rows] = np.where(held, self.velocity[rows], unpushed[s.adjacent])
        across = pressure_slopes(self.faces, self.schemes.correction, self.pressure, slopes)
        return self.flow.relative_flux(unpushed) - s.to_faces(response) * across


def wild_pressure(flow: Flow) -> str | None:
    """Collective: a kinematic pressure that neither the speed nor friction accounts for."""
    ranks, fields = flow.case.ranks, flow.fields
    if not flow.fluid.kinematic or not {"U", "p"} <= set(fields):
        return None
    level = ranks.sum(fields["p"].sum()) / flow.case.cell_count
    departure, speed = peak(fields["p"] - level, ranks), peak(fields["U"], ranks)
    if departure <= _SUSPECT_PRESSURE * speed**2 or (momentum := Momentum.of(flow)) is None:
        return None
    if momentum.residual() <= _WILD_RESIDUAL:
        return None
    return f"p varies by {departure:.2g} m2/s2 in a flow of {speed:.2g} m/s"


def smoothing_iterations(cells: int) -> int:
    return int(np.clip(SMOOTHED_CELLS // cells, FEWEST_ITERATIONS, MOST_ITERATIONS))


def relaxed(flow: Flow, floor: float | None) -> dict[str, np.ndarray]:
    """Collective: U and p after smoothing, or nothing where that cannot lower their residual.

    `floor` is the residual of the solver's own answers. Below it, smoothing leads away from them.
    """
    if floor is None or (momentum := Momentum.of(flow)) is None:
        return {}
    with np.errstate(all="ignore"):
        first = residual = momentum.residual()
        for _ in range(smoothing_iterations(flow.case.cell_count)):
            if not residual > floor:
                break
            momentum.smooth()
            residual = momentum.residual()
    cells = slice(flow.case.stencil.cells)
    found = {"U": momentum.velocity[cells], "p": momentum.pressure[cells]}
    return found if residual < first else {}
