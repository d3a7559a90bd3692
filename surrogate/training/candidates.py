"""The fields and boundary profiles of one training case that may become inputs."""

import numpy as np

from adapters import Case, InputError
from adapters.case import OtherFields
from openfoam_io import Time
from surrogate.inputs.input_features import (
    Columns,
    carried_features,
    field_features,
    profile_features,
)
from surrogate.inputs.input_fields import initial_fields, profile_range, read_input
from surrogate.inputs.input_range import InputRange
from surrogate.inputs.location import SURFACE
from surrogate.training.job import Job


def offer_inputs(
    job: Job, case: Case, predicted: list[str], others: OtherFields, time: Time, rows: np.ndarray
) -> tuple[dict[str, InputRange], Columns]:
    """Collective: each candidate's range, and its features for `rows` of this rank's cells.

    Candidates are the job's inputs, the fields that the solver is given, and the boundary profiles
    that the user set. Raises `InputError` if an input is missing or is solved for.
    """
    ranges, columns = dict[str, InputRange](), Columns()
    initial = initial_fields(case, predicted)
    # A surface model must predict from a shape alone.
    finds = case.has_setup and job.location.kind != SURFACE
    for name in dict.fromkeys([*job.inputs, *(others.given if finds else ())]):
        if name in others.solved:
            cause = f"{name} is solved for, so a new case would not have it as an input"
            raise InputError(case.path, cause)
        values = read_input(case, name, time)
        ranges[name] = InputRange.of(values, case.ranks)
        columns |= field_features(case, name, values, rows, log=False)
        columns |= carried_features(case, name, values, initial, time, rows)
        if ranges[name].has_logarithm:
            columns |= field_features(case, name, values, rows, log=True)
    for field in predicted + others.solved if finds else ():
        profiles = case.physics.profiles(field, time)
        as_set = case.physics.profiles(field, case.setup_time(predicted)) if profiles else {}
        for name in (name for name in profiles if name in as_set):
            ranges[name] = profile_range(case, profiles[name], field)
            columns |= profile_features(case, name, field, profiles[name], rows)
    return ranges, columns
