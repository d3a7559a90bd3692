"""Whether a case has the fields and conditions that a model reads. `model` is the model's name."""

import difflib

from adapters import Case, Conditions, InputError
from adapters.case import SPEED, TableValue
from openfoam_io import format_dimensions
from surrogate.inputs.encoding import Encoding
from surrogate.inputs.features import feature_named
from surrogate.inputs.shape import PREFIX
from surrogate.inputs.training_range import first_few


def check_fields(
    encoding: Encoding, case: Case, time: float, model: str, required: bool
) -> list[str]:
    """Collective: those of a model's fields that the case has at `time`.

    Raises `InputError` if one has other dimensions, or is `required` and missing.
    """
    names = case.field_names(time)
    outputs = [output for output in encoding.outputs if required or output.name in names]
    for output in outputs:
        try:
            dimensions = case.dimensions(output.name, time)
        except InputError as error:
            if output.name in names:
                raise
            raise InputError(error.source, f"{error.cause}, and {model} needs it") from None
        if not output.has_dimensions(dimensions):
            cause = (
                f"{output.name} has dimensions {format_dimensions(dimensions or ())}, but {model}"
                f" predicts it in {format_dimensions(tuple(output.dimensions or ()))}"
            )
            raise InputError(case.path, cause)
    return [output.name for output in outputs]


def check_supplied(names: list[str], case: Case, model: str) -> None:
    """Rank-local: refuse a `--condition` that is none of the `names` that a model knows.

    It would have no effect, and is likely misspelt. A table may have columns to spare.
    """
    known = [name for name in names if not feature_named(name) and not name.startswith(PREFIX)]
    for name, value in case.supplied.items():
        if name not in known and not isinstance(value, TableValue):
            likely = dict.fromkeys(difflib.get_close_matches(name, list(set(known))) + known)
            listed = first_few(list(likely), 12, ", ") or "none"
            raise InputError(model, f"has no condition {name}; it knows {listed}")


def check_conditions(encoding: Encoding, case: Case, conditions: Conditions, model: str) -> None:
    """Rank-local: refuse a case that lacks a condition, or whose value cannot be encoded."""
    for name in encoding.needs():
        if feature_named(name) or name in conditions.numbers:
            continue
        if error := conditions.why_unknown(name):
            raise error
        if name.startswith(PREFIX):
            patch = name.removeprefix(PREFIX).rsplit(".", 1 if name.endswith("size") else 2)[0]
            part = f"cell {patch.replace(':', ' ')}" if ":" in patch else f"patch {patch}"
            raise InputError(case.path, f"has no {part}, which {model} needs")
        what = "a speed on some boundary" if name == SPEED else f"the condition {name}"
        cause = f"{model} needs {what}; set it in the case or with --condition {name}=VALUE"
        raise InputError(case.path, cause)
    for item in encoding.inputs + encoding.conditions:
        if item.log and (value := conditions.numbers.get(item.name, 1)) <= 0:
            cause = f"{item.name} is {value:g}, but {model} knows only values above 0"
            raise InputError(case.path, f"{cause}; train on cases that include such values")
