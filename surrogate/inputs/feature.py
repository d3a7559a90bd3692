"""What a feature is: a scalar or a vector for each cell, with the function that computes it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

import numpy as np

from adapters import Case

POSITIONS = ("x", "y", "z")
# Starts the name of a feature that comes from an input field or a boundary profile.
INPUT = "input:"


@dataclass(frozen=True)
class Cells:
    """The `rows` of this rank's cells, and the other arguments of `cell_features`."""

    case: Case
    rows: np.ndarray | slice
    wanted: Collection[str]
    openings: Collection[str]
    done: dict[Callable, np.ndarray] = field(default_factory=dict)

    def once(self, compute: Callable[["Cells"], np.ndarray]) -> np.ndarray:
        """Collective: what `compute` gives, which is kept for the next feature that needs it."""
        if compute not in self.done:
            self.done[compute] = compute(self)
        return self.done[compute]


@dataclass(frozen=True)
class Feature:
    """A scalar or a vector for each cell, and how training scales it.

    `compute` is collective, and gives (cells,) or (cells, columns). `names` name its columns from
    `first_column` on, so that two rows of the table can share one computation.

    Training standardises each column, and leaves out one that hardly varies. With `is_length`,
    "hardly" is measured against the size of the domain; otherwise values should be of order 1.
    `with_logarithm` adds the logarithm as a second input. Without `is_default`, only imported
    weights read the feature. It is offered to training only on cases for which `applies`, which
    is rank-local, gives true.

    A name that ends in `_x`, `_y` or `_z` must be a component of a vector, which a mirror image
    reverses. Any other feature must be the same in a mirror image.
    """

    names: Collection[str]
    compute: Callable[[Cells], np.ndarray]
    first_column: int = 0
    is_length: bool = False
    with_logarithm: bool = False
    is_default: bool = True
    applies: Callable[[Case], bool] = lambda case: True


def vector(name: str) -> list[str]:
    """The names of a vector's components."""
    return [f"{name}_{axis}" for axis in POSITIONS]
