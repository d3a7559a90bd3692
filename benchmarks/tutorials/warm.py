"""Whether warm runs end where cold ones do, on small copies of OpenFOAM's steady tutorials.

Each tutorial is swept over one of its numbers twice: as `sweep` does it, and with every case cold.
The cold runs then go on for three times their iterations, to the limit that they were heading for.
Their distance from it is what the criteria leave open. A warm run passes if, in every output, it
is no further from the limit than that, to within 0.1%. Run it with OpenFOAM's environment active:

    python benchmarks/tutorials/warm.py runs/tutorials
"""

import argparse
import shutil
from pathlib import Path
from typing import NamedTuple

from preparing import prepare

import adapters
import surrogate
from adapters.foam.flow.reference import Reference
from adapters.foam.running.overrides import append
from adapters.foam.running.settling import Continuation
from openfoam_io import Layout
from openfoam_io.case.controls import stops_early
from openfoam_io.case.function_objects import function_objects

TOLERANCE = 0.001
CELLS = 1500
# Where each design lies between the ends of the range. The ends are solved cold.
DESIGNS = (0, 1, 0.55, 0.3)
# For the tutorials that run to their endTime without any.
CRITERIA = 'SIMPLE { residualControl { "p.*" 1e-3; "(U|k|epsilon|omega|h|e|T)" 1e-4; } }'
NU, INLET = "constant/transportProperties:nu", "0/U:boundaryField.inlet"


class Tutorial(NamedTuple):
    path: str
    entry: str
    low: float
    high: float
    cells: int = CELLS


SIMPLE, RHO, HEAT = "incompressible/simpleFoam", "compressible/rhoSimpleFoam", "heatTransfer"
POROUS = "incompressible/porousSimpleFoam/angledDuct"
BUOYANT, BOUSSINESQ = f"{HEAT}/buoyantSimpleFoam", f"{HEAT}/buoyantBoussinesqSimpleFoam"
MASS_FLOW, VOLUME_FLOW = f"{INLET}.massFlowRate", f"{INLET}.volumetricFlowRate"
TUTORIALS = {
    "pitzDaily": Tutorial(f"{SIMPLE}/pitzDaily", f"{INLET}.value.x", 7, 13),
    "simpleCar": Tutorial(f"{SIMPLE}/simpleCar", f"{INLET}.value.x", 9, 12),
    "rotorDisk": Tutorial(f"{SIMPLE}/rotorDisk", "0/U:Uinlet.y", 4, 6),
    "pitzDailyExptInlet": Tutorial(f"{SIMPLE}/pitzDailyExptInlet", NU, 1e-5, 5e-5),
    "airFoil2D": Tutorial(f"{SIMPLE}/airFoil2D", "0/U:internalField.y", 2, 4),
    "T3A": Tutorial(f"{SIMPLE}/T3A", "0/U:internalField.x", 5, 5.5, 3000),
    "backwardFacingStep2D": Tutorial(f"{SIMPLE}/backwardFacingStep2D", f"{INLET}.value.x", 40, 48),
    "windAroundBuildings": Tutorial(f"{SIMPLE}/windAroundBuildings", "0/U:Uinlet.x", 8, 12),
    "pipeCyclic": Tutorial(f"{SIMPLE}/pipeCyclic", NU, 1e-6, 1e-4, 500),
    "mixerVessel2D": Tutorial(
        f"{SIMPLE}/mixerVessel2D", "constant/MRFProperties:MRF1.omega", 70, 130
    ),
    "porousDuctImplicit": Tutorial(f"{POROUS}/implicit", VOLUME_FLOW, 0.06, 0.14),
    "porousDuctExplicit": Tutorial(f"{POROUS}/explicit", VOLUME_FLOW, 0.06, 0.14),
    "heatedDuct": Tutorial(f"{RHO}/angledDuctExplicitFixedCoeff", MASS_FLOW, 0.06, 0.14),
    "rhoPorousDuct": Tutorial(
        "compressible/rhoPorousSimpleFoam/angledDuct/explicit", MASS_FLOW, 0.06, 0.14
    ),
    "rhoPorousDuctImplicit": Tutorial(
        "compressible/rhoPorousSimpleFoam/angledDuct/implicit", MASS_FLOW, 0.06, 0.14
    ),
    "aerofoilNACA0012": Tutorial(f"{RHO}/aerofoilNACA0012", "0/U:Uinlet.x", 150, 200, 4000),
    "hotRadiationRoom": Tutorial(
        f"{BUOYANT}/hotRadiationRoom", "0/T:boundaryField.box.value", 430, 520
    ),
    "buoyantCavity": Tutorial(f"{BUOYANT}/buoyantCavity", "0/T:boundaryField.hot.value", 302, 312),
    "hotRoom": Tutorial(f"{BOUSSINESQ}/hotRoom", "constant/transportProperties:beta", 2e-3, 4e-3),
    "igloo": Tutorial(f"{BOUSSINESQ}/iglooWithFridges", NU, 1e-3, 2e-3),
    # Under a cold ceiling the air may turn either way, and cold runs differ in which they find.
    "cooledRoom": Tutorial(f"{BOUSSINESQ}/hotRoom", "0/T:boundaryField.ceiling.value", 290, 295),
}


