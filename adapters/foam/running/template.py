"""Making a meshed case from a template and a design. Rank-local."""

import os
import re
import shutil
import tempfile
import threading
from collections.abc import Mapping
from pathlib import Path

from adapters.foam.case.solver_case import SolverCase
from adapters.foam.flow.oncoming import Inflow, inflow_of
from adapters.foam.running.children import Children
from adapters.foam.running.coefficients import coefficient_objects, follow_inflow
from adapters.foam.running.parameters import Parameter, Value
from adapters.foam.running.runs import run_logged
from adapters.foam.warm_start.hazards import run_scripts
from adapters.foam.warm_start.undo import undo_warm_start
from adapters.foam.writing.backup import Backup
from adapters.foam.writing.copying import copy_case, setup_digest
from adapters.foam.writing.transaction import recover
from adapters.parallel.ranks import Ranks
from openfoam_io import Dictionary, InputError, Layout, read_dictionary
from openfoam_io.case.layout import TEMPLATE_FOLDERS, Partition, Store, case_folder

_SCRIPTS = ("Allmesh", "Allrun.pre")
_REMEDY = "put the steps before the solver into a script Allmesh, or name one with --mesh"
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
        self.blocks = next((place for place in places if (self.root / place).is_file()), None)
        self.is_meshed = Partition(self.root, (Store(self.root),)).has_mesh()
        if not (self.script or self.blocks or self.is_meshed):
            raise InputError(self.root, f"has neither a mesh nor a blockMeshDict; {_REMEDY}")
        if not script and self.script != "Allmesh" and (step := self._further_step()):
            raise InputError(
                self.root, f"needs {step} as well as {self.script or 'blockMesh'}; {_REMEDY}"
            )
        if (self.script or self.blocks) and not shutil.which("blockMesh"):
            raise InputError(self.root, "blockMesh is not on the PATH; activate OpenFOAM")
        self._unchanged: tuple[list[Dictionary], Inflow] | None = None
        self._lock = threading.Lock()

    @property
    def ranks(self) -> int:
        """How many a case will probably take."""
        text = (self.root / self.script).read_text(errors="replace") if self.script else ""
        path = self.root / "system" / "decomposeParDict"
        if not path.is_file() or not (self.parallel or "decomposePar" in text):
            return 1
        return int(read_dictionary(path, self.root).number("numberOfSubdomains"))

    def fingerprint(self) -> str:
        names = ["0", *TEMPLATE_FOLDERS, *filter(None, [self.script])]
        return f"{setup_digest(self.root, names)} {self.parallel}"

    def make(self, folder: Path, design: Mapping[Parameter, Value], children: Children) -> Layout:
        layout = self._build(folder, design, children)
        self.fit_coefficients(layout, children)
        return layout

    def fit_coefficients(self, layout: Layout, children: Children) -> None:
        if coefficient_objects(layout):
            follow_inflow(layout, *self._unchanged_case(layout.root.parent, children))

    def _unchanged_case(self, beside: Path, children: Children) -> tuple[list[Dictionary], Inflow]:
        """The template's own forceCoeffs and inflow. A flow rate needs a mesh to give a speed."""
        with self._lock:
            if self._unchanged is None:
                # Among the cases, so that the relative paths in its scripts lead where theirs do.
                with tempfile.TemporaryDirectory(prefix=".template-", dir=beside) as folder:
                    Path(folder).rmdir()
                    layout = self._build(Path(folder), {}, children)
                    self._unchanged = (
                        coefficient_objects(layout),
                        inflow_of(SolverCase(layout, Ranks(), None, {})),
                    )
            return self._unchanged

    def _build(self, folder: Path, design: Mapping[Parameter, Value], children: Children) -> Layout:
        copy_case(self.root, folder, lambda time: time != 0, parts=False)
        recover(folder)
        if not Backup(folder).is_stale:
            undo_warm_start(folder)
        edited = set()
        for parameter, value in design.items():
            path, content = parameter.edited(folder, value)
            path.write_bytes(content)
            edited.add(path.name)
        original = next((folder / n for n in TEMPLATE_FOLDERS if (folder / n).is_dir()), None)
        if original and (folder / "0").exists():
            shutil.copytree(original, folder / "0", dirs_exist_ok=True)
        if self.script:
            script = folder.absolute() / self.script
            is_program = os.access(script, os.X_OK) and script.read_bytes().startswith(b"#!")
            self._run(["bash"] * (not is_program) + [str(script)], folder, "log.mesh", children)
        elif self.blocks:
            # A finished mesh may have been scaled or renumbered since blockMesh made it.
            may_differ = (
                "blockMeshDict" in edited or b"include" in (folder / self.blocks).read_bytes()
            )
            if may_differ or not self.is_meshed:
                self._run(["blockMesh"], folder, "log.mesh", children)
        if original and not (folder / "0" / "U").exists():
            shutil.copytree(original, folder / "0", dirs_exist_ok=True)
        if self.parallel and not Layout(folder).decomposed:
            self._run(["decomposePar"], folder, "log.decomposePar", children)
        return Layout(folder)

    @staticmethod
    def _run(command: list[str], folder: Path, log: str, children: Children) -> None:
        if failure := run_logged(command, folder, log, children).failure:
            raise InputError(folder / log, f"{Path(command[-1]).name} failed with {failure}")
        # OpenFOAM's runApplication goes on after a failure.
        for path in sorted(path for path in folder.glob("log*") if path.is_file()):
            if b"FOAM FATAL" in path.read_bytes():
                raise InputError(path, "a step before the solver failed")

    def _further_step(self) -> str | None:
        """A step of the case's own set-up that the sweep would leave out."""
        scripts = run_scripts(self.root)
        texts = scripts.values() or [
            p.name.removesuffix("Dict") for p in self.root.glob("system/*Dict")
        ]
        steps = (match[0] for match in _FURTHER_STEPS.finditer("\n".join(texts)))
        lacking = (step for step in steps if step not in scripts.get(self.script or "", ""))
        # A mesh that nothing makes anew has been through its steps.
        return next((s for s in lacking if self.script or self.blocks or "Fields" in s), None)
