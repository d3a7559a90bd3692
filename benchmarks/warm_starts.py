"""What a warm start saves on the example families, against the classical starts.

Makes each family's cases, trains with default settings, and runs `evaluate --solver` on designs
that training never saw. What a folder already holds is kept, so an interrupted run goes on.
Run it with OpenFOAM's environment active:

    python benchmarks/warm_starts.py runs
"""

import argparse
import json
import subprocess
import sys
import sysconfig
from pathlib import Path
from statistics import median

from surrogate.cli.output import table

MAKE_FAMILY = Path(__file__).parent.parent / "examples" / "make_family.py"
# Training cases, and minutes of training.
FAMILIES = {"step": (30, 10), "airfoil": (30, 10), "pod": (30, 15)}
EXTRAS = {"cavity": (12, 2), "mixer": (10, 2)}
UNSEEN = 6
# Of the unseen designs. Seed 2 of the airfoil has informed the scaling, so it cannot judge it.
SEEDS = {"airfoil": 3}


def command(*words: object, ranks: int = 1) -> str:
    launcher = [Path(sysconfig.get_path("scripts"), "mpiexec"), "-n", ranks] if ranks > 1 else []
    words = (*launcher, sys.executable, *words)
    return subprocess.check_output(list(map(str, words)), text=True)


def measure(family: str, folder: Path, ranks: int) -> dict:
    count, minutes = (FAMILIES | EXTRAS)[family]
    train, unseen = folder / "train", folder / "unseen"
    model, result = folder / f"{family}.model", folder / "result.json"
    if not train.exists():
        command(MAKE_FAMILY, family, train, "-n", count)
    if not unseen.exists():
        command(
            MAKE_FAMILY, family, unseen, "-n", UNSEEN, "--seed", SEEDS.get(family, 2), "--mesh-only"
        )
    if not model.exists():
        options = ("-o", model, "--minutes", minutes)
        command("-m", "surrogate", "train", *sorted(train.glob("*/")), *options, ranks=ranks)
    if not result.exists():
        cases = sorted(unseen.glob(f"{family}*/"))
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
    parser.add_argument("--families", nargs="+", choices=FAMILIES | EXTRAS, default=list(FAMILIES))
    parser.add_argument("--ranks", type=int, default=1, help="for training")
    options = parser.parse_args()
    columns = [column(measure(f, options.folder / f, options.ranks)) for f in options.families]
    labels = dict.fromkeys(label for own in columns for label in own)
    rows = [[label, *(own.get(label, "-") for own in columns)] for label in labels]
    print(table([["", *options.families], *rows]))


if __name__ == "__main__":
    main()
