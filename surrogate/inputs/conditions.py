"""All that sets a case apart, also what a model cannot take in and so must find unchanged."""

from collections.abc import Iterable

import numpy as np

from adapters import Case, Conditions
from adapters.case import OtherFields
from openfoam_io import Time
from surrogate.inputs.shape import describe_parts, shape_numbers

# The word `walls` of a case with a set-up. In a mesh file, all outer faces count as walls.
WALL_PATCHES = "wall patches"
# A condition repeats another one if their correlation over the cases is above this.
_REPEATS = 0.9999


def all_conditions(
    case: Case, fields: list[str], time: Time, others: OtherFields | None, exact_shapes: bool
) -> Conditions:
    """Collective: the case's settings, its shape, and the boundary values of `fields` at `time`.

    `others` names the fields that are not predicted. With it, the conditions also cover those
    fields, boundary profiles and the regions of sources. It is None for a model that has no record
    of these to compare with; see `TrainingRange`, also for `exact_shapes`.
    """
    solved = others.solved if others else []
    present = case.field_names(time) if solved else []
    conditions = case.conditions(fields + [name for name in solved if name in present], time)
    conditions.supplied = case.supplied
    conditions.numbers.update(shape_numbers(case, exact_shapes))
    conditions.words.setdefault("walls", WALL_PATCHES if case.has_setup else "all outer faces")
    patches = [patch for patch in case.patches if patch.type not in ("empty", "cyclic")]
    on_this_rank = {patch.name for patch in patches if len(patch.faces)}
    conditions.patches = on_this_rank.union(*case.ranks.gather_all(on_this_rank))
    if others:
        case.physics.complete_conditions(conditions, fields, others, time)
        if regions := case.physics.source_regions(conditions):
            parts = {n: (case.volumes[rows], case.centres[rows]) for n, rows in regions.items()}
            conditions.numbers |= describe_parts(case, parts)
    return conditions


def repeats(values: np.ndarray, others: Iterable[np.ndarray]) -> bool:
    """Whether a condition's value in each case tells no more than that of one of the `others`."""
    return any(abs(np.corrcoef(values, other)[0, 1]) > _REPEATS for other in others)
