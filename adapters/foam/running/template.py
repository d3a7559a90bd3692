"""Making a meshed case from a template and a design. Rank-local."""

import os
import re
import shutil
import threading
from pathlib import Path

from adapters.foam.case.solver_case import SolverCase
from adapters.foam.flow.oncoming import Inflow, inflow_of
from adapters.foam.running.coefficients import coefficient_objects, follow_inflow
from adapters.foam.running.parameters import Design
from adapters.foam.running.processes import Processes
from adapters.foam.running.runs import run_logged
from adapters.foam.warm_start.hazards import run_scripts
from adapters.foam.warm_start.undo import undo_warm_start
from adapters.foam.writing.backup import Backup
from adapters.foam.writing.copying import copy_case, draft_folder, setup_digest
from adapters.foam.writing.transaction import recover
from adapters.parallel import Ranks
from openfoam_io import Dictionary, InputError, Layout, case_folder, read_dictionary
from openfoam_io.case.layout import TEMPLATE_FOLDERS, Partition, Store

_SCRIPTS = ("Allmesh", "Allrun.pre")
_REMEDY = "put the steps before the solver into a script Allmesh, or name one with --mesh"
# A case whose set-up has one of these would solve without it, and give a wrong answer.
_FURTHER_STEPS = re.compile(
    r"\b(snappyHexMesh|topoSet|create(Baffles|Patch)|set(Expr)?\w*Fields|\w+ToFoam|m4|transformPoints"
    r"|(extrude|refine|mirror|stitch|subset|cartesian)\w*Mesh|mergeMeshes|changeDictionary)\b"
)
# Lets only one thread mesh the unchanged template. It lies outside `Template`, which must pickle.
_MESHING_UNCHANGED = threading.Lock()


class Template:
    """The case that a sweep copies for each design. It is never changed.

    `script` prepares each copy. By default Allmesh or Allrun.pre does, or else blockMesh.
    With `parallel`, decomposePar follows. Raises `InputError` for a case that these cannot prepare.
    """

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
            mesher = self.script or "blockMesh"
            raise InputError(self.root, f"needs {step} as well as {mesher}; {_REMEDY}")
        if (self.script or self.blocks) and not shutil.which("blockMesh"):
            raise InputError(self.root, "blockMesh is not on the PATH; activate OpenFOAM")
        # The template's own forceCoeffs and inflow, once a design has needed them.
        self._unchanged: tuple[list[Dictionary], Inflow] | None = None

    @property
    def ranks(self) -> int:
        """How many ranks the solver of each design will probably run on."""
        text = (self.root / self.script).read_text(errors="replace") if self.script else ""
        path = self.root / "system" / "decomposeParDict"
        if not path.is_file() or not (self.parallel or "decomposePar" in text):
            return 1
        return int(read_dictionary(path, self.root).number("numberOfSubdomains"))

    def fingerprint(self) -> str:
        """Changes with anything in the template that could change a result."""
        names = ["0", *TEMPLATE_FOLDERS, *filter(None, [self.script])]
        return f"{setup_digest(self.root, names)} {self.parallel}"

    def make(self, folder: Path, design: Design, processes: Processes) -> Layout:
        """Build a design in the new `folder`. A step that fails raises `InputError`."""
        layout = self._build(folder, design, processes)
        self.fit_coefficients(folder, processes)
        return layout

    def fit_coefficients(self, folder: Path, processes: Processes) -> None:
        """Make a design's forceCoeffs refer to its inflow, where the template's refer to theirs."""
        if not coefficient_objects(layout := Layout(folder)):
            return
        with _MESHING_UNCHANGED:
            if self._unchanged is None:
                # A flow rate needs a mesh to give a speed. The copy lies among the cases, so that
                # the relative paths in its scripts lead where theirs do.
                with draft_folder(layout.root.parent / "template", Ranks()) as draft:
                    unchanged = self._build(draft, {}, processes)
                    inflow = inflow_of(SolverCase(unchanged, Ranks(), None, {}))
                    self._unchanged = coefficient_objects(unchanged), inflow
        follow_inflow(layout, *self._unchanged)

    def _build(self, folder: Path, design: Design, processes: Processes) -> Layout:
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
            command = [str(script)] if is_program else ["bash", str(script)]
            _run(command, folder / "log.mesh", processes)
        elif self.blocks:
            # A finished mesh may have been scaled or renumbered since blockMesh made it.
            has_includes = b"include" in (folder / self.blocks).read_bytes()
            if "blockMeshDict" in edited or has_includes or not self.is_meshed:
                _run(["blockMesh"], folder / "log.mesh", processes)
        if original and not (folder / "0" / "U").exists():
            shutil.copytree(original, folder / "0", dirs_exist_ok=True)
        if self.parallel and not Layout(folder).decomposed:
            _run(["decomposePar"], folder / "log.decomposePar", processes)
        return Layout(folder)

    def _further_step(self) -> str | None:
        """A step of the case's own set-up that the sweep would leave out."""
        scripts = run_scripts(self.root)
        utilities = [path.name.removesuffix("Dict") for path in self.root.glob("system/*Dict")]
        text = "\n".join(scripts.values() or utilities)
        steps = (match[0] for match in _FURTHER_STEPS.finditer(text))
        lacking = (step for step in steps if step not in scripts.get(self.script or "", ""))
        # A mesh that nothing makes anew has been through its steps.
        return next((s for s in lacking if self.script or self.blocks or "Fields" in s), None)


def _run(command: list[str], log: Path, processes: Processes) -> None:
    if failure := run_logged(command, log, processes).failure:
        raise InputError(log, f"{Path(command[-1]).name} failed with {failure}")
    # OpenFOAM's runApplication goes on after a failure.
    for path in sorted(log.parent.glob("log*")):
        if path.is_file() and b"FOAM FATAL" in path.read_bytes():
            raise InputError(path, "a step before the solver failed")
