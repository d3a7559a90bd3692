"""How far fields lie from the solver's. Every command and report measures it this way."""

import re

import numpy as np

from adapters.case.case import PRESSURES
from adapters.case.physics import Fields
from adapters.parallel import Ranks

# Only differences in these drive a flow, so 1 bar or 300 K must not flatter an error.
_HAS_LEVEL = re.compile(r"(p|P|p_rgh|ph_rgh|pa|T|Tu|Tb)(\..+)?|(?i:.*(pressure|temperature).*)")
# A field that varies by less than this fraction of its level is uniform, but for rounding.
_UNIFORM = 1e-9


def relative_errors(
    predicted: Fields, solved: Fields, ranks: Ranks, floating: bool | None = None
) -> dict[str, float]:
    """Collective: |predicted - solved| / |solved| for each field, with every cell counting once.

    A pressure or temperature is measured from its level, which is its mean in `solved`. With
    `floating`, as for a gas in a closed domain, each pressure is measured from its own mean. A
    `Prediction` knows that of itself.
    """
    squares = squared_errors(predicted, solved, ranks, floating)
    return {name: ratio(pair) for name, pair in squares.items()}


def squared_errors(
    predicted: Fields, solved: Fields, ranks: Ranks, floating: bool | None = None
) -> dict[str, np.ndarray]:
    """Collective: the squares of both norms in `relative_errors`, which add up over frames."""
    if floating is None:
        floating = getattr(predicted, "has_floating_pressure", False)
    squares = {}
    for name in predicted:
        values, error = solved[name], predicted[name] - solved[name]
        sums = [len(values), values.sum(), error.sum(), np.sum(values**2)]
        count, total, offset, size = ranks.sum(sums)
        has_level = values.ndim == 1 and _HAS_LEVEL.fullmatch(name)
        level = total / count if has_level else 0.0
        if floating and name in PRESSURES:
            error = error - offset / count
        missed, varied = ranks.sum([np.sum(error**2), np.sum((values - level) ** 2)])
        squares[name] = np.array([missed, varied if varied > _UNIFORM**2 * size else size])
    return squares


def ratio(squares: np.ndarray) -> float:
    """The relative error, from a pair that `squared_errors` gives."""
    return float(np.sqrt(squares[0] / (squares[1] or 1)))


def mean_and_variance(values: np.ndarray, ranks: Ranks) -> tuple[np.ndarray, float]:
    """Collective: over all ranks' cells, each counting once. Components' variances are added."""
    count = ranks.sum(len(values))
    mean = ranks.sum(values.sum(axis=0)) / count
    return mean, float(ranks.sum(np.sum((values - mean) ** 2)) / count)
