"""The arguments and options that several commands have in common."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

_CASE = "an OpenFOAM case (its folder, .foam file or controlDict) or a mesh file such as a .vtu"

Case = Annotated[Path, Argument(metavar="CASE", help=f"The path of {_CASE}.")]
Cases = Annotated[list[Path], Argument(metavar="CASE", help=f"Each is {_CASE}.")]
Model = Annotated[Path, Argument(metavar="MODEL", help="A model file, made by train or import.")]
NewModel = Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The file to write.")]
Folder = Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write into.")]
Json = Annotated[bool, Option("--json", help="Print the result as one JSON document.")]
Csv = Annotated[Path | None, Option(metavar="FILE", help="Write a table with a row for each case.")]
Force = Annotated[bool, Option("--force", help="Accept a case far outside the training range.")]
Region = Annotated[str | None, Option(metavar="NAME", help="The region of a multi-region case.")]

_STEPS = "How many frames a transient model predicts. Default: 10."
Steps = Annotated[int | None, Option(min=1, metavar="N", help=_STEPS)]

_DECOMPOSED = (
    "Use the processor folders or the whole mesh, where a case has both."
    " Default: the one with the later times, or else the processor folders."
)
Decomposed = Annotated[bool | None, Option("--decomposed/--reconstructed", help=_DECOMPOSED)]

_CONDITION = "A number that describes the case but is not in its files, as Re=1e4. May be repeated."
Condition = Annotated[list[str] | None, Option(metavar="NAME=VALUE", help=_CONDITION)]

_TABLE = "A table of such numbers, with a row for each case and its name in the column `case`."
Table = Annotated[Path | None, Option("--conditions", metavar="CSV", help=_TABLE)]

_MEMORY = "An upper bound on the memory of a steady model's network on each rank. Less is slower."
Memory = Annotated[float | None, Option(min=0, metavar="GB", help=_MEMORY)]

_PATCHES = (
    "The patches to sum the forces over: names, groups or patterns."
    " Default: those of the case's forces function object, or else all walls."
)
Patches = Annotated[str | None, Option(metavar="A,B", help=_PATCHES)]

_DENSITY = "The density in kg/m3 for forces from a kinematic pressure. Default: rhoInf, or else 1."
Density = Annotated[float | None, Option(metavar="RHO", help=_DENSITY)]

_AREA = "The reference area in m2 for Cd and Cl. Default: Aref, or else the frontal area."
Area = Annotated[float | None, Option(metavar="A", help=_AREA)]

_SPEED = "The reference speed in m/s for Cd and Cl. Default: magUInf, or else that of the inflow."
Speed = Annotated[float | None, Option(metavar="U", help=_SPEED)]

_DRAG = "The direction of the drag. Default: dragDir, or else that of the inflow."
Drag = Annotated[str | None, Option(metavar="X,Y,Z", help=_DRAG)]


def listed(text: str | None) -> list[str] | None:
    """The words of an option such as `U,p`, or None if it was not given."""
    return text.replace(",", " ").split() if text else None


def reference(
    patches: str | None, density: float | None, area: float | None, **more: Any
) -> dict[str, Any]:
    """The options for forces, as the keywords of `adapters.summarise`."""
    return {"patches": listed(patches), "density": density, "area": area, **more}
