"""The files in constant/boundaryData, which mapped boundary conditions read. Rank-local."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from adapters.case.patterns import Profile
from adapters.foam.setup.constancy import table_end
from openfoam_io import InputError, Layout, Patch, Time, locate, open_file, times_in
from openfoam_io.syntax.files import FoamFile, read_bytes
from openfoam_io.syntax.lists import read_list


def _files(layout: Layout, patch: Patch, name: str) -> Iterator[tuple[Time, Path]]:
    """The latest comes first."""
    folder = layout.root / "constant" / layout.region / "boundaryData" / patch.name
    times = times_in(folder) if folder.is_dir() else []
    return ((time, path) for time in reversed(times) if (path := locate(folder / time.name / name)))


def latest_boundary_data(layout: Layout, patch: Patch, name: str) -> FoamFile | None:
    """The latest file from which a patch may take the field `name`, if there is any."""
    return next((open_file(path) for _, path in _files(layout, patch, name)), None)


def listed_values(file: FoamFile, item: str) -> np.ndarray:
    """A file's values, which are of the type `item`. Raises `InputError` if it holds no list."""
    return file.parse(lambda scanner: read_list(scanner, item))


def mapped_profile(layout: Layout, patch: Patch, name: str, item: str) -> Profile | None:
    """The latest values, with their points for faces; None if they are absent or unreadable."""
    # `boundary_values` gives the fingerprint of a file that cannot be read.
    with suppress(InputError):
        if (file := latest_boundary_data(layout, patch, name)) is None:
            return None
        values = np.column_stack([listed_values(file, item)])
        points = locate(file.path.parent.parent / "points")
        centres = listed_values(open_file(points), "vector") if points else None
        if centres is None or len(centres) != len(values):
            centres = np.outer(np.arange(len(values)), [1, 0, 0])
        return Profile(values, centres, np.ones(len(values)))
    return None


def mapped_end(layout: Layout, patch: Patch, name: str, now: float) -> float:
    """The time up to which the files hold the same values as they do `now`."""
    if not (files := sorted(_files(layout, patch, name))):
        return now
    contents = [[hash(bytes(read_bytes(path)))] for _, path in files]
    return table_end(np.array([time for time, _ in files]), np.array(contents), now)