def as_template(case: Path) -> Path:
    """Without the steps that have been taken, and with criteria and the time to meet them."""
    for script in (*case.glob("All*"), *case.glob("system/blockMeshDict*")):
        script.unlink()
    (case / "system/setFieldsDict").unlink(missing_ok=True)
    shutil.rmtree(case / "0.orig", ignore_errors=True)
    layout = Layout(case)
    controls = layout.required("system", "controlDict")
    if not stops_early(layout):
        append(layout.required("system", "fvSolution"), CRITERIA)
    append(controls, "endTime 3000; writeControl timeStep; writeInterval 3000;")
    if function_objects(layout, "coded"):
        # Not every installation can compile code.
        append(controls, "functions 0; functions {}")
    return case


def compare(name: str, folder: Path, designs: tuple[float, ...] = DESIGNS) -> list[dict]:
    """For each warm run: its iterations and the cold run's, and their outputs' distances."""
    tutorial = TUTORIALS[name]
    template = as_template(prepare(tutorial.path, folder, tutorial.cells))
    values = {
        f"at{share}": {tutorial.entry: tutorial.low + share * (tutorial.high - tutorial.low)}
        for share in designs
    }
    first = dict(list(values.items())[:1])
    (trial,) = surrogate.sweep(template, folder / "trial", first, cold=True)["cases"]
    if "error" in trial:
        raise RuntimeError(f"from a cold start, {trial['error']}")
    swept = surrogate.sweep(template, folder / "warm", values, jobs=1)
    rows = swept["cases"]
    if not (warm := [row for row in rows if row["start"] == "warm"]):
        causes = [row.get("warm_failure") or row.get("error") for row in rows]
        reasons = filter(None, [*causes, *reversed(swept["warnings"])])
        raise RuntimeError(f"no warm run was kept: {next(reasons, 'none was tried')}")
    chosen = {row["case"]: values[row["case"]] for row in warm}
    cold = surrogate.sweep(template, folder / "cold", chosen, jobs=1, cold=True)["cases"]
    results = []
    for warm_row, cold_row in zip(warm, cold, strict=True):
        warm_run, cold_run = (
            Continuation(adapters.open_case(folder / kind / warm_row["case"]), Reference())
            for kind in ("warm", "cold")
        )
        cold_end = cold_run.outputs
        if failure := cold_run.advance(1, 3 * cold_row["iterations"])[0].failure:
            raise RuntimeError(f"taken further, the cold run failed with {failure}")
        limit = cold_run.outputs
        results.append(
            {
                "iterations": (cold_row["iterations"], warm_row["iterations"]),
                "apart": cold_end.differences(warm_run.outputs),
                "left_open": limit.differences(cold_end),
                "warm_error": limit.differences(warm_run.outputs),
            }
        )
    return results


def worse_outputs(result: dict) -> list[str]:
    errors, left_open = result["warm_error"], result["left_open"]
    return [name for name, error in errors.items() if not error <= left_open[name] + TOLERANCE]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help=f"some of {', '.join(TUTORIALS)}")
    options = parser.parse_args()
    names, passed = options.names or list(TUTORIALS), 0
    for name in names:
        try:
            results = compare(name, options.folder / name)
        except (RuntimeError, adapters.InputError) as error:
            print(f"{name}: NOT COMPARED: {error}", flush=True)
            continue
        passed += not any(map(worse_outputs, results))
        for result in results:
            largest = {key: max(result[key].values()) for key in list(result)[1:]}
            worse = [
                f"; WORSE in {n}: {result['warm_error'][n]:.2%} for {result['left_open'][n]:.2%}"
                for n in worse_outputs(result)
            ]
            print(
                f"{name}: {result['iterations'][0]} iterations cold, {result['iterations'][1]}"
                f" warm; at most {largest['apart']:.2%} apart; from the limit,"
                f" {largest['left_open']:.2%} cold and {largest['warm_error']:.2%} warm"
                + "".join(worse),
                flush=True,
            )
    print(f"{passed} of {len(names)} tutorials pass")


if __name__ == "__main__":
    main()
