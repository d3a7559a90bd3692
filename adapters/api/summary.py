"""The forces, flow rates and patch averages of a solver's results."""

from typing import Any

from adapters.case import Case


def summarise(case: Case, time: float | str | None = None, **reference: Any) -> dict[str, Any]:
    """Collective: the forces, flow rates, patch averages and mass imbalance of a solved case.

    `time` is by default that of the latest results. `reference` takes `patches`, `function`,
    `density`, `area` and the other values of docs/forces.md, which also lists the keys and units
    of the result. Raises InputError for a case without results, or without an OpenFOAM set-up.
    """
    with case.ranks.together():
        solved = case.solved_time(time)
        case = case.at(solved)
        names = case.solved_fields(solved)
        # A solver may derive these from what it solves for, such as p_rgh or Urel.
        names += [n for n in ("U", "p") if n not in names and n in case.field_names(solved)]
        fields = case.finite_fields(names, solved)
        summary = case.physics.summary(fields, solved, reference, solved=True)
        averaged = [name for name in case.averaged_fields(solved) if name in fields]
        return summary | ({"averaged": averaged} if averaged else {})
