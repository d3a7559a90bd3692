"""What in a case's set-up may undo a warm start. Rank-local."""

import re
from collections.abc import Iterator
from pathlib import Path

from openfoam_io import CodedWarning, Layout, Time, is_transient
from openfoam_io.case.controls import stops_early

_OVERWRITING = r"potentialFoam|restore0Dir|setFields|setExprFields|mapFields\w*|applyBoundaryLayer"
_RESETTING = r"cp\s.*0[._]or(?:ig|g)|rm\s.*\s0/?(?:\s|$)"


def run_scripts(root: Path) -> dict[str, str]:
    """The text of each Allrun, without comments."""
    return {
        path.name: re.sub(r"(?m)(^|[ \t])#.*", "", path.read_text(errors="replace"))
        for path in sorted(root.glob("Allrun*"))
        if path.is_file()
    }


def hazards(layout: Layout, time: Time) -> Iterator[CodedWarning]:
    """What may undo a warm start, or be lost to the run that follows it."""
    if time not in layout.times and time > 0:
        # A new, later time is safe from scripts, which set up time 0.
        fields = layout.partitions[0].file_names(layout.times[-1].name)
        if any(name.endswith("Mean") for name in fields):
            yield CodedWarning("averages-restart", f"averages start anew at time {time}")
        return
    if later := [other for other in layout.times if other > time]:
        text = f"the solver starts from {time} because of startFrom in system/controlDict, and"
        text += f" may overwrite the later times up to {later[-1]}"
        yield CodedWarning("overwrites-later-times", text)
    if not (is_transient(layout) or stops_early(layout)):
        text = "nothing stops the solver before its endTime, so a warm start saves no time"
        yield CodedWarning("no-criteria", f"{text}; add a residualControl to system/fvSolution")
    steps = f"{_OVERWRITING}|decomposePar" if layout.decomposed else _OVERWRITING
    for script, content in run_scripts(layout.root).items():
        # Steps before a script's own warm start do no harm.
        rest = content.rpartition("warm-start")[2]
        if matches := re.findall(rf"\b({steps}|{_RESETTING})", rest, re.MULTILINE):
            names = ", ".join(dict.fromkeys(match.strip() for match in matches))
            text = f"{script} would overwrite the prediction, since it runs {names}"
            yield CodedWarning("script-overwrites", text)
