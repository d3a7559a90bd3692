"""Fields that have run away from what an OpenFOAM case can drive, and solvers that crashed.

A high speed alone proves nothing, since a nozzle or a fan may explain it. It counts only together
with a velocity that flips from cell to cell, or that makes and destroys fluid.
"""

import re

import numpy as np

from adapters.case import PRESSURES, SPEED, Conditions, Fields, peak
from adapters.foam.reading.case import FoamCase
from openfoam_io import InputError, Layout, Time, is_transient
from openfoam_io.case.logs import LOG_END, log_files, log_tail

# A speed is suspect from this many times what drives the flow.
_SUSPECT = 10
# The fraction of the kinetic energy in neighbouring cells that move against each other.
_FLIPPING = 0.02
# Turbulence is absurd from this many times the flow's own speed, or its speed times its length.
_TURBULENT_SPEED, _EDDY_VISCOSITY = 100, 1000
_SOUND_SPEED, _AIR_PRESSURE = 340, 1e5
_SOURCES = ("fvOptions", "fvModels", "fvConstraints", "SRF", "dynamicMesh")
_CRASHES = {
    rb"sigFpe::sigHandler|Floating point exception(?! trapping)": "a floating point exception",
    rb"Negative initial temperature|Maximum number of iterations exceeded": "a wild temperature",
}
_STEP = re.compile(rb"^Time = (\d+(?:\.\d+)?(?:e[-+]\d+)?)", re.MULTILINE)


def driving_speed(case: FoamCase) -> float:
    """Collective: the speed that boundaries, rotation and gravity give; 0 where it is unknown."""
    try:
        with case.ranks.together():
            time = case.setup_time(["U"])
            names = [name for name in ("U", *PRESSURES) if name in case.field_names(time)]
            conditions = case.conditions(names, time)
    except InputError:
        return 0.0
    if _has_unknown_velocity(conditions):
        return 0.0
    numbers = conditions.numbers
    gravity = np.linalg.norm([numbers.get(f"g.{axis}", 0) for axis in "xyz"])
    speeds = [numbers.get(SPEED, 0), np.sqrt(gravity * _length(case))]
    spins = [abs(value) for name, value in numbers.items() if name.endswith(".U.omega")]
    speeds += [spin * _length(case) for spin in spins]
    if case.rotating_frames:
        speeds.append(case.frame_speed)
    for name in PRESSURES:
        entry = re.compile(rf".+\.{name}(\.(p0|uniformValue|freestreamValue|jump)(\.\d+)?)?")
        levels = [value for key, value in numbers.items() if entry.fullmatch(key)]
        if levels and max(levels) > min(levels):
            # As if the fluid were air, which is thinner at a low absolute pressure.
            density = min(max(levels) / _AIR_PRESSURE, 1) if _is_thermal(conditions) else 1
            speeds.append(np.sqrt(2 * np.ptp(levels) / (abs(density) or 1)))
    return float(max(speeds))


def runaway(case: FoamCase, fields: Fields, usual: float, predicted: bool) -> str | None:
    """Collective: which field has run away and how far, if one has.

    `usual` is the flow's speed in m/s, or 0 if unknown. A `predicted` nut is judged too.
    """
    if not usual or "U" not in fields or fields["U"].shape[1:] != (3,):
        return None
    fastest = peak(fields["U"], case.ranks)
    if fastest > _SUSPECT * usual and _is_disordered(case, fields["U"], usual):
        return f"U reaches {fastest:.2g} m/s in a flow of {usual:.2g} m/s"
    limits = {"k": (_TURBULENT_SPEED * max(fastest, usual)) ** 2}
    if predicted:
        # A solver's own may be this large in a cell where it has just bounded epsilon.
        limits["nut"] = _EDDY_VISCOSITY * max(fastest, usual) * _length(case)
    for name in (name for name in limits if name in fields):
        if (largest := peak(fields[name], case.ranks)) > limits[name]:
            return f"{name} reaches {largest:.2g} in a flow of {usual:.2g} m/s"
    return None


