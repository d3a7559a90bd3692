"""Values that no flow has, whatever its set-up."""

from collections.abc import Mapping

import numpy as np

from adapters.parallel import Ranks
from openfoam_io import InputError

# In SI units. Far beyond re-entry, flames and shocks, and soon passed by a run that blows up.
_LIMITS = {"U": 1e5, "T": 1e7, "p": 1e13, "p_rgh": 1e13, "k": 1e10}
# Numbers of molecules in a cubic metre stay below this.
_ANY_LIMIT = 1e30
# Files that record no units may be in millimetres.
_UNKNOWN_UNITS = 1e6
_FRACTION_LIMIT = 2.0


class DivergedError(InputError):
    """The stored fields are those of a run that blew up."""


def peak(values: np.ndarray, ranks: Ranks) -> float:
    """Collective: the largest size of any component, and infinity if one is not finite."""
    largest = np.maximum(values.max(initial=0), -values.min(initial=0))
    return max(ranks.gather_all(float(largest) if np.isfinite(largest) else np.inf))


def absurd_value(fields: Mapping[str, np.ndarray], ranks: Ranks, in_si: bool) -> str | None:
    """Collective: what is wrong with the first field that is beyond all physics, if one is.

    Unless the fields are known to be `in_si` units, the limits are far wider.
    """
    for name, values in fields.items():
        quantity, _, phase = name.partition(".")
        limit = min(_LIMITS.get(quantity, np.inf) * (1 if in_si else _UNKNOWN_UNITS), _ANY_LIMIT)
        if quantity == "alpha" and phase and in_si:
            limit = _FRACTION_LIMIT
        if (largest := peak(values, ranks)) == np.inf:
            return f"{name} is not finite"
        if largest > limit:
            return f"{name} reaches {largest:.2g}"
    return None
