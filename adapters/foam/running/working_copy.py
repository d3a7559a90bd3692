"""The working copy of a transient case, and the solver's turns on it. Rank-local."""

import math
import shutil
from dataclasses import dataclass
from pathlib import Path

from adapters.files.output import replace_file
from adapters.foam.reading.manifest import BACKUP
from adapters.foam.running.children import Children
from adapters.foam.running.runs import Run, run_solver
from adapters.foam.writing.transaction import transaction
from openfoam_io import InputError, Layout
from openfoam_io.case.controls import control_dictionary
from openfoam_io.case.layout import remove_times

_MARK = "\n// Set by foam-surrogate accelerate.\n"


@dataclass
class WorkingCopy:
    root: Path
    decomposed: bool
    interval: float
    children: Children

    @property
    def layout(self) -> Layout:
        return Layout(self.root, None, self.decomposed)

    def end_at(self, time: float) -> None:
        """Also has the solver write at the model's interval, and keep all that it writes."""
        controls = control_dictionary(self.layout)
        adjusts = controls.get("adjustTimeStep") in ("yes", "on", "true", 1)
        entries = {
            "startFrom": "latestTime",
            "stopAt": "endTime",
            "endTime": f"{time:.12g}",
            "writeControl": "adjustableRunTime" if adjusts else "runTime",
            "writeInterval": f"{self.interval:.9g}",
            "purgeWrite": 0,
        }
        if not adjusts:
            # Frames fall on the interval only if the time step divides it.
            steps = math.ceil(self.interval / controls.number("deltaT") - 1e-3)
            entries["deltaT"] = f"{self.interval / steps:.15g}"
        own = controls.path.read_bytes().partition(_MARK.encode())[0]
        text = _MARK + "".join(f"{key} {value};\n" for key, value in entries.items())
        replace_file(controls.path, own + text.encode())

    def solve_until(self, time: float) -> Run:
        self.end_at(time)
        run = run_solver(self.layout, self.children)
        if not run.failure and self.layout.times[-1] < time - self.interval / 2:
            raise InputError(self.root / "log.solver", f"the solver stopped before time {time:g}")
        return run

    def drop_after(self, time: float) -> None:
        """What a failed or killed turn left."""
        with transaction(self.root):
            shutil.rmtree(self.root / BACKUP, ignore_errors=True)
        remove_times(self.root, lambda later: later > time)
