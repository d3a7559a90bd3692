"""The force of a flow on its porous zones."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from adapters.foam.flow.flow import Flow
from adapters.foam.setup.coordinates import CoordinateSystem, coordinate_system
from adapters.foam.setup.entries import scalar, vector
from adapters.foam.setup.frames import zone_cells, zone_name
from openfoam_io import Dictionary, Layout

_SOURCES = ("explicitPorositySource", "porosityForce")
_OPTION_FILES = (("constant", "fvModels"), ("constant", "fvOptions"), ("system", "fvOptions"))


@dataclass(frozen=True)
class PorousZone:
    """Along each local axis the drag on a volume is U (mu viscous + rho (linear + inertial |U|^n)).

    `density` replaces the fluid's rho, where the model has its own.
    """

    path: Path
    zone: str
    system: CoordinateSystem
    viscous: np.ndarray | float = 0.0
    linear: np.ndarray | float = 0.0
    inertial: np.ndarray | float = 0.0
    exponent: float = 1.0
    density: float | None = None


def porous_forces(flow: Flow, rho: np.ndarray, mu: np.ndarray) -> np.ndarray:
    """Collective: on each cell, from the cells' density and laminar, dynamic viscosity."""
    case = flow.case
    forces = np.zeros((len(case.volumes), 3))
    for zone in case.ranks.on_root(lambda: porous_zones(case.layout)):
        cells = zone_cells(zone.zone, case.mesh, zone.path)
        velocity, axes = flow.fields["U"][cells], zone.system.axes_at(case.centres[cells])
        speed = np.maximum(np.linalg.norm(velocity, axis=1, keepdims=True), 1e-300)
        density = rho[cells, None] if zone.density is None else zone.density
        resistance = mu[cells, None] * zone.viscous
        resistance = resistance + density * (zone.linear + zone.inertial * speed**zone.exponent)
        local = resistance * np.einsum("cij,cj->ci", axes, velocity)
        forces[cells] += case.volumes[cells, None] * np.einsum("ci,cij->cj", local, axes)
    return forces


def porous_zones(layout: Layout) -> list[PorousZone]:
    """Rank-local: those of the porous solvers' own file, and those among the sources."""
    models = []
    solver = layout.required("system", "controlDict").word("application", "")
    if "porous" in solver.lower() and (file := layout.dictionary("constant", "porosityProperties")):
        models += file.sections()
    options = next(filter(None, (layout.dictionary(*place) for place in _OPTION_FILES)), None)
    for option in options.get("options", options).sections() if options else []:
        # OpenFOAM's forces count a source even where it is not `active`.
        if (kind := option.get("type")) in _SOURCES:
            models.append(option.coefficients(kind))
    return [_zone(model, layout) for model in models]


def _zone(model: Dictionary, layout: Layout) -> PorousZone:
    kind = model.word("type")
    entries = model.coefficients(kind)
    place = model.path, zone_name(model)
    if kind == "powerLaw":
        system = CoordinateSystem(np.zeros(3), np.eye(3))
        scale, power = scalar(entries, "C0"), scalar(entries, "C1")
        return PorousZone(*place, system, inertial=scale, exponent=power - 1)
    if kind not in ("DarcyForchheimer", "fixedCoeff"):
        raise model.error("type", f"is {kind}, a porosity whose force cannot be evaluated")
    system = coordinate_system(entries, layout)
    if kind == "DarcyForchheimer":
        darcy, forchheimer = _resistance(entries, "d"), _resistance(entries, "f")
        return PorousZone(*place, system, viscous=darcy, inertial=forchheimer / 2)
    alpha, beta = _resistance(entries, "alpha"), _resistance(entries, "beta")
    return PorousZone(*place, system, 0.0, alpha, beta, density=scalar(entries, "rhoRef"))


def _resistance(entries: Dictionary, key: str) -> np.ndarray:
    """A negative component stands for that multiple of the largest."""
    components = vector(entries, key)
    return np.where(components < 0, -components * components.max(), components)
