"""The result of `evaluate`, as rows of text. The first row of each table is its heading."""

from typing import Any

Table = list[list[str]]

# The label of each simpler prediction that a model is compared with, by its key in the result.
BASELINES = {
    "mean_field": "mean field",
    "nearest_case": "nearest case",
    "interpolation": "interpolation",
    "last_frame": "repeating the last frame",
    "dmd": "linear model (DMD)",
    "transfer": "exact frames via the grid",
}


def evaluation_tables(result: dict[str, Any]) -> dict[str, Table]:
    """The tables for what `evaluate` returned, by title."""
    if "starts" not in result:
        return {"Errors": _errors(result)}
    tables = {
        "Wall time in seconds, including making each start": _costs(result, "total_seconds"),
        "Iterations to the residual control, and on until settled": _costs(result, "iterations"),
    }
    if "settled" in result["starts"]["warm"]:
        title = "until the force stays within 1%"
        tables[f"Wall time in seconds {title}"] = _costs(result, "total_seconds", settled=True)
        tables[f"Iterations {title}"] = _costs(result, "iterations", settled=True)
    tables["Where the warm run ends, against the cold one"] = _differences(result)
    return tables | {"Errors": _errors(result)}


def _errors(result: dict[str, Any]) -> Table:
    labelled = [
        (row["case"] + (" (averaged)" if "averaged" in row else ""), row["errors"])
        for row in result["cases"]
    ]
    labelled.append(("mean", result["errors"]))
    if "other_errors" in result:
        labelled.append(("mean of the averaged runs", result["averaged_errors"]))
        labelled.append(("mean of the others", result["other_errors"]))
    labelled += [(label, result[key]) for key, label in BASELINES.items() if key in result]
    rows = [[label, *(f"{error:.2%}" for error in errors.values())] for label, errors in labelled]
    return [["case", *result["errors"]], *rows]


def _costs(result: dict[str, Any], key: str, settled: bool = False) -> Table:
    def cost(run: dict[str, Any]) -> str:
        amount = (run["settled"] if settled else run)[key]
        return (f"{amount}" if key == "iterations" else f"{amount:.1f}") + _outcome(run)

    starts = ["cold", *result["starts"]]
    rows = [[row["case"], *(cost(row[start]) for start in starts)] for row in result["cases"]]
    medians = [start["settled"] if settled else start for start in result["starts"].values()]
    savings = [median["saving" if key == "iterations" else "time_saving"] for median in medians]
    return [["case", *starts], *rows, ["median saving", "", *(f"{x:.1f}x" for x in savings)]]


def _outcome(run: dict[str, Any]) -> str:
    if run["failure"]:
        return " failed"
    if not run["converged"]:
        return " not converged"
    return " ends elsewhere" if run.get("ends_elsewhere") else ""


def _differences(result: dict[str, Any]) -> Table:
    fields = list(result["errors"])
    rows = [["case", *fields, "force", "drag"]]
    for row in result["cases"]:
        values = [row["warm"].get("differences", {}).get(name) for name in fields]
        values += [row["warm"].get(f"{name}_difference") for name in ("force", "drag")]
        rows.append([row["case"], *("-" if x is None else f"{x:.2%}" for x in values)])
    return rows
