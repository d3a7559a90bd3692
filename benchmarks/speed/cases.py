"""The meshes that are timed, made once in a folder. It needs OpenFOAM's environment."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np

import adapters
import surrogate
from openfoam_io.fields import writer
from openfoam_io.syntax.scanner import Encoding

DEMO = Path(surrogate.__file__).parent / "demo_data"
TEMPLATE = Path(__file__).parents[2] / "examples" / "step" / "template"


def step(folder: Path, layers: int, refinement: float, polyhedral: bool = False) -> Path:
    """The example step with finer cells, in `layers` across the span, and yet to be solved."""
    if folder.exists():
        return folder
    shutil.copytree(TEMPLATE, folder)
    blocks = folder / "system" / "blockMeshDict"

    def counts(match: re.Match) -> str:
        across = 32 if match[2] == "Inlet" else 20
        return f"({round(int(match[1]) * refinement)} {round(across * refinement)} {layers})"

    text = re.sub(r"\((\d+) \$n(Inlet|Step) 1\)", counts, blocks.read_text())
    blocks.write_text(text.replace("type empty", "type symmetry") if layers > 1 else text)
    for path in folder.glob("0/*") if layers > 1 else []:
        path.write_text(path.read_text().replace("type empty", "type symmetry"))
    _run(folder, "blockMesh")
    if polyhedral:
        # Splitting cells at random leaves the others with up to 24 faces.
        count = adapters.open_case(folder).cell_count
        cells = np.flatnonzero(np.random.default_rng(0).random(count) < 0.3)
        listed = f"{len(cells)} ({' '.join(map(str, cells))})".encode()
        (sets := folder / "constant" / "polyMesh" / "sets").mkdir()
        (sets / "split").write_bytes(writer.header("cellSet", "split", Encoding()) + listed)
        _run(folder, "refineHexMesh", "split", "-overwrite")
    return folder


def with_results(source: Path, folder: Path, times: int, ascii: bool = False) -> Path:
    """A copy with U and p that vary from cell to cell, at each of several times."""
    if folder.exists():
        return folder
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns("0", "sets"))
    case, encoding = adapters.open_case(source), Encoding(binary=True)
    kinds = {p.name: p.type.replace("wall", "patch") for p in case.patches}
    conditions = {
        name: (kind.replace("patch", "zeroGradient"), None) for name, kind in kinds.items()
    }
    (first := folder / "1").mkdir()
    for name, values in (("U", np.sin(90 * case.centres)), ("p", np.cos(70 * case.centres[:, 0]))):
        item, units = writer.item_of(values), case.dimensions(name)
        head, tail = writer.around_new_field(
            f"vol{item.title()}Field", name, units, len(values), conditions, encoding
        )
        (first / name).write_bytes(
            b"".join([head, *writer.encode_rows(values, item, encoding), tail])
        )
    if ascii:
        with (folder / "system" / "controlDict").open("a") as controls:
            controls.write("writeFormat ascii; writePrecision 6;")
        _run(folder, "foamFormatConvert", "-constant")
    for time in range(2, times + 1):
        shutil.copytree(first, folder / str(time))
    (folder / "case.foam").touch()
    return folder


def _run(folder: Path, *words: str) -> None:
    subprocess.run(words, cwd=folder, check=True, stdout=subprocess.DEVNULL)
