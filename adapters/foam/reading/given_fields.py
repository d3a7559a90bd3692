"""Fields that a solver reads cell by cell and does not solve for, such as a conductivity."""

import re

import numpy as np

from adapters.case import SPEED, Conditions, Pattern, uniform_value
from adapters.foam.reading.case import FoamCase
from adapters.foam.reading.conditions import boundary_values
from adapters.foam.reading.field_files import PieceFields, cell_values
from adapters.foam.setup.schemes import linear_solvers
from openfoam_io import CONSTRAINT_TYPES, Field, Time
from openfoam_io.fields.field import MESH_FIELDS
from openfoam_io.syntax.files import stated_class

# What a solver or a model solves for or derives. In a case that does not, it is a leftover.
_NEVER_GIVEN = re.compile(
    r"(p|p_rgh|ph_rgh|Phi|rho|k|epsilon|omega|nut|nuTilda|nuSgs|mut|alphat|R|v2|f|kl|kt|gammaInt"
    r"|ReThetat|yPlus|wallShearStress|wallHeatFlux|y|cellID|cellToRegion|zoneID|cellTypes)(\..+)?"
)
# What checkMesh and postProcess leave among the initial fields, and users' spare copies.
_LEFTOVERS = re.compile(
    r"nonOrthoAngle|faceWeight|skewness|cellDeterminant|(cell)?[aA]spectRatio|cellShapes|cellVolume"
    r"(Ratio)?|minTetVolume|minPyrVolume|cellRegion|wallDistance|(cell|face)Zone|.+\(.+\).*"
    r"|.+[._ -](old|bak|backup|copy|saved?|original)\d*"
)
_FLOW_EQUATIONS = ("U", "p", "p_rgh", "Phi", "rho", "hU")
_COMPUTED = ("calculated", "extrapolatedCalculated", *CONSTRAINT_TYPES)


def classify_fields(case: FoamCase, setup: Time, solved: Time) -> tuple[list[str], list[str]]:
    """Collective: the names of the fields that a run changes, and of those that it is given.

    It compares the initial fields at `setup` with the results at `solved`. The initial values of
    the first kind are only guesses, so of those only the boundary conditions count.
    """
    changing = [name for name in case.solved_fields(solved) if name in case.field_names(setup)]
    if "U" in changing and not _solved_for(case, _FLOW_EQUATIONS):
        changing.remove("U")
    given, written = [], case.field_names(solved)
    for name in _candidates(case, setup, changing):
        if (setup == solved or name not in written) and _is_computed(case, name, setup):
            continue
        if setup != solved and name in written and _differs(case, name, setup, solved):
            changing.append(name)
        else:
            given.append(name)
    return changing, given + _constant_fields(case)


def new_given_fields(case: FoamCase, setup: Time, known: list[str]) -> list[str]:
    """Collective: the given fields besides the `known` ones, in a case that need not be solved."""
    names = _candidates(case, setup, known)
    names = [n for n in names if not _solved_for(case, (n,)) and not _is_computed(case, n, setup)]
    return names + [name for name in _constant_fields(case) if name not in known]


def given_files(case: FoamCase, name: str, time: Time) -> tuple[FoamCase, PieceFields] | None:
    """Collective: a given field's files with the case on their mesh, or None if there are none.

    They are those in `constant`, else at `time`, else at the first earlier time that has any.
    """
    if name in _constant_fields(case):
        files = {p: p.partition_in(case.layout).open("constant", name) for p in case.mesh.pieces}
        return case, {piece: Field(file, case.path) for piece, file in files.items()}
    for stored in (time, Time("0"), *(earlier for earlier in case.times if earlier < time)):
        if name in case.field_names(stored):
            case = case.at(stored)
            return case, case.files.open(name, case.find_time(stored))
    return None


def given_conditions(case: FoamCase, name: str, time: Time) -> Conditions | None:
    """Collective: a given field as conditions, or None if the case has no such field.

    They hold its boundary values, and its value if it is uniform, or else its `Pattern`.
    """
    if (found := given_files(case, name, time)) is None:
        return None
    case, fields = found
    values, conditions = np.column_stack([cell_values(fields)]), Conditions()
    if (value := uniform_value(values, case.ranks)) is not None:
        conditions.add(f"{name}.internalField", value)
    else:
        # A conductivity that spans decades matters as much where it is small.
        if values.shape[1] == 1 and all(case.ranks.gather_all(bool((values > 0).all()))):
            values = np.log(values)
        pattern = Pattern.of(values, case.centres, case.volumes, case.ranks, may_scale=False)
        conditions.patterns[name] = pattern
    on_patches = boundary_values(name, fields, case.layout, case.ranks).numbers
    conditions.numbers |= {key: x for key, x in on_patches.items() if key != SPEED}
    return conditions


def _candidates(case: FoamCase, setup: Time, others: list[str]) -> list[str]:
    """The initial fields, besides `others`, that may be given ones."""
    names = (name for name in case.field_names(setup) if name not in (*others, *MESH_FIELDS))
    return [n for n in names if not _NEVER_GIVEN.fullmatch(n) and not _LEFTOVERS.fullmatch(n)]


def _constant_fields(case: FoamCase) -> list[str]:
    def listed() -> list[str]:
        partition = case.layout.partitions[0]
        paths = {n: partition.locate("constant", n) for n in partition.file_names("constant")}
        classes = {name: stated_class(path) or "" for name, path in paths.items() if path}
        names = (name for name, kind in classes.items() if kind.startswith("vol"))
        return [n for n in names if n not in MESH_FIELDS and not _NEVER_GIVEN.fullmatch(n)]

    return case.ranks.on_root(listed)


def _solved_for(case: FoamCase, names: tuple[str, ...]) -> bool:
    """Whether fvSolution has a solver for any of these fields, or does not say."""
    solvers = case.ranks.on_root(lambda: linear_solvers(case.layout))
    return solvers is None or any(name in solvers for name in names)


def _is_computed(case: FoamCase, name: str, time: Time) -> bool:
    """Whether a field has no real boundary conditions, as a function object's output has none."""
    piece, field = next(iter(case.files.open(name, time).items()))
    kinds = {field.condition(patch).word("type") for patch in piece.mesh.patches}
    return all(case.ranks.gather_all(kinds <= set(_COMPUTED)))


def _differs(case: FoamCase, name: str, setup: Time, solved: Time) -> bool:
    if case.at(setup) is not case:
        return True
    before, after = case.field(name, setup), case.field(name, solved)
    return not all(case.ranks.gather_all(np.allclose(before, after, rtol=1e-5, atol=0)))
