"""The forces, flow rates and patch averages of a solver's results."""

from typing import Any

from adapters.case import Case
from adapters.surface import is_wall_file, surface_of


def summarise(case: Case, time: float | str | None = None, **reference: Any) -> dict[str, Any]:
    """Collective: the forces, flow rates, patch averages and mass imbalance of a solved case.

    `time` is by default that of the latest results. `reference` takes `patches`, `function`,
    `density`, `area` and the other values of docs/forces.md, which also lists the keys and units
    of the result. Raises InputError for a case without results, and for a volume mesh file.
    """
    with case.ranks.together():
        solved = case.solved_time(time)
        case = case.at(solved)
        # A flat mesh is a 2-D flow, unless it has the fields of a wall.
        if is_wall_file(case) or (case.polygons is not None and case.flat_axis is None):
            case = surface_of(case)
        fields = case.flow_fields(solved)
        summary = case.physics.summary(fields, solved, reference, solved=True)
        averaged = [name for name in case.averaged_fields(solved) if name in fields]
        return summary | ({"averaged": averaged} if averaged else {})
