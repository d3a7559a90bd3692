"""Reading the fields and boundary profiles that a model takes as inputs."""

import copy

import numpy as np

from adapters import Case, InputError
from adapters.case import Profile
from openfoam_io import Time
from surrogate.inputs.encoding import Encoding
from surrogate.inputs.feature import INPUT
from surrogate.inputs.input_features import (
    Columns,
    carried_features,
    field_features,
    profile_features,
    unit_of,
)
from surrogate.inputs.input_range import InputRange
from surrogate.inputs.training_range import refuse_unless_forced


def read_input(case: Case, name: str, time: Time, model: str = "the model") -> np.ndarray:
    """Collective: an input field as (cells, components).

    Raises `InputError` if it is missing, or if any value is not finite. `model` is a name.
    """
    if (values := case.physics.given_values(name, time)) is None:
        if name not in (names := case.field_names(time)):
            cause = f"has no field {name}, which is an input of {model}"
            raise InputError(case.path, f"{cause}; it has {', '.join(names) or 'none'}")
        values = case.field(name, time)
    values = np.column_stack([values])
    if count := int(case.ranks.sum(np.count_nonzero(~np.isfinite(values).all(axis=1)))):
        where = f"in {count:,} of its {case.cell_count:,} values"
        raise InputError(case.path, f"the input {name} is NaN or infinite {where}")
    return values


def initial_fields(case: Case, predicted: list[str]) -> list[str]:
    """Collective: those of the `predicted` fields for which the user sets boundary conditions."""
    names = case.field_names(case.setup_time(predicted)) if case.has_setup else []
    return [name for name in predicted if name in names]


def profile_range(case: Case, profile: Profile, field: str) -> InputRange:
    """Collective: the range of a profile of `field`."""
    return InputRange.of(profile.values - profile.pattern(case.ranks).mean, case.ranks, field)


def check_form(path: object, name: str, new: InputRange, known: InputRange, other: str) -> None:
    """Rank-local: refuse an input that cannot be scaled as the `known` one of `other` is."""
    if new.components != known.components:
        cause = f"the input {name} has {new.components} components, but {known.components} in"
        raise InputError(str(path), f"{cause} {other}")
    if known.log and not new.has_logarithm:
        cause = f"the input {name} falls to {new.low[0]:g}, but {other} knows only values above 0"
        raise InputError(str(path), f"{cause}; train on cases that include such values")


def with_inputs(
    case: Case,
    inputs: dict[str, InputRange],
    encoding: Encoding,
    time: Time,
    force: bool,
    model: str,
) -> tuple[Case, list[str]]:
    """Collective: the case with the features of a model's `inputs`, and what is out of range.

    `encoding` is that of the model, and `model` is its name. Raises `InputError` if
    an input is missing, or lies far outside its range without `force`.
    """
    if not inputs:
        return case, []
    wanted, initial = encoding.needs(), initial_fields(case, encoding.fields)
    columns, near, far = Columns(), list[str](), list[str]()
    for name, known in inputs.items():
        if known.profile_of:
            if not (profile := case.physics.profiles(known.profile_of, time).get(name)):
                continue
            new = profile_range(case, profile, known.profile_of)
            check_form(case.path, name, new, known, model)
            more = profile_features(case, name, known.profile_of, profile, slice(None))
        else:
            new = InputRange.of(values := read_input(case, name, time, model), case.ranks)
            check_form(case.path, name, new, known, model)
            more = field_features(case, name, values, slice(None), known.log)
            more |= carried_features(case, name, values, initial, time, slice(None))
        columns |= {key: x / (unit_of(key, name, known) or 1) for key, x in more.items()}
        if excess := known.excess(new):
            what = "departs from its mean by" if known.profile_of else "reaches"
            (far if excess[1] else near).append(f"{name} {what} {excess[0]}")
    refuse_unless_forced(case, far, force)
    case, uniform = copy.copy(case), np.zeros(len(case.volumes))
    case.input_features = {n: columns.get(n, uniform) for n in wanted if n.startswith(INPUT)}
    return case, far + near
