"""A surface file as a wall: a solved one face by face, and a bare shape cut into small faces."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from adapters.case import SPEED, Case
from adapters.foam import Reference
from adapters.geometry import flipped
from adapters.parallel import Ranks, cell_numbers
from adapters.surface.case import SurfaceCase
from adapters.surface.names import PRESSURE, SHEAR_STRESS, WALL_FIELDS, name_among, quantity_of
from adapters.surface.orientation import facing, solved_signs
from adapters.surface.setup import SurfaceSetup
from adapters.surface.shapes import check_units, wetted_faces
from openfoam_io import Faces, InputError, Time

# As DrivAerML and AhmedML name it.
_PRESSURE_COEFFICIENTS = ("Cp", "static(p)_coeff")
# In Pa. No kinematic pressure is this high everywhere.
_ABSOLUTE = 1e4


class FileSurface(SurfaceCase):
    """`SurfaceCase` and `Case` document the methods."""

    def __init__(self, source: Case, setup: SurfaceSetup) -> None:
        """Collective. Raises `InputError` unless `source` is a surface of a plausible size."""
        if (polygons := source.polygons) is None:
            cause = "is not a surface; give an OpenFOAM case, or its walls as a .vtp or .stl file"
            raise InputError(source.path, cause)
        self.source, ranks, names = source, source.ranks, source.field_names()
        self.flat_axis = setup.flat_axis if setup.bounds else _extruded_axis(source, polygons[0])
        if setup.bounds:
            extents = np.ptp(np.array([source.bounds, setup.bounds]), axis=1)[:, self.axes]
            size, usual = np.linalg.norm(extents, axis=1)
            check_units(size, usual, source.path)
        # The source's cell for each row, or None for a bare shape.
        self._cells: np.ndarray | None = None
        if setup.bounds and not any(name_among(quantity, names) for quantity in WALL_FIELDS):
            faces = _on_root(ranks, polygons[0], lambda parts: _cut(parts, setup, source))
            ids = cell_numbers(None, len(faces), ranks)
        else:
            faces, self._cells = self._solved_faces(*polygons, setup)
            ids = cell_numbers(source.cell_ids[self._cells], len(faces), ranks)
        super().__init__(source, setup, faces, ids)

    def at(self, time: float | str) -> FileSurface:
        source = self.source.at(time)
        if source is self.source:
            return self
        return FileSurface(source, self.setup).assuming(self.assumed)

    def field_names(self, time: float | str | None = None) -> list[str]:
        return [] if self._cells is None else self.source.field_names(time)

    def field(self, name: str, time: float | str | None = None) -> np.ndarray:
        """A mean stands for its field and the other way round, if the file has only one of them."""
        if self._cells is None:
            raise InputError(self.path, f"is a bare shape, which has no field {name}")
        if name not in (names := self.field_names(time)):
            name = name_among(quantity_of(name), names) or name
        return self.source.field(name, time)[self._cells]

    def dimensions(self, name: str, time: float | str | None = None) -> None:
        return None

    def solved_fields(self, time: float | str) -> list[str]:
        return self.source.solved_fields(time)

    def setup_time(self, fields: list[str]) -> Time:
        return self.source.setup_time(fields)

    @property
    def inflow(self) -> np.ndarray:
        setup, numbers = self._setup_or_own, self.conditions([]).numbers
        # A model assumes its training speed only if nothing that may stand for a speed varied.
        return setup.inflow(numbers if self.setup.bounds else {SPEED: setup.speed} | numbers)

    @property
    def is_kinematic(self) -> bool:
        return bool(self._setup_or_own.is_kinematic)

    def reference(self, given: Mapping[str, Any]) -> Reference:
        if "patches" in given or "function" in given:
            cause = "is a surface file, which has no patches or function objects to choose from"
            raise InputError(self.path, cause)
        setup = self._setup_or_own
        values: dict[str, Any] = {"density": 1.0, "patches": [self.name]} | setup.reference
        if not setup.velocity_condition and any(setup.stream):
            values.setdefault("drag", setup.stream)
        reference = Reference(**values | dict(given))
        ambient = self.conditions([]).numbers.get(f"{PRESSURE}.level", setup.ambient)
        level = ambient * ((reference.density or 1) if setup.is_kinematic else 1)
        return reference if reference.level is not None else replace(reference, level=level)

    def on_patches(self, names: list[str]) -> dict[str, np.ndarray]:
        # One name for all files, so that a table of them has one set of columns.
        return {"surface": np.ones(len(self.volumes), bool)}

    def own_setup(self) -> SurfaceSetup:
        """What the fields of a solved file show of its flow."""
        names, areas, ranks = self.field_names(), self.volumes, self.ranks
        stream, speed = np.zeros(3), 0.0
        if name := name_among(SHEAR_STRESS, names):
            pull = -ranks.sum(areas @ self.field(name))
            along = np.abs(pull).argmax()
            stream[along] = np.sign(pull[along])
        is_kinematic = "rho" not in map(quantity_of, names)
        if name := name_among(PRESSURE, names):
            pressure = self.field(name)
            is_kinematic &= min(ranks.gather_all(pressure.min(initial=np.inf))) < _ABSOLUTE
            coefficients = (name_among(quantity, names) for quantity in _PRESSURE_COEFFICIENTS)
            if is_kinematic and (name := next(filter(None, coefficients), None)):
                speed = _speed_behind(pressure, self.field(name), ranks)
        return replace(
            self.setup, stream=stream.tolist(), speed=speed, is_kinematic=bool(is_kinematic)
        )

    @cached_property
    def _setup_or_own(self) -> SurfaceSetup:
        return self.setup if self.setup.bounds else self.own_setup()

    def _solved_faces(
        self, faces: Faces, cells: np.ndarray, setup: SurfaceSetup
    ) -> tuple[Faces, np.ndarray]:
        source, ranks = self.source, self.source.ranks
        names = source.field_names()
        for quantity, shape in ((PRESSURE, ()), (SHEAR_STRESS, (3,))):
            if (name := name_among(quantity, names)) and source.field(name).shape[1:] != shape:
                raise InputError(source.path, f"{name} is not a {'vector' if shape else 'scalar'}")
        rows, shear = np.argsort(cells, kind="stable"), None
        if name := name_among(SHEAR_STRESS, names):
            shear = source.field(name)[cells[rows]]
            # foamToVTK lists inlets and outlets too, on which OpenFOAM leaves the stress at 0.
            if source.partitions > 1 and ranks.sum(np.count_nonzero(shear)):
                rows, shear = rows[shear.any(axis=1)], shear[shear.any(axis=1)]
        faces = faces.select(rows)
        signs = _on_root(ranks, (faces, shear), _signs)
        if setup.facing and facing(flipped(faces, signs), self.axes, ranks) @ setup.facing < 0:
            signs = -signs
        return flipped(faces, signs), cells[rows]


def _on_root(ranks: Ranks, part: Any, work: Callable[[list[Any]], list[Any]]) -> Any:
    """Collective: rank 0 turns the list of all ranks' parts into a result for each rank."""
    outgoing: list[list[Any]] = [[] for _ in range(ranks.size)]
    parts = ranks.exchange([[part], *outgoing[1:]])
    with ranks.together():
        if ranks.is_root:
            outgoing = [[result] for result in work(parts)]
    return ranks.exchange(outgoing)[0]


