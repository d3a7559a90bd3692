"""What `evaluate` found, as rows of text. The first row of each table is its heading."""

from typing import Any

Table = list[list[str]]

_BASELINES = {
    "last_frame": "repeating the last frame",
    "dmd": "linear model (DMD)",
    "transfer": "exact frames via the grid",
}


def evaluation_tables(found: dict[str, Any]) -> dict[str, Table]:
    if "starts" not in found:
        return {"Errors": _errors(found)}
    tables = {
        "Wall time in seconds, with all that each start takes": _costs(found, "total_seconds"),
        "Iterations to the residual control, and on until settled": _costs(found, "iterations"),
    }
    if "settled" in found["starts"]["warm"]:
        title = "until the force stays within 1%"
        tables[f"Wall time in seconds {title}"] = _costs(found, "total_seconds", settled=True)
        tables[f"Iterations {title}"] = _costs(found, "iterations", settled=True)
    tables["Where the warm run ends, against the cold one"] = _differences(found)
    return tables | {"Errors": _errors(found)}


def _errors(found: dict[str, Any]) -> Table:
    labelled = [(row["case"], row["errors"]) for row in found["cases"]] + [
        ("mean", found["errors"])
    ]
    labelled += [(label, found[key]) for key, label in _BASELINES.items() if key in found]
    rows = [[label, *(f"{error:.2%}" for error in errors.values())] for label, errors in labelled]
    return [["case", *found["errors"]], *rows]


def _costs(found: dict[str, Any], key: str, settled: bool = False) -> Table:
    def cost(run: dict[str, Any]) -> str:
        amount = (run["settled"] if settled else run)[key]
        return (f"{amount}" if key == "iterations" else f"{amount:.1f}") + _outcome(run)

    starts = ["cold", *found["starts"]]
    rows = [[row["case"], *(cost(row[start]) for start in starts)] for row in found["cases"]]
    medians = [start["settled"] if settled else start for start in found["starts"].values()]
    savings = [median["saving" if key == "iterations" else "time_saving"] for median in medians]
    return [["case", *starts], *rows, ["median saving", "", *(f"{x:.1f}x" for x in savings)]]


def _outcome(run: dict[str, Any]) -> str:
    if run["failure"]:
        return " failed"
    if not run["converged"]:
        return " not converged"
    return " ends elsewhere" if run.get("ends_elsewhere") else ""


def _differences(found: dict[str, Any]) -> Table:
    fields = list(found["errors"])
    rows = [["case", *fields, "force", "drag"]]
    for row in found["cases"]:
        values = [row["warm"].get("differences", {}).get(name) for name in fields]
        values += [row["warm"].get(f"{name}_difference") for name in ("force", "drag")]
        rows.append([row["case"], *("-" if x is None else f"{x:.2%}" for x in values)])
    return rows
