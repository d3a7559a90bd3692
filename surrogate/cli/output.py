"""Results as text for a person."""

from collections.abc import Sequence
from typing import Any


def table(rows: Sequence[Sequence[object]]) -> str:
    """Rows of equal length, as text in aligned columns."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def numbers(value: Any) -> str:
    """A number, or a list of them in OpenFOAM's brackets."""
    return f"({' '.join(map(numbers, value))})" if isinstance(value, list) else f"{value:.6g}"


def summary_lines(summary: dict[str, Any]) -> list[str]:
    """The result of `adapters.summarise`, for a person."""
    forces, lines = summary["forces"], []
    is_wall = "flow_rates" not in summary
    if averaged := summary.get("averaged"):
        lines.append(f"from the run's mean of {', '.join(averaged)}")
    if forces["patches"]:
        basis = f"at a density of {forces['density']:.6g} kg/m3"
        if forces["level"]:
            basis += f" and relative to {forces['level']:.6g} Pa"
        if "function" in forces:
            basis += f", as in the function object {forces['function']}"
        lines.append(f"force in N on {', '.join(forces['patches'])}, {basis}:")
        parts = ("total", "pressure", "viscous", "porous")
        lines += [f"  {part} {numbers(forces[part])}" for part in parts if forces.get(part)]
        if forces["total"] is None:
            needs = "p, nut, and a supported fluid and wall function"
            lines.append(f"  no total: it needs {'p and wallShearStress' if is_wall else needs}")
    if forces["drag_coefficient"] is not None:
        lines.append(
            f"Cd {forces['drag_coefficient']:.5g}, Cl {forces['lift_coefficient']:.5g},"
            f" for {forces['speed']:.6g} m/s and {forces['area']:.6g} m2"
        )
    elif is_wall and forces["total"]:
        lines.append("no coefficients: give the speed of the oncoming flow with --speed")
    if "heat_flow" in summary:
        lines.append(f"heat flow into the fluid: {summary['heat_flow']:.6g}")
    if is_wall:
        return lines
    for patch, rate in summary["flow_rates"].items():
        means = ", ".join(f"{name} {numbers(x)}" for name, x in summary["averages"][patch].items())
        lines.append(f"{patch}: outflow {rate:.6g}; mean {means}")
    return [*lines, imbalance_line(summary["mass_imbalance"])]


def imbalance_line(imbalance: dict[str, float]) -> str:
    """The result of `Prediction.mass_imbalance`, for a person."""
    return "mass imbalance: {boundary:+.3%} overall, {cells:.3%} in the cells".format(**imbalance)
