"""Whether a warm start may be written at a time. Rank-local."""

from adapters.foam.reading.results import holds_results, is_predicted
from openfoam_io import InputError, Layout, Time, control_dictionary
from openfoam_io.case.controls import start_time


def check_later_start(layout: Layout, source: Time, target: Time) -> None:
    """Refuse a new time that the solver would not start from, or that would hide its results."""
    controls, latest = control_dictionary(layout), layout.times[-1]
    if latest != source:
        remedy = "undo that first" if is_predicted(layout, latest) else "continue from there"
        raise InputError(layout.root, f"already has time {latest}, after {source}; {remedy}")
    if len(layout.regions()) > 1:
        raise InputError(layout.root, "has several regions, and a new time would need all of them")
    for name in ("lagrangian", "finite-area"):
        for part in (part for part in layout.partitions if part.path(source.name, name).is_dir()):
            cause = "cannot be predicted, and the solver would go on without it"
            raise InputError(part.path(source.name, name), cause)
    if controls.word("startFrom", "latestTime") != "latestTime":
        cause = f"must be latestTime, or the solver ignores time {target}"
        raise controls.error("startFrom", cause)
    if controls.word("stopAt", "endTime") == "endTime" and controls.number("endTime") <= target:
        cause = f"must lie beyond {target}, or the solver has nothing to do"
        raise controls.error("endTime", cause)


def writable_start_time(layout: Layout) -> Time:
    """The time that the solver will start from. Raises `InputError` if it holds results."""
    time = start_time(layout)
    if holds_results(layout, time):
        remove = "foamListTimes -processor -rm" if layout.decomposed else "foamListTimes -rm"
        cause = "the solver would start here, and these are its own results, which are never"
        cause += f" overwritten; warm-start a copy without them, or remove them with `{remove}`"
        raise InputError(layout.partitions[0].path(time.name), cause)
    return time
