"""Time steps for ParaView. An earlier output stays whole until the new one is complete."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from adapters.case import Case
from adapters.geometry import to_vtk_order
from adapters.parallel import Ranks
from adapters.vtk.writing.hdf import HdfSeries
from adapters.vtk.writing.pvd import PvdSeries
from adapters.vtk.writing.step import NO_CONDITIONS, PREDICTED, STEADY, Step
from openfoam_io import InputError, Progress, ProgressCallback

_WRITERS: dict[str, type[PvdSeries | HdfSeries]] = {".pvd": PvdSeries, ".vtkhdf": HdfSeries}


@contextmanager
def open_series(path: str | os.PathLike[str], ranks: Ranks) -> Iterator[PvdSeries | HdfSeries]:
    """Collective: a .pvd or .vtkhdf file to `add` steps to.

    It appears when the block ends, unless that raises on any rank.
    """
    path = Path(path)
    if path.suffix not in _WRITERS:
        raise InputError(path, "the output's name must end in .pvd or .vtkhdf")
    ranks.on_root(lambda: path.parent.mkdir(parents=True, exist_ok=True))
    with ExitStack() as cleanup:
        series = _WRITERS[path.suffix](path, ranks, cleanup)
        with ranks.together():
            yield series
        ranks.on_root(series.publish)


def convert(
    case: Case, path: str | os.PathLike[str], progress: ProgressCallback = lambda _: None
) -> list[float]:
    """Collective: write each of a case's times with all its fields. Returns the times.

    `path` ends in .pvd or .vtkhdf. `progress` gets a `Progress` after each time.
    """
    times = case.times or [case.find_time(None)]
    marks: dict[str, float] = {}
    with suppress(InputError):
        marks = {STEADY: 1} if case.has_setup and not case.is_transient() else {}
    with open_series(path, case.ranks) as series:
        for done, time in enumerate(times, 1):
            case = case.at(time)
            step = Step(case, time, conditions=dict(marks))
            if case.holds_prediction(time):
                step.conditions[PREDICTED] = 1
            names, stored = case.field_names(time), case.point_fields(time)
            points = case.on_points() if any(stored.values()) else case
            for name in names:
                if stored.get(name) and points is not case:
                    step.on_points[name] = to_vtk_order(points.field(name, time))
                else:
                    step.add(name, case.field(name, time), time, predicted=False)
            # With these, the output can stand in for the case in training.
            try:
                step.conditions |= case.conditions(names, time).numbers
            except InputError:
                step.conditions[NO_CONDITIONS] = 1
            series.add(step)
            line = f"time {time}: {', '.join(names)}"
            progress(Progress(line, "converting", done / len(times)))
    return list(times)
