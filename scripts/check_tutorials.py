"""Check the reader against the tutorials of the active OpenFOAM, on copies.

Every field file in a `0` or `0.orig` must parse. Each tutorial whose script can be run up to its
solver within the time limit must give OpenFOAM's own cell centres and volumes.

    scripts/with-openfoam python scripts/check_tutorials.py [--seconds 20] [PATTERN...]
"""

import argparse
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

import adapters
from openfoam_io import Field, InputError
from openfoam_io.fields.field import field_class
from openfoam_io.syntax.files import open_file

sys.path.insert(0, str(Path(__file__).parent.parent / "benchmarks" / "tutorials"))
from preparing import copy, tutorials

TOLERANCE = 1e-9


def parse_fields(root: Path) -> tuple[int, list[str]]:
    """How many field files parse, and the errors of those that do not."""
    parsed, errors = 0, []
    for folder in sorted(path for name in ("0", "0.orig") for path in root.rglob(name)):
        for path in sorted(path for path in folder.rglob("*") if path.is_file()):
            try:
                if field_class((file := open_file(path)).kind):
                    with tempfile.TemporaryDirectory() as scratch:
                        _parse_field(file, folder, Path(scratch))
                    parsed += 1
            except InputError as error:
                errors.append(str(error).replace(f"{root}/", ""))
    return parsed, errors


def _parse_field(file, folder: Path, scratch: Path) -> None:
    case = folder.parent
    if case.parent.name == "setups.orig":
        # These tutorials' scripts lay each set-up over a common one.
        for part in (case.parent / "common", case):
            copy(part, scratch)
        file, case = open_file(scratch / file.path.relative_to(case)), scratch
    field = Field(file, case)
    if field.is_uniform and len(field.dimensions) == 7:
        field.internal(1)


def run(command: str, case: Path, seconds: float) -> str | None:
    """Why the command failed, if it did."""
    quiet = {
        "stdin": subprocess.DEVNULL,
        "stdout": subprocess.DEVNULL,
        "stderr": subprocess.DEVNULL,
    }
    process = subprocess.Popen(command, shell=True, cwd=case, start_new_session=True, **quiet)
    try:
        return f"`{command}` fails" if process.wait(seconds) else None
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        return f"`{command}` takes over {seconds:g} s"


def meshing_commands(case: Path) -> list[str]:
    """The tutorial's meshers in the order of its scripts, all run serially."""
    scripts = "".join(path.read_text(errors="replace") for path in sorted(case.glob("All[rm]*")))
    commands = ["blockMesh"]
    if (case / "system/blockMeshDict.m4").exists():
        commands.insert(0, "m4 system/blockMeshDict.m4 > system/blockMeshDict")
    if "snappyHexMesh" in scripts:
        surfaces = case / "constant/triSurface"
        surfaces.mkdir(parents=True, exist_ok=True)
        for name in re.findall(r"resources/geometry/([\w.-]+)", scripts):
            with suppress(OSError):
                shutil.copy(tutorials() / "resources/geometry" / name, surfaces)
        commands += ["surfaceFeatureExtract"] * ("surfaceFeatureExtract" in scripts)
        commands += ["snappyHexMesh -overwrite"]
    if "splitMeshRegions" in scripts:
        commands += ["topoSet"] * ("topoSet" in scripts) + [
            "splitMeshRegions -cellZones -overwrite"
        ]
    return commands


def check_mesh(tutorial: Path, seconds: float = 60) -> tuple[float | None, str]:
    """The largest relative error in a centre or a volume, and what was checked or why not."""
    with tempfile.TemporaryDirectory() as scratch:
        case = copy(tutorial, Path(scratch, "case"))
        shutil.rmtree(case / "0", ignore_errors=True)
        controls = case / "system/controlDict"
        settings = "writeFormat binary; writePrecision 17; startFrom startTime; startTime 0;"
        controls.write_bytes(controls.read_bytes() + f"\n{settings}\n#remove functions\n".encode())
        commands = meshing_commands(case)
        for command in commands:
            if failure := run(command, case, seconds):
                return None, failure
        regions = [path.parent.name for path in case.glob("constant/*/polyMesh")] or [None]
        worst, cells = 0.0, 0
        for region in regions:
            option = f"-region {region}" if region else ""
            command = f"postProcess -time 0 -funcs '(writeCellCentres writeCellVolumes)' {option}"
            (case / "0").mkdir(exist_ok=True)
            if failure := run(command, case, seconds):
                return None, failure
            opened = adapters.open_case(case, region=region)
            size = np.linalg.norm(np.ptp(opened.bounds, axis=0))
            centres = np.abs(opened.centres - opened.field("C")).max() / size
            worst = max(worst, centres, np.abs(opened.volumes / opened.field("V") - 1).max())
            cells += opened.cell_count
        dimensions = 3 if opened.flat_axis is None else 2
        mesher = (
            "snappyHexMesh" if any("snappy" in command for command in commands) else "blockMesh"
        )
        return worst, f"{mesher}, {dimensions}-D, {cells:,} cells, {len(regions)} regions"


def _checked(tutorial: Path, seconds: float) -> tuple[float | None, str]:
    try:
        return check_mesh(tutorial, seconds)
    except InputError as error:
        return np.inf, str(error)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("patterns", nargs="*", help="check only tutorials whose paths hold one")
    parser.add_argument("--seconds", type=float, default=20, help="the limit for each mesher")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    root = tutorials()

    parsed, errors = parse_fields(root)
    print(f"{parsed} field files parse; {len(errors)} do not", *errors, sep="\n", flush=True)
    cases = sorted(path.parent.parent for path in root.rglob("system/controlDict"))
    cases = [case for case in cases if any(p in str(case) for p in options.patterns or [""])]
    meshable = [case for case in cases if any(case.glob("system/blockMeshDict*"))]
    agree = wrong = 0
    with ProcessPoolExecutor(options.jobs) as pool:
        outcomes = pool.map(partial(_checked, seconds=options.seconds), meshable)
        for case, (error, note) in zip(meshable, outcomes, strict=True):
            verdict = "left" if error is None else "ok" if error <= TOLERANCE else "WRONG"
            agree, wrong = agree + (verdict == "ok"), wrong + (verdict == "WRONG")
            figure = "" if error is None else f"{error:.1e}, "
            print(f"{verdict:5} {case.relative_to(root)}: {figure}{note}", flush=True)
    print(
        f"{agree} agree, {wrong} do not, {len(meshable) - agree - wrong} could not be meshed here,"
    )
    print(f"and {len(cases) - len(meshable)} have no blockMeshDict of their own")
    raise SystemExit(bool(wrong or errors))


if __name__ == "__main__":
    main()
