"""The times and piece files behind an index: .pvd, .series, .pvtu, .pvtp or .vtm. Rank-local."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

from openfoam_io import InputError, Time
from openfoam_io.syntax.files import read_bytes

_INDEXES = (".pvtu", ".pvtp", ".vtm", ".vtmb")
_MAX_DEPTH = 8


def time_steps(path: Path) -> dict[Time, list[Path]]:
    """The files of each time, in order of time. A single mesh is time 0."""
    try:
        if path.suffix.lower() == ".pvd":
            sets = _xml(path).iter("DataSet")
            listed = [(item.get("timestep", "0"), item.attrib["file"]) for item in sets]
        elif path.suffix.lower() == ".series":
            files = json.loads(path.read_bytes())["files"]
            # Each file is a whole mesh, so one that a restart wrote for the same time replaces it.
            names = {float(item["time"]): _full_name(path, item["name"]) for item in files}
            listed = [(repr(time), name) for time, name in names.items()]
        else:
            listed = [("0", path.name)]
        steps: dict[Time, list[Path]] = {}
        for time, name in listed:
            spelled = time.strip().removesuffix(".0")
            steps.setdefault(Time(spelled), []).extend(_pieces(_beside(path, name), 0))
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(path, f"is not a list of times and files ({error})") from None
    if not steps or not all(steps.values()):
        raise InputError(path, "lists no mesh files")
    # A restarted run may list a file again.
    return {t: _without_patches(list(dict.fromkeys(files))) for t, files in sorted(steps.items())}


def _full_name(series: Path, name: str) -> str:
    """`foamToVTK -legacy` lists case_20.vtk as _20."""
    if not re.fullmatch(r"_\d+", name):
        return name
    pattern = Path(series.stem)
    return f"{pattern.stem}{name}{pattern.suffix}"


def _pieces(path: Path, depth: int) -> list[Path]:
    if path.suffix.lower() not in _INDEXES:
        return [path]
    if depth > _MAX_DEPTH:
        raise InputError(path, f"indexes nest more than {_MAX_DEPTH} deep, or form a loop")
    index = _xml(path)
    # A .vtm may hold the run's conditions as field data, which is in none of its pieces.
    arrays = {array.get("Name") for array in index.findall("FieldData/*")} - {"TimeValue"}
    if arrays and path.suffix.lower() == ".vtm":
        return [path]
    names = (item.get("Source") or item.get("file") for item in index.iter())
    return [piece for name in names if name for piece in _pieces(_beside(path, name), depth + 1)]


def _without_patches(files: list[Path]) -> list[Path]:
    """Surfaces beside a volume mesh would be left out anyway, so no rank is spent on them."""
    return [file for file in files if file.suffix.lower() != ".vtp"] or files


def _beside(index: Path, name: str) -> Path:
    return index.parent / name.replace("\\", "/")


def _xml(path: Path) -> ElementTree.Element:
    try:
        return ElementTree.fromstring(read_bytes(path))
    except ElementTree.ParseError as error:
        raise InputError(path, f"the file is cut off or damaged ({error})") from None
