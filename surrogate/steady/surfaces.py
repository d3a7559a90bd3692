"""The conditions of a surface file, which holds few or none: from training, or from the user."""

from collections.abc import Callable, Mapping

import numpy as np

from adapters import Case, Conditions, InputError
from adapters.case import SPEED
from adapters.surface import SurfaceCase
from surrogate.inputs.location import SURFACE
from surrogate.inputs.shape import PREFIX
from surrogate.models.model import Model

# One condition follows from others if it is linear in them: as they are, as logarithms (a power
# law), or as squares (the size of a vector). Each scale is paired with its inverse.
_SCALES: list[tuple[Callable, Callable]] = [
    (np.positive, np.positive),
    (np.log, np.exp),
    (np.square, np.sqrt),
]
# Of its range: what rounding in the cases' files may leave unexplained.
_EXACT = 1e-3

Columns = Mapping[str, np.ndarray]


def refuse_surface_model(model: Model, consequence: str) -> None:
    """Rank-local: raise `InputError` for a model that predicts nothing in the cells."""
    if model.location.kind == SURFACE:
        cause = f"is a surface model, which predicts only on walls, so {consequence}"
        raise InputError(model.name, f"{cause}; train one without --surface")


def with_training_conditions(model: Model, case: Case) -> Case:
    """Collective: a surface, with the conditions of the training cases where it has none.

    Any other case is unchanged. Raises `InputError` if a condition varied in training, is not
    given, and does not follow from those that are.
    """
    if not isinstance(case, SurfaceCase):
        return case
    covered = model.training_range
    # Faces are the same thing in a file as in an OpenFOAM case.
    assumed = Conditions(words={"walls": covered.choices["walls"][0]})
    if case.has_setup:
        return case.assuming(assumed)
    known = case.source.conditions([]).numbers
    varying = covered.varying()
    numbers = {n: low for n, (low, _) in covered.ranges.items() if not n.startswith(PREFIX)}
    assumed.numbers = {name: x for name, x in numbers.items() if name not in varying}
    if case.setup.speed and numbers.keys().isdisjoint(varying):
        numbers.setdefault(SPEED, assumed.numbers.setdefault(SPEED, case.setup.speed))
    # A speed that never varied has several names, which must agree.
    speeds = [name for name in (*case.setup.velocity_names, SPEED) if assumed.numbers.get(name)]
    if ratios := [known[name] / numbers[name] for name in speeds if name in known]:
        assumed.numbers |= {name: numbers[name] * ratios[-1] for name in speeds}

    table = np.array(list(model.training["sources"].values())).T
    columns = dict(zip(model.training["varying"], table, strict=True))
    given = {name: known[name] for name in columns if name in known}
    lacking = []
    wanted = [name for name in columns if name in numbers and name not in given]
    for name in sorted(wanted, key=lambda name: name not in case.setup.velocity_names):
        if (value := _implied(columns[name], given, columns)) is not None:
            assumed.numbers[name] = value
        else:
            lacking.append(name)
            given[name] = columns[name][0]
    if lacking:
        ranges = ", ".join(f"{name} ({covered.describe(name)})" for name in lacking)
        options = " ".join(f"--condition {name}=VALUE" for name in lacking)
        cause = f"holds no value of {ranges}, which varied in training; add {options}"
        raise InputError(case.path, cause)
    return case.assuming(assumed)


def _implied(column: np.ndarray, given: dict[str, float], columns: Columns) -> float | None:
    """The value of a condition that was a function of the `given` ones in all training cases."""
    # With so few cases, anything fits.
    if not given or len(column) < len(given) + 2:
        return None
    for scale, inverse in _SCALES:
        with np.errstate(invalid="ignore", divide="ignore"):
            terms = np.c_[np.ones(len(column)), scale(np.transpose([columns[n] for n in given]))]
            here, target = np.r_[1, scale(list(given.values()))], scale(column)
            if not np.isfinite([terms.sum(), here.sum(), target.sum()]).all():
                continue
            factors = np.linalg.lstsq(terms, target)[0]
            if np.abs(inverse(terms @ factors) - column).max() < _EXACT * np.ptp(column):
                return float(inverse(here @ factors))
    return None
