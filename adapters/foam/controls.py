"""What a case's controls say about how its solver starts and ends. Rank-local."""

from adapters.foam import results
from adapters.foam.criteria import has_residual_control, run_time_controls
from openfoam_io import Dictionary, InputError, Layout, Time


def control_dictionary(layout: Layout) -> Dictionary:
    return layout.required("system", "controlDict")


def solver_name(layout: Layout, default: str | None = None) -> str:
    controls = control_dictionary(layout)
    # openfoam.org's cases name a solver module, or one for each region, instead of a program.
    if "regionSolvers" in controls:
        default = "foamMultiRun"
    elif "solver" in controls:
        default = "foamRun"
    return controls.word("application", default)


def as_solver_names_it(layout: Layout, time: Time) -> Time:
    """A time with the name of the folder in which the solver will look for it."""
    controls = layout.dictionary("system", "controlDict") or Dictionary(layout.root)
    style = {"fixed": "f", "scientific": "e"}.get(controls.word("timeFormat", "general"))
    if time in layout.times or style is None:
        return time
    # The solver tries more digits where it finds no folder with as many as timePrecision.
    names = (f"{time:.{digits}{style}}" for digits in range(controls.get("timePrecision", 6), 18))
    return Time(next((name for name in names if float(name) == time), time.name))


def is_transient(layout: Layout) -> bool:
    schemes = layout.dictionary("system", "fvSchemes")
    if schemes is None or "ddtSchemes" not in schemes:
        return False
    chosen = schemes.section("ddtSchemes")
    words = {token for key in chosen for token in chosen.tokens(key) if isinstance(token, str)}
    # Some steady solvers never read the scheme, and tutorials leave Euler there.
    steady_solver = "SIMPLE" in control_dictionary(layout).word("application", "").upper()
    return not (steady_solver or words & {"steadyState", "localEuler"} or words <= {"none"})


def stops_early(layout: Layout) -> bool:
    """Whether anything ends a steady run once it has converged."""
    return has_residual_control(layout) or any(c.converging for c in run_time_controls(layout))


def check_later_start(layout: Layout, source: Time, target: Time) -> None:
    """Refuse a new time that the solver would not start from, or that would hide its results."""
    controls, latest = control_dictionary(layout), layout.times[-1]
    if latest != source:
        remedy = (
            "undo that first" if results.is_predicted(layout, latest) else "continue from there"
        )
        raise InputError(layout.root, f"already has time {latest}, after {source}; {remedy}")
    if len(layout.regions()) > 1:
        raise InputError(layout.root, "has several regions, and a new time would need all of them")
    for name in ("lagrangian", "finite-area"):
        for part in (part for part in layout.partitions if part.path(source.name, name).is_dir()):
            cause = "cannot be predicted, and the solver would go on without it"
            raise InputError(part.path(source.name, name), cause)
    if controls.word("startFrom", "latestTime") != "latestTime":
        raise controls.error(
            "startFrom", f"must be latestTime, or the solver ignores time {target}"
        )
    if controls.word("stopAt", "endTime") == "endTime" and controls.number("endTime") <= target:
        raise controls.error(
            "endTime", f"must lie beyond {target}, or the solver has nothing to do"
        )


def start_time(layout: Layout) -> Time:
    """The time that the solver will start from."""
    controls = control_dictionary(layout)
    times = layout.times or [Time("0")]
    start_from = controls.word("startFrom", "latestTime")
    if start_from in ("latestTime", "firstTime"):
        return times[-1 if start_from == "latestTime" else 0]
    if start_from != "startTime":
        raise controls.error(
            "startFrom", f"is {start_from}, not startTime, firstTime or latestTime"
        )
    wanted = controls.number("startTime")
    if wanted != 0 and wanted not in times:
        cause = f"is {wanted:g}, but the case has no such time; set it to {times[0]}"
        raise controls.error("startTime", cause)
    return next((time for time in times if time == wanted), Time("0"))


def writable_start_time(layout: Layout) -> Time:
    time = start_time(layout)
    if results.holds_results(layout, time):
        remove = f"foamListTimes {'-processor ' * layout.decomposed}-rm"
        raise InputError(
            layout.partitions[0].path(time.name),
            "the solver would start here, and these are its own results, which are never"
            f" overwritten; warm-start a copy without them, or remove them with `{remove}`",
        )
    return time
