"""Changes to a transient case's set-up: those that lie ahead, and those made at a restart."""

import math
import re
from pathlib import Path

from adapters.case import SPEED, Conditions, entry_of
from adapters.foam.reading.boundary_data import mapped_end
from adapters.foam.reading.case import FoamCase
from adapters.foam.setup.constancy import constant_until
from adapters.foam.setup.settings import settings_files
from adapters.foam.setup.time_functions import Function1
from openfoam_io import Dictionary, Layout, MeshFiles, Time, locate, open_file
from openfoam_io.syntax.parser import Parser

# Boundary conditions that follow the clock, or a random number, whatever their entries.
_ALWAYS_CHANGING = re.compile(
    r"wave(Velocity|Alpha|InletOutlet|Pressure)|turbulent(DFSEM|DigitalFilter)?Inlet"
    r"|syringePressure|oscillating.*|timeVaryingUniform.*|externalCoupled.*"
)
_SOURCES = ("fvOptions", "fvModels", "fvConstraints", "MRFProperties", "SRFProperties")
# The entries that hold what a user prescribes, and never a solver's state.
_EDITABLE = re.compile(
    r"(type|definition|gradient|uniformValue|uniformGradient|freestreamValue|\w*[fF]lowRate"
    r"|refValue|p0|T0|q|Q|h|Ta|omega|rpm|intensity|mixingLength|Uref|meanValue)?"
)
# The files of a copied case are written within about this many seconds of their neighbours.
_COPY_SECONDS = 2.0


def next_change(case: FoamCase, fields: list[str], now: Time) -> tuple[float, str]:
    """Collective: the time up to which the sources, and the conditions of `fields`, stay as `now`.

    Also gives the name of the entry that changes then. The time is infinite if none ever does.
    """
    ends = [case.ranks.on_root(lambda: _next_source_change(case.layout, now))]
    for name in fields:
        for piece, field in case.files.open(name, now).items():
            for patch in (patch for patch in piece.mesh.patches if patch.size):
                condition, prefix = field.condition(patch), f"{patch.name}.{name}"
                end, key = constant_until(condition, case.path, now)
                ends.append((end, f"{prefix}.{key}"))
                if _ALWAYS_CHANGING.fullmatch(condition.word("type")):
                    ends.append((now, prefix))
                if _is_mapped(condition):
                    table = condition.word("fieldTable", name)
                    ends.append((mapped_end(case.layout, patch, table, now), prefix))
    return min(case.ranks.gather_all(min(ends)))


def changed_at_restart(
    case: FoamCase, fields: list[str], times: list[Time], varying: list[str]
) -> list[str]:
    """Collective: signs that these written times were not all solved with the present set-up.

    Each sign is a phrase for a message. A time folder records its boundary values, but not the
    settings. So for the settings in `varying`, those that differed among the training cases, the
    dates of their files have to tell.
    """
    before, after = (case.conditions(fields, time) for time in (times[0], times[-1]))
    signs = [
        f"{name} was changed between times {times[0]} and {times[-1]}"
        for name in _changed_entries(before, after, fields)
    ]
    titles = {name.partition(".")[0] for name in varying if name in after.settings}
    for path in case.ranks.on_root(lambda: _edited_files(case.layout, times[0], titles)):
        signs.append(f"{path} was edited after time {times[0]} was written")
    return signs


def _next_source_change(layout: Layout, now: float) -> tuple[float, str]:
    ends = [(math.inf, "")]
    for title, content in settings_files(layout):
        if title in _SOURCES:
            end, key = constant_until(content, layout.root, now)
            ends += [(end, f"{title}.{key}"), *_switching_times(content, title, now)]
    return min(ends)


def _switching_times(content: Dictionary, name: str, now: float) -> list[tuple[float, str]]:
    """When sources that act for a `duration` from their `timeStart` next switch on or off."""
    ends = []
    if "timeStart" in content.entries and "duration" in content.entries:
        start = content.number("timeStart")
        ends += [(end, name) for end in (start, start + content.number("duration")) if end >= now]
    for key, entry in content.entries.items():
        if isinstance(entry.value, Dictionary):
            ends += _switching_times(entry.value, f"{name}.{key}", now)
    return ends


def _is_mapped(condition: Dictionary) -> bool:
    kinds = (Function1(condition, key).kind for key in condition)
    return any(kind in ("timeVaryingMappedFixedValue", "mappedFile") for kind in kinds)


def _changed_entries(before: Conditions, after: Conditions, fields: list[str]) -> list[str]:
    changed = [name for name, word in after.words.items() if before.words.get(name, word) != word]
    for name, value in after.numbers.items():
        scale = max(abs(value), after.numbers.get(SPEED, 0) if ".U." in name else 0)
        if abs(before.numbers.get(name, value) - value) > 1e-4 * scale:
            changed.append(name)
    entry = re.compile(rf".+\.({'|'.join(map(re.escape, fields))})\.?{_EDITABLE.pattern}")
    stems = (entry_of(name) for name in changed)
    return list(dict.fromkeys(filter(entry.fullmatch, stems)))


def _edited_files(layout: Layout, time: Time, titles: set[str]) -> list[str]:
    """The files behind the settings `titles` that are newer than the fields of `time`."""
    partition = layout.partitions[0]
    fields = (partition.locate(time.name, name) for name in partition.file_names(time.name))
    written = min(path.stat().st_mtime for path in fields if path)
    meshed = (locate(MeshFiles(partition, time).path(name)) for name in ("points", "neighbour"))
    mesh_dates = [path.stat().st_mtime for path in meshed if path]
    edited = set()
    for title, content in settings_files(layout):
        if title.partition(".")[0] not in titles:
            continue
        for path in _source_files(content, layout.root):
            beside = [other for other in path.parent.iterdir() if other != path and other.exists()]
            oldest = min((other.stat().st_mtime for other in beside), default=0)
            # A file that is only as new as its neighbours or the mesh was copied, not edited.
            if path.stat().st_mtime > max(written, max([oldest, *mesh_dates]) + _COPY_SECONDS):
                edited.add(f"{path.parent.name}/{path.name}")
    return sorted(edited)


def _source_files(content: Dictionary, case: Path) -> set[Path]:
    """A settings file, and the files from which its macros take their values."""
    parser, file = Parser(case), open_file(content.path)
    file.parse(parser.document)
    return {file.path, *(reference.entry.path for reference in parser.references)}
