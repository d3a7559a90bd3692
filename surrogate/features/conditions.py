"""All that sets a case apart, also what a model cannot take in and so must find unchanged."""

from dataclasses import dataclass, field

from adapters import Case, Conditions, FoamCase
from adapters.foam.given import given_conditions, new_given_fields, sort_fields, source_regions
from adapters.foam.profiles import boundary_choices, boundary_profiles
from openfoam_io import Time
from surrogate.features.shape import case_conditions, describe_parts


@dataclass(frozen=True)
class OtherFields:
    """A case's initial fields that the model does not predict.

    The solver changes the `solved` ones, and reads the `given` ones cell by cell.
    """

    solved: list[str] = field(default_factory=list)
    given: list[str] = field(default_factory=list)

    @staticmethod
    def of(case: Case, fields: list[str], time: Time) -> "OtherFields":
        """Collective, for a case with results at `time`."""
        if not isinstance(case, FoamCase):
            return OtherFields()
        solved, given = sort_fields(case, case.setup_time(fields), time)
        return OtherFields([name for name in solved if name not in fields], given)

    def solved_in(self, case: Case, time: Time) -> list[str]:
        names = case.field_names(time) if self.solved else []
        return [name for name in self.solved if name in names]


def all_conditions(
    case: Case, fields: list[str], time: Time, others: OtherFields | None
) -> Conditions:
    """Collective. Without `others`, only what models of formats 1 and 2 know of."""
    if others is None or not isinstance(case, FoamCase):
        return case_conditions(case, fields, time)
    names, setup = fields + others.solved_in(case, time), case.setup_time(fields)
    conditions, initial = case_conditions(case, names, time), case.field_names(setup)
    for name in names:
        for entry, pattern in boundary_profiles(case, name, time).items():
            conditions.patterns[entry] = pattern
            # Further digits depend on those that the files were written with.
            conditions.add(f"{entry}.spread", float(f"{pattern.spread:.4g}"))
        if name in initial:
            # From the set-up, since a solver writes these out in its own way.
            conditions.fill(boundary_choices(case, name, setup))
    if regions := source_regions(case, conditions):
        parts = {name: (case.volumes[rows], case.centres[rows]) for name, rows in regions.items()}
        conditions.numbers |= describe_parts(case, parts)
    known = [*fields, *others.solved, *others.given]
    for name in others.given + new_given_fields(case, setup, known):
        if (more := given_conditions(case, name, setup, time)) is not None:
            conditions.fill(more)
            conditions.given_fields.append(name)
    return conditions
