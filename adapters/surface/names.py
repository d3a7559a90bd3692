"""The names under which solvers and data sets store the fields on a wall."""

import re
from collections.abc import Iterable

from adapters.foam.flow.wall_fields import HEAT_FLUX, SHEAR_STRESS

PRESSURE = "p"
WALL_FIELDS = (PRESSURE, SHEAR_STRESS, HEAT_FLUX)
# As in AhmedML's pMean and DrivAerML's pMeanTrim. Of several, the first is the best.
_ENDINGS = ("MeanTrim", "Mean", "")
_ENDING = re.compile(r"Mean(Trim)?$")


def quantity_of(name: str) -> str:
    """A field's name without the ending that marks its mean."""
    return _ENDING.sub("", name)


def name_among(quantity: str, names: Iterable[str]) -> str | None:
    """The one of `names` that holds a quantity, and its mean if there is one."""
    names = set(names)
    return next((quantity + end for end in _ENDINGS if quantity + end in names), None)
