"""What forces and coefficients refer to where no function object says, and in a sweep."""

import shutil

import forces as tutorial_forces
import numpy as np
import pytest
from preparing import prepare
from small_cases import coarse_step, substitute, unsolved_flow
from support import append, cli_json, foam, relative_error, set_condition

import adapters
from adapters.foam.flow.flow import Flow
from adapters.foam.flow.oncoming import oncoming_flow
from adapters.foam.flow.reference import Reference
from adapters.foam.flow.summary import flow_summary
from adapters.foam.running.parameters import Parameter
from adapters.foam.running.processes import Processes
from adapters.foam.running.template import Template


@pytest.mark.parametrize("tutorial", tutorial_forces.QUICK)
def test_tutorials_agree_with_openfoam(openfoam, tmp_path, tutorial):
    errors = tutorial_forces.compare(tutorial, tmp_path, cells=1000)
    assert len(errors) > 10
    assert {name: error for name, error in errors.items() if not error < 1e-3} == {}


def test_default_references_on_ranks(mpi, solved_step):
    serial = adapters.summarise(adapters.open_case(solved_step), patches="wall")["forces"]
    shared = cli_json("forces", solved_step, ranks=3)["cases"][0]["forces"]
    case = adapters.open_case(solved_step)
    # Seen along the inflow, the walls hide just the step.
    step_face = case.mesh.patch_areas["outlet"] - case.mesh.patch_areas["inlet"]
    assert serial["area"] == pytest.approx(step_face, rel=1e-6)
    for key in ("area", "speed", "drag_coefficient"):
        assert shared[key] == pytest.approx(serial[key], rel=1e-9)


def test_a_wind_profile(openfoam, step):
    wind = "flowDir (1 0 0); zDir (0 1 0); Uref 9; Zref 0.02; z0 uniform 1e-4; d uniform 0;"
    set_condition(step, "U", "inlet", f"type atmBoundaryLayerInletVelocity; {wind}")
    append(step / "system/controlDict", "libs (atmosphericModels); endTime 1; writeInterval 1;")
    ours = oncoming_flow(unsolved_flow(step))[0]
    foam(step, "simpleFoam")
    theirs = adapters.summarise(adapters.open_case(step))["averages"]["inlet"]["U"]
    assert ours == pytest.approx(theirs, rel=1e-5, abs=1e-9)


def test_a_predicted_gas_carries_its_mass_flow_and_feels_no_ambient_pressure(openfoam, tmp_path):
    duct = prepare("compressible/rhoSimpleFoam/angledDuctExplicitFixedCoeff", tmp_path, 300)
    summary = flow_summary(unsolved_flow(duct), Reference())
    assert summary["flow_rates"]["inlet"] == pytest.approx(-0.1)
    assert summary["forces"]["level"] == 1e5
    assert summary["forces"]["pressure"] == pytest.approx([0, 0, 0], abs=1e-9)


def test_predicted_phases_weigh_on_their_walls(openfoam, tmp_path):
    errors = tutorial_forces.compare(
        "multiphase/interFoam/laminar/damBreak/damBreak", tmp_path, 300
    )
    assert errors["total"] < 1e-6
    case = adapters.open_case(next(tmp_path.glob("*/damBreak")))
    solved = adapters.summarise(case)["forces"]
    fields = {name: case.field(name) for name in ("U", "p_rgh", "alpha.water")}
    predicted = flow_summary(Flow(case, fields, case.times[0]), Reference())["forces"]
    for part in ("pressure", "viscous"):
        assert relative_error(predicted[part], solved[part]) < 1e-3


@pytest.mark.parametrize(
    "wall",
    [
        "nutkWallFunction; blending exponential",
        "nutUWallFunction; blending binomial",
        "nutUBlendedWallFunction",
        "nutkRoughWallFunction; Ks uniform 5e-4; Cs uniform 0.5",
        "atmNutkWallFunction; z0 uniform 1e-5",
    ],
)
def test_predicted_wall_shear(openfoam, tmp_path, wall):
    folder = coarse_step(tmp_path / "step", 20)
    substitute(folder / "0/nut", "nutkWallFunction", wall)
    append(folder / "system/controlDict", "libs (atmosphericModels); endTime 60; writeInterval 60;")
    foam(folder, "simpleFoam")
    case = adapters.open_case(folder)
    fields = {name: case.field(name) for name in case.solved_fields(case.times[-1])}
    predicted = flow_summary(Flow(case, fields, case.times[0]), Reference())["forces"]
    assert (
        relative_error(predicted["viscous"], adapters.summarise(case)["forces"]["viscous"]) < 2e-3
    )


