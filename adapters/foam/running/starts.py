"""The starts that a warm one is compared with: cold, potentialFoam and mapFields. Rank-local."""

import shutil
from pathlib import Path

from adapters.case import PRESSURES
from adapters.foam.reading.results import (
    is_predicted,
    latest_results,
    was_decomposed_after,
    was_rewritten,
)
from adapters.foam.running.overrides import FULL_PRECISION, append
from adapters.foam.running.runs import program_command
from adapters.foam.warm_start.start_time import writable_start_time
from adapters.foam.warm_start.undo import undo_warm_start
from adapters.foam.writing.backup import Backup
from adapters.foam.writing.copying import copy_setup
from openfoam_io import InputError, Layout, Time, control_dictionary, open_file
from openfoam_io.case.controls import start_time
from openfoam_io.case.field_files import cell_fields, template_folder
from openfoam_io.fields.writer import header
from openfoam_io.syntax.scanner import Encoding


def cold_copy(layout: Layout, setup: Time, folder: Path) -> Layout:
    """Copy a case with its fields at `setup` as they were before any warm start.

    Raises `InputError` where those fields cannot be recovered.
    """
    if was_decomposed_after(layout, setup):
        cause = "was decomposed after a warm start, so no run would be cold"
        raise InputError(layout.root, f"{cause}; undo the warm start and run decomposePar -force")
    copy_setup(layout, setup, folder)
    backup = Backup(folder)
    if not backup.is_stale:
        undo_warm_start(folder)
    elif was_rewritten(layout, setup, backup.manifest):
        _restore_uniform_originals(backup)
    copy = Layout(folder, layout.region, layout.decomposed)
    if not copy.decomposed and (template := template_folder(copy)):
        shutil.copytree(copy.whole.path(template), copy.whole.path("0"), dirs_exist_ok=True)
        copy = Layout(folder, layout.region, layout.decomposed)
    start = writable_start_time(copy)
    if is_predicted(copy, start) or was_rewritten(copy, start, backup.manifest):
        cause = f"time {setup} holds a prediction, so no run would be cold"
        raise InputError(layout.root, f"{cause}; put the initial fields back")
    # One write, at the end, whether or not the run converges before it.
    controls = control_dictionary(copy)
    steps = max(1, round((controls.number("endTime") - start) / controls.number("deltaT")))
    append(controls, f"writeControl timeStep;\nwriteInterval {steps};\n{FULL_PRECISION}")
    return copy


def _restore_uniform_originals(backup: Backup) -> None:
    """After a tool such as renumberMesh, only originals without lists still fit the mesh."""
    originals = backup.manifest.original if backup.manifest else {}
    kept = {name: backup.kept(name, digest) for name, digest in originals.items() if digest}
    if any(b"nonuniform" in bytes(open_file(path).data) for path in kept.values()):
        return
    for name in originals:
        for ending in ("", ".gz"):
            (backup.root / f"{name.removesuffix('.gz')}{ending}").unlink(missing_ok=True)
    for name, path in kept.items():
        shutil.copyfile(path, backup.root / name)


def prepare_potential_foam(layout: Layout) -> list[str]:
    """Add the usual settings for potentialFoam where the case has none. Returns its command."""
    if (solution := layout.dictionary("system", "fvSolution")) is not None:
        if "Phi" not in solution.section("solvers"):
            solver = "solver GAMG; smoother GaussSeidel; tolerance 1e-7; relTol 0.01;"
            append(solution, f"solvers {{ Phi {{ {solver} }} }}")
        if "potentialFlow" not in solution:
            entries = "nNonOrthogonalCorrectors 3; PhiRefCell 0; PhiRefValue 0;"
            append(solution, f"potentialFlow {{ {entries} }}")
    fields = cell_fields(layout.partitions[0], start_time(layout).name)
    pressure = next((name for name in PRESSURES if name in fields), "p")
    return program_command(layout, ["potentialFoam", "-pName", pressure], layout.decomposed)


def prepare_map_fields(layout: Layout, source: Path) -> list[str]:
    """Set mapFields up to map the results of the case `source`. Returns its command.

    It maps no patches, which would bring the other case's inlet values along.
    """
    solved = Layout(source, layout.region)
    head = header("dictionary", "mapFieldsDict", Encoding())
    (layout.root / "system/mapFieldsDict").write_bytes(head + b"patchMap ();\ncuttingPatches ();\n")
    command = ["mapFields", str(source.absolute()), "-sourceTime", latest_results(solved).name]
    if solved.decomposed:
        command.append("-parallelSource")
    if layout.decomposed:
        command.append("-parallelTarget")
    if layout.region:
        command += ["-sourceRegion", layout.region, "-targetRegion", layout.region]
    return program_command(layout, command, parallel=False)
