"""The cases on a command line: opening them, and doing one thing to each of many."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from adapters import Case, CaseDistribution, InputError, Ranks, open_case
from adapters.case import TableValue
from adapters.files import check_writable, write_csv
from adapters.files.table import conditions_from_table
from openfoam_io import Progress, ProgressCallback
from surrogate.cli.console import Console

Row = dict[str, Any]


@dataclass
class Selection:
    """Cases, with the options that say how to open them. `conditions` has an entry for each.

    Iterating is collective, and opens the cases one by one on all `ranks`. Raises InputError for
    a malformed --condition or table.
    """

    paths: list[Path]
    ranks: Ranks
    region: str | None = None
    decomposed: bool | None = None
    assignments: list[str] | None = None
    table: Path | None = None

    def __post_init__(self) -> None:
        common = dict(map(_name_and_number, self.assignments or []))
        rows = conditions_from_table(self.table, self.paths) if self.table else [{}] * len(self)
        self.conditions = [{name: TableValue(row[name]) for name in row} | common for row in rows]

    def __len__(self) -> int:
        return len(self.paths)

    def __iter__(self) -> Iterator[Case]:
        return (self.open(number, self.ranks) for number in range(len(self)))

    def open(self, number: int, group: Ranks, time: str | None = None) -> Case:
        """Collective in `group`: the case `paths[number]`, with the mesh that it has at `time`."""
        path, given = self.paths[number], self.conditions[number]
        return open_case(
            path, group, time=time, region=self.region, decomposed=self.decomposed, conditions=given
        )


def for_each_case(
    selection: Selection,
    time: str | None,
    out: Console,
    work: Callable[[int, Case, ProgressCallback], Row],
    csv: Path | None,
) -> list[Row]:
    """Collective: the row that `work` gives for each case. They are also written to `csv`.

    `work` takes a case's number, the opened case, and a callback for its progress on that case.
    A case that fails does not stop the others, and raises InputError at the end.
    """
    if csv is not None:
        _check_csv(csv, selection.table)
    ranks, count, done, results = selection.ranks, len(selection), 0, {}
    distribution = CaseDistribution(selection.paths, ranks)
    for number, group in distribution:
        row: Row = {"case": str(selection.paths[number])}
        progress = _start_case(row["case"], done, count, out) if count > 1 else out.progress
        try:
            with group.together():
                row |= work(number, selection.open(number, group, time), progress)
        except (InputError, OSError) as error:
            if count == 1:
                raise
            row["error"] = str(error)
        results[number] = row
        # While a rank works alone on one case, every other rank does another.
        done += ranks.size // group.size
    rows = list(distribution.collect(results).values())
    for row in rows:
        out.warn(row.get("warnings", []), row["case"])
    if csv is None or all("error" in row for row in rows):
        raise_if_failed(rows, count)
    else:
        without_times = [{key: row[key] for key in row if key != "times"} for row in rows]
        ranks.on_root(lambda: write_csv(csv, without_times))
        raise_if_failed(rows, count, f"; {csv} lists them")
    return rows


def raise_if_failed(rows: list[Row], count: int, note: str = "") -> None:
    """Raise InputError if any row has an `error`, out of the `count` cases that were tried."""
    if errors := [row["error"] for row in rows if "error" in row]:
        raise InputError(f"{len(errors)} of {count} cases failed{note}; the first", errors[0])


def _start_case(name: str, done: int, count: int, out: Console) -> ProgressCallback:
    """Report one of many cases. The callback counts progress on it as part of the whole batch."""
    label = f"case {done + 1:,} of {count:,}: {name}"
    out.progress(Progress(label, "cases", done / count))

    def report(line: str) -> None:
        if isinstance(line, Progress):
            out.progress(Progress(f"{label}, {line}", "cases", (done + line.fraction) / count))

    return report


def _check_csv(csv: Path, table: Path | None) -> None:
    if csv.suffix.lower() != ".csv":
        raise InputError(csv, "the name given to --csv must end in .csv")
    if table and csv.resolve() == table.resolve():
        raise InputError(csv, "is the table of conditions, so give --csv another name")
    check_writable(csv)


def _name_and_number(assignment: str) -> tuple[str, float]:
    name, _, text = assignment.partition("=")
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not name.strip() or not math.isfinite(value):
        raise InputError("--condition", f"{assignment!r} is not NAME=NUMBER, as in Re=1.5e4")
    return name.strip(), value
