"""Choosing a network's inputs and outputs, and their scaling, from the training cases alone."""

from dataclasses import replace

import numpy as np

from adapters import InputError, Ranks
from adapters.case.case import PRESSURES, SPEED
from openfoam_io.fields.units import format_dimensions
from surrogate.inputs.encoding import Input, Output
from surrogate.inputs.features import DISTANCES, POSITIONS
from surrogate.inputs.training_range import TrainingRange
from surrogate.training.samples import Sample, Summary

# A positive field is learned as a logarithm once its values span more than this factor.
_WIDE = 20
# The logarithm's floor, as a share of the field's mean.
_FLOOR = 1e-6
# A condition is left out where it follows another one this closely.
_REDUNDANT = 0.9999


def check_same_fields(summaries: list[Summary]) -> None:
    first = summaries[0]
    for other in summaries[1:]:
        if other.dimensions.keys() != first.dimensions.keys():
            cause = (
                f"has the fields {', '.join(other.dimensions)}, but {first.path} has"
                f" {', '.join(first.dimensions)}; leave one out, or choose with --fields"
            )
            raise InputError(other.path, cause)
        for name, dimensions in other.dimensions.items():
            if (dimensions, other.components[name]) != (
                first.dimensions[name],
                first.components[name],
            ):
                spelled = (
                    f"{other.components[name]} components in {format_dimensions(dimensions or ())}"
                )
                raise InputError(other.path, f"{name} has {spelled}, unlike in {first.path}")


def fit_inputs(
    summaries: list[Summary], samples: list[Sample], training_range: TrainingRange, ranks: Ranks
) -> list[Input]:
    """Collective: the features and conditions that vary. `samples` are this rank's."""
    common = [n for n in summaries[0].features if all(n in s.features for s in summaries)]
    return _feature_inputs(common, samples, ranks) + _condition_inputs(summaries, training_range)


def fit_outputs(
    summaries: list[Summary], samples: list[Sample], training_range: TrainingRange, ranks: Ranks
) -> list[Output]:
    """Collective: each solved field's scaling. `samples` are this rank's."""
    fields = list(summaries[0].dimensions)
    outputs = [_output(name, summaries, samples, training_range, ranks) for name in fields]
    if not any(len(output.learned) for output in outputs):
        raise InputError(summaries[0].path, f"{', '.join(fields)}: no field varies, in any case")
    return outputs


def _statistics(arrays: list[np.ndarray], width: int, ranks: Ranks) -> np.ndarray:
    """Collective: the mean, standard deviation, minimum and maximum of each column."""
    values = np.concatenate([np.empty((0, width)), *(a.reshape(len(a), width) for a in arrays)])
    count = ranks.sum(len(values))
    mean = ranks.sum(values.sum(axis=0)) / count
    deviation = np.sqrt(ranks.sum(((values - mean) ** 2).sum(axis=0)) / count)
    lowest = np.min(ranks.gather_all(values.min(axis=0, initial=np.inf)), axis=0)
    highest = np.max(ranks.gather_all(values.max(axis=0, initial=-np.inf)), axis=0)
    return np.array([mean, deviation, lowest, highest])


def _feature_inputs(common: list[str], samples: list[Sample], ranks: Ranks) -> list[Input]:
    # Cell volumes would tie the model to the resolution of the training meshes.
    candidates = [Input(name) for name in common if name != "volume"]
    candidates += [Input(name, log=True) for name in DISTANCES]
    fitted = []
    for item in candidates:
        values = [item.encode(sample.features[item.name]) for sample in samples]
        mean, deviation, *_ = _statistics(values, 1, ranks)[:, 0].tolist()
        fitted.append(replace(item, shift=mean, scale=deviation))
    extent = max(item.scale for item in fitted if item.name in POSITIONS)

    def varies(item: Input) -> bool:
        is_length = item.name in POSITIONS + DISTANCES and not item.log
        return item.scale > (1e-5 * extent if is_length else 1e-3)

    return [item for item in fitted if varies(item)]


def _condition_inputs(summaries: list[Summary], training_range: TrainingRange) -> list[Input]:
    inputs: list[Input] = []
    columns: list[np.ndarray] = []
    for name, (low, _) in training_range.ranges.items():
        if not training_range.varies(name):
            continue
        values = np.array([summary.conditions.numbers[name] for summary in summaries])
        is_signed = ".centre." in name or training_range.nears_zero(name)
        item = Input(name, log=bool(low > 0) and not is_signed)
        raw = item.encode(values)
        item = replace(item, shift=float(raw.mean()), scale=float(raw.std()))
        column = item.encode(values)
        if len(summaries) < 8 or all(abs(np.mean(column * c)) < _REDUNDANT for c in columns):
            inputs.append(item)
            columns.append(column)
    return inputs


def _output(
    name: str,
    summaries: list[Summary],
    samples: list[Sample],
    training_range: TrainingRange,
    ranks: Ranks,
) -> Output:
    dimensions, width = summaries[0].dimensions[name], summaries[0].components[name]
    output = Output(name, [0.0] * width, [1.0] * width, list(dimensions) if dimensions else None)

    def statistics() -> np.ndarray:
        numbers = [summaries[sample.number].conditions.numbers for sample in samples]
        pairs = zip(samples, numbers, strict=True)
        return _statistics([output.transform(s.fields[name], n) for s, n in pairs], width, ranks)

    mean, _, lowest, highest = statistics()[:, 0]
    is_pressure = name in PRESSURES
    # Where files record no dimensions, a phase fraction is known by its name.
    is_ratio = not any(dimensions) if dimensions else name.partition(".")[0] == "alpha"
    if is_ratio and width == 1 and -1e-3 < lowest <= highest < 1 + 1e-3:
        output = replace(output, bounds=[0.0, 1.0])
    if f"{name}.level" in training_range.ranges:
        output = replace(output, level=f"{name}.level")
    # A pressure with no known level may be absolute, and that does not scale with the speed.
    is_absolute = is_pressure and not output.level and lowest > 0.5 * highest
    if dimensions and SPEED in training_range.ranges and not is_absolute:
        # Time enters a flow's quantities through its speed.
        output = replace(output, speed_power=0.0 - dimensions[2])
    mean, _, lowest, highest = statistics()[:, 0]
    positive = width == 1 and not is_pressure and not output.bounds and lowest >= 0
    if positive and highest > _WIDE * lowest and mean > 0:
        output = replace(output, floor=float(max(_FLOOR * mean, 0.1 * lowest)))

    mean, deviation, *_ = statistics()
    learned = deviation > 1e-7 * deviation.max() + 1e-12 * np.abs(mean)
    mean[~learned & (np.abs(mean) < 1e-7 * deviation.max())] = 0
    return replace(output, shift=mean.tolist(), scale=(deviation * learned).tolist())
