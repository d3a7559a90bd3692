"""Where a steady model's fields lie."""

from dataclasses import dataclass

from adapters import Case


@dataclass(frozen=True)
class Location:
    """The rows of a model's inputs and outputs. It is stored in the model file."""

    kind: str = "cells"

    def of(self, case: Case) -> Case:
        """Collective: the case with these rows for its cells. One that has them is unchanged."""
        return case
