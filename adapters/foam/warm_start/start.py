"""Writing fields where the solver will start from."""

import os
import re
import shutil
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from adapters.case import mean_and_variance
from adapters.files import digest
from adapters.foam.flow.flow import Flow
from adapters.foam.flow.flux import conservative_flux
from adapters.foam.reading.case import FoamCase
from adapters.foam.reading.manifest import BACKUP, Manifest
from adapters.foam.warm_start.hazards import hazards
from adapters.foam.warm_start.start_time import check_later_start, writable_start_time
from adapters.foam.writing.backup import Backup
from adapters.foam.writing.patch_state import patch_state
from adapters.foam.writing.staging import Staging, store_for
from adapters.foam.writing.transaction import Transaction, transaction
from openfoam_io import CodedWarning, InputError, Layout, MeshFiles, Time, locate
from openfoam_io.case.controls import as_solver_names_it, solver_name

# The solver trusts these if they exist, and they belong to the fields that are being replaced.
_OF_THE_FLOW = re.compile(r"(phi|Uf|rhoUf)(\..+)?")
_STALE = re.compile(r"(rho|alphaPhi0?)(\..+)?|.+_0|ddt\w*0\(.*\)")


@dataclass(frozen=True)
class WarmStart:
    """What a warm start wrote into `time`, which stale files it `removed`, and its `backup` folder.

    `warnings` name what may undo it. `patch_warnings` name boundary values that it left stale.
    """

    time: Time
    fields: list[str]
    removed: list[str]
    backup: Path
    solver_command: str
    warnings: list[CodedWarning]
    patch_warnings: list[CodedWarning] = field(default_factory=list)


def write_start(
    case: FoamCase, fields: dict[str, np.ndarray], later: tuple[Time, Time] | None = None
) -> WarmStart:
    """Collective: put cell values into the start time's files, after backing those up.

    With `later`, a pair of times, the files of the first become a new time, the second.
    """

    def choose(layout: Layout) -> tuple[Time, Time]:
        if later is None:
            return (time := writable_start_time(layout)), time
        check_later_start(layout, *later)
        return later

    return write_fields(case, fields, choose, as_result=later is not None)


def write_fields(
    case: FoamCase,
    fields: dict[str, np.ndarray],
    choose: Callable[[Layout], tuple[Time, Time]],
    as_result: bool,
) -> WarmStart:
    """Collective: write cell values, with boundary values and a flux that fit them.

    Once the case is locked, `choose` gives the time whose files are the source, and the time to
    write. `as_result` is that of `patch_state`.
    """
    ranks = case.ranks
    with ranks.together(), ExitStack() as stack:
        change = stack.enter_context(transaction(case.path)) if ranks.is_root else None
        # The solver may have run since the case was opened.
        case = case.reopened()
        layout = case.layout
        source, target = ranks.on_root(lambda: choose(layout))
        target = ranks.on_root(lambda: as_solver_names_it(layout, target))
        if case.at(source) is not case:
            raise InputError(case.path, f"has another mesh at time {source}; open it at that time")
        staging = Staging(case, source, target, case.path / BACKUP / "staging")
        ranks.on_root(lambda: staging.folder.mkdir(parents=True))
        flow, stale = Flow(case, fields, source), list[CodedWarning]()
        for name, values in fields.items():
            state, notes = patch_state(flow, name, as_result)
            staging.add_field(name, values, state)
            stale += notes
        names = list(fields)
        if "U" in fields and (flux := conservative_flux(flow)) is not None:
            staging.add_flux(case.mesh.face_order.by_piece(flux), of_mass=not flow.fluid.kinematic)
            names.append("phi")
        # The solver needs its other fields too, and they stay as they were.
        if source != target:
            for name in (name for name in case.solved_fields(source) if name not in fields):
                staging.add_field(name, case.field(name, source))
            initial = case.field_names(Time("0"))
            ranks.on_root(lambda: _carry_given_files(staging, initial, names))
        template = case.files.template_folder if target == 0 else None
        variances = {name: [mean_and_variance(values, ranks)[1]] for name, values in fields.items()}
        report = ranks.on_root(
            lambda: _commit(layout, change, staging.files, names, target, template, variances)
        )
        if error := flow.unsupported_scheme:
            text = f"U and p are not smoothed, so the start may save less: {error}"
            report.warnings.append(CodedWarning("no-smoothing", text))
        return replace(report, patch_warnings=stale)


def _is_stale(name: str, written: list[str]) -> bool:
    """A flow that is not replaced, as a frozen one is not, keeps its own flux."""
    if _OF_THE_FLOW.fullmatch(name):
        return any(other.partition(".")[0] == "U" for other in written)
    return bool(_STALE.fullmatch(name))


def _carry_given_files(staging: Staging, initial: list[str], written: list[str]) -> None:
    """A new time needs what the user gave the solver, such as a diffusivity or a frozen flux."""
    for partition in staging.case.layout.partitions:
        for name in partition.file_names(staging.source.name):
            path = partition.locate(staging.source.name, name)
            is_given = name in initial or _OF_THE_FLOW.fullmatch(name)
            if path is None or not is_given or _is_stale(name, written):
                continue
            store = partition.find(staging.source.name, name)
            final = str(
                partition.path(staging.target.name, path.name, store).relative_to(partition.case)
            )
            if final not in staging.files:
                copy = staging.folder / f"given{len(staging.files)}"
                staging.files[final] = shutil.copyfile(path, copy)


def _commit(
    layout: Layout,
    change: Transaction | None,
    files: dict[str, Path | None],
    fields: list[str],
    time: Time,
    template: str | None,
    variances: dict[str, list[float]],
) -> WarmStart:
    assert change is not None
    root, removed, mesh = layout.root, set[str](), set[str]()
    for partition in layout.partitions:
        if template:
            folder = partition.path(time.name, store=store_for(partition, time, fields[0]))
            _copy_template(
                layout.whole.path(template), folder.relative_to(root), change, files, fields
            )
        stale = [name for name in partition.file_names(time.name) if _is_stale(name, fields)]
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

    solver = solver_name(layout, "foamRun")
    command = (
        f"mpirun -np {len(layout.partitions)} {solver} -parallel" if layout.decomposed else solver
    )
    warnings = hazards(layout, time)
    if template:
        warnings.append(
            CodedWarning("made-time-zero", f"time 0 had no fields, so it was made from {template}")
        )
    if change.recovered:
        warnings.append(
            CodedWarning(
                "rolled-back",
                "an earlier command was interrupted, and its changes were rolled back",
            )
        )
    digests = {name: digest(root / name) for name in sorted(mesh)}
    manifest = Manifest(time.name, layout.region, layout.decomposed, digests, variances=variances)
    Backup(root).replace(change, files, manifest)
    return WarmStart(time, fields, sorted(removed), root / BACKUP, command, warnings)


def _copy_template(
    source: Path,
    folder: Path,
    change: Transaction,
    files: dict[str, Path | None],
    written: list[str],
) -> None:
    """Stage the rest of 0.orig: the other fields, and the files that they include."""
    for path in sorted(path for path in source.rglob("*") if path.is_file()):
        name = str(folder / path.relative_to(source))
        if name not in files and not _is_stale(path.name.removesuffix(".gz"), written):
            files[name] = shutil.copyfile(path, change.staging / f"template{len(files)}")
