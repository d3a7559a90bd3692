"""What a model on the cells loses of point data, since its errors do not show that."""

from collections.abc import Sequence

from adapters import Case
from adapters.case import PointRows, relative_errors
from openfoam_io import CodedWarning, Time
from surrogate.models.wording import percentages


def averaging_warnings(case: Case, names: Sequence[str], time: Time) -> list[CodedWarning]:
    """Collective: a warning if the rows of `case` hold any of these fields only as averages."""
    stored = case.point_fields(time)
    averaged = [name for name in names if stored.get(name)]
    if isinstance(case, PointRows) or not averaged:
        return []
    points = case.on_points()
    back = {name: points.from_cells(case.field(name, time)) for name in averaged}
    errors = relative_errors(back, {n: points.field(n, time) for n in averaged}, case.ranks)
    # A cloud's cells are its points.
    if not any(errors.values()):
        return []
    text = (
        "the model works on cells, so point data are averaged. To the cells and back, that changes"
        f" them by {percentages(errors)}, which the model's errors leave out; to learn them on"
        f" their points, train a new model with --fields {','.join(averaged)}"
    )
    return [CodedWarning("points-averaged", text)]
