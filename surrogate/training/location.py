"""Whether a new model learns on the cells of its cases, or on their points."""

from adapters import Case
from adapters.case import PointRows, relative_errors
from surrogate.inputs.location import POINTS, Location
from surrogate.models.wording import percentages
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
    names, stored = job.fields or case.solved_fields(time), case.point_fields(time)
    averaged = [name for name in names if stored.get(name)]
    if job.base is None and (isinstance(case, PointRows) or averaged == list(names)):
        return Location(POINTS)
    if averaged:
        points = case.at(time).on_points()
        back = {name: points.from_cells(points.cells.field(name, time)) for name in averaged}
        errors = relative_errors(back, {n: points.field(n, time) for n in averaged}, case.ranks)
        reason = f"{job.base.name} works" if job.base else "the other fields lie"
        job.warn(
            "points-averaged",
            f"point data are averaged over each cell, since {reason} on the cells. In {case.path}"
            f" that alone changes them by {percentages(errors)}, which the model's errors leave"
            f" out; to learn them on the points, train a new model with --fields"
            f" {','.join(averaged)}",
        )
    return location
