"""What the training cases cover, and refusing differences that a model could not see."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np

from adapters import Conditions, InputError
from adapters.case import ROUNDING, OtherFields, Pattern, patterns_agree
from adapters.files.table import is_counter
from adapters.foam import FINGERPRINT
from openfoam_io import format_dimensions
from surrogate.inputs.conditions import WALL_PATCHES
from surrogate.inputs.shape import PREFIX
from surrogate.inputs.training_range import TrainingRange
from surrogate.training.job import Job
from surrogate.training.samples import CaseSummary

_REMEDY = "make the cases alike, or give what differs as numbers with --conditions"

Summaries = Sequence[CaseSummary]
Pair = tuple[CaseSummary, CaseSummary]
Differ = Callable[[Conditions, Conditions], bool]


def training_range_of(summaries: Summaries) -> TrainingRange:
    """Rank-local: what these cases cover.

    Raises `InputError` if they differ in something that is not an input, such as a boundary
    profile, unless the conditions that the user supplied tell those cases apart.
    """
    for summary in summaries[1:]:
        _check_same_fields(summaries[0], summary)
    cases = [summary.conditions for summary in summaries]
    # A field that the solver changes in any case is not a given one.
    solved = _union(summary.others.solved for summary in summaries)
    given = [name for name in _union(case.given_fields for case in cases) if name not in solved]
    patterns, described = _patterns(summaries, solved)
    ranges = _ranges(summaries)
    choices, opaque = _choices(summaries)
    if cases[0].words["walls"] != WALL_PATCHES:
        return TrainingRange(ranges, choices)
    names = sorted(_union(case.patches for case in cases))
    return TrainingRange(
        ranges,
        choices,
        settings=sorted(_union(case.settings for case in cases)),
        patches={name: all(name in case.patches for case in cases) for name in names},
        others=OtherFields(solved, given),
        patterns=patterns,
        described=described + opaque,
    )


def check_variation(job: Job, summaries: Summaries, training_range: TrainingRange) -> None:
    """Rank-local: warn if no condition tells the cases apart.

    Raises `InputError` for mesh files that differ in their fields alone, since a steady model could
    only learn their mean.
    """
    if training_range.varying() or training_range.inputs or len(summaries) < 2:
        return
    cause = "nothing varies between the cases; name what does with --conditions or --inputs"
    shapes = [[s.cells, *s.conditions.numbers.values()] for s in summaries]
    is_one_mesh = all(len(x) == len(shapes[0]) and np.allclose(x, shapes[0]) for x in shapes)
    if is_one_mesh and training_range.settings is None:
        cause = f"its fields differ from {summaries[0].path}, but {cause}"
        raise InputError(summaries[1].path, cause)
    job.warn("nothing-varies", cause)


def _check_same_fields(first: CaseSummary, other: CaseSummary) -> None:
    if other.dimensions.keys() != first.dimensions.keys():
        cause = (
            f"has the fields {', '.join(other.dimensions)}, but {first.path} has"
            f" {', '.join(first.dimensions)}; leave one out, or choose with --fields"
        )
        raise InputError(other.path, cause)
    for name, dimensions in other.dimensions.items():
        if dimensions != first.dimensions[name] or other.components[name] != first.components[name]:
            form = f"{other.components[name]} components in {format_dimensions(dimensions or ())}"
            raise InputError(other.path, f"{name} has {form}, unlike in {first.path}")


def _ranges(summaries: Summaries) -> dict[str, list[float]]:
    cases, ranges = [summary.conditions for summary in summaries], {}
    for name in _union([*case.numbers, *sorted(case.settings)] for case in cases):
        values = [case.numbers[name] for case in cases if name in case.numbers]
        if len(values) == len(cases):
            ranges[name] = [min(values), max(values)]
        elif not name.startswith(PREFIX):
            is_setting = any(name in case.settings for case in cases)
            matters = is_setting or float(np.ptp(values)) > ROUNDING * abs(max(values))
            # A table in place of a constant sets the same entry under other names.
            matters = matters or any(case.has_other_form(name) for case in cases)
            if matters and (pair := _unexplained(summaries, partial(_lacks, name))):
                lacking = next(s for s in pair if not _has(name, s.conditions))
                raise InputError(lacking.path, f"does not set {name}, as other cases do; {_REMEDY}")
    return ranges


def _choices(summaries: Summaries) -> tuple[dict[str, list[str]], list[str]]:
    """The words that every case has, and the names of code and tables that differ."""
    cases, choices, opaque = [summary.conditions for summary in summaries], {}, []
    for name in _union(case.words for case in cases):
        seen = sorted({case.words.get(name, "") for case in cases})
        is_opaque = len(seen) > 1 and any(word.startswith(FINGERPRINT) for word in seen)
        # Where a patch or a default is left out, so is its word.
        having = summaries if is_opaque else [s for s in summaries if name in s.conditions.words]
        if pair := _unexplained(having, partial(_words_differ, name)):
            first, second = (summary.conditions.words.get(name) for summary in pair)
            cause = f"{name} is {second}, but {first} in {pair[0].path}"
            if is_opaque:
                cause = f"{name} is code or a table that differs between the cases"
            raise InputError(pair[1].path, f"{cause}; {_REMEDY}")
        if is_opaque:
            opaque.append(name)
        elif "" not in seen:
            choices[name] = sorted({*seen, *(s.rewritten.get(name, seen[0]) for s in summaries)})
    return choices, opaque + [n for n in _union(s.rewritten for s in summaries) if n not in choices]


def _patterns(summaries: Summaries, solved: list[str]) -> tuple[dict[str, Pattern], list[str]]:
    """The profiles and given fields that all cases share, and the names of those that differ."""
    cases = [summary.conditions for summary in summaries]
    shared, described = dict[str, Pattern](), []
    names = _union([*case.patterns, *case.given_fields] for case in cases)
    for name in (name for name in names if name not in solved):
        differ = partial(_patterns_differ, name)
        if not any(differ(cases[0], case) for case in cases):
            if name in cases[0].patterns:
                shared[name] = cases[0].patterns[name]
            continue
        # A frozen flow follows from its boundary values and its shape, as a solved one does.
        if pair := _unexplained(summaries, differ, by_any_number=name == "U"):
            is_field = any(name in case.given_fields for case in cases)
            what = f"the field {name}" if is_field else f"the profile of {name}"
            cause = f"{what} differs from that of {pair[0].path}, and is not an input"
            raise InputError(pair[1].path, f"{cause}; {_REMEDY}")
        described.append(name)
    return shared, described


def _unexplained(summaries: Summaries, differ: Differ, by_any_number: bool = False) -> Pair | None:
    """Two cases that differ, though the user describes them alike."""
    firsts: dict[frozenset[str], CaseSummary] = {}
    for summary in summaries:
        numbers = summary.conditions.numbers if by_any_number else summary.conditions.supplied
        key = frozenset(f"{name} {x:.6g}" for name, x in numbers.items() if not is_counter(name))
        if differ((first := firsts.setdefault(key, summary)).conditions, summary.conditions):
            return first, summary
    return None


def _has(name: str, case: Conditions) -> bool:
    return name in case.numbers or name in case.settings


def _lacks(name: str, one: Conditions, other: Conditions) -> bool:
    return _has(name, one) != _has(name, other)


def _words_differ(name: str, one: Conditions, other: Conditions) -> bool:
    return one.words.get(name) != other.words.get(name)


def _patterns_differ(name: str, one: Conditions, other: Conditions) -> bool:
    is_missing = (name in one.given_fields) != (name in other.given_fields)
    return is_missing or not patterns_agree(one.patterns.get(name), other.patterns.get(name))


def _union(groups: Iterable[Iterable[str]]) -> list[str]:
    return list(dict.fromkeys(name for group in groups for name in group))
