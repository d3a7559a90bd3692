"""Whether a new model learns on the cells of its cases, or on their points."""

from adapters import Case
from adapters.case import PointRows
from surrogate.inputs.location import POINTS, Location
from surrogate.models.averaging import averaging_warnings
from surrogate.training.job import Job


def choose_location(job: Job, case: Case) -> Location:
    """Collective: the points, if the first `case` has the fields to learn nowhere else.

    A field that a file has on both counts as cell data, since exporters such as foamToVTK
    interpolate the point data from that. Fine-tuning keeps its model's location. Warns of point
    data that have to be averaged over the cells, and says what that costs.
    """
    location = job.base.location if job.base else job.location
    if case.has_setup or location != Location():
        return location
    time = case.solved_time(job.time)
    names = job.fields or [name for name in case.solved_fields(time) if name not in job.inputs]
    stored = case.point_fields(time)
    on_cells = [name for name in case.field_names(time) if name in names and not stored.get(name)]
    if job.base is None and (isinstance(case, PointRows) or not on_cells):
        return Location(POINTS)
    for warning in averaging_warnings(case.at(time), names, time):
        job.warn(warning.code, f"{case.path}: {warning}")
    return location
