"""The walk-through's commands run as they are written, but for smaller numbers."""

import os
import re
import sys
from pathlib import Path

from support import ROOT, read_cells, run

PAGE = (ROOT / "docs" / "walk-through.md").read_text()
SMALLER = {"-n 10": "-n 2 --jobs 1", "--steps 3000": "--steps 150"}
CELL_COUNTS = re.compile(r"^(\s*)\((\d\d+) (\d\d+) 1\)$", re.MULTILINE)


def coarse_tutorials(folder):
    """A stand-in for $FOAM_TUTORIALS whose pitzDaily has about a ninth of the cells."""
    tutorials = os.environ.get("FOAM_TUTORIALS") or Path(os.environ["WM_PROJECT_DIR"], "tutorials")
    case = folder / "incompressible/simpleFoam/pitzDaily"
    case.parent.mkdir(parents=True)
    run("cp", "-r", Path(tutorials, case.relative_to(folder)), case)
    blocks = case / "system/blockMeshDict"
    text, count = CELL_COUNTS.subn(
        lambda match: f"{match[1]}({int(match[2]) // 3} {int(match[3]) // 3} 1)", blocks.read_text()
    )
    assert count
    blocks.write_text(text)
    return folder


def test_from_the_tutorial_to_a_warm_start(openfoam, tmp_path):
    environment = {
        "FOAM_TUTORIALS": str(coarse_tutorials(tmp_path / "tutorials")),
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    }
    for command in re.findall(r"^\$ (.*)", PAGE, re.MULTILINE):
        for written, smaller in SMALLER.items():
            command = command.replace(written, smaller)
        run("bash", "-o", "pipefail", "-c", command, cwd=tmp_path, env=environment)

    cells, _ = read_cells(tmp_path / "out/new.pvd")
    assert 10 < cells["U"][:, 0].max() < 14  # The page sets the inlet to 11.5 m/s.
    for name in ("runs/sweep.csv", "out/new.patches.pvd", "new/warmStart.backup"):
        assert name.removeprefix("new/") in PAGE
        assert (tmp_path / name).exists()
