"""The mirror symmetries of a family, whose mirrored cases are then learned from too.

The mirror image of a flow solves the mirrored set-up. That helps only if the mirrored set-up could
be one of the family, so the cases must lean to neither side, in their numbers and in their fields.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from adapters.foam import FINGERPRINT
from surrogate.inputs.encoding import Encoding, Output
from surrogate.inputs.feature import INPUT, POSITIONS
from surrogate.inputs.shape import PREFIX, resolution
from surrogate.training.cases import TrainingSet

# With fewer cases, a lean to one side could not be told from chance.
_FEWEST_CASES = 8
# A mean difference counts as chance up to this many standard errors.
_CHANCE = 3.5
# Patches mirror each other if their centres do, to this fraction of the domain's size.
_SAME_PLACE = 0.02


@dataclass(frozen=True)
class Mirror:
    """The plane where the coordinate `axis` is `plane`. It swaps each patch with its partner."""

    axis: str
    plane: float
    partners: dict[str, str]

    def reverses(self, name: str) -> bool:
        """Whether a feature changes its sign, apart from a constant."""
        return name == self.axis or name.endswith(f"_{self.axis}")

    def features[Value: (float, np.ndarray)](
        self, features: Mapping[str, Value]
    ) -> dict[str, Value]:
        """Cell features as they are in the mirror image."""
        return {
            name: 2 * self.plane * (name == self.axis) - x if self.reverses(name) else x
            for name, x in features.items()
        }

    def signs(self, components: int) -> np.ndarray:
        """What multiplies the components of a scalar or a vector field."""
        return np.where(np.array(POSITIONS) == self.axis, -1, 1) if components == 3 else np.ones(1)

    def conditions(self, numbers: Mapping[str, float]) -> dict[str, float]:
        """Conditions and shape numbers as they are in the mirror image."""
        mirrored = {}
        for name, value in numbers.items():
            if name.startswith(PREFIX) and name.endswith(f".centre.{self.axis}"):
                value = 2 * self.plane - value
            elif not name.startswith(PREFIX) and name.endswith(f".{self.axis}"):
                value = -value
            mirrored[self.renamed(name)] = value
        return mirrored

    def renamed(self, name: str) -> str:
        """The name of a patch's condition on its partner."""
        prefix = PREFIX if name.startswith(PREFIX) else ""
        patch, dot, rest = name.removeprefix(prefix).partition(".")
        return prefix + self.partners.get(patch, patch) + dot + rest


def find_mirrors(cases: TrainingSet, encoding: Encoding) -> list[Mirror]:
    """Collective: the planes in which the family, but not each of its cases, is symmetric."""
    if len(cases.summaries) < _FEWEST_CASES or not _is_understood(cases, encoding):
        return []
    mirrors = []
    for number, axis in enumerate(POSITIONS):
        planes = [summary.bounds[:, number].mean() for summary in cases.summaries]
        size = float(np.ptp(cases.summaries[0].bounds[:, number]))
        mirror = Mirror(axis, float(np.mean(planes)), _partners(cases, axis, np.mean(planes)))
        if np.ptp(planes) <= 1e-3 * size and _suits_numbers(cases, mirror):
            mirrors += [mirror] if _suits_fields(cases, encoding.outputs, mirror) else []
    return mirrors


def _is_understood(cases: TrainingSet, encoding: Encoding) -> bool:
    """Whether all that sets the flow is in numbers and features whose mirror image is known."""
    covered, first = cases.training_range, cases.summaries[0].conditions
    if covered.settings is None or covered.patterns or covered.described or first.supplied:
        return False
    has_code = any(word.startswith(FINGERPRINT) for word in first.words.values())
    # A mirror reverses a rotation, but not its axis. Lists of numbers may be tensors.
    is_strange = any(re.search(r"\.axis\.|\.\d+$", name) for name in covered.ranges)
    # The vectors that a solver solves for are velocities; others, such as vorticity, may be axial.
    has_others = any(
        len(output.scale) > 1 and not output.name.startswith("U") for output in encoding.outputs
    )
    has_inputs = any(item.name.startswith(INPUT) for item in encoding.inputs)
    return not (has_code or is_strange or has_others or has_inputs)


def _partners(cases: TrainingSet, axis: str, plane: float) -> dict[str, str]:
    """The pairs of patches that lie opposite each other, such as `top` and `bottom`."""
    ranges, centres = cases.training_range.ranges, {}
    for patch in cases.training_range.patches or {}:
        if all((name := f"{PREFIX}{patch}.centre") and f"{name}.{a}" in ranges for a in POSITIONS):
            centres[patch] = np.array([np.mean(ranges[f"{name}.{a}"]) for a in POSITIONS])
    near = _SAME_PLACE * np.ptp(cases.summaries[0].bounds, axis=0)
    partners = {}
    for patch, centre in centres.items():
        image = np.where(np.array(POSITIONS) == axis, 2 * plane - centre, centre)
        found = [other for other, place in centres.items() if np.all(abs(place - image) <= near)]
        if len(found) == 1:
            partners[patch] = found[0]
    return {patch: other for patch, other in partners.items() if partners.get(other) == patch}


def _suits_numbers(cases: TrainingSet, mirror: Mirror) -> bool:
    covered = cases.training_range
    if any(covered.choices.get(mirror.renamed(n)) != seen for n, seen in covered.choices.items()):
        return False
    if any(mirror.renamed(name) not in covered.ranges for name in covered.ranges):
        return False
    numbers = [summary.conditions.numbers for summary in cases.summaries]
    images = [mirror.conditions(own) for own in numbers]
    changes = np.array(
        [
            [image[n] - own[n] for n in covered.ranges]
            for own, image in zip(numbers, images, strict=True)
        ]
    )
    largest = {name: max(map(abs, ends)) for name, ends in covered.ranges.items()}
    noise = np.array([resolution(name, largest) for name in covered.ranges])
    # A case that is its own image teaches nothing new, and its flow may well lean to one side.
    return bool((np.abs(changes) > noise).any()) and _is_balanced(changes, noise)


def _suits_fields(cases: TrainingSet, outputs: Iterable[Output], mirror: Mirror) -> bool:
    """Collective: whether the fields lean to neither side, whatever we may have overlooked."""
    outputs = list(outputs)
    signs = np.concatenate([mirror.signs(len(output.scale)) for output in outputs])
    scales = np.concatenate([output.scale for output in outputs])
    sums = np.zeros((len(cases.summaries), 1 + len(signs)))
    for sample in cases.samples:
        numbers, volumes = cases.conditions(sample.number), sample.features["volume"]
        values = np.hstack([o.transform(sample.fields[o.name], numbers) for o in outputs])
        values -= np.concatenate([output.shift for output in outputs]) * (signs > 0)
        side = np.sign(sample.features[mirror.axis] - mirror.plane)[:, None]
        sums[sample.number] = volumes.sum(), *volumes @ (values * np.where(signs > 0, side, 1))
    sums = cases.job.ranks.sum(sums)
    leans = (sums[:, 1:] / sums[:, :1])[:, scales > 0]
    return _is_balanced(leans, 0.01 * scales[scales > 0])


def _is_balanced(changes: np.ndarray, noise: np.ndarray) -> bool:
    """Whether each column's mean over the cases is 0, but for chance and for its `noise`."""
    chance = _CHANCE * changes.std(axis=0) / np.sqrt(len(changes))
    return bool(np.all(np.abs(changes.mean(axis=0)) <= chance + noise))
