"""What every kind of case offers: this rank's cells, their fields, and the run's conditions."""

from __future__ import annotations

import bisect
import copy
import math
from abc import abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from adapters.case.conditions import Conditions
from adapters.case.divergence import DivergedError
from adapters.case.means import mean_name
from adapters.case.mesh import RankMesh
from adapters.case.physics import Physics
from openfoam_io import Dimensions, Faces, InputError, Time

PRESSURES = ("p", "p_rgh")
TURBULENCE = ("k", "epsilon", "omega", "nuTilda", "nut", "alphat", "R", "v2", "f", "ReThetat")
# The condition that holds the fastest speed which a boundary prescribes, in m/s.
SPEED = "speed"


class Case(RankMesh):
    """A mesh with fields, as `open_case` gives it. It does not change once it is open.

    Methods are collective unless they say rank-local, and rows are this rank's cells. A `time` is a
    number or a folder's name, and None is the latest. Methods raise `InputError` on every rank for
    a time or a field that is missing or cannot be read.
    """

    path: Path
    name: str
    times: list[Time]
    partitions: int
    description: str
    # Whether the files record patches, boundary conditions, settings and units. Where they do not,
    # all outer faces count as walls.
    has_setup: bool
    # In m/s: what boundaries, rotation and gravity give the flow, or 0 where that is unknown.
    driving_speed: float = 0.0
    # The conditions that the user added to those of the files.
    supplied: dict[str, float]

    @abstractmethod
    def at(self, time: float | str) -> Case:
        """The case on the mesh of a time: itself, unless the mesh moves or changes."""

    @abstractmethod
    def field_names(self, time: float | str | None = None) -> list[str]:
        """The cell fields of a time, by default the latest."""

    @abstractmethod
    def field(self, name: str, time: float | str | None = None) -> np.ndarray:
        """A field as float64, in SI units if the files record units.

        Its shape is (cells,) for a scalar, and otherwise (cells, components). Symmetric tensors are
        in OpenFOAM's order: xx xy xz yy yz zz.
        """

    @abstractmethod
    def dimensions(self, name: str, time: float | str | None = None) -> Dimensions | None:
        """A field's seven SI exponents, where the files record them."""

    @abstractmethod
    def patch_values(
        self, name: str, values: np.ndarray, time: float | str | None, predicted: bool
    ) -> dict[str, np.ndarray]:
        """A field on this rank's faces of each patch, from its cell `values`.

        The boundary conditions are those of `time`. If the values are `predicted`, what a solver
        stored on the patches is ignored, but for what the user prescribed.
        """

    @abstractmethod
    def result_times(self, until: float = math.inf, most: int | None = None) -> list[Time]:
        """The times up to `until` that hold a solver's results; with `most`, the latest so many."""

    @abstractmethod
    def holds_prediction(self, time: float | str) -> bool:
        """Whether a time's fields come from a surrogate."""

    @abstractmethod
    def is_transient(self) -> bool:
        """Whether the times are a history, and not iterations towards a steady state."""

    @abstractmethod
    def solved_fields(self, time: float | str) -> list[str]:
        """The fields that the solver solves for, without those derived afterwards."""

    @abstractmethod
    def setup_time(self, fields: list[str]) -> Time:
        """The time that holds the user's own boundary conditions for these fields."""

    @abstractmethod
    def conditions(self, fields: list[str], time: float | str | None = None) -> Conditions:
        """The physical settings, and the boundary values of `fields` as means over each patch.

        The boundary values are those of `time`, by default the `setup_time`.
        """

    @property
    def physics(self) -> Physics:
        """Rank-local: what the set-up and the equations say about fields on this case."""
        return Physics(self.path, self.ranks)

    @property
    def frame_velocity(self) -> np.ndarray:
        """Rank-local: the velocity of the rotating frame that each cell lies in, if any."""
        return np.zeros_like(self.centres)

    @property
    def frame_speed(self) -> float:
        """The largest size of `frame_velocity` on any rank, in m/s."""
        fastest = np.linalg.norm(self.frame_velocity, axis=1).max(initial=0)
        return float(max(self.ranks.gather_all(fastest)))

    def as_wound(self) -> Case:
        """Rank-local: the case with its faces as the files wind them, as older models saw it."""
        return self

    def point_fields(self, time: float | str | None = None) -> dict[str, bool]:
        """The fields that the files hold on the points, and whether each lies only there."""
        return {}

    def on_points(self) -> Any:
        """The case with the points of its mesh for rows, as a `PointRows`."""
        raise InputError(self.path, "has no point data; give a mesh file, such as a .vtu")

    @property
    def polygons(self) -> tuple[Faces, np.ndarray] | None:
        """Rank-local: the faces of a surface file with the row of each. None for other cases."""
        return None

    def refuse_prediction(self, time: float | str) -> None:
        """Raise `InputError` if a time's fields come from a surrogate, and not from a solver."""
        if self.holds_prediction(time):
            raise InputError(self.path, f"time {time} holds a prediction, not solver results")

    def solved_time(self, time: float | str | None = None) -> Time:
        """The stored `time`, or by default the latest that holds a solver's results."""
        return self.find_time(time)

    def averaged_fields(self, time: float | str) -> list[str]:
        """The fields of a steady run whose result is their stored mean, such as `UMean` for `U`."""
        present = self.field_names(time)
        names = [name for name in present if mean_name(name) in present]
        return names if names and not self.is_transient() else []

    def result_name(self, name: str, time: float | str) -> str:
        """The stored field that holds the solver's result for `name`: itself, or its mean."""
        return mean_name(name) if name in self.averaged_fields(time) else name

    def finite_fields(self, names: list[str], time: float | str) -> dict[str, np.ndarray]:
        """The solver's results, which are the means of any `averaged_fields`.

        Raises `DivergedError` if the run has blown up, or was about to.
        """
        with self.ranks.together():
            fields = {name: self.field(self.result_name(name, time), time) for name in names}
            if sign := self.physics.sign_of_divergence(fields, self.find_time(time)):
                raise DivergedError(self.path, f"the run diverged; at time {time}, {sign}")
            return fields

    def flow_fields(self, time: float | str) -> dict[str, np.ndarray]:
        """The `finite_fields` from which forces follow: all that are solved for, and U and p."""
        names = self.solved_fields(time)
        # A solver may derive these from what it solves for, such as p_rgh or Urel.
        names += [n for n in ("U", "p") if n not in names and n in self.field_names(time)]
        return self.finite_fields(names, time)

    def with_conditions(self, given: Mapping[str, float]) -> Case:
        """Rank-local: the same cells, with more conditions than the case was opened with."""
        other = copy.copy(self)
        other.supplied = self.supplied | dict(given)
        return other

    def find_time(self, time: float | str | None) -> Time:
        """Rank-local: the stored time of this value, however it is spelled; the latest for None."""
        times = self.times or [Time("0")]
        if time is None:
            return times[-1]
        try:
            place = bisect.bisect(times, float(time))
            around = times[max(place - 1, 0) : place + 1]
            nearest = min(around, key=lambda stored: abs(stored - float(time)))
            if math.isclose(nearest, float(time), rel_tol=1e-9):
                return nearest
        except ValueError:
            pass
        if isinstance(time, Time) and time == 0:
            return time
        shown = times if len(times) < 8 else [*times[:3], "...", *times[-3:]]
        raise InputError(self.path, f"has no time {time}; it has {', '.join(map(str, shown))}")

    def info(self) -> dict[str, Any]:
        """What `foam-surrogate info` reports."""
        with self.ranks.together():
            faces = self.ranks.sum([len(patch.faces) for patch in self.patches])
            return {
                "cells": self.cell_count,
                "volume": float(self.ranks.sum(self.volumes.sum())),
                "bounds": self.bounds.tolist(),
                "patches": {
                    patch.name: {"type": patch.type, "faces": int(count)}
                    for patch, count in zip(self.patches, faces, strict=True)
                },
                "times": self.times,
                "fields": self.field_names(),
                "partitions": self.partitions,
                "opened": self.description,
            }
