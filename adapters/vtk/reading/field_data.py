"""A mesh file's field data: the conditions of its run, and the marks that our writers leave."""

from pathlib import Path
from typing import Any

import numpy as np

from adapters.case import Conditions
from adapters.parallel import Ranks
from adapters.vtk.writing.step import MISSING, NO_CONDITIONS, PREDICTED, STEADY
from openfoam_io import InputError

# A word among the conditions. A model that lacks it was trained on faces as the files wind them.
NORMALS = "normals"
_CLOCKS = ("TimeValue", "TIME", "Time", "time", "CYCLE", "TimeStep", "TimeIndex")
_MARKS = (NO_CONDITIONS, PREDICTED, STEADY)
_MOST_NUMBERS = 9


def short_arrays(pieces: list[Any], ranks: Ranks) -> dict[str, np.ndarray]:
    """Collective: the field data of all ranks' pieces that hold from one to nine numbers."""
    arrays = {
        name: np.array(values)
        for piece in pieces
        for name, values in piece.field_data.items()
        if np.asarray(values).dtype.kind in "fiu" and 0 < np.size(values) <= _MOST_NUMBERS
    }
    return {name: values for part in ranks.gather_all(arrays) for name, values in part.items()}


def conditions_in(arrays: dict[str, np.ndarray], given: dict[str, float], path: Path) -> Conditions:
    """The conditions among the `short_arrays` of the file `path`, overridden by those `given`."""
    if np.any(arrays.get(NO_CONDITIONS, 0)) and not given:
        cause = "was converted from a case whose conditions could not be read"
        raise InputError(path, f"{cause}; give them with --condition or --conditions")
    conditions = Conditions(words={NORMALS: "outward"})
    for name, values in arrays.items():
        is_mark = name in (*_CLOCKS, *_MARKS) or name.startswith(MISSING)
        if not is_mark and np.isfinite(values).all():
            conditions.add(name, values)
    conditions.numbers.update(given)
    return conditions
