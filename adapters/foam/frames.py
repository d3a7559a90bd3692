"""Rotating frames (MRF). Their walls are stored as plain noSlip, and turn all the same."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from adapters.foam.entries import numbers_of
from openfoam_io import Dictionary, InputError, Layout, Patch
from openfoam_io.syntax.dictionary import Entry


@dataclass(frozen=True)
class Frame:
    """`zone` names the cells that turn, or is None for all. `still` are patches that do not."""

    zone: str | None
    origin: np.ndarray
    spin: np.ndarray
    still: list[Entry]

    def cells(self, zones: Mapping[str, np.ndarray], count: int) -> np.ndarray:
        return (
            np.ones(count, bool)
            if self.zone is None
            else zones.get(self.zone, np.zeros(count, bool))
        )

    def velocity(self, points: np.ndarray) -> np.ndarray:
        return np.cross(self.spin, points - self.origin)

    def turns(self, patch: Patch) -> bool:
        names = (patch.name, *patch.groups)
        return not any(entry.matches(name) for entry in self.still for name in names)


def read_frames(layout: Layout) -> list[Frame] | None:
    """Rank-local. None where a frame cannot be evaluated."""
    content = layout.dictionary("constant", "MRFProperties")
    if content is None:
        return []
    try:
        zones = [entry.value for entry in content.entries.values()]
        return [
            _frame(zone)
            for zone in zones
            if isinstance(zone, Dictionary) and zone.get("active") not in ("no", "off", "false", 0)
        ]
    except InputError:
        return None


def _frame(zone: Dictionary) -> Frame:
    def numbers(key: str) -> np.ndarray:
        if (found := numbers_of(zone, key)) is None:
            raise zone.error(key, "is not a number")
        return found

    # The last number is the speed itself, or the end of a ramp.
    speed = numbers("omega")[-1] if "omega" in zone else numbers("rpm")[-1] * np.pi / 30
    listed = zone.tokens("nonRotatingPatches")[-1] if "nonRotatingPatches" in zone else []
    names = listed if isinstance(listed, list) else []
    everywhere = "all" in (zone.get("select"), zone.get("selectionMode"))
    return Frame(
        None if everywhere else zone.word("cellZone"),
        numbers("origin"),
        speed * numbers("axis") / np.linalg.norm(numbers("axis")),
        [Entry(str(name), [], zone.path, is_pattern=True) for name in names],
    )
