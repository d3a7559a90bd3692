"""The names of cases, by which tables and outputs refer to them. Rank-local."""

import os
from pathlib import Path

from openfoam_io import InputError, case_folder


def case_name(path: Path) -> str:
    """The name of a case's folder, or of its file without the endings."""
    if is_openfoam_case(path):
        return os.path.basename(os.path.abspath(case_folder(path) if path.exists() else path))
    return Path(path.name.removesuffix(".series").removesuffix(".gz")).stem


def distinct_names(paths: list[Path]) -> list[str]:
    """The cases' names, which name their outputs. Raises InputError if two are the same."""
    first: dict[str, Path] = {}
    for path in paths:
        if (name := case_name(path)) in first:
            cause = f"has the same name as {first[name]}, so one output would replace the other"
            raise InputError(path, cause)
        first[name] = path
    return list(first)


def is_openfoam_case(path: Path) -> bool:
    """Whether `path` is meant as an OpenFOAM case, and not as a mesh file. It need not exist."""
    return not path.is_file() or path.name == "controlDict" or path.suffix in (".foam", ".OpenFOAM")
