"""Rotating frames (MRF). Their walls are stored as plain noSlip, and turn all the same."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from adapters.foam.setup.coordinates import direction, vector
from adapters.foam.setup.time_functions import TimeFunctions, acting_time
from openfoam_io import Dictionary, InputError, Layout, Patch
from openfoam_io.syntax.dictionary import matches


@dataclass(frozen=True)
class Frame:
    """`zone` names the cells that turn. `still` names the patches that do not."""

    entries: Dictionary
    zone: str
    origin: np.ndarray
    spin: np.ndarray
    still: list[str]

    def at(self, functions: TimeFunctions) -> "Frame":
        """The same frame, turning as fast as it does at another time."""
        return _frame(self.entries, functions)

    def cells(self, zones: Mapping[str, np.ndarray], count: int) -> np.ndarray:
        return zone_cells(self.zone, zones, count, self.entries.path)

    def velocity(self, points: np.ndarray) -> np.ndarray:
        return np.cross(self.spin, points - self.origin)

    def turns(self, patch: Patch) -> bool:
        names, path = (patch.name, *patch.groups), self.entries.path
        return not any(matches(still, name, path) for still in self.still for name in names)


def zone_name(entries: Dictionary) -> str:
    """The cell zone that a frame or a model acts in, which may be a pattern, or `all`."""
    if "all" in (entries.get("select"), entries.get("selectionMode")):
        return "all"
    return entries.word("cellZone")


def zone_cells(zone: str, zones: Mapping[str, np.ndarray], count: int, path: Path) -> np.ndarray:
    """Which cells lie in a `zone_name` that the file `path` gives."""
    if chosen := [cells for name, cells in zones.items() if matches(zone, name, path)]:
        return np.any(chosen, axis=0)
    if zone == "all":
        return np.ones(count, bool)
    known = f"it has {', '.join(zones)}" if zones else "run topoSet, or the step that makes it"
    raise InputError(path, f"the mesh has no cell zone {zone}; {known}")


def read_frames(layout: Layout) -> list[Frame] | None:
    """Rank-local. None where a frame cannot be evaluated."""
    try:
        return required_frames(layout)
    except InputError:
        return None


def required_frames(layout: Layout) -> list[Frame]:
    """Rank-local. Each turns as fast as it does in the case's latest time."""
    content = layout.dictionary("constant", "MRFProperties")
    if content is None:
        return []
    latest = str(max(layout.times, default="0"))
    functions = TimeFunctions(layout.root, lambda: acting_time(layout, latest))
    return [_frame(zone, functions) for zone in content.sections() if zone.switch("active", True)]


def _frame(zone: Dictionary, functions: TimeFunctions) -> Frame:
    if "rpm" in zone and "omega" not in zone:
        speed = functions.value(zone, "rpm") * np.pi / 30
    else:
        speed = functions.value(zone, "omega")
    listed = zone.tokens("nonRotatingPatches")[-1] if "nonRotatingPatches" in zone else []
    still = [str(name) for name in listed] if isinstance(listed, list) else []
    spin = speed * direction(zone, "axis")
    return Frame(zone, zone_name(zone), vector(zone, "origin"), spin, still)
