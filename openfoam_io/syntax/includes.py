"""Where an #include points."""

import os
import re
from pathlib import Path

# The patch types that fix the boundary condition of every field, as setConstraintTypes lists them.
CONSTRAINT_TYPES = (
    "cyclic",
    "cyclicAMI",
    "cyclicACMI",
    "cyclicSlip",
    "empty",
    "nonConformalCyclic",
    "nonConformalError",
    "nonConformalProcessorCyclic",
    "nonuniformTransformCyclic",
    "overset",
    "processor",
    "processorCyclic",
    "symmetry",
    "symmetryPlane",
    "wedge",
)


def included_path(name: str, including: Path, case: Path) -> Path:
    """The file that `#include "name"` means in the file `including` of the folder `case`.

    `<case>`, `<constant>`, `<system>`, `~` and environment variables are expanded.
    """
    for tag, folder in (("case", ""), ("constant", "constant"), ("system", "system")):
        name = name.replace(f"<{tag}>", str(case.absolute() / folder))
    name = re.sub(r"\$FOAM_CASE\b|\$\{FOAM_CASE\}", lambda _: str(case.absolute()), name)
    return including.parent / os.path.expanduser(os.path.expandvars(name))


def etc_path(name: str) -> Path | None:
    """The file in the active OpenFOAM's etc folder, if there is one."""
    project = os.environ.get("WM_PROJECT_DIR")
    path = Path(project, "etc", name) if project else None
    return path if path and os.path.isfile(path) else None
