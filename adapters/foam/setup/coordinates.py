"""Coordinate systems, as dictionaries give them. Rank-local."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from adapters.foam.setup.entries import direction, scalar, vector
from adapters.geometry import axes_from
from openfoam_io import Dictionary, Layout, open_file, unit_vectors
from openfoam_io.case.function_objects import listed_sections
from openfoam_io.syntax.parser import Parser
from openfoam_io.syntax.scanner import Scanner

# The pairs of entries that may give the axes, and the number of the first, which is kept exactly.
_AXIS_PAIRS = (("e1", "e2", 0), ("e2", "e3", 1), ("e3", "e1", 2), ("axis", "direction", 2))
_EULER_ORDERS = {"rollPitchYaw": "XYZ", "yawPitchRoll": "ZYX"}


@dataclass(frozen=True)
class CoordinateSystem:
    """`origin` is (3,) in m. The rows of `axes`, (3, 3), are the unit vectors e1, e2 and e3."""

    origin: np.ndarray
    axes: np.ndarray
    is_cylindrical: bool = False

    def axes_at(self, points: np.ndarray) -> np.ndarray:
        """The axes at each point, (points, 3, 3): if cylindrical, radial, tangential and axial."""
        if not self.is_cylindrical:
            return np.broadcast_to(self.axes, (len(points), 3, 3))
        axial = np.broadcast_to(self.axes[2], points.shape)
        tangential = unit_vectors(np.cross(axial, points - self.origin))
        tangential[~tangential.any(axis=1)] = self.axes[1]
        return np.stack([np.cross(tangential, axial), tangential, axial], axis=1)


def coordinate_system(parent: Dictionary, layout: Layout) -> CoordinateSystem:
    """The system in `parent`'s entry `coordinateSystem`, or else given by its origin and axes.

    Raises `InputError` for one that is incomplete, or whose type of rotation is not supported.
    """
    entries = parent.get("coordinateSystem", parent)
    if not isinstance(entries, Dictionary):
        entries = _named_system(str(entries), layout)
    elif entries.get("type") == "indirect":
        entries = _named_system(entries.word("name"), layout)
    origin = vector(entries, "origin") if "origin" in entries else np.zeros(3)
    rotation = entries.get("rotation", entries.get("coordinateRotation", "axes"))
    if isinstance(rotation, Dictionary):
        kind, parameters = rotation.word("type"), rotation
    else:
        kind, parameters = str(rotation), entries
    is_cylindrical = "cylindrical" in (kind, entries.get("type"))
    return CoordinateSystem(origin, _rotated_axes(kind, parameters), is_cylindrical)


def _named_system(name: str, layout: Layout) -> Dictionary:
    """From constant/coordinateSystems, which is a list, or on openfoam.org a dictionary."""
    file = open_file(layout.root / "constant/coordinateSystems")
    systems = Dictionary(file.path)

    def read(scanner: Scanner) -> Dictionary:
        parser = Parser(layout.root)
        if scanner.peek().kind not in ("number", "mark"):
            return parser.document(scanner)
        return listed_sections(parser.bare_list(scanner, systems), systems)

    return file.parse(read).section(name)


def _rotated_axes(kind: str, entries: Dictionary) -> np.ndarray:
    in_degrees = entries.switch("degrees", True)
    if kind in ("none", "identity"):
        return np.eye(3)
    if kind in ("axes", "axesRotation"):
        for exact, following, number in _AXIS_PAIRS:
            if exact in entries and following in entries:
                return axes_from(direction(entries, exact), vector(entries, following), number)
        raise entries.error("e1", "is missing: a coordinate system needs two of e1, e2 and e3")
    if kind == "cylindrical":
        return axes_from(direction(entries, "axis" if "axis" in entries else "e3"), np.zeros(3), 2)
    if kind == "axisAngle":
        rotation = direction(entries, "axis") * scalar(entries, "angle")
        return Rotation.from_rotvec(rotation, degrees=in_degrees).as_matrix().T
    if kind in ("euler", "EulerRotation", "starcd", "STARCDRotation"):
        order = "ZXY" if kind.lower().startswith("star") else entries.word("order", "ZXZ")
        order = _EULER_ORDERS.get(order, order.upper())
        angles = vector(entries, "angles" if "angles" in entries else "rotation")
        return Rotation.from_euler(order, angles, degrees=in_degrees).as_matrix().T
    cause = "not a rotation that can be evaluated; use axes, axisAngle, euler or starcd"
    raise entries.error("type", f"is {kind}, which is {cause}")
