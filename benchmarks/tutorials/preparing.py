"""Small, meshed and unsolved copies of the active OpenFOAM's tutorials.

A tutorial's own Allrun does the work. Stand-ins on its PATH coarsen the mesh, keep every step
serial, and end the script where it would start the solver.
"""

import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

CELLS = 3000
_SKIPPED = ("decomposePar", "reconstructPar", "reconstructParMesh", "redistributePar", "checkMesh")
_BLOCK = re.compile(r"(\bhex\s*\([^()]*\)\s*(?:[A-Za-z_][\w.-]*\s*)?\()([^()]*)\)")
_SERIAL_MPIRUN = """while [ "${1#-}" != "$1" ]; do [ "$1" = -n ] && shift; shift; done
for word; do shift; [ "$word" = -parallel ] || set -- "$@" "$word"; done
exec "$@"
"""
_SCRIPT_EDITS = {
    r"restore0Dir +-(proc\w*|all)": "restore0Dir",
    r"canCompile *\|\| *exit 0": ":",
    # Some use brace expansion.
    r"^#!/bin/sh": "#!/bin/bash",
}
# Not every installation can compile code, so such a patch keeps the value that it starts with.
_FIELD_EDITS = {r"\bcodedFixedValue\b": "fixedValue"}


def tutorials() -> Path:
    return Path(os.environ.get("FOAM_TUTORIALS") or Path(os.environ["WM_PROJECT_DIR"], "tutorials"))


def copy(source: Path, target: Path) -> Path:
    def dangling(folder: str, names: list[str]) -> list[str]:
        return [name for name in names if not Path(folder, name).exists()]

    return shutil.copytree(source, target, ignore=dangling, dirs_exist_ok=True)


def prepare(tutorial: str, folder: Path, cells: int = CELLS, seconds: float = 120) -> Path:
    """A case in `folder`, with about `cells` cells where blockMesh makes its mesh.

    `tutorial` is a path such as "incompressible/simpleFoam/pitzDaily".
    """
    source, home = tutorials() / tutorial, folder.absolute() / tutorial.replace("/", "-")
    case = copy(source, home / source.name)
    if (source.parent / "common").is_dir():
        copy(source.parent / "common", home / "common")
    for script in case.glob("All*"):
        _edit(script, _SCRIPT_EDITS)
    for field in (path for path in case.glob("0*/*") if path.is_file()):
        _edit(field, _FIELD_EDITS)
    if (snappy := case / "system/snappyHexMeshDict").exists():
        limit = f"castellatedMeshControls {{ maxGlobalCells {cells}; }}"
        snappy.write_text(f"{snappy.read_text()}\n{limit}\n")
    _run_until_solver(case, cells, seconds)
    if not (case / "0").is_dir() and (case / "0.orig").is_dir():
        copy(case / "0.orig", case / "0")
    logs = sorted(case.glob("log.*"), key=lambda log: log.stat().st_mtime)
    failed = [log for log in logs if "FOAM FATAL" in log.read_text(errors="replace")]
    if failed or not any(case.glob("constant/**/polyMesh/owner*")):
        raise RuntimeError(f"{tutorial} could not be meshed: see {failed[0] if failed else case}")
    (case / f"log.{application(case)}").unlink(missing_ok=True)
    return case


def application(case: Path) -> str:
    return re.findall(r"^application\s+(\w+)", (case / "system/controlDict").read_text(), re.M)[-1]


def _edit(path: Path, edits: dict[str, str]) -> None:
    content = path.read_bytes()
    for pattern, replacement in edits.items():
        content = re.sub(pattern.encode(), replacement.encode(), content)
    path.write_bytes(content)


def _run_until_solver(case: Path, cells: int, seconds: float) -> None:
    mesher = shutil.which("blockMesh")
    stand_ins = dict.fromkeys(_SKIPPED, "") | {
        "blockMesh": f'"{sys.executable}" "{__file__}" {cells} "$@" && exec "{mesher}" "$@"',
        "mpirun": _SERIAL_MPIRUN,
        # The script runs in a process group of its own, which this ends.
        application(case): "kill 0",
    }
    with tempfile.TemporaryDirectory() as programs:
        for name, text in stand_ins.items():
            Path(programs, name).write_text(f"#!/bin/sh\n{text}\n")
            Path(programs, name).chmod(0o755)
        script = "./Allrun" if (case / "Allrun").exists() else "blockMesh"
        with (case / "log.prepare").open("w") as log:
            subprocess.run(
                ["timeout", str(seconds), script],
                cwd=case,
                env=os.environ | {"PATH": f"{programs}:{os.environ['PATH']}", "PWD": str(case)},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )


def coarsen(dictionary: Path, cells: int) -> None:
    """Scale every block's divisions alike, so that neighbouring blocks still match."""
    command = ["foamDictionary", "-expand", "-precision", "15", str(dictionary)]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    blocks = [[int(float(n)) for n in counts.split()] for _, counts in _BLOCK.findall(text)]

    def scaled(count: int, factor: float) -> int:
        return max(round(count * factor), min(count, 2))

    def total(factor: float) -> int:
        return sum(math.prod(scaled(count, factor) for count in block) for block in blocks)

    def coarser(block: re.Match[str]) -> str:
        counts = (str(scaled(int(float(count)), factor)) for count in block[2].split())
        return f"{block[1]}{' '.join(counts)})"

    factor = 1.0
    while total(factor) > cells and factor > 0.01:
        factor *= 0.95
    if factor < 1:
        dictionary.write_text(_BLOCK.sub(coarser, text))


if __name__ == "__main__":
    # As blockMesh's stand-in: the number of cells, and then blockMesh's own options.
    options = dict(zip(sys.argv[2:], sys.argv[3:], strict=False))
    usual = Path(options.get("-case", "."), "system", options.get("-region", ""), "blockMeshDict")
    if (path := Path(options.get("-dict", usual))).is_file():
        coarsen(path, int(sys.argv[1]))
