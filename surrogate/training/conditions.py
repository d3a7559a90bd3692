"""Which conditions and shape numbers a network is given, and in what form."""

import re
from dataclasses import replace

import numpy as np

from adapters.case import PRESSURES, SPEED, entry_of
from surrogate.inputs.conditions import repeats
from surrogate.inputs.encoding import Input
from surrogate.inputs.shape import PREFIX, resolution
from surrogate.training.cases import TrainingSet

# In fewer cases, one condition may follow another by chance.
_CASES_TO_TELL = 8
# A ratio to the speed that varies by less than this fraction shows only how it was rounded.
_ROUNDED = 1e-3
# A shape number is left out if those before it explain all but this fraction of its variation.
_EXPLAINED = 0.05
# With more shape numbers, a network could tell the cases apart by them and learn each by heart.
_CASES_PER_SHAPE_NUMBER, _FEWEST_SHAPE_NUMBERS = 4, 3
# The entries of a boundary condition that have the dimensions of its field.
_VALUE = r"(\.(uniformValue|freestreamValue|inletValue|refValue|boundaryData|spread))?"


def condition_inputs(cases: TrainingSet) -> list[Input]:
    """Rank-local: the numbers that set the cases apart, without those that others imply."""
    inputs, columns = [], list[np.ndarray]()
    for candidate in _without_cosines(cases, _dimensionless(cases)):
        item, column = _standardised(cases, candidate)
        if len(column) < _CASES_TO_TELL or not repeats(column, columns):
            inputs.append(item)
            columns.append(column)
    return inputs + [_standardised(cases, Input(name))[0] for name in _shape_numbers(cases)]


def _values(cases: TrainingSet, item: Input) -> np.ndarray:
    return np.array([item.value_in(summary.conditions.numbers) for summary in cases.summaries])


def _standardised(cases: TrainingSet, item: Input) -> tuple[Input, np.ndarray]:
    """The input with its scaling, and the network's number for each case."""
    values = _values(cases, item)
    is_signed = ".centre." in item.name or cases.training_range.nears_zero(item.name)
    item = replace(item, log=bool(values.min() > 0) and not is_signed)
    raw = item.encode(values)
    item = replace(item, shift=float(raw.mean()), scale=float(raw.std()))
    return item, item.encode(values)


def _dimensionless(cases: TrainingSet) -> list[Input]:
    """The conditions that vary, once time is measured by the speed wherever that is possible.

    The viscosity then stands for the Reynolds number. The speed itself remains only if some
    condition could not be scaled by it.
    """
    covered = cases.training_range
    varying = [name for name in covered.varying() if not name.startswith(PREFIX)]
    if SPEED not in varying:
        return [Input(name) for name in varying]
    # A gas has a Mach number too, and the scaling of all else is unknown.
    needs_speed = cases.summaries[0].dimensions.get("p") != (0, 2, -2, 0, 0, 0, 0)
    inputs = []
    for name, ends in covered.ranges.items():
        if name == SPEED or name.startswith(PREFIX) or not any(ends):
            continue
        if not (power := _speed_power(cases, name)):
            needs_speed |= power is None
            inputs += [Input(name)] if name in varying else []
        elif name in varying or name.endswith(".nu") or not name.endswith((".x", ".y", ".z")):
            values = _values(cases, item := Input(name, speed_power=power))
            inputs += [item] if np.ptp(values) > _ROUNDED * np.abs(values).max() else []
        else:
            needs_speed = True
    has_reynolds_number = any(item.name.endswith(".nu") for item in inputs)
    inputs.sort(key=lambda item: not item.name.endswith(".nu"))
    return inputs + ([Input(SPEED)] if needs_speed or not has_reynolds_number else [])


def _speed_power(cases: TrainingSet, name: str) -> float | None:
    """The power of 1/s in a condition's dimensions, where that is known."""
    first = cases.summaries[0]
    if name in first.conditions.supplied:
        return None
    if name.endswith((".nu", ".U.volumetricFlowRate")):
        return 1.0
    for field, dimensions in first.dimensions.items():
        is_value = re.fullmatch(rf".+\.{re.escape(field)}{_VALUE}", entry_of(name))
        if is_value and dimensions and field not in PRESSURES:
            return 0.0 - dimensions[2]
    return None


def _without_cosines(cases: TrainingSet, inputs: list[Input]) -> list[Input]:
    """Of a vector that only turns, and not far, the smaller components tell all."""
    kept = []
    for item in inputs:
        names = [f"{entry_of(item.name)}.{axis}" for axis in "xyz"]
        if item.name in names and all(name in cases.training_range.ranges for name in names):
            size = np.linalg.norm([_values(cases, replace(item, name=n)) for n in names], axis=0)
            only_turns = np.ptp(size) < _ROUNDED * size.max()
            along = _values(cases, item)
            others = any(other.name in names and other is not item for other in inputs)
            if only_turns and others and max(along.min(), -along.max()) > 0.75 * size.max():
                continue
        kept.append(item)
    return kept


def _shape_numbers(cases: TrainingSet) -> list[str]:
    """In turn, the shape number that varies the most in a way that those before it do not."""
    covered = cases.training_range
    names = [name for name in covered.varying() if name.startswith(PREFIX)]
    if not names:
        return []
    largest = {name: max(map(abs, ends)) for name, ends in covered.ranges.items()}
    # In units of what another mesh of the same shape could change.
    noise = np.array([resolution(name, largest) or 1e-300 for name in names])
    left = np.column_stack([_values(cases, Input(name)) for name in names]) / noise
    left -= left.mean(axis=0)
    least, chosen = _EXPLAINED * left.std(axis=0), []
    for _ in range(max(_FEWEST_SHAPE_NUMBERS, len(left) // _CASES_PER_SHAPE_NUMBER)):
        spreads = left.std(axis=0)
        is_new = (spreads > least) & (np.ptp(left, axis=0) > 1)
        if not is_new.any():
            break
        # Rounded, since the last digits depend on the partition.
        best = int(np.argmax(np.round(spreads * is_new, 4)))
        direction = left[:, best] / np.linalg.norm(left[:, best])
        left -= np.outer(direction, direction @ left)
        chosen.append(names[best])
    return chosen
