"""The arguments that several commands share, and opening the cases that they name."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from adapters import Case, Ranks

_CASE = "an OpenFOAM case (folder, .foam file or controlDict) or a mesh file"

OneCase = Annotated[Path, typer.Argument(metavar="CASE", help=f"{_CASE[0].upper()}{_CASE[1:]}.")]
Cases = Annotated[list[Path], typer.Argument(metavar="CASE...", help=f"Each is {_CASE}.")]
Model = Annotated[Path, typer.Argument(metavar="MODEL", help="A file made by train or import.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Steps = Annotated[
    int | None, typer.Option(min=1, help="For BCAT: how many frames to predict. Default: 10.")
]
Region = Annotated[str | None, typer.Option(help="The region of a multi-region case.")]
Decomposed = Annotated[
    bool | None,
    typer.Option(
        "--decomposed/--reconstructed",
        help="Where a case has both. Default: that with later times, else the processor folders.",
    ),
]
Force = Annotated[
    bool, typer.Option("--force", help="Predict even far outside the training range.")
]
Condition = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=VALUE", help="A condition that the files lack. May be repeated."),
]
Table = Annotated[
    Path | None,
    typer.Option("--conditions", metavar="CSV", help="A table of conditions, with a row a case."),
]
Patches = Annotated[
    str | None,
    typer.Option(metavar="A,B", help="Names, groups or patterns, for forces. Default: all walls."),
]
Memory = Annotated[
    float | None,
    typer.Option(min=0, metavar="GB", help="The most for a rank's Transolver; less takes longer."),
]
Density = Annotated[float | None, typer.Option(help="For a kinematic pressure, in kg/m3.")]
Area = Annotated[float | None, typer.Option(help="For coefficients, in m2. Default: frontal.")]
Csv = Annotated[Path | None, typer.Option(metavar="FILE", help="A table with a row a case.")]


def listed(text: str | None) -> list[str] | None:
    return text.replace(",", " ").split() if text else None


def steps_for(model: Any, steps: int | None) -> int:
    from adapters import InputError

    if steps is not None and model.architecture != "bcat":
        raise InputError(model.name, "is a steady model, so --steps does not apply")
    return steps or 10


@dataclass
class Selection:
    """The cases on a command line, and how to open them."""

    paths: list[Path]
    region: str | None = None
    decomposed: bool | None = None
    assignments: list[str] | None = None
    table: Path | None = None

    def conditions(self) -> list[dict[str, float]]:
        from adapters import InputError
        from adapters.case.conditions import TableValue
        from adapters.files.table.conditions import conditions_from_table

        shared = {}
        for assignment in self.assignments or []:
            name, _, text = assignment.partition("=")
            try:
                shared[name.strip()] = value = float(text)
            except ValueError:
                value = math.nan
            if not name.strip() or not math.isfinite(value):
                raise InputError(
                    "--condition", f"{assignment!r} is not NAME=NUMBER, as in Re=1.5e4"
                )
        rows = (
            conditions_from_table(self.table, self.paths) if self.table else [{}] * len(self.paths)
        )
        return [{name: TableValue(x) for name, x in row.items()} | shared for row in rows]

    def open(self, ranks: Ranks, time: float | str | None = None) -> Iterator[Case]:
        for number, given in enumerate(self.conditions()):
            yield self.open_one(number, ranks, time, given)

    def open_one(
        self, number: int, ranks: Ranks, time: float | str | None, given: dict[str, float]
    ) -> Case:
        from adapters import open_case

        return open_case(
            os.fspath(self.paths[number]),
            ranks,
            time=time,
            region=self.region,
            decomposed=self.decomposed,
            conditions=given,
        )


Folder = Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Where all goes.")]

NewModel = Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")]
