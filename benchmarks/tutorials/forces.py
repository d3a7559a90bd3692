"""Compare our forces, coefficients, flow rates and patch averages with OpenFOAM's own.

Each tutorial is coarsened and run for a few steps, with function objects added for all of these.

    scripts/with-openfoam python benchmarks/tutorials/forces.py [--quick] [TUTORIAL...]
"""

import argparse
import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from preparing import application, prepare

import adapters
from openfoam_io import InputError

TOLERANCE = 1e-3
STEPS = 10
QUICK = [
    "incompressible/simpleFoam/simpleCar",
    "incompressible/simpleFoam/pipeCyclic",
    "incompressible/nonNewtonianIcoFoam/offsetCylinder",
    "incompressible/pimpleFoam/laminar/movingCone",
    "compressible/rhoSimpleFoam/angledDuctExplicitFixedCoeff",
    "compressible/rhoSimpleFoam/squareBendLiqNoNewtonian",
    "combustion/reactingFoam/laminar/counterFlowFlame2D",
    "multiphase/interFoam/laminar/damBreak/damBreak",
]
TUTORIALS = [*QUICK, *Path(__file__).with_suffix(".txt").read_text().split()]
# These have stored initial fields, or are unstable on a coarser mesh.
_LEAST_CELLS = {
    "incompressible/pimpleFoam/LES/periodicPlaneChannel": 60_000,
    "compressible/rhoPimpleFoam/RAS/angledDuct": 30_000,
}

_CONTROLS = f"""
#remove functions
startFrom latestTime; stopAt nextWrite; writeControl timeStep; writeInterval {STEPS};
writeFormat binary; writePrecision 15; timePrecision 12;
"""
# Skewed on purpose, so that no component or coefficient is zero by symmetry.
_FRAME = "CofR (0.1 0.2 0.3); dragDir (3 1 0.5); liftDir (-1 3 1); magUInf 7; lRef 2; Aref 0.5;"


def function_objects(case: adapters.SolverCase) -> tuple[str, list[str], list[str]]:
    """The objects to add, and the patches and fields that they average."""
    patches = [p for p in case.mesh.pieces[0].mesh.patches if case.mesh.patch_areas.get(p.name)]
    openings = [patch.name for patch in patches if patch.is_opening]
    surfaces = [patch.name for patch in patches if patch.is_wall] or openings
    names = case.field_names()
    pressure = "p" if "p" in names else "p_rgh"
    density = "rho" if case.dimensions(pressure)[0] else "rhoInf"
    forces = f"libs (forces); patches ({' '.join(surfaces)}); rho {density}; rhoInf 1.2;"
    forces += f"porosity {'on' if case.zones else 'off'}; {_FRAME}"
    objects = [f"forces {{ type forces; {forces} }}", f"coeffs {{ type forceCoeffs; {forces} }}"]

    fields = [name for name in ("U", "p", "p_rgh", "T", "k") if name in (*names, "p")]
    averaged = list(dict.fromkeys([*openings, *surfaces]))
    value = "type surfaceFieldValue; libs (fieldFunctionObjects); writeFields no; regionType patch;"
    for patch in averaged:
        for field in fields:
            mean = f"name {patch}; operation areaAverage; fields ({field});"
            objects.append(f"{field}_{patch} {{ {value} {mean} }}")
    for patch in openings:
        objects.append(f"rate_{patch} {{ {value} name {patch}; operation sum; fields (phi); }}")
    return "\n".join(objects), averaged, fields


def last_row(case: Path, function: str, name: str) -> dict[str, np.ndarray]:
    """The last line of a function object's table, by column."""
    path = max(case.glob(f"postProcessing/{function}/*/{name}.dat"))
    lines = path.read_text().splitlines()
    header = [line for line in lines if line.startswith("#")][-1].split()[2:]
    cells = re.findall(r"\([^)]*\)|\S+", lines[-1])[1:]
    values = [np.array(cell.strip("()").split(), float).squeeze() for cell in cells]
    # A field that the solver does not use has a column but no value.
    return dict(zip(header, values, strict=False))


def error(ours: object, theirs: object, floor: float = 0.0) -> float:
    """Relative to OpenFOAM's value, or to `floor` for a value that all but cancels."""
    if ours is None:
        return np.inf
    size = max(float(np.linalg.norm(theirs)), floor, 1e-300)
    return float(np.linalg.norm(np.subtract(ours, theirs)) / size)


