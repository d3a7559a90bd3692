"""Whether the means that fieldAverage wrote say more than a run's last iteration. Rank-local."""

from collections.abc import Iterator

from openfoam_io import Dictionary, Layout, Time, locate, read_dictionary
from openfoam_io.case.function_objects import function_objects, listed_sections
from openfoam_io.case.logs import met_residual_control

# In so many iterations a run is still far from any solution.
_START_UP = 50


def means_are_result(layout: Layout, time: Time) -> bool:
    """They are, unless the run converged at `time`, or they include its start-up."""
    return not met_residual_control(layout.root, time) and not _includes_start_up(layout, time)


def _includes_start_up(layout: Layout, time: Time) -> bool:
    state = list(_solver_state(layout, time))
    steps = [content.number("index") for content in state if "index" in content]
    counts = [count for content in state for count in _averaged_iterations(content)]
    if not steps or not counts:
        return False
    return max(steps) - max(counts) < _START_UP and not _has_window(layout)


def _solver_state(layout: Layout, time: Time) -> Iterator[Dictionary]:
    """The files with the iteration's number, and with those that each mean has counted."""
    for store in layout.partitions[0].stores:
        folder = store.folder / time.name / "uniform"
        # openfoam.com has one file for all function objects, and openfoam.org one for each.
        paths = [folder / "time", *folder.rglob("*Properties"), *folder.rglob("*Properties.gz")]
        for path in filter(locate, paths):
            yield read_dictionary(path, layout.root, store.block)


def _averaged_iterations(content: Dictionary) -> Iterator[float]:
    if "totalIter" in content:
        yield content.number("totalIter")
    for section in content.sections():
        yield from _averaged_iterations(section)


def _has_window(layout: Layout) -> bool:
    """A mean over a window forgets the start-up, though it still counts those iterations."""
    for item in function_objects(layout, "fieldAverage"):
        fields = listed_sections(item.get("fields", []), Dictionary(item.path, "fields", item))
        if any("window" in entries for entries in (item, *fields.sections())):
            return True
    return False
