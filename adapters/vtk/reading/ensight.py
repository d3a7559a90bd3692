"""Finding EnSight files that are cut off, on which VTK would crash or make up the rest."""

import glob
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from openfoam_io import InputError
from openfoam_io.syntax.files import first_bytes, read_bytes

# A line of the .case file that names a file, after the numbers of its time and file sets.
_KINDS = r"model|(?:scalar|vector|tensor \w+) per (element|node)"
_ENTRY = re.compile(rf"^\s*(?:{_KINDS}):(?:\s*\d+\s)*(.*)", re.MULTILINE)
# The number that follows the word `part`, in a binary and in an ASCII file.
_PART = re.compile(rb"part(?:[\0 ]{76}(.{4})|\s*\n\s*(\d+)\s)", re.DOTALL)
# An ASCII file's last list of points or elements: its keyword, its length, and all that follows.
_LISTS = rb"coordinates|nsided|nfaced|(?:bar|tria|quad|tetra|pyramid|penta|hexa)\d+"
_LAST_LIST = re.compile(rb".*\n(%b)\s+(\d+)(\s.*)" % _LISTS, re.DOTALL)
_NUMBER = re.compile(rb"\d\.\d+[eE][-+]\d\d")


def check_geometry_is_whole(path: Path, step: int) -> None:
    """Raise `InputError` if the geometry of the .case file `path` is cut off at this step.

    VTK crashes where a field has values for a part that the geometry lacks, so call this first.
    """
    files = list(_files(path, step))
    for geometry in (file for location, _, file in files if location == "model"):
        content = read_bytes(geometry)
        parts = set(_PART.findall(content))
        others = (read_bytes(file) for _, _, file in files if file != geometry)
        if any(set(_PART.findall(field)) - parts for field in others):
            raise InputError(geometry, "is cut off: it lacks parts that the fields have values for")
        if b"\0" not in first_bytes(geometry) and (last := _LAST_LIST.match(content)):
            # In a part, each of a point's three coordinates has a line to itself.
            lines = int(last[2]) * (3 if parts and last[1] == b"coordinates" else 1)
            if last[3].count(b"\n") < lines:
                raise InputError(geometry, "is cut off in the middle of a list")


def check_fields_are_whole(path: Path, parts: list[Any], step: int) -> None:
    """Raise `InputError` if an ASCII file has fewer numbers than VTK gave its field in `parts`."""
    for location, name, file in _files(path, step):
        if location == "model" or b"\0" in first_bytes(file):
            continue
        arrays = (part.cell_data if location == "element" else part.point_data for part in parts)
        wanted = sum(data[name].size for data in arrays if name in data)
        content = bytes(read_bytes(file))
        # A `partial` section leaves values out on purpose.
        if b"partial" not in content and 0 < (held := len(_NUMBER.findall(content))) < wanted:
            raise InputError(file, f"is cut off: it holds {held:,} of {wanted:,} numbers")


def _files(path: Path, step: int) -> Iterator[tuple[str, str, Path]]:
    """The geometry and each field at a step: "model", "element" or "node", the name, the file."""
    for location, entry in _ENTRY.findall(path.read_text(errors="replace")):
        words = [word.strip('"') for word in re.findall(r'"[^"]*"|\S+', entry)] or [""]
        pattern = words[-1] if location else words[0]
        if names := sorted(glob.glob(pattern.replace("*", "[0-9]"), root_dir=path.parent)):
            yield location or "model", words[0], path.parent / names[min(step, len(names) - 1)]
