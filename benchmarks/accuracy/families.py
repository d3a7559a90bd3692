"""The errors of the network on unseen cases of an example family, with default settings.

The folder has the family's name, and holds `train` and `unseen`. These are made if they are
missing, which needs OpenFOAM's environment:

    python benchmarks/accuracy/families.py runs/airfoil --ranks 2
    python benchmarks/accuracy/families.py runs/car --ranks 2 --save runs/car/car.model
    python benchmarks/accuracy/families.py runs/car --model runs/car/car.model
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from example_cases import FAMILIES, drag_of, train, training_cases, unseen_cases
from scipy.stats import spearmanr

import adapters
import surrogate
from surrogate.cli.output import table

# Where the default, which is all walls, would count the floor as well.
_PATCHES = {"pod": ["pod"]}


class Outcome(NamedTuple):
    """Relative errors by quantity, and the predicted and the solved drag, if the flow has one."""

    errors: dict[str, float]
    drags: tuple[float, float] | None


def outcome(prediction: surrogate.Prediction, drag: float | None, patches: list | None) -> Outcome:
    errors = prediction.errors()
    chosen = {"velocity": errors["U"], "pressure": errors["p"]}
    if drag is None:
        return Outcome(chosen, None)
    predicted = drag_of(prediction.summary(patches=patches))
    return Outcome(chosen | {"drag": abs(predicted / drag - 1)}, (predicted, drag))


def column(outcomes: list[Outcome]) -> dict[str, str]:
    rows = {"cases": str(len(outcomes))}
    for name in outcomes[0].errors:
        errors = [each.errors[name] for each in outcomes]
        rows[f"{name} error, mean"] = f"{fmean(errors):.3%}"
        rows[f"{name} error, worst"] = f"{max(errors):.3%}"
    drags = [each.drags for each in outcomes if each.drags]
    if len(drags) > 2:
        rows["drag, rank correlation"] = f"{spearmanr(drags).statistic:.3f}"
    return rows


def measure(model: surrogate.SteadyModel, paths: list[Path], patches: list | None) -> str:
    plain, smoothed, is_averaged, outside = [], [], [], 0
    for path in paths:
        case = adapters.open_case(path)
        solved = adapters.summarise(case, patches=patches)
        prediction = replace(model, smooths=False).predict(case, force=True)
        plain.append(outcome(prediction, drag_of(solved), patches))
        smoothed.append(outcome(prediction.smoothed(), drag_of(solved), patches))
        is_averaged.append("averaged" in solved)
        outside += bool(prediction.outside_range)
    columns = {"network": column(plain), "smoothed": column(smoothed)}
    if any(is_averaged):
        for title, wanted in (("network: converged", False), ("network: by their mean", True)):
            if group := [x for x, flag in zip(plain, is_averaged, strict=True) if flag == wanted]:
                columns[title] = column(group)
    labels = columns["network"]
    rows = [[label, *(own.get(label, "-") for own in columns.values())] for label in labels]
    return f"{table([['', *columns], *rows])}\n{outside} cases lie outside the training range."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help=f"named one of {', '.join(FAMILIES)}")
    parser.add_argument("--minutes", type=float, help="of training; default: by family")
    parser.add_argument("--ranks", type=int, default=1, help="for training")
    parser.add_argument("--unseen", default="unseen", help="the subfolder that judges the model")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--save", type=Path, help="keep the model in this file")
    source.add_argument("--model", type=Path, help="judge this model, and train none")
    options = parser.parse_args()
    folder, family = options.folder, options.folder.resolve().name
    if family not in FAMILIES:
        parser.error(f"the folder must be named one of {', '.join(FAMILIES)}")

    unseen = unseen_cases(folder / options.unseen, family)
    with tempfile.TemporaryDirectory() as scratch:
        path = options.model or options.save or Path(scratch, f"{family}.model")
        if not options.model:
            minutes = options.minutes or FAMILIES[family][1]
            train(training_cases(folder / "train", family), path, minutes, options.ranks)
        model = surrogate.load(path)
    print("{}: {steps} steps in {seconds:.0f} s".format(family, **model.training))
    print(measure(model, unseen, _PATCHES.get(family)))


if __name__ == "__main__":
    main()
