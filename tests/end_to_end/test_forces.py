"""Forces, flow rates and averages, against OpenFOAM's own function objects."""

import csv
import shutil

import numpy as np
import pytest
from support import (
    MODEL,
    append,
    cli,
    cli_json,
    copy_step,
    decompose,
    edit,
    foam,
    make_family,
    one_error,
    relative_error,
)

import adapters
from adapters.foam.flow.flow import Flow
from adapters.foam.flow.reference import Reference
from adapters.foam.flow.summary import flow_summary


def solve_briefly(case, functions, solver="simpleFoam", ranks=0):
    append(case / "system/controlDict", f"endTime 30; writeInterval 30; functions {{{functions}}}")
    foam(case, solver, ranks=ranks)


def forces_on(patches, density="rho rhoInf; rhoInf 1;", kind="forces"):
    return f"f {{ type {kind}; libs (forces); patches ({patches}); CofR (0.1 0 0); {density} }}"


def last_row(case, name):
    (path,) = case.glob(f"postProcessing/*/0/{name}.dat")
    return np.array(path.read_text().splitlines()[-1].split()[1:], float)


def assert_agrees(report, case):
    total, pressure, viscous = last_row(case, "force").reshape(3, 3)
    assert relative_error(report["pressure"], pressure) < 1e-3
    assert relative_error(report["viscous"], viscous) < 1e-3
    assert relative_error(report["total"], total) < 1e-3
    assert relative_error(report["moment"], last_row(case, "moment")[:3]) < 1e-3


@pytest.mark.parametrize("wall", ["nutk", "nutU", "nutUSpalding", "nutLowRe"])
def test_wall_treatments(openfoam, step, wall):
    edit(step / "0/nut", "nutkWallFunction", f"{wall}WallFunction")
    solve_briefly(step, forces_on("wall", "rho rhoInf; rhoInf 1.2;"))
    case = adapters.open_case(step)
    assert_agrees(adapters.summarise(case)["forces"], step)
    # A prediction has no values on the walls, and must work them out.
    fields = {name: case.field(name) for name in case.solved_fields(30)}
    predicted = flow_summary(Flow(case, fields, case.times[0]), Reference())
    assert relative_error(predicted["forces"]["viscous"], last_row(step, "force")[6:]) < 5e-3


@pytest.mark.parametrize(
    ("family", "patch", "solver"),
    [("mixer", "rotor", "simpleFoam"), ("cavity", "hot", "buoyantSimpleFoam")],
)
def test_a_rotating_frame_and_a_gas(openfoam, tmp_path, family, patch, solver):
    (case,) = make_family(family, tmp_path, "-n", 1, "--mesh-only")
    solve_briefly(case, forces_on(patch, "rho rhoInf; rhoInf 1;" * (family == "mixer")), solver)
    report = adapters.summarise(adapters.open_case(case))["forces"]
    if family == "mixer":
        # By symmetry a rotor feels only a torque.
        assert relative_error(report["moment"], last_row(case, "moment")[:3]) < 1e-3
    else:
        assert_agrees(report, case)


@pytest.mark.alone
def test_coefficients_on_ranks(openfoam, mpi, tmp_path):
    (case,) = make_family("airfoil", tmp_path, "-n", 1, "--mesh-only")
    reference = "rho rhoInf; rhoInf 1.2; magUInf 30; lRef 1; Aref 0.1;"
    reference += "dragDir (1 0 0); liftDir (0 1 0); pitchAxis (0 0 1); coefficients (Cd Cl);"
    solve_briefly(decompose(case, 2), forces_on("airfoil", reference, "forceCoeffs"), ranks=2)
    report = cli_json("forces", case, ranks=3)["cases"][0]["forces"]
    ours = [report["drag_coefficient"], report["lift_coefficient"]]
    assert ours == pytest.approx(last_row(case, "coefficient"), rel=1e-3)


def test_flow_rates_and_averages(openfoam, step):
    value = "type surfaceFieldValue; libs (fieldFunctionObjects); writeFields no; regionType patch;"
    solve_briefly(step, f"f {{ {value} name inlet; operation areaAverage; fields (p k); }}")
    case = adapters.open_case(step)
    report = adapters.summarise(case)
    means = [report["averages"]["inlet"][name] for name in ("p", "k")]
    assert means == pytest.approx(last_row(step, "surfaceFieldValue"), rel=1e-6)
    inflow = case.conditions(["U"]).numbers["speed"] * case.mesh.patch_areas["inlet"]
    assert report["flow_rates"] == pytest.approx({"inlet": -inflow, "outlet": inflow}, rel=1e-3)


def test_an_unknown_patch_is_named(solved_step):
    message = one_error(cli("forces", solved_step, "--patches", "wing", check=False))
    assert "has no patch wing; it has" in message


def test_a_batch_gives_one_table_and_survives_a_bad_case(mpi, tmp_path):
    cases = [copy_step(tmp_path / name) for name in ("a", "=b", "c")]
    append(cases[1] / "system/design", "inletSpeed 26;")
    shutil.rmtree(cases[2] / "constant/polyMesh")
    done = cli("predict", MODEL, "a", "=b", "c", "-o", "out", ranks=2, cwd=tmp_path, check=False)
    assert "1 of 3 cases failed" in one_error(done)
    with (tmp_path / "out/predictions.csv").open() as stream:
        first, second, third = csv.DictReader(stream)
    assert second["case"] == "'=b"
    assert "inlet.U.x is 26" in second["outside_range"]
    assert "polyMesh" in third["error"]
    assert (first["outside_range"], first["error"]) == ("", "")
    assert abs(float(first["mass_imbalance.boundary"])) < 0.01
    solved = adapters.summarise(adapters.open_case(copy_step(tmp_path / "solved", solved=True)))
    assert float(first["forces.total.x"]) == pytest.approx(solved["forces"]["total"][0], rel=0.02)
