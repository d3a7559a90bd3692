"""What a warm start saves on the example families, against the classical starts.

Makes each family's cases, trains with default settings, and runs `evaluate --solver` on designs
that training never saw. What a folder already holds is kept, so an interrupted run goes on.
Run it with OpenFOAM's environment active:

    python benchmarks/warm_starts.py runs
"""

import argparse
import json
from pathlib import Path
from statistics import median

from accuracy.example_cases import FAMILIES, command, train, training_cases, unseen_cases

from surrogate.cli.output import table


def measure(family: str, folder: Path, ranks: int) -> dict:
    model, result = folder / f"{family}.model", folder / "result.json"
    solved = training_cases(folder / "train", family)
    cases = unseen_cases(folder / "unseen", family)
    if not model.exists():
        train(solved, model, FAMILIES[family][1], ranks)
    if not result.exists():
        options = ("--solver", "--json", "-o", folder / "report.html")
        result.write_text(command("-m", "surrogate", "evaluate", model, *cases, *options))
    return json.loads(result.read_text())


def column(found: dict) -> dict[str, str]:
    cases, starts = found["cases"], found["starts"]

    def span(values: list[float], form: str) -> str:
        return f"{median(values):{form}} ({min(values):{form}} to {max(values):{form}})"

    rows = {
        "velocity error, mean": f"{found['errors']['U']:.2%}",
        "velocity error, worst": f"{max(case['errors']['U'] for case in cases):.2%}",
        "cold seconds": span([case["cold"]["total_seconds"] for case in cases], ".1f"),
        "warm seconds": span([case["warm"]["total_seconds"] for case in cases], ".1f"),
        "of which start-up": f"{cases[0]['warm']['start_up_seconds']:.1f}",
        "cold iterations": span([case["cold"]["iterations"] for case in cases], ".0f"),
        "saving: ours": span([case["saving"] for case in cases], ".1f"),
    }
    rows |= {f"saving: {n}": f"{own['saving']:.1f}" for n, own in starts.items() if n != "warm"}
    rows |= {f"in wall time: {name}": f"{own['time_saving']:.1f}" for name, own in starts.items()}
    for name, own in starts.items():
        if settled := own.get("settled"):
            rows[f"to 1% in force: {name}"] = "{saving:.1f} ({time_saving:.1f})".format(**settled)
    ends = [case["warm"] for case in cases]
    rows["end states differ in U"] = f"{max(end['differences']['U'] for end in ends):.2%}"
    rows["runs that end elsewhere"] = str(sum(bool(end["ends_elsewhere"]) for end in ends))
    if "settled" in starts["warm"]:
        rows["end states differ in drag"] = f"{max(e['drag_difference'] for e in ends):.2%}"
        rows["end states differ in force"] = f"{max(e['force_difference'] for e in ends):.2%}"
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--families", nargs="+", choices=FAMILIES, default=["step", "airfoil", "pod"]
    )
    parser.add_argument("--ranks", type=int, default=1, help="for training")
    options = parser.parse_args()
    columns = [column(measure(f, options.folder / f, options.ranks)) for f in options.families]
    labels = dict.fromkeys(label for own in columns for label in own)
    rows = [[label, *(own.get(label, "-") for own in columns)] for label in labels]
    print(table([["", *options.families], *rows]))


if __name__ == "__main__":
    main()
