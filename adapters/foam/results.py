"""Telling a solver's results from initial fields and from our own predictions. Rank-local."""

from openfoam_io import Field, InputError, Layout, Partition, Time, read_dictionary
from openfoam_io.fields.field import MESH_FIELDS, field_class
from openfoam_io.layout import TEMPLATE_FOLDERS
from openfoam_io.syntax.files import first_bytes, locate, stated_class

# A comment, since OpenFOAM would copy a header's `note` into the solver's own results.
PREDICTED_MARK = b"// Predicted by foam-surrogate: not a solver result.\n"
# Solvers need these at the start, though fvSolution does not list them.
_DERIVED_BY_SOLVERS = {"nut", "alphat", "T", "p", "U"}


def cell_fields(partition: Partition, instance: str) -> list[str]:
    """The cell fields in one folder. A file with half a header counts, so that reading it fails."""
    paths = {name: partition.locate(instance, name) for name in partition.file_names(instance)}
    classes = {name: stated_class(path) for name, path in paths.items() if path}
    return [
        name
        for name, kind in classes.items()
        if kind is None or (kind.startswith("vol") and field_class(kind))
    ]


def template_folder(layout: Layout) -> str | None:
    """The root folder that stands in for time 0 until a script copies it there, if one does."""
    if any(flow_fields(layout, time) for time in layout.times if time == 0):
        return None
    folders = (*TEMPLATE_FOLDERS, *["0"] * layout.decomposed)
    return next(
        (folder for folder in folders if set(cell_fields(layout.whole, folder)) - MESH_FIELDS), None
    )


def flow_fields(layout: Layout, time: Time) -> list[str]:
    """The cell fields of a time, without what meshing tools leave there."""
    names = cell_fields(layout.partitions[0], time.name)
    return [name for name in names if name not in MESH_FIELDS]


def is_predicted(layout: Layout, time: Time) -> bool:
    paths = (layout.partitions[0].locate(time.name, name) for name in flow_fields(layout, time))
    return any(first_bytes(path).startswith(PREDICTED_MARK) for path in paths if path)


def holds_results(layout: Layout, time: Time) -> bool:
    if is_predicted(layout, time):
        return False
    first = layout.partitions[0]
    for store in first.stores:
        if locate(clock := store.folder / time.name / "uniform" / "time"):
            index = read_dictionary(clock, layout.root, store.block).get("index", 0)
            if index != 0:
                return True
    if time == 0:
        return False
    names = flow_fields(layout, time)
    return any(not Field(first.open(time.name, name), layout.root).is_uniform for name in names)


def latest_results(layout: Layout) -> Time:
    for time in reversed(layout.times):
        if holds_results(layout, time):
            return time
    raise InputError(
        layout.root, "has no solver results: run the solver, or name a time with --time"
    )


def solved_fields(layout: Layout, time: Time, initial: list[str]) -> list[str]:
    """Fields that the solver wrote and that it needs in order to start."""
    names = [name for name in flow_fields(layout, time) if name in initial or not initial]
    solution = layout.dictionary("system", "fvSolution")
    if solution is None or "solvers" not in solution:
        return names
    solvers = solution.section("solvers")
    return [
        name
        for name in names
        if name.partition(".")[0] in _DERIVED_BY_SOLVERS
        or name in solvers
        # Species and phase fractions share one entry, or none.
        or (initial and ("Yi" in solvers or name.startswith("alpha")))
    ]
