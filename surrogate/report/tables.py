"""What `evaluate` found, as rows of text. The first row of each table is its heading."""

from typing import Any

Table = list[list[str]]

_BASELINES = {
    "last_frame": "repeating the last frame",
    "dmd": "linear model (DMD)",
    "transfer": "exact frames via the grid",
}


def evaluation_tables(found: dict[str, Any]) -> dict[str, Table]:
    tables = {"Errors": _errors(found)}
    if "starts" in found:
        tables["Iterations (seconds) to the residual control"] = _costs(found, settled=False)
        if "settled" in found["starts"]["warm"]:
            tables["Iterations (seconds) until the force stays within 1%"] = _costs(
                found, settled=True
            )
        tables["Where the warm run ends, against the cold one"] = _differences(found)
    return tables


def _errors(found: dict[str, Any]) -> Table:
    labelled = [(row["case"], row["errors"]) for row in found["cases"]] + [
        ("mean", found["errors"])
    ]
    labelled += [(label, found[key]) for key, label in _BASELINES.items() if key in found]
    rows = [[label, *(f"{error:.2%}" for error in errors.values())] for label, errors in labelled]
    return [["case", *found["errors"]], *rows]


def _costs(found: dict[str, Any], settled: bool) -> Table:
    def cost(run: dict[str, Any]) -> str:
        own = run["settled"] if settled else run
        outcome = " failed" if run["failure"] else "" if run["converged"] else " not converged"
        return f"{own['iterations']} ({own['total_seconds']:.1f}){outcome}"

    starts = ["cold", *found["starts"]]
    rows = [[row["case"], *(cost(row[start]) for start in starts)] for row in found["cases"]]
    medians = [own["settled"] if settled else own for own in found["starts"].values()]
    savings = [f"{own['saving']:.1f}x ({own['time_saving']:.1f}x)" for own in medians]
    return [["case", *starts], *rows, ["median saving", "", *savings]]


def _differences(found: dict[str, Any]) -> Table:
    fields = list(found["errors"])
    rows = [["case", *fields, "force", "drag"]]
    for row in found["cases"]:
        values = [row["warm"].get("differences", {}).get(name) for name in fields]
        values += [row["warm"].get(f"{name}_difference") for name in ("force", "drag")]
        rows.append([row["case"], *("-" if x is None else f"{x:.2%}" for x in values)])
    return rows
