"""Doing one thing to many cases, with a row of results for each."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from surrogate.cli.options import Selection
from surrogate.cli.output import Output

if TYPE_CHECKING:
    from adapters import Case, Ranks

Row = dict[str, Any]


def for_each_case(
    selection: Selection,
    time: str | None,
    ranks: Ranks,
    out: Output,
    work: Callable[[int, Case], Row],
    csv: Path | None,
) -> list[Row]:
    """Collective. A case that fails does not stop the others; its error is raised at the end."""
    from adapters import InputError
    from adapters.api.distribution import CaseDistribution
    from adapters.files.output import check_writable, write_csv

    if csv is not None:
        if csv.suffix.lower() != ".csv" or (
            selection.table and csv.resolve() == selection.table.resolve()
        ):
            raise InputError(csv, "the table's name must end in .csv, and not be that of an input")
        check_writable(csv)
    sharing, conditions, own = CaseDistribution(selection.paths, ranks), selection.conditions(), {}
    for number, group in sharing:
        row: Row = {"case": str(selection.paths[number])}
        try:
            with group.together():
                row |= work(number, selection.open_one(number, group, time, conditions[number]))
        except (InputError, OSError) as error:
            if len(conditions) == 1:
                raise
            row["error"] = str(error)
        own[number] = row
    rows = list(sharing.collect(own).values())
    for row in rows:
        out.warn(row.get("warnings", []), row["case"])
    failures = [row["error"] for row in rows if "error" in row]
    if csv is not None and len(failures) < len(rows):
        ranks.on_root(
            lambda: write_csv(csv, [{k: v for k, v in r.items() if k != "times"} for r in rows])
        )
    if failures:
        others = f"; {csv} lists them" if csv and len(failures) < len(rows) else ""
        raise InputError(
            f"{len(failures)} of {len(rows)} cases failed{others}; the first", failures[0]
        )
    return rows


def summary_lines(row: Row) -> list[str]:
    """What `flow_summary` found, for a person."""

    def numbers(value: Any) -> str:
        return f"({' '.join(map(numbers, value))})" if isinstance(value, list) else f"{value:.6g}"

    forces, lines = row["forces"], []
    if forces["patches"]:
        names = ("total", "pressure", "viscous", "porous")
        parts = [f"{name} {numbers(forces[name])}" for name in names if forces.get(name)]
        patches = ", ".join(forces["patches"])
        basis = f"at a density of {forces['density']:.6g}"
        if forces["level"]:
            basis += f" and above {forces['level']:.6g} Pa"
        if "function" in forces:
            basis += f", as in the function object {forces['function']}"
        lines.append(f"force in N on {patches}, {basis}:")
        lines += [f"  {part}" for part in parts]
        if forces["total"] is None:
            lines.append("  no total, since it needs p, nut and a usual fluid and wall function")
    if forces["drag_coefficient"] is not None:
        lines.append(
            f"Cd {forces['drag_coefficient']:.5g}, Cl {forces['lift_coefficient']:.5g},"
            f" for {forces['speed']:.6g} m/s and {forces['area']:.6g} m2"
        )
    for patch, rate in row["flow_rates"].items():
        means = ", ".join(f"{name} {numbers(x)}" for name, x in row["averages"][patch].items())
        lines.append(f"{patch}: outflow {rate:.6g}; mean {means}")
    return [*lines, imbalance_line(row["mass_imbalance"])]


def imbalance_line(imbalance: dict[str, float]) -> str:
    return "mass imbalance: {boundary:+.3%} overall, {cells:.3%} in the cells".format(**imbalance)
