"""A case that a solver can run, and that can therefore take predicted fields."""

import os
from functools import cached_property

import numpy as np

from adapters.case import Case
from adapters.foam.case.physics import FoamPhysics
from adapters.foam.flow.runaway import driving_speed
from adapters.foam.reading.case import FoamCase
from adapters.foam.warm_start.export import export_case
from adapters.foam.warm_start.start import WarmStart, write_start
from openfoam_io import InputError, Time


class SolverCase(FoamCase):
    """What `open_case` gives for an OpenFOAM case. Methods are collective."""

    @staticmethod
    def of(case: Case, consequence: str) -> "SolverCase":
        """Rank-local: the one question that a workflow asks about its case, on entry.

        Raises `InputError` for any other kind, ending with `consequence`: "it cannot take fields".
        """
        if not isinstance(case, SolverCase):
            raise InputError(case.path, f"is not an OpenFOAM case, so {consequence}")
        return case

    @property
    def physics(self) -> FoamPhysics:
        return FoamPhysics(self)

    @cached_property
    def driving_speed(self) -> float:  # type: ignore[override]
        return driving_speed(self)

    def write_start(
        self, fields: dict[str, np.ndarray], later: tuple[Time, Time] | None = None
    ) -> WarmStart:
        """Put cell values, in SI units, into the start time's files, after backing those up.

        With `later`, a pair of times, the files of the first become a new time, the second.
        Raises `InputError`, with the case unchanged, where that would overwrite a solver's results.
        """
        return write_start(self, fields, later)

    def export(
        self, fields: dict[str, np.ndarray], source: Time, time: Time, to: str | os.PathLike[str]
    ) -> list[str]:
        """Write a new case with `fields` at `time`, under the boundary conditions of `source`.

        Returns warnings about it. Raises `InputError` if the folder `to` exists and is not empty.
        """
        return list(export_case(self, fields, source, time, to))
