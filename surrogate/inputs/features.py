"""The table of all features, and computing those that a model asks for.

To add one, write a function of `Cells` and give it a row in one of the tables. New models then take
it as an input wherever it varies. Stored models ignore it, since they ask for features by name.
"""

from collections.abc import Collection

import numpy as np

from adapters import Case, InputError
from openfoam_io import OPENING_TYPES
from surrogate.inputs import flow_features, geometry_features, neighbourhoods, surface_features
from surrogate.inputs.feature import INPUT, POSITIONS, Cells, Feature

# Starts the name of a feature that is 1 in a cell zone, and 0 outside it.
ZONE = "zone:"
_MOST_ZONES = 16

# In the order of a new model's inputs. Cell zones, logarithms and conditions follow.
_TABLE = (
    *geometry_features.TABLE,
    *neighbourhoods.TABLE,
    *flow_features.TABLE,
    *surface_features.TABLE,
)
FEATURES = {name: feature for feature in _TABLE for name in feature.names}


def feature_named(name: str) -> Feature | None:
    """A row of the table, or one for an input field or a cell zone. None means a condition."""
    if name.startswith(INPUT):
        return Feature([name], lambda cells: cells.case.input_features[name][cells.rows])
    if not name.startswith(ZONE):
        return FEATURES.get(name)

    def in_zone(cells: Cells) -> np.ndarray:
        if (zone := name.removeprefix(ZONE)) not in cells.case.zones:
            raise InputError(cells.case.path, f"has no cell zone {zone}, which the model needs")
        return cells.case.zones[zone][cells.rows].astype(np.float32)

    return Feature([name], in_zone)


def all_features(case: Case) -> list[str]:
    """Rank-local: the names of the features that a model may learn from on this case."""
    names = [name for name, feature in FEATURES.items() if feature.applies(case)]
    if surface_features.is_surface(case):
        # Other features need cells, or tell a solver's faces from those of an STL.
        return [name for name in names if name in (*POSITIONS, "volume", *surface_features.NAMES)]
    return [*names, *(ZONE + name for name in sorted(case.zones)[:_MOST_ZONES])]


def cell_features(
    case: Case,
    rows: np.ndarray | slice = slice(None),
    wanted: Collection[str] | None = None,
    openings: Collection[str] = OPENING_TYPES,
) -> dict[str, np.ndarray]:
    """Collective: each `wanted` feature as (rows,) in SI units, for `rows` of this rank's cells.

    The default is `all_features`, and names that are not features are skipped. `openings` are the
    types of patch that `opening_distance` is measured to. Raises `InputError` if a wanted cell zone
    is missing.
    """
    wanted = all_features(case) if wanted is None else wanted
    cells, features = Cells(case, rows, wanted, openings), {}
    # Sorted, so that all ranks compute in the same order.
    for name in sorted(wanted):
        if feature := feature_named(name):
            column = feature.first_column + list(feature.names).index(name)
            features[name] = np.atleast_2d(cells.once(feature.compute).T)[column]
    return features
