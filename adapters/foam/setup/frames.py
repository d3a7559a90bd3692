"""Rotating frames (MRF). Their walls are stored as plain noSlip, and turn all the same."""

from pathlib import Path

import numpy as np

from adapters.case import RankMesh
from adapters.foam.setup.entries import direction, names_of, vector
from adapters.foam.setup.time_functions import TimeFunctions, acting_time
from openfoam_io import Dictionary, InputError, Layout, Patch
from openfoam_io.syntax.dictionary import matches


class RotatingFrame:
    """One zone of MRFProperties, from its `entries`, at the time of the clock of `functions`.

    `omega` is its angular velocity, (3,) in rad/s, about `origin`, (3,) in m.
    Raises `InputError` where an entry is missing or cannot be evaluated.
    """

    def __init__(self, entries: Dictionary, functions: TimeFunctions) -> None:
        if "rpm" in entries and "omega" not in entries:
            omega = functions.value(entries, "rpm") * np.pi / 30
        else:
            omega = functions.value(entries, "omega")
        self.entries, self.zone = entries, zone_name(entries)
        self.omega, self.origin = omega * direction(entries, "axis"), vector(entries, "origin")
        key = "nonRotatingPatches"
        self._non_rotating = names_of(entries, key) if key in entries else []

    def cells(self, mesh: RankMesh) -> np.ndarray:
        """Whether each of this rank's cells lies in the frame."""
        return zone_cells(self.zone, mesh, self.entries.path)

    def velocity(self, points: np.ndarray) -> np.ndarray:
        """The frame's velocity in m/s at `points`. Both are (points, 3)."""
        return np.cross(self.omega, points - self.origin)

    def turns(self, patch: Patch) -> bool:
        """Whether the patch's faces in the zone rotate with it: it is not in nonRotatingPatches."""
        names, path = (patch.name, *patch.groups), self.entries.path
        return not any(matches(item, name, path) for item in self._non_rotating for name in names)


def zone_name(entries: Dictionary) -> str:
    """The cell zone that a frame or a model acts in, which may be a pattern, or `all`."""
    if "all" in (entries.get("select"), entries.get("selectionMode")):
        return "all"
    return entries.word("cellZone")


def zone_cells(zone: str, mesh: RankMesh, path: Path) -> np.ndarray:
    """Whether each of this rank's cells lies in `zone`, as `zone_name` gives it.

    Raises `InputError`, naming the file `path`, if no cell zone matches.
    """
    if chosen := [cells for name, cells in mesh.zones.items() if matches(zone, name, path)]:
        return np.any(chosen, axis=0)
    if zone == "all":
        return np.ones(len(mesh.volumes), bool)
    names = ", ".join(mesh.zones)
    known = f"it has {names}" if names else "run topoSet, or whatever creates the zone"
    raise InputError(path, f"the mesh has no cell zone {zone}; {known}")


def read_frames(layout: Layout) -> list[RotatingFrame]:
    """Rank-local: the active frames at the latest time. Raises `InputError` for a bad one."""
    content = layout.dictionary("constant", "MRFProperties") or Dictionary(layout.root)
    active = (zone for zone in content.sections() if zone.switch("active", True))
    latest = str(max(layout.times, default="0"))
    functions = TimeFunctions(layout.root, lambda: acting_time(layout, latest))
    return [RotatingFrame(zone, functions) for zone in active]
