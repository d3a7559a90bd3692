"""Writing fields where the solver will start from, undoing that, and reporting on it."""

import os
import re
import shutil
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from adapters.foam import controls
from adapters.foam.backup import Backup, Manifest, digest
from adapters.foam.case import FoamCase
from adapters.foam.flux import conservative_flux
from adapters.foam.staging import Staging, store_for
from adapters.foam.transaction import BACKUP, Transaction, transaction
from openfoam_io import InputError, Layout, MeshFiles, Time
from openfoam_io.layout import case_folder
from openfoam_io.syntax.files import locate

# The solver trusts these if they exist, and they belong to the fields that are being replaced.
_STALE = re.compile(r"(phi|Uf|rhoUf|rho|alphaPhi0?)(\..+)?|.+_0|ddt\w*0\(.*\)")


@dataclass(frozen=True)
class WarmStart:
    """What a warm start did. `warnings` name what may undo it."""

    time: Time
    fields: list[str]
    removed: list[str]
    backup: Path
    solver_command: str
    warnings: list[str]


@dataclass(frozen=True)
class Status:
    in_place: bool
    message: str


def write_start(
    case: FoamCase, fields: dict[str, np.ndarray], later: tuple[Time, Time] | None = None
) -> WarmStart:
    """Collective: put cell values into the start time's files, after backing those up.

    With `later`, a pair of times, the files of the first become a new time, the second.
    """

    def choose(layout: Layout) -> tuple[Time, Time]:
        if later is None:
            return (time := controls.writable_start_time(layout)), time
        controls.check_later_start(layout, *later)
        return later

    return write_fields(case, fields, choose, openings=later is not None)


def write_fields(
    case: FoamCase,
    fields: dict[str, np.ndarray],
    choose: Callable[[Layout], tuple[Time, Time]],
    openings: bool,
) -> WarmStart:
    """Collective. Once the case is locked, `choose` gives the source time and the one to write."""
    ranks = case.ranks
    with ranks.together(), ExitStack() as held:
        change = held.enter_context(transaction(case.path)) if ranks.is_root else None
        # The solver may have run since the case was opened.
        layout = case.list_again()
        source, target = ranks.on_root(lambda: choose(layout))
        if case.at(source) is not case:
            raise InputError(case.path, f"has another mesh at time {source}; open it at that time")
        staging = Staging(case, source, target, case.path / BACKUP / "staging")
        ranks.on_root(lambda: staging.folder.mkdir(parents=True))
        for name, values in fields.items():
            staging.add_field(name, values, openings)
        names = list(fields)
        if "U" in fields and (fluxes := conservative_flux(case, fields["U"], source)) is not None:
            staging.add_flux(fluxes)
            names.append("phi")
        # The solver needs its other fields too, and they stay as they were.
        carried = case.solved_fields(source) if source != target else []
        for name in (name for name in carried if name not in fields):
            staging.add_field(name, case.field(name, source))
        template = case.template_folder if target == 0 else None
        report = ranks.on_root(
            lambda: _commit(layout, change, staging.files, names, target, template)
        )
        case.list_again()
        return report


def _commit(
    layout: Layout,
    change: Transaction | None,
    files: dict[str, Path | None],
    fields: list[str],
    time: Time,
    template: str | None,
) -> WarmStart:
    assert change is not None
    root, removed, mesh = layout.root, set[str](), set[str]()
    for partition in layout.partitions:
        if template:
            folder = partition.path(time.name, store=store_for(partition, time, fields[0]))
            _copy_template(layout.whole.path(template), folder.relative_to(root), change, files)
        stale = [name for name in partition.file_names(time.name) if _STALE.fullmatch(name)]
        stale = [name for name in stale if name not in fields]
        removed.update(stale)
        # A field's twin, with or without .gz, goes too, lest the solver prefer it.
        for store in partition.stores:
            for name in (f"{name}{end}" for name in (*fields, *stale) for end in ("", ".gz")):
                if os.path.lexists(path := partition.path(time.name, name, store)):
                    files.setdefault(str(path.relative_to(root)), None)
        paths = (locate(MeshFiles(partition, time).path(name)) for name in ("points", "owner"))
        mesh.update(str(path.relative_to(root)) for path in paths if path)
    for name, staged in files.items():
        if staged and (root / name).is_file():
            shutil.copymode(root / name, staged)

    solver = controls.control_dictionary(layout).get("application", "foamRun")
    command = (
        f"mpirun -np {len(layout.partitions)} {solver} -parallel" if layout.decomposed else solver
    )
    warnings = controls.hazards(layout, time)
    if template:
        warnings.append(f"time 0 had no fields, so it was made from {template}")
    if change.recovered:
        warnings.append("an earlier command was interrupted, and its changes were rolled back")
    digests = {name: digest(root / name) for name in sorted(mesh)}
    Backup(root).replace(
        change, files, Manifest(time.name, layout.region, layout.decomposed, digests)
    )
    return WarmStart(time, fields, sorted(removed), root / BACKUP, str(command), warnings)


def _copy_template(
    source: Path, folder: Path, change: Transaction, files: dict[str, Path | None]
) -> None:
    """Stage the rest of 0.orig: the other fields, and the files that they include."""
    for path in sorted(path for path in source.rglob("*") if path.is_file()):
        name = str(folder / path.relative_to(source))
        if name not in files and not _STALE.fullmatch(path.name.removesuffix(".gz")):
            files[name] = shutil.copyfile(path, change.staging / f"template{len(files)}")


def undo_warm_start(case: str | os.PathLike[str]) -> list[str]:
    """Rank-local: restore the files that warm starts replaced, and return their names."""
    root = case_folder(Path(case))
    with transaction(root) as change:
        backup = Backup(root)
        return [] if change.recovered and not backup.manifest else backup.restore(change)


def warm_start_status(case: str | os.PathLike[str]) -> Status:
    """Rank-local: whether the solver would still start from the prediction."""
    root = case_folder(Path(case))
    with transaction(root) as change:
        backup = Backup(root)
    prefix = "an interrupted command was rolled back; " * change.recovered
    if backup.manifest is None:
        return Status(False, f"{prefix}the case has no warm start")
    if backup.is_stale:
        return Status(False, f"{prefix}the prediction has been overwritten or removed")
    if backup.changed:
        return Status(False, f"{prefix}changed since the warm start: {', '.join(backup.changed)}")
    if backup.mesh_changed():
        return Status(False, f"{prefix}the mesh has changed since the warm start")
    time = backup.manifest.time
    start = controls.start_time(Layout(root, backup.manifest.region, backup.manifest.decomposed))
    if start != Time(time):
        return Status(
            False, f"{prefix}the prediction is in {time}, but the solver starts from {start}"
        )
    return Status(True, f"{prefix}the prediction is in place in time {time}")
