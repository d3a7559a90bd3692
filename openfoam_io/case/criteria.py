"""The criteria by which a case ends a steady run before its endTime. Rank-local."""

from dataclasses import dataclass

from openfoam_io.case.function_objects import function_objects
from openfoam_io.case.layout import Layout
from openfoam_io.syntax.dictionary import Dictionary

ALGORITHMS = ("SIMPLE", "PIMPLE")


@dataclass(frozen=True)
class RunTimeControl:
    """A function object of the type runTimeControl.

    `converging` names its conditions that show convergence. The others are time limits and
    emergency stops. `waits_for` is the trigger that starts it, if one does.
    """

    name: str
    converging: frozenset[str]
    waits_for: float | None


def run_time_controls(layout: Layout) -> list[RunTimeControl]:
    """The case's enabled runTimeControl objects, in the order of the file."""
    controls = []
    for item in function_objects(layout, "runTimeControl"):
        conditions = item.section("conditions")
        names = frozenset(n for n in conditions if _shows_convergence(conditions.get(n)))
        is_triggered = item.get("controlMode") in ("trigger", "timeAndTrigger")
        trigger = item.get("triggerStart") if is_triggered else None
        controls.append(RunTimeControl(item.name, names, trigger))
    return controls


def _shows_convergence(condition: object) -> bool:
    if not isinstance(condition, Dictionary) or not condition.switch("active", True):
        return False
    if condition.get("type") in ("equationInitialResidual", "minMax"):
        return condition.get("mode") == "minimum"
    return condition.get("type") == "average"