def compare(tutorial: str, folder: Path, cells: int = 3000) -> dict[str, float]:
    """The relative error of each quantity."""
    case = prepare(tutorial, folder, _LEAST_CELLS.get(tutorial, cells))
    objects, averaged, fields = function_objects(adapters.open_case(case))
    controls = case / "system/controlDict"
    controls.write_text(f"{controls.read_text()}{_CONTROLS}functions {{\n{objects}\n}}\n")
    with (case / "log.solver").open("w") as log:
        subprocess.run(
            [application(case)], cwd=case, stdout=log, stderr=log, check=True, timeout=300
        )
    summary = adapters.summarise(adapters.open_case(case))
    return (
        _force_errors(summary["forces"], case)
        | _rate_errors(summary["flow_rates"], case)
        | _average_errors(summary["averages"], case, averaged, fields)
    )


def _force_errors(ours: dict, case: Path) -> dict[str, float]:
    def vectors(name: str) -> dict[str, np.ndarray]:
        row = last_row(case, "forces", name)
        parts = [key.removesuffix("_x") for key in row if key.endswith("_x")]
        return {part: np.array([row[f"{part}_{axis}"] for axis in "xyz"]) for part in parts}

    forces, moment = vectors("force"), vectors("moment")["total"]
    # On a closed or symmetric body the force is what rounding leaves of the torque's.
    floor = 1e-6 * max(np.linalg.norm(part) for part in (*forces.values(), moment))
    errors = {part: error(ours.get(part), force, floor) for part, force in forces.items()}
    errors["moment"] = error(ours["moment"], moment, floor)
    coefficients = last_row(case, "coeffs", "coefficient")
    names = {"drag_coefficient": "Cd", "lift_coefficient": "Cl", "pitch_coefficient": "CmPitch"}
    floor = 1e-6 * max(abs(value) for value in coefficients.values())
    return errors | {key: error(ours.get(n), coefficients[key], floor) for n, key in names.items()}


def _rate_errors(ours: dict[str, float], case: Path) -> dict[str, float]:
    rates = {p: last_row(case, f"rate_{p}", "surfaceFieldValue")["sum(phi)"] for p in ours}
    floor = max([1e-12, *(1e-6 * abs(rate) for rate in rates.values())])
    return {f"rate {patch}": error(ours[patch], rate, floor) for patch, rate in rates.items()}


def _average_errors(
    ours: dict, case: Path, averaged: list[str], fields: list[str]
) -> dict[str, float]:
    errors = {}
    for field in fields:
        rows = {
            patch: last_row(case, f"{field}_{patch}", "surfaceFieldValue") for patch in averaged
        }
        means = {patch: mean for patch, row in rows.items() for mean in row.values()}
        floor = max([1e-9, *(1e-6 * np.linalg.norm(mean) for mean in means.values())])
        for patch, mean in means.items():
            errors[f"{field} on {patch}"] = error(ours[patch].get(field), mean, floor)
    return errors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tutorials", nargs="*", help="paths among the tutorials; default: a list")
    parser.add_argument("--quick", action="store_true", help="only those that the tests run")
    parser.add_argument("--keep", type=Path, help="a new folder in which to keep the cases")
    options = parser.parse_args()
    chosen, agreeing = options.tutorials or (QUICK if options.quick else TUTORIALS), 0
    for tutorial in chosen:
        with tempfile.TemporaryDirectory() as scratch:
            try:
                errors = compare(tutorial, options.keep or Path(scratch))
            except InputError as refusal:
                print(f"REFUSED {tutorial}: {refusal.cause}", flush=True)
                continue
            except (OSError, RuntimeError, subprocess.SubprocessError, ValueError) as failure:
                print(f"NOT RUN {tutorial}: {failure}", flush=True)
                continue
        wrong = [f"{name} {value:.2g}" for name, value in errors.items() if not value <= TOLERANCE]
        agreeing += not wrong
        worst = max(errors, key=errors.__getitem__)
        note = ", ".join(wrong) or f"{len(errors)} values, worst {errors[worst]:.1e} ({worst})"
        print(f"{'WRONG' if wrong else 'ok':7} {tutorial}: {note}", flush=True)
    print(f"{agreeing} of {len(chosen)} tutorials agree to {TOLERANCE:.1%}")
    raise SystemExit(agreeing < len(chosen))


if __name__ == "__main__":
    main()
