"""Choosing a network's inputs and outputs, and their scaling, from the training cases alone."""

import sys
from dataclasses import replace

import numpy as np

from adapters import InputError, Ranks
from adapters.case import PRESSURES, SPEED, TURBULENCE
from surrogate.inputs.encoding import Input, Output
from surrogate.inputs.feature import POSITIONS
from surrogate.inputs.features import feature_named
from surrogate.inputs.geometry_features import CELL_COUNT
from surrogate.training.cases import FINER, TrainingSet
from surrogate.training.conditions import condition_inputs
from surrogate.training.samples import Sample

# A positive field is learned as a logarithm once its values span more than this factor.
_WIDE = 20
# The logarithm's floor, as a fraction of the field's mean.
_FLOOR = 1e-6


def fit_inputs(cases: TrainingSet, samples: list[Sample]) -> list[Input]:
    """Collective: the features and conditions that vary, scaled over this rank's `samples`."""
    return _feature_inputs(cases, samples) + case_inputs(cases)


def case_inputs(cases: TrainingSet) -> list[Input]:
    """Rank-local: those inputs that are the same for all cells of a case."""
    return _resolution_input(cases) + condition_inputs(cases)


def fit_outputs(cases: TrainingSet, samples: list[Sample]) -> list[Output]:
    """Collective: each field's scaling, over this rank's `samples` and those of the others.

    Raises `InputError` if every field is constant.
    """
    first = cases.summaries[0]
    outputs = [_output(name, cases, samples) for name in first.dimensions]
    if not any(len(output.learned) for output in outputs):
        cause = f"none of {', '.join(first.dimensions)} varies in any case; choose other --fields"
        raise InputError(first.path, cause)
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


def _feature_inputs(cases: TrainingSet, samples: list[Sample]) -> list[Input]:
    features = {
        name: feature
        for name in cases.summaries[0].features
        if (feature := feature_named(name)) and all(name in s.features for s in cases.summaries)
    }
    candidates = [Input(name) for name, feature in features.items() if feature.is_default]
    candidates += [Input(n, log=True) for n, feature in features.items() if feature.with_logarithm]
    fitted = []
    for item in candidates:
        values = [item.encode(sample.features[item.name]) for sample in samples]
        mean, deviation, *_ = _statistics(values, 1, cases.job.ranks)[:, 0].tolist()
        fitted.append(replace(item, shift=mean, scale=deviation))
    extent = max(item.scale for item in fitted if item.name in POSITIONS)

    def varies(item: Input) -> bool:
        is_length = features[item.name].is_length and not item.log
        return item.scale > (1e-5 * extent if is_length else 1e-3)

    return [item for item in fitted if varies(item)]


def _resolution_input(cases: TrainingSet) -> list[Input]:
    """With coarse and fine meshes, the network must know which it has: the solver's results differ.

    It is told no more than the training meshes can support.
    """
    counts = [summary.cells for summary in cases.summaries]
    has_it = all(CELL_COUNT in summary.features for summary in cases.summaries)
    if not has_it or max(counts) <= FINER * min(counts):
        return []
    shift, scale = np.log([np.median(counts), max(counts) / min(counts)]).tolist()
    return [Input(CELL_COUNT, shift, scale / 2, log=True, bounds=[min(counts), max(counts)])]


def _output(name: str, cases: TrainingSet, samples: list[Sample]) -> Output:
    dimensions, width = cases.summaries[0].dimensions[name], cases.summaries[0].components[name]
    output = Output(name, [0.0] * width, [1.0] * width, list(dimensions) if dimensions else None)

    def statistics() -> np.ndarray:
        values = [output.transform(s.fields[name], cases.conditions(s.number)) for s in samples]
        return _statistics(values, width, cases.job.ranks)

    mean, _, lowest, highest = statistics()[:, 0]
    is_pressure = name in PRESSURES
    # Where files record no dimensions, a phase fraction is known by its name.
    is_ratio = not any(dimensions) if dimensions else name.partition(".")[0] == "alpha"
    if is_ratio and width == 1 and -1e-3 < lowest <= highest < 1 + 1e-3:
        output = replace(output, bounds=[0.0, 1.0])
    if f"{name}.level" in cases.training_range.ranges:
        output = replace(output, level=f"{name}.level")
    # A pressure with no known level may be absolute, and that does not scale with the speed.
    is_absolute = is_pressure and not output.level and lowest > 0.5 * highest
    if dimensions and SPEED in cases.training_range.ranges and not is_absolute:
        # Time enters a flow's quantities through its speed.
        output = replace(output, speed_power=0.0 - dimensions[2])
    mean, _, lowest, highest = statistics()[:, 0]
    positive = width == 1 and not is_pressure and not output.bounds and lowest >= 0
    if positive and highest > _WIDE * lowest and mean > 0:
        if lowest > _FLOOR * mean or name.partition(".")[0] in TURBULENCE:
            output = replace(output, floor=float(max(_FLOOR * mean, 0.1 * lowest)))
        else:
            # Where a tracer or a temperature falls to 0, its logarithm would drown all the rest.
            output = replace(output, bounds=[0.0, sys.float_info.max])

    mean, deviation, *_ = statistics()
    learned = deviation > 1e-7 * deviation.max() + 1e-12 * np.abs(mean)
    mean[~learned & (np.abs(mean) < 1e-7 * deviation.max())] = 0
    return replace(output, shift=mean.tolist(), scale=(deviation * learned).tolist())
