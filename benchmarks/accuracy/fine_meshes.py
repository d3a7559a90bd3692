"""What a model of coarse cars is worth on meshes of six times the cells.

It reports the model's drag error on unseen fine cars, before and after it is fine-tuned with three
fine cases added. It then times the solver on those cars from four starts, until the drag stays
within 0.5% of its final value. For a run that oscillates by more than that, the drag is its mean
over the last period. Run it on an idle machine, with OpenFOAM's environment active:

    python benchmarks/accuracy/families.py runs/car --ranks 2 --save runs/car/car.model
    python benchmarks/accuracy/fine_meshes.py runs/car runs/car/car.model

Whatever the folder lacks is made and kept: the cases in `train`, `unseen`, `fine` and
`fine_unseen`, and the fine-tuned model.
"""

import argparse
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from drag_settling import Goal, goal_of, run_to
from example_cases import cases_in, command, drag_of, train, training_cases, unseen_cases

import adapters
import surrogate
from adapters.foam.running import Solver
from openfoam_io import Time
from surrogate.cli.output import table

STARTS = ("cold", "warm", "potentialFoam", "mapFields")
_FINE = ("-n", 3, "--set", "fineness=1.8")


def drag_errors(models: dict[str, Path], paths: list[Path], coarse: dict[str, Path]) -> str:
    """Of each model's network, and of the solver itself on the coarse mesh."""
    networks = [replace(surrogate.load(path), smooths=False) for path in models.values()]
    rows, errors = [], []
    for path in paths:
        solved = adapters.summarise(case := adapters.open_case(path))
        predictions = [network.predict(case, force=True) for network in networks]
        summaries = [prediction.summary() for prediction in predictions]
        summaries.append(adapters.summarise(adapters.open_case(coarse[path.name])))
        errors.append([drag_of(summary) / drag_of(solved) - 1 for summary in summaries])
        name = path.name + (" (by its mean)" if "averaged" in solved else "")
        cells = [f"{drag_of(solved):.4f}", *(f"{error:+.2%}" for error in errors[-1])]
        rows.append([name, *cells, *(f"{each.errors()['U']:.2%}" for each in predictions)])
    means = [f"{fmean(map(abs, column)):.2%}" for column in zip(*errors, strict=True)]
    heading = ["case", "Cd", *models, "coarse solver", *(f"U, {name}" for name in models)]
    return table([heading, *rows, ["mean size", "", *means, *[""] * len(models)]])


@contextmanager
def cold_copy(path: Path, label: str) -> Iterator[Solver]:
    case = adapters.open_case(path)
    with Solver.temporary(path, label) as solver:
        Solver(solver.folder, case).copy_cold(case, Time("0"))
        yield solver


def run_in(solver: Solver, program: str) -> None:
    subprocess.run([program], cwd=solver.folder, check=True, capture_output=True)


def coarse_seconds(coarse: Path, ranks: int) -> float:
    """The wall time of meshing a coarse case and of solving it to its own criteria."""
    with cold_copy(coarse, "again") as solver:
        started = time.monotonic()
        run_in(solver, "./Allmesh")
        if ranks > 1:
            run_in(solver, "decomposePar")
        solver.raise_for_failure(solver.run())
        return time.monotonic() - started


def prepare(start: str, solver: Solver, model: Path, coarse: Path, ranks: int) -> float:
    """Give a cold copy the fields of a start. Returns the wall time of that."""
    started = time.monotonic()
    if start == "warm":
        command("-m", "surrogate", "warm-start", model, solver.folder, "--force", ranks=ranks)
    elif start != "cold":
        solver.raise_for_failure(solver.initialise(coarse if start == "mapFields" else None))
    return time.monotonic() - started


def timed_starts(path: Path, goal: Goal, coarse: Path, options: argparse.Namespace) -> str:
    rows, totals = [["start", "iterations", "start, s", "solver, s", "total, s", "of cold"]], {}

    def add(label: str, iterations: int, preparing: float, solving: float) -> None:
        totals[label] = total = preparing + solving
        share = f"{total / totals['cold']:.2f}" if "cold" in totals else "-"
        rows.append([label, iterations, *(f"{x:.1f}" for x in (preparing, solving, total)), share])

    for start in options.starts:
        with cold_copy(path, start) as solver:
            # Every start needs the decomposition alike, as it does the mesh, so neither is timed.
            if options.ranks > 1:
                run_in(solver, "decomposePar")
            preparing = prepare(start, solver, options.tuned, coarse, options.ranks)
            reached = run_to(goal, solver)
        if reached is None:
            rows.append([start, "not by endTime", f"{preparing:.1f}", "-", "-", "-"])
            continue
        iterations, solving = reached
        add(start, iterations, preparing, solving)
        if start == "mapFields":
            preparing += coarse_seconds(coarse, options.ranks)
            add("mapFields, with its coarse run", iterations, preparing, solving)
    return table(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("model", type=Path, help="trained on the coarse cars")
    parser.add_argument("--tuned", type=Path, help="the fine-tuned model; default: beside it")
    parser.add_argument("--minutes", type=float, default=5, help="of fine-tuning")
    parser.add_argument("--ranks", type=int, choices=(1, 2), default=2)
    parser.add_argument("--timed", type=int, default=3, help="how many cars to time, or 0")
    parser.add_argument("--starts", nargs="+", choices=STARTS, default=STARTS)
    options = parser.parse_args()
    folder, model = options.folder, options.model
    options.tuned = options.tuned or model.with_stem(f"{model.stem}-fine")

    # The same seeds give the same bodies, so each fine case has a coarse one of its name.
    coarse = {path.name: path for path in unseen_cases(folder / "unseen", "car")}
    unseen = unseen_cases(folder / "fine_unseen", "car", *_FINE)
    if not options.tuned.exists():
        cases = training_cases(folder / "train", "car") + cases_in(folder / "fine", "car", *_FINE)
        train(cases, options.tuned, options.minutes, options.ranks, "--from", model)
    print("Errors in the drag, and in the velocity U")
    print(drag_errors({"coarse model": model, "fine-tuned": options.tuned}, unseen, coarse))
    for path in unseen[: options.timed]:
        goal = goal_of(adapters.open_case(path))
        mean = f", as a mean over {goal.window} iterations" if goal.window > 1 else ""
        print(f"\n{path.name}: until Cd stays within 0.5% of {goal.drag:.4f}{mean}", flush=True)
        print(timed_starts(path, goal, coarse[path.name], options), flush=True)


if __name__ == "__main__":
    main()
