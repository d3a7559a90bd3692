"""Where a model's fields lie."""

from dataclasses import dataclass

from adapters import Case

POINTS = "points"


@dataclass(frozen=True)
class Location:
    """The rows of a model's inputs and outputs. It is stored in the model file."""

    kind: str = "cells"

    def of(self, case: Case) -> Case:
        """Collective: the case with these rows for its cells. One that has them is unchanged."""
        return case.on_points() if self.kind == POINTS else case
