"""Finding an ASCII EnSight field file that is cut off, of which VTK would make up the rest."""

import re
import shlex
from pathlib import Path
from typing import Any

from openfoam_io import InputError
from openfoam_io.syntax.files import first_bytes, read_bytes

_VARIABLE = re.compile(r"^\s*(?:scalar|vector|tensor \w+) per (element|node):(.*)$", re.MULTILINE)
_NUMBER = re.compile(rb"\d\.\d+[eE][-+]\d\d")


def check_fields_are_whole(path: Path, parts: Any, step: int) -> None:
    """Each file must hold as many numbers as VTK has given its field in `parts` at this step."""
    text = path.read_text(errors="replace")
    for location, entry in _VARIABLE.findall(text):
        name, pattern = shlex.split(entry)[-2:]
        files = sorted(path.parent.glob(pattern.replace("*", "[0-9]")))
        if not files or b"\0" in first_bytes(file := files[min(step, len(files) - 1)]):
            continue
        arrays = (part.cell_data if location == "element" else part.point_data for part in parts)
        wanted = sum(data[name].size for data in arrays if name in data)
        content = bytes(read_bytes(file))
        # A `partial` section leaves values out on purpose.
        if b"partial" not in content and 0 < (held := len(_NUMBER.findall(content))) < wanted:
            raise InputError(file, f"is cut off: it holds {held:,} of {wanted:,} numbers")