def _cut(parts: list[Faces], setup: SurfaceSetup, source: Case) -> list[Faces]:
    faces = wetted_faces(Faces.join(parts), setup, source.path)
    return [faces.select(rows) for rows in np.array_split(np.arange(len(faces)), len(parts))]


def _signs(parts: list[tuple[Faces, Any]]) -> list[np.ndarray]:
    faces, shears = zip(*parts, strict=True)
    shear = None if shears[0] is None else np.concatenate(shears)
    stops = np.cumsum([len(part) for part in faces])[:-1]
    return np.split(solved_signs(Faces.join(list(faces)), shear), stops)


def _extruded_axis(source: Case, faces: Faces) -> int | None:
    """Collective: the axis, if any, along which the walls of a 2-D case are one face wide."""
    (low, high), points = source.bounds, faces.points
    is_between = np.minimum(points - low, high - points) > 1e-6 * (high - low)
    across = source.ranks.sum([is_between.sum(axis=0), np.abs(faces.geometry[1]).sum(axis=0)])
    flat = np.flatnonzero((across[0] == 0) & (across[1] < 1e-6 * across[1].max()))
    return int(flat[-1]) if len(flat) else None


def _speed_behind(pressure: np.ndarray, coefficient: np.ndarray, ranks: Ranks) -> float:
    """Collective: the speed that makes this coefficient of a kinematic pressure, or else 0."""
    columns = np.c_[np.ones(len(pressure)), pressure, coefficient]
    moments = ranks.sum(columns.T @ columns)
    spread = moments[1:, 1:] - np.outer(moments[0, 1:], moments[0, 1:]) / moments[0, 0]
    if not spread[0, 1] > 0.999 * np.sqrt(np.abs(spread[0, 0] * spread[1, 1])):
        return 0.0
    return float(f"{np.sqrt(2 * spread[0, 1] / spread[1, 1]):.5g}")