def solved_runaway(case: FoamCase, fields: Fields, time: Time) -> str | None:
    """Collective: `runaway` of the solver's own fields, where earlier times may explain a speed."""
    if "U" not in case.field_names(time) or case.at(time) is not case:
        return None
    flow = {"U": case.field("U", time), **fields} if "U" not in fields else fields
    usual = case.driving_speed
    if peak(flow["U"], case.ranks) > _SUSPECT * usual and (not usual or case.is_transient()):
        # Initial fields, such as a shock tube's, drive a flow too.
        earlier = [other for other in case.times if 0 < other < time]
        middle = earlier[(len(earlier) - 1) // 2] if earlier else None
        if middle is None or "U" not in case.field_names(middle) or case.at(middle) is not case:
            return None
        usual = max(usual, peak(case.field("U", middle), case.ranks))
    return runaway(case, flow, usual, predicted=False)


def crash_after(layout: Layout, time: Time) -> str | None:
    """Rank-local: how a steady run crashed after writing this time, if the latest log says so.

    A transient's earlier times stand, but a steady run's iterations lead only to its end.
    """
    written = layout.partitions[0].path(time.name)
    for log in log_files(layout.root):
        with log.open("rb") as stream:
            first = re.search(_STEP, stream.read(LOG_END))
        tail = log_tail(log)
        steps = list(_STEP.finditer(tail))
        if not steps or b"Solving for" not in tail:
            continue
        if first and float(first[1]) > time:
            # A later attempt, which started from this time and did not write it.
            continue
        # The solver may have been run again since, without a log.
        is_stale = written.is_dir() and all(
            file.stat().st_mtime > log.stat().st_mtime + 1 for file in written.iterdir()
        )
        if is_stale or float(steps[-1][1]) <= time:
            return None
        for pattern, cause in _CRASHES.items():
            if re.search(pattern, tail[steps[-1].end() :]) and not is_transient(layout):
                return f"{log.name} ends with {cause} at time {steps[-1][1].decode()}"
        return None
    return None


def _is_disordered(case: FoamCase, velocity: np.ndarray, usual: float) -> bool:
    mesh = case.mesh.fv
    U = mesh.with_ghosts(velocity)
    inner = slice(mesh.boundary_faces.start)
    owner, neighbour = U[mesh.owner[inner]], U[mesh.neighbour[inner]]
    # Both ranks have a face that lies between them.
    weights = np.ones(len(owner))
    weights[mesh.halo_faces] = 0.5
    opposed = weights @ np.maximum(-np.sum(owner * neighbour, axis=1), 0)
    energy = weights @ np.sum(owner**2 + neighbour**2, axis=1) / 2
    flux = mesh.flux(U)
    flux[mesh.boundary_faces] *= ~mesh.is_wall
    sums = [opposed, energy, np.abs(mesh.net_outflow(flux)).sum(), case.volumes.sum()]
    opposed, energy, continuity_error, volume = case.ranks.sum(sums)
    if opposed > _FLIPPING * energy:
        return True
    conditions, patches = case.conditions([]), case.mesh.poly_patches
    files = case.ranks.on_root(lambda: case.layout.whole.file_names("constant"))
    has_sources = any(name.startswith(_SOURCES) for name in (*conditions.settings, *files))
    if has_sources or any(patch.type.startswith("cyclic") for patch in patches):
        return False
    # A gas that expands has a volume flux that does not sum to zero.
    usual = max(usual, _SOUND_SPEED) if _is_thermal(conditions) else usual
    openings = sum(case.mesh.patch_areas[patch.name] for patch in patches if patch.is_opening)
    return bool(continuity_error > _SUSPECT * usual * max(openings, volume / _length(case)))


def _has_unknown_velocity(conditions: Conditions) -> bool:
    """Whether code, a table, a fan or the like sets a velocity."""
    names = (*conditions.numbers, *conditions.words, *conditions.unknown)
    pattern = r"\.(U|p|p_rgh)\.(definition|fanCurve.*)$|\.U\.(rpm|U\..|\w+\.\d+)$"
    is_opaque = any(re.search(pattern, name) for name in names)
    return is_opaque or any(".U" in name for name in conditions.unknown)


def _is_thermal(conditions: Conditions) -> bool:
    return any(name.startswith("thermophysicalProperties") for name in conditions.settings)


def _length(case: FoamCase) -> float:
    return float(np.linalg.norm(np.ptp(case.bounds, axis=0)))
