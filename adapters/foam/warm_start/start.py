"""Writing fields where the solver will start from."""

import os
import re
import shutil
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
from adapters.foam.writing.transaction import ROLLED_BACK, Transaction, transaction
from openfoam_io import CodedWarning, InputError, MeshFiles, Time, locate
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
    case: FoamCase,
    fields: dict[str, np.ndarray],
    later: tuple[Time, Time] | None = None,
    is_export: bool = False,
) -> WarmStart:
    """Collective: put cell values into the start time's files, after backing those up.

    Boundary values and a flux that fit them are written too. With `later`, a pair of times, the
    files of the first become a new time, the second. The solver must then be set to go on from
    that, unless the case `is_export`: a copy that is made to be looked at.
    """
    ranks = case.ranks
    with ranks.together(), ExitStack() as stack:
        change = stack.enter_context(transaction(case.path)) if ranks.is_root else None
        # The solver may have run since the case was opened.
        case = case.reopened()
        layout = case.layout
        if later is None:
            source = target = ranks.on_root(lambda: writable_start_time(layout))
        else:
            source, target = later
            if not is_export:
                ranks.on_root(lambda: check_later_start(layout, *later))
        target = ranks.on_root(lambda: as_solver_names_it(layout, target))
        if case.at(source) is not case:
            raise InputError(case.path, f"has another mesh at time {source}; open it at that time")
        staging = Staging(case, source, target)
        flow, stale = Flow(case, fields, source), list[CodedWarning]()
        for name, values in fields.items():
            state, notes = patch_state(flow, name, as_result=later is not None)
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
        report = ranks.on_root(lambda: _commit(staging, change, names, template, variances))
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
    source, target = staging.source.name, staging.target.name
    for partition in staging.case.layout.partitions:
        for name in partition.file_names(source):
            path, store = partition.locate(source, name), partition.find(source, name)
            is_given = name in initial or _OF_THE_FLOW.fullmatch(name)
            if path and is_given and not _is_stale(name, written):
                staging.add_copy(path, partition.path(target, path.name, store))


def _carry_template(staging: Staging, template: Path, written: list[str]) -> None:
    """Stage the rest of 0.orig: the other fields, and the files that they include."""
    for partition in staging.case.layout.partitions:
        store = store_for(partition, staging.target, written[0])
        folder = partition.path(staging.target.name, store=store)
        for path in sorted(template.rglob("*")):
            if path.is_file() and not _is_stale(path.name.removesuffix(".gz"), written):
                staging.add_copy(path, folder / path.relative_to(template))


def _commit(
    staging: Staging,
    change: Transaction | None,
    fields: list[str],
    template: str | None,
    variances: dict[str, list[float]],
) -> WarmStart:
    assert change is not None
    layout, time, files = staging.case.layout, staging.target, staging.files
    warnings = list(hazards(layout, time))
    if template:
        _carry_template(staging, layout.whole.path(template), fields)
        text = f"time 0 had no fields, so it was made from {template}"
        warnings.append(CodedWarning("made-time-zero", text))
    if change.recovered:
        warnings.append(ROLLED_BACK)

    root, removed, mesh = layout.root, set[str](), set[str]()
    for partition in layout.partitions:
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

    command = solver_name(layout, "foamRun")
    if layout.decomposed:
        command = f"mpirun -np {len(layout.partitions)} {command} -parallel"
    digests = {name: digest(root / name) for name in sorted(mesh)}
    manifest = Manifest(time.name, layout.region, layout.decomposed, digests, variances=variances)
    Backup(root).replace(change, files, manifest)
    return WarmStart(time, fields, sorted(removed), root / BACKUP, command, warnings)
