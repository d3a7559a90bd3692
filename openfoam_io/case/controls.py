"""What a case's controls say about how its solver starts and ends. Rank-local."""

from openfoam_io.case.criteria import ALGORITHMS, run_time_controls
from openfoam_io.case.layout import Layout, Time
from openfoam_io.syntax.dictionary import Dictionary


def control_dictionary(layout: Layout) -> Dictionary:
    """The case's controlDict. Raises `InputError` if it is missing."""
    return layout.required("system", "controlDict")


def solver_name(layout: Layout, default: str | None = None) -> str:
    """The program that solves the case. Raises `InputError` if it names none and has no default."""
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
    """Whether the case's times are a history, by its ddtSchemes and its solver's name."""
    schemes = layout.dictionary("system", "fvSchemes")
    if schemes is None or "ddtSchemes" not in schemes:
        return False
    chosen = schemes.section("ddtSchemes")
    words = {token for key in chosen for token in chosen.tokens(key) if isinstance(token, str)}
    # Some steady solvers never read the scheme, and tutorials leave Euler there.
    steady_solver = "SIMPLE" in control_dictionary(layout).word("application", "").upper()
    return not (steady_solver or words & {"steadyState", "localEuler"} or words <= {"none"})


def stops_early(layout: Layout) -> bool:
    """Whether a residualControl or a runTimeControl ends a steady run once it has converged."""
    solution = layout.dictionary("system", "fvSolution") or Dictionary(layout.root)
    for algorithm in (solution.get(name) for name in ALGORITHMS):
        limits = algorithm.get("residualControl") if isinstance(algorithm, Dictionary) else None
        # Limits that are dictionaries end PIMPLE's outer correctors, and not the run.
        if isinstance(limits, Dictionary) and len(limits.sections()) < len(limits.entries):
            return True
    return any(control.converging for control in run_time_controls(layout))


def start_time(layout: Layout) -> Time:
    """The time that the solver will start from. Raises `InputError` if the case lacks it."""
    controls = control_dictionary(layout)
    times = layout.times or [Time("0")]
    start_from = controls.word("startFrom", "latestTime")
    if start_from in ("latestTime", "firstTime"):
        return times[-1 if start_from == "latestTime" else 0]
    if start_from != "startTime":
        cause = f"is {start_from}, not startTime, firstTime or latestTime"
        raise controls.error("startFrom", cause)
    wanted = controls.number("startTime")
    if wanted != 0 and wanted not in times:
        cause = f"is {wanted:g}, but the case has no such time; set it to {times[0]}"
        raise controls.error("startTime", cause)
    return next((time for time in times if time == wanted), Time("0"))
