"""All that sets a case apart, also what a model cannot take in and so must find unchanged."""

from adapters import Case, Conditions
from adapters.case.physics import OtherFields
from openfoam_io import Time
from surrogate.inputs.shape import case_conditions, describe_parts


def all_conditions(
    case: Case, fields: list[str], time: Time, others: OtherFields | None
) -> Conditions:
    """Collective. Without `others`, only what models of formats 1 and 2 know of."""
    if others is None:
        return case_conditions(case, fields, time)
    present = case.field_names(time) if others.solved else []
    conditions = case_conditions(case, fields + [n for n in others.solved if n in present], time)
    case.physics.complete_conditions(conditions, fields, others, time)
    if regions := case.physics.source_regions(conditions):
        parts = {name: (case.volumes[rows], case.centres[rows]) for name, rows in regions.items()}
        conditions.numbers |= describe_parts(case, parts)
    return conditions
