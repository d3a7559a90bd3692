"""What the training cases held in a field or a boundary profile that a model takes as an input."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from adapters import Ranks
from adapters.case import ROUNDING

# A positive input is taken as a logarithm once its values span more than this factor.
_WIDE = 20
# In the width of the range: less than this beyond it goes unremarked, as another mesh causes it.
_SLIGHT = 0.01
# How far past its range an input or a condition may lie before the case is refused: by the range's
# own width, or by this fraction of its size if that is more.
NEAR = 0.05


def size_of(values: np.ndarray) -> np.ndarray:
    """From (rows, components) to (rows,): a scalar itself, or else the magnitude."""
    return values[:, 0] if values.shape[1] == 1 else np.linalg.norm(values, axis=1)


@dataclass(frozen=True)
class InputRange:
    """`low` and `high` hold the extremes of `size_of`, and then of any components.

    A profile's values are its departures from its mean over the patch.
    """

    low: list[float]
    high: list[float]
    # For a boundary profile, the field that it belongs to.
    profile_of: str | None = None
    # The network gets the logarithm with `log`, and otherwise the values divided by `unit`.
    log: bool = False
    unit: float = 1.0

    @staticmethod
    def of(values: np.ndarray, ranks: Ranks, profile_of: str | None = None) -> "InputRange":
        """Collective: the range of finite `values`, which are (rows, components)."""
        if values.shape[1] > 1:
            values = np.column_stack([size_of(values), values])
        ends = ranks.gather_all([values.min(0, initial=np.inf), values.max(0, initial=-np.inf)])
        low, high = np.min(ends, axis=0)[0], np.max(ends, axis=0)[1]
        return InputRange(low.tolist(), high.tolist(), profile_of)

    @property
    def components(self) -> int:
        """How many numbers the input has for a cell."""
        return max(len(self.low) - 1, 1)

    @property
    def has_logarithm(self) -> bool:
        """Whether it is a positive scalar, or a tensor. A velocity is small where it turns."""
        return self.low[0] > 0 and self.components in (1, 6, 9) and not self.profile_of

    def including(self, others: Sequence["InputRange"]) -> "InputRange":
        """The same scaling, with a range that also covers the `others`."""
        lows, highs = zip(*((item.low, item.high) for item in (self, *others)), strict=True)
        return replace(self, low=np.min(lows, axis=0).tolist(), high=np.max(highs, axis=0).tolist())

    def with_scaling(self) -> "InputRange":
        """The scaling that suits this range."""
        log = self.has_logarithm and self.high[0] > _WIDE * self.low[0]
        # Training drops features that vary by less than 1e-3, which is then the files' rounding.
        return replace(self, log=log, unit=1.0 if log else self._size / 1000 or 1.0)

    def excess(self, new: "InputRange") -> tuple[str, bool] | None:
        """How a new case exceeds this range, in words, and whether by far. None if it does not."""
        worst, worst_ratio = None, 0.0
        for column, (low, high) in enumerate(zip(self.low, self.high, strict=True)):
            for value in (new.low[column], new.high[column]):
                if self.log and column == 0:
                    width = np.log(high / low)
                    beyond = np.log(max(low / value, value / high))
                else:
                    width = max(high - low, NEAR * self._size) or 1e-300
                    beyond = max(low - value, value - high) - ROUNDING * self._size
                if beyond > max(_SLIGHT, worst_ratio) * width:
                    worst_ratio = min(beyond, 2 * width) / width
                    part = "" if self.components == 1 else " in magnitude"
                    part = f" in component {column}" if column else part
                    worst = f"{value:.4g}{part}, but was {low:.4g} to {high:.4g} in training"
        return (worst, worst_ratio > 1) if worst else None

    @property
    def _size(self) -> float:
        return max(abs(self.low[0]), abs(self.high[0]))
