"""Making a meshed case from a template and a design. Rank-local."""

import hashlib
import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from adapters import InputError, undo_warm_start
from adapters.foam.backup import Backup, digest
from adapters.foam.copying import copy_case
from adapters.foam.hazards import run_scripts
from adapters.foam.transaction import recover
from openfoam_io import Layout, read_dictionary
from openfoam_io.layout import TEMPLATE_FOLDERS, case_folder
from surrogate.solver.children import Children
from surrogate.solver.runs import run_logged
from surrogate.sweeping.entries import Parameter, Value

_SCRIPTS = ("Allmesh", "Allrun.pre")
# A case whose set-up has one of these would solve without it, and give a wrong answer.
_FURTHER_STEPS = re.compile(
    r"\b(snappyHexMesh|topoSet|create(Baffles|Patch)|set(Expr)?\w*Fields|\w+ToFoam|m4|transformPoints"
    r"|(extrude|refine|mirror|stitch|subset|cartesian)\w*Mesh|mergeMeshes|changeDictionary)\b"
)


class Template:
    """`script` prepares each copy; by default Allmesh or Allrun.pre, or else blockMesh does."""

    def __init__(self, path: Path, script: str | None, parallel: bool) -> None:
        self.root, self.parallel = case_folder(path), parallel
        if not (self.root / "system" / "controlDict").is_file():
            raise InputError(self.root, "is not an OpenFOAM case: it has no system/controlDict")
        controls = read_dictionary(self.root / "system" / "controlDict", self.root)
        if controls.get("startFrom") == "startTime" and controls.number("startTime") != 0:
            raise controls.error("startTime", "must be 0, since each case starts anew")
        self.script = script or next((s for s in _SCRIPTS if (self.root / s).is_file()), None)
        if self.script and not (self.root / self.script).is_file():
            raise InputError(self.root / self.script, "no such script")
        places = ("system/blockMeshDict", "constant/polyMesh/blockMeshDict")
        self.has_blocks = any((self.root / place).is_file() for place in places)
        if not self.script and self.has_blocks and (step := self._further_step()):
            remedy = (
                "put the steps before the solver into a script Allmesh, or name one with --mesh"
            )
            raise InputError(self.root, f"needs {step} as well as blockMesh; {remedy}")
        if (self.script or self.has_blocks) and not shutil.which("blockMesh"):
            raise InputError(self.root, "blockMesh is not on the PATH; activate OpenFOAM")

    @property
    def ranks(self) -> int:
        """How many a case will probably take."""
        text = (self.root / self.script).read_text(errors="replace") if self.script else ""
        path = self.root / "system" / "decomposeParDict"
        if not path.is_file() or not (self.parallel or "decomposePar" in text):
            return 1
        return int(read_dictionary(path, self.root).number("numberOfSubdomains"))

    def fingerprint(self) -> str:
        folders = ("0", *TEMPLATE_FOLDERS, "constant", "system")
        paths = sorted(path for name in folders for path in (self.root / name).rglob("*"))
        digests = [digest(path.resolve()) for path in (*paths, self.root / (self.script or "."))]
        return hashlib.sha256(repr((digests, self.parallel)).encode()).hexdigest()

    def make(self, folder: Path, design: Mapping[Parameter, Value], children: Children) -> Layout:
        is_meshed = not (self.script or self.has_blocks)
        copy_case(self.root, folder, lambda time: time != 0, parts=False)
        recover(folder)
        if not Backup(folder).is_stale:
            undo_warm_start(folder)
        for parameter, value in design.items():
            path, content = parameter.edited(folder, value)
            path.write_bytes(content)
        if self.script:
            script = folder.absolute() / self.script
            command = [str(script)] if os.access(script, os.X_OK) else ["bash", str(script)]
            self._run(command, folder, "log.mesh", children)
        elif not is_meshed:
            self._run(["blockMesh"], folder, "log.mesh", children)
        original = next((folder / n for n in TEMPLATE_FOLDERS if (folder / n).is_dir()), None)
        if original and not (self.script and (folder / "0" / "U").exists()):
            shutil.copytree(original, folder / "0", dirs_exist_ok=True)
        if self.parallel and not Layout(folder).decomposed:
            self._run(["decomposePar"], folder, "log.decomposePar", children)
        return Layout(folder)

    @staticmethod
    def _run(command: list[str], folder: Path, log: str, children: Children) -> None:
        if failure := run_logged(command, folder, log, children).failure:
            raise InputError(folder / log, f"{Path(command[-1]).name} failed with {failure}")

    def _further_step(self) -> str | None:
        names = [path.name.removesuffix("Dict") for path in self.root.glob("system/*Dict")]
        found = _FURTHER_STEPS.search("\n".join(run_scripts(self.root).values() or names))
        return found[0] if found else None
