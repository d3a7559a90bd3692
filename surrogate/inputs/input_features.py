"""The features that an input field or a boundary profile gives each cell.

Their names are such as `input:K:blur1`. All but those of the value itself measure how the input
varies in space, so a uniform input leaves them out, and they then count as 0. Features that are
not logarithms are in proportion to the input, and so can be scaled after they are computed.
"""

from collections.abc import Iterable
from itertools import product

import numpy as np

from adapters import Case
from adapters.case import Profile
from adapters.geometry import gaussian_sums
from openfoam_io import Time
from surrogate.inputs.feature import INPUT, POSITIONS
from surrogate.inputs.input_range import InputRange, size_of
from surrogate.inputs.neighbourhoods import blurred, domain_length

Columns = dict[str, np.ndarray]
Rows = np.ndarray | slice

# The radii of the blurs, in `domain_length`.
_RADII = (1 / 16, 1 / 8, 1 / 4)
# A profile is resolved down to this fraction of its patch's size.
_FINEST = 1 / 32
# Starts the name of a feature that has the unit of a predicted field, and not that of the input.
_CARRIED = f"{INPUT}carried by "
# Training drops features that vary by less than 1e-3, which a trace of some species may do.
_CARRIED_UNIT = 1e-9
# Each `_x` stands for a direction that a mirror image reverses. Tensors are in OpenFOAM's order.
_SUFFIXES = {
    1: [""],
    3: ["_x", "_y", "_z"],
    6: ["_x_x", "_x_y", "_x_z", "_y_y", "_y_z", "_z_z"],
    9: [f"_{first}_{second}" for first, second in product(POSITIONS, POSITIONS)],
}


def prefix_of(name: str, log: bool) -> str:
    """How the names of an input's features start."""
    return f"{INPUT}{'log ' if log else ''}{name}:"


def unit_of(feature: str, name: str, known: InputRange) -> float | None:
    """What a feature of the input `name` is divided by. None if it is not one of its features."""
    if feature.startswith(f"{_CARRIED}{name}:"):
        return _CARRIED_UNIT
    return known.unit if feature.startswith(prefix_of(name, known.log)) else None


def without_distractions(features: list[str]) -> list[str]:
    """Of one input's features: if a linear solve has carried it, only that and its own values.

    By the others, a network could tell a few cases apart and learn each by heart.
    """
    carried = [name for name in features if name.startswith(_CARRIED) or name.endswith(":carried")]
    own = ("value", "component", "near")
    kept = [n for n in features if n in carried or n.rpartition(":")[2].startswith(own)]
    return kept if carried else features


def carried_features(
    case: Case, name: str, values: np.ndarray, fields: Iterable[str], time: Time, rows: Rows
) -> Columns:
    """Collective: the boundary values of the predicted `fields`, as the input `name` carries them.

    That is for a conductivity or a frozen flow. Either acts across the whole domain, which a few
    cases cannot teach.
    """
    is_positive = values.shape[1] == 1 and InputRange.of(values, case.ranks).has_logarithm
    if is_positive and case.physics.is_conductivity(name, time):
        values = values[:, 0]
    elif name != "U":
        return {}
    carried = {field: case.physics.carried(field, values) for field in fields}
    return {f"{_CARRIED}{name}:{f}": x[rows] for f, x in carried.items() if x is not None}


def field_features(case: Case, name: str, values: np.ndarray, rows: Rows, log: bool) -> Columns:
    """Collective: the features of a field with (cells, components) `values`, for `rows` of them.

    These are the value, and what the neighbourhood adds to it at each radius. A vector or a tensor
    reaches the neighbourhood by its magnitude. With `log`, that magnitude is a logarithm, and the
    components are divided by it.
    """
    size, columns = size_of(values), {}
    if values.shape[1] > 1:
        columns = _components("component", values[rows] / (size[rows, None] if log else 1))
    size = np.log(size) if log else size
    columns["value"] = size[rows]
    extremes = InputRange.of(size[:, None], case.ranks)
    if extremes.low != extremes.high:
        columns |= _neighbourhood(case, size - case.volume_mean(size), rows)
    return {prefix_of(name, log) + key: column for key, column in columns.items()}


def profile_features(case: Case, name: str, field: str, profile: Profile, rows: Rows) -> Columns:
    """Collective: a profile's departure from its mean, as seen from `rows` of the cells.

    Each cell gets the mean over the faces near it. The strengths of three cosine waves along each
    axis describe the profile as a whole, also to the cells that are far from it. The profile of a
    scalar `field` is also carried by the potential flow, or conducted where nothing flows.
    """
    pattern, points = profile.pattern(case.ranks), case.centres[rows]
    departures = profile.values - pattern.mean
    columns = _components("near", _by_inverse_distance(case, profile, departures, points))
    if departures.shape[1] == 1 and (carried := _carried_profile(case, name, field)) is not None:
        columns["carried"] = carried[rows]
    numbers = {"spread": np.array([pattern.spread])}
    for (axis, letter), count in product(enumerate(POSITIONS), (1, 2, 3)):
        # A mirror image reverses the odd waves.
        key = f"{letter}wave{count}" + (f"_{letter}" if count % 2 else "")
        numbers[key] = pattern.wave(axis, count)
    for key, values in numbers.items():
        columns |= _components(key, np.broadcast_to(values, (len(points), len(values))))
    return {prefix_of(name, False) + key: column for key, column in columns.items()}


def _carried_profile(case: Case, name: str, field: str) -> np.ndarray | None:
    # The potential flow does not depend on the distance from the walls.
    flows = case.physics.linear_flows(lambda: np.zeros_like(case.volumes))
    medium = flows.potential_velocity if flows else np.ones_like(case.volumes)
    return case.physics.carried(field, medium, patch=name.rpartition(f".{field}")[0])


def _components(key: str, values: np.ndarray) -> Columns:
    suffixes = _SUFFIXES.get(values.shape[1]) or range(values.shape[1])
    return {f"{key}{suffix}": column for suffix, column in zip(suffixes, values.T, strict=True)}


def _neighbourhood(case: Case, values: np.ndarray, rows: Rows) -> Columns:
    """Each blur less the finer one, and its gradient times its radius. `values` have the mean 0."""
    finer, columns = values[rows], {}
    for number, radius in enumerate(_RADII, 1):
        blur, *gradient = blurred(case, values, rows, radius * domain_length(case)).T
        columns[f"blur{number}"], finer = blur - finer, blur
        columns |= {f"gradient{number}_{POSITIONS[axis]}": gradient[axis] for axis in case.axes}
    return columns | {"mean": -finer}


def _by_inverse_distance(
    case: Case, profile: Profile, values: np.ndarray, points: np.ndarray
) -> np.ndarray:
    """Means of the faces' `values`. Gaussians of doubling radii add up to a power of distance."""
    box = InputRange.of(profile.centres, case.ranks)
    size = float(np.linalg.norm(np.subtract(box.high, box.low)[1:]))
    corners = np.vstack([case.bounds, box.low[1:], box.high[1:]])
    reach = float(np.linalg.norm(np.ptp(corners, axis=0)))
    weighted = np.column_stack([values * profile.areas[:, None], profile.areas])
    total, finest = np.zeros((len(points), weighted.shape[1])), _FINEST * (size or reach)
    for doubling in range(int(np.log2(reach / finest)) + 1):
        radius = finest * 2**doubling
        sums = gaussian_sums(profile.centres, weighted, points, radius, case.axes, case.ranks)
        total += sums[:, 0] * 0.5 ** (doubling * (len(case.axes) + 1))
    return total[:, :-1] / total[:, -1:]
