"""Where a model's training cases are. Its file says so relative to itself. Rank-local."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_ABSOLUTE_PATH = re.compile(r"(?<![^\s\"'(])/(?:[^\s/]+/)+")


def for_file(training: dict[str, Any], model: str | os.PathLike[str]) -> dict[str, Any]:
    """The training record as it is stored in the file `model`, without any absolute path."""
    sources = training.get("sources", {})
    relative = _relative_paths(list(sources), Path(model).resolve().parent)

    def shortened(warning: str) -> str:
        # Known folders go first, since their names may have spaces.
        folders = {str(Path(path).parent) for path in sources if os.path.isabs(path)} - {os.sep}
        for folder in sorted(folders, key=len, reverse=True):
            warning = warning.replace(folder + os.sep, "")
        return _ABSOLUTE_PATH.sub("", warning)

    stored = dict(training)
    if "warnings" in training:
        stored["warnings"] = [shortened(warning) for warning in training["warnings"]]
    if sources:
        stored["sources"] = {relative[path]: values for path, values in sources.items()}
    return stored


def from_file(training: dict[str, Any], model: str | os.PathLike[str]) -> dict[str, Any]:
    """The record from the file `model`, with absolute paths to those cases that still exist."""
    if "sources" not in training:
        return training
    folder = Path(model).resolve().parent
    beside = {path: os.path.normpath(folder / path) for path in training["sources"]}
    sources = {
        beside[path] if os.path.exists(beside[path]) else path: values
        for path, values in training["sources"].items()
    }
    return training | {"sources": sources}


def places(source: str, near: Path) -> Iterator[Path]:
    """Where a training case may be: at its path, or by that path from a folder above `near`."""
    yield Path(source)
    yield from (folder / source for folder in near.resolve().parents)


def _relative_paths(paths: list[str], folder: Path) -> dict[str, str]:
    # A relative path that leads nowhere is from a model file whose cases were not found.
    resolved = {p: Path(p).resolve() for p in paths if os.path.isabs(p) or os.path.exists(p)}
    relative = {path: os.path.relpath(resolved.get(path, folder / path), folder) for path in paths}
    # A path that climbs to the root would spell out the absolute one, so only its end is kept.
    distant = {p: at for p, at in resolved.items() if os.path.commonpath([at, folder]) == os.sep}
    if distant:
        shared = Path(os.path.commonpath(list(distant.values())))
        for path, place in distant.items():
            is_deep = len(shared.parts) > 2
            relative[path] = str(place.relative_to(shared.parent)) if is_deep else place.name
    return relative
