"""Inputs that `train` finds unasked, in families made from OpenFOAM's tutorials.

conductivity  laplacianFoam's flange, with a random diffusivity field that spans about a factor 100.
inlet         simpleFoam's pitzDaily at 3,000 cells, with a random profile of the inlet velocity.
frozen        scalarTransportFoam in each of those flows, with a random profile of the inlet's T.

Errors are on unseen cases and without smoothing, beside those of the mean of the training cases.
Run it with OpenFOAM's environment active. Cases that the folder already holds are used again:

    python benchmarks/accuracy/found_inputs.py runs/inputs
"""

import argparse
import dataclasses
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

import adapters
import surrogate
from adapters.case import relative_errors
from openfoam_io.fields import writer
from openfoam_io.syntax.scanner import Encoding

sys.path.append(str(Path(__file__).parent.parent / "tutorials"))
import preparing

TRAINING, UNSEEN = 32, 6
STEADY = {
    "system/controlDict": "startFrom startTime; endTime 3; deltaT 1; writeInterval 3;",
    "system/fvSchemes": "ddtSchemes { default steadyState; }",
}


def waves(points: np.ndarray, seed: list[int], frequency: float) -> np.ndarray:
    """A smooth random function with a variance of about 1. `frequency` is in radians a metre."""
    random = np.random.default_rng(seed)
    phases = points @ random.normal(0, frequency, (3, 32)) + random.uniform(0, 2 * np.pi, 32)
    return np.cos(phases).sum(axis=1) / 4


def listed(values: np.ndarray) -> str:
    return writer.nonuniform(values, writer.item_of(values), Encoding()).decode()


def inlet(case: Path, seed: list[int], mean: np.ndarray | float, spread: float) -> str:
    """The entry of an inlet whose values depart from `mean` by about the fraction `spread`."""
    (patch,) = (patch for patch in adapters.open_case(case).patches if patch.name == "inlet")
    factors = np.exp(spread * waves(patch.faces.geometry[0], seed, 150))
    value = listed(np.multiply.outer(factors, mean))
    return f"boundaryField {{ inlet {{ type fixedValue; value {value}; }} }}"


def solve(case: Path, solver: str, additions: dict[str, str]) -> None:
    for name, text in additions.items():
        with (case / name).open("a") as file:
            file.write(f"\n{text}\n")
    subprocess.run([solver], cwd=case, check=True, stdout=subprocess.DEVNULL)


def conductivity(case: Path, number: int) -> None:
    shutil.copytree(template(case, "basic/laplacianFoam/flange"), case)
    values = 1e-5 * np.exp(waves(adapters.open_case(case).centres, [0, number], 60))
    (case / "0/DT").write_bytes(writer.header("volScalarField", "DT", Encoding()))
    field = f"""dimensions [0 2 -1 0 0 0 0]; internalField {listed(values)};
        boundaryField {{ ".*" {{ type zeroGradient; }} }}"""
    solve(case, "laplacianFoam", STEADY | {"0/DT": field})


def inlet_velocity(case: Path, number: int) -> None:
    shutil.copytree(template(case, "incompressible/simpleFoam/pitzDaily"), case)
    profile = inlet(case, [1, number], np.array([10.0, 0, 0]), 0.15)
    controls = "#remove functions\nwriteInterval 2000;"
    solve(case, "simpleFoam", {"0/U": profile, "system/controlDict": controls})


def frozen(case: Path, number: int) -> None:
    flow = made("inlet", case.parent.parent, number)
    preparing.copy(preparing.tutorials() / "basic/scalarTransportFoam/pitzDaily", case)
    shutil.copytree(flow / "constant/polyMesh", case / "constant/polyMesh")
    for name in ("U", "phi"):
        shutil.copy(flow / adapters.open_case(flow).solved_time().name / name, case / "0")
    additions = {"0/T": inlet(case, [2, number], 1.0, 0.3)}
    additions["constant/transportProperties"] = "DT 1e-3;"
    solve(case, "scalarTransportFoam", STEADY | additions)


FAMILIES = {"conductivity": conductivity, "inlet": inlet_velocity, "frozen": frozen}


def template(case: Path, tutorial: str) -> Path:
    if not (meshed := case.parent / "template").exists():
        preparing.prepare(tutorial, case.parent).rename(meshed)
    return meshed


def made(family: str, folder: Path, number: int) -> Path:
    if not (case := folder / family / f"{number:02}").exists():
        FAMILIES[family](case, number)
    return case


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="where the cases go")
    parser.add_argument("--minutes", type=float, default=2, help="for each family; default: 2")
    parser.add_argument("--only", nargs="+", choices=FAMILIES, default=list(FAMILIES))
    options = parser.parse_args()

    for family in options.only:
        paths = [made(family, options.folder, number) for number in range(TRAINING + UNSEEN)]
        model = surrogate.train(paths[:TRAINING], minutes=options.minutes)
        model = dataclasses.replace(model, smooths=False)
        cases = [adapters.open_case(path) for path in paths]
        solved = [case.finite_fields(model.fields, case.solved_time()) for case in cases]
        mean = {n: np.mean([each[n] for each in solved[:TRAINING]], axis=0) for n in model.fields}
        ours = [model.score(case, force=True).errors for case in cases[TRAINING:]]
        plain = [relative_errors(mean, each, adapters.Ranks()) for each in solved[TRAINING:]]
        found, steps = ", ".join(model.training_range.inputs), model.training["steps"]
        print(f"{family}: found {found}; {steps:,} steps\n{'':10}{'ours':>8}{'mean':>8}")
        for name in model.fields:
            errors = (np.mean([each[name] for each in rows]) for rows in (ours, plain))
            print(f"{name:10}" + "".join(f"{error:8.2%}" for error in errors))


if __name__ == "__main__":
    main()