def test_a_frame_turns_as_fast_as_it_did_at_that_time(openfoam, tmp_path):
    mixer = prepare("incompressible/simpleFoam/mixerVessel2D", tmp_path, 500)
    substitute(mixer / "constant/MRFProperties", r"omega .*", "omega table ((0 0) (10 100));")
    torque = "type forces; libs (forces); patches (rotor); rho rhoInf; rhoInf 1; CofR (0 0 0);"
    controls = f"endTime 4; writeInterval 2; writePrecision 10; functions {{ f {{ {torque} }} }}"
    append(mixer / "system/controlDict", controls)
    foam(mixer, "simpleFoam")
    theirs = np.loadtxt(mixer / "postProcessing/f/0/moment.dat")[1]
    ours = adapters.summarise(adapters.open_case(mixer), theirs[0])["forces"]
    assert ours["moment"][2] == pytest.approx(theirs[3], rel=1e-5)


def test_a_sweep_s_coefficients_follow_each_inflow(openfoam, tmp_path):
    template = coarse_step(tmp_path / "template", 15)
    shutil.rmtree(template / "constant/polyMesh")
    set_condition(template, "U", "inlet", "type fixedValue; value uniform (15 0 0);")
    common = (
        "type forceCoeffs; libs (forces); patches (floor); rho rhoInf; rhoInf 1; lRef 1; Aref 1;"
    )
    functions = f"""functions {{
        plain {{ {common} magUInf 15.01; CofR (0 0 0); dragDir (1 0 0); liftDir (0 1 0); }}
        copied {{ $plain; }}
        framed {{ {common} magUInf 15; coordinateSystem {{ e1 (1 0 0); e3 (0 1 0); }} }}
        other {{ {common} magUInf 3; CofR (0 0 0); dragDir (0 1 0); liftDir (1 0 0); }}
        #includeFunc forceCoeffsIncompressible(patches=(floor),magUInf=15)
    }}"""
    append(template / "system/controlDict", f"{functions} endTime 1; writeInterval 1;")
    design = {Parameter.named("0/U:boundaryField.inlet.value", template): [8.0, 6.0, 0.0]}
    layout = Template(template, None, False).make(tmp_path / "design", design, Processes())

    foam(layout.root, "simpleFoam")
    used = {}
    for table in layout.root.glob("postProcessing/*/0/coefficient.dat"):
        header = dict(line[1:].split(":") for line in table.read_text().splitlines() if ":" in line)
        values = {key.strip(): text.strip(" \t()").split() for key, text in header.items()}
        used[table.parts[-3]] = [
            float(x) for k in ("magUInf", "dragDir", "liftDir") for x in values[k]
        ]
    assert used.pop("other") == pytest.approx([3, 0, 1, 0, 1, 0, 0])
    for name in ("plain", "copied", "framed"):
        assert used.pop(name) == pytest.approx([10, 0.8, 0.6, 0, -0.6, 0.8, 0])
    assert list(used.values()) == [pytest.approx([10, 0.8, 0.6, 0, 0, 0, 1])]


def test_a_sweep_s_speed_follows_a_wind_profile(openfoam, tmp_path):
    template = coarse_step(tmp_path / "template", 15)
    profile = "Uref 10; Zref 0.1; z0 uniform 1e-4; d uniform 0; zDir (0 1 0); flowDir (1 0 0);"
    set_condition(template, "U", "inlet", f"type atmBoundaryLayerInletVelocity; {profile}")
    scales = "patches (floor); magUInf 10; lRef 1; Aref 1; dragDir (1 0 0); liftDir (0 1 0);"
    append(template / "system/controlDict", f"functions {{ c {{ type forceCoeffs; {scales} }} }}")
    design = {Parameter.named("0/U:boundaryField.inlet.Uref", template): 20}
    layout = Template(template, None, False).make(tmp_path / "design", design, Processes())
    assert layout.required("system", "controlDict")["functions"]["c"]["magUInf"] == 20
