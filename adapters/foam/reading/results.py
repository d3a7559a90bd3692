"""Telling a solver's results from initial fields and from our own predictions. Rank-local."""

import math

import numpy as np

from adapters.foam.reading.manifest import Manifest, read_manifest
from adapters.foam.setup.schemes import linear_solvers
from openfoam_io import Field, InputError, Layout, Partition, Time, locate, read_dictionary
from openfoam_io.case.field_files import flow_fields
from openfoam_io.case.layout import Store
from openfoam_io.syntax.files import first_bytes

# A comment, since OpenFOAM would copy a header's `note` into the solver's own results.
PREDICTED_MARK = b"// Predicted by foam-surrogate: not a solver result.\n"
# Solvers need these at the start, though fvSolution does not list them.
_DERIVED_BY_SOLVERS = {"nut", "alphat", "T", "p", "U"}


def is_predicted(layout: Layout, time: Time) -> bool:
    """Whether a time holds a prediction, even one that an OpenFOAM tool has since rewritten."""
    marked = _is_marked(layout.partitions[0], time)
    if marked or was_decomposed_after(layout, time) or _was_reconstructed(layout, time):
        return True
    return was_rewritten(layout, time, read_manifest(layout.root))


def was_rewritten(layout: Layout, time: Time, manifest: Manifest | None) -> bool:
    """Whether a warm start's values are still there, in whichever order, without their mark."""
    if manifest is None or (Time(manifest.time), manifest.region) != (time, layout.region):
        return False
    if _is_marked(layout.partitions[0], time) or _has_steps(layout, time):
        return False
    for name in (name for name in flow_fields(layout, time) if name in manifest.variances):
        fields = [Field(part.open(time.name, name), layout.root) for part in layout.partitions]
        lists = [f.entries.tokens(f.internal_key)[-1] for f in fields if not f.is_uniform]
        if lists := [values for values in lists if np.ndim(values) and len(values)]:
            variance = np.concatenate(lists).var(axis=0).sum()
            # ASCII files usually keep six digits.
            if any(math.isclose(variance, x, rel_tol=1e-5) for x in manifest.variances[name] if x):
                return True
    return False


def _was_reconstructed(layout: Layout, time: Time) -> bool:
    """Whether reconstructPar has copied a prediction to the root. It drops the mark on the way."""
    if layout.decomposed:
        return False
    folders = [*layout.root.glob("processor0"), *layout.root.glob("processors*")]
    first = Partition(layout.root, tuple(map(Store, folders)), layout.region)
    if not folders or not _is_marked(first, time):
        return False
    return not _has_steps(layout, time) and _varies(layout, time)


def was_decomposed_after(layout: Layout, time: Time) -> bool:
    """Whether decomposePar has copied a prediction from the root. It drops the mark on the way."""
    if not layout.decomposed or _is_marked(layout.partitions[0], time):
        return False
    return _is_marked(layout.whole, time) and not _has_steps(layout, time) and _varies(layout, time)


def holds_results(layout: Layout, time: Time) -> bool:
    """Whether a solver wrote this time: it holds neither initial fields nor a prediction."""
    if is_predicted(layout, time):
        return False
    if _has_steps(layout, time):
        return True
    # A function object may write a time that holds nothing but its own fields, such as yPlus.
    names = set(flow_fields(layout, time))
    initial = set(flow_fields(layout, layout.times[0])) if layout.times else set()
    is_function_output = bool(initial) and not names & initial
    return time != 0 and not is_function_output and _varies(layout, time)


def _is_marked(partition: Partition, time: Time) -> bool:
    paths = (partition.locate(time.name, name) for name in partition.file_names(time.name))
    return any(first_bytes(path).startswith(PREDICTED_MARK) for path in paths if path)


def _has_steps(layout: Layout, time: Time) -> bool:
    """Whether the file uniform/time says that a solver has stepped there."""
    for store in layout.partitions[0].stores:
        path = store.folder / time.name / "uniform" / "time"
        if locate(path) and read_dictionary(path, layout.root, store.block).get("index", 0) != 0:
            return True
    return False


def _varies(layout: Layout, time: Time) -> bool:
    """Whether any field of a time is nonuniform."""
    files = (layout.partitions[0].open(time.name, name) for name in flow_fields(layout, time))
    return any(not Field(file, layout.root).is_uniform for file in files)


def latest_results(layout: Layout) -> Time:
    """The latest time that a solver wrote. Raises `InputError` if there is none."""
    for time in reversed(layout.times):
        if holds_results(layout, time):
            return time
    raise InputError(layout.root, "has no solver results: run the solver, or pass --time")


def solved_fields(layout: Layout, time: Time, initial: list[str]) -> list[str]:
    """Fields that the solver wrote at `time` and needs in order to start.

    `initial` names the fields of time 0, and is empty where those are not known.
    """
    names = [name for name in flow_fields(layout, time) if name in initial or not initial]
    if (solvers := linear_solvers(layout)) is None:
        return names
    return [
        name
        for name in names
        if name.partition(".")[0] in _DERIVED_BY_SOLVERS
        or name in solvers
        # Species and phase fractions share one entry, or none.
        or (initial and ("Yi" in solvers or name.startswith("alpha")))
    ]
