"""What forces and coefficients refer to where no function object says, and in a sweep."""

import shutil
import sys

import numpy as np
import pytest
from small_cases import coarse_step, substitute
from support import ROOT, append, cli_json, foam, relative_error, write_foam

import adapters
from adapters.foam.flow.flow import Flow
from adapters.foam.flow.oncoming import oncoming_flow
from adapters.foam.flow.reference import Reference
from adapters.foam.flow.summary import flow_summary
from adapters.foam.running.children import Children
from adapters.foam.running.parameters import Parameter
from adapters.foam.running.template import Template
from adapters.geometry.frontal_area import frontal_area
from openfoam_io import Faces, InputError

sys.path.insert(0, str(ROOT / "benchmarks" / "tutorials"))
import forces as tutorial_forces
from preparing import prepare


def unsolved_flow(folder, **fields):
    """The initial fields, taken as a prediction."""
    case = adapters.open_case(folder)
    return Flow(case, {n: case.field(n) for n in case.field_names()} | fields, case.times[0])


def set_condition(case, field, patch, text):
    append(case / "0" / field, f"boundaryField {{ #overwrite {patch} {{ {text} }} }}")


@pytest.mark.parametrize("tutorial", tutorial_forces.QUICK)
def test_tutorials_agree_with_openfoam(openfoam, tmp_path, tutorial):
    errors = tutorial_forces.compare(tutorial, tmp_path, cells=1000)
    assert len(errors) > 10
    assert {name: error for name, error in errors.items() if not error < 1e-3} == {}


def test_frontal_area_is_the_silhouette():
    def plates(*corners):
        points = np.array(corners, float).reshape(-1, 3)
        return Faces(points, np.arange(0, len(points) + 1, 4), np.arange(len(points)))

    square = [(0, -1, -1), (0, 1, -1), (0, 1, 1), (0, -1, 1)]
    # Behind the square and facing the other way, with four tips that stick out.
    diamond = [(5, 1.5, 0), (5, 0, -1.5), (5, -1.5, 0), (5, 0, 1.5)]
    along_x, serial = np.array([1.0, 0, 0]), adapters.Ranks()
    assert frontal_area(plates(square, diamond), along_x, serial) == pytest.approx(5, rel=1e-6)
    assert frontal_area(plates(square), np.array([0.6, 0, 0.8]), serial) == pytest.approx(2.4)
    assert frontal_area(plates(square), np.array([0, 1.0, 0]), serial) == 0


def test_default_references_on_ranks(mpi, solved_step):
    serial = adapters.summarise(adapters.open_case(solved_step), patches="wall")["forces"]
    shared = cli_json("forces", solved_step, ranks=3)["cases"][0]["forces"]
    case = adapters.open_case(solved_step)
    # Seen along the inflow, the walls hide just the step.
    step_face = case.patch_areas["outlet"] - case.patch_areas["inlet"]
    assert serial["area"] == pytest.approx(step_face, rel=1e-6)
    for key in ("area", "speed", "drag_coefficient"):
        assert shared[key] == pytest.approx(serial[key], rel=1e-9)


def test_the_pressure_s_level_is_no_force(step):
    pressure = adapters.open_case(step).centres[:, 0]
    gauge = flow_summary(unsolved_flow(step, p=pressure), Reference(density=1.2))["forces"]
    set_condition(step, "p", "outlet", "type fixedValue; value uniform 1e5;")
    flow = unsolved_flow(step, p=pressure + 1e5)
    absolute = flow_summary(flow, Reference(density=1.2))["forces"]
    assert absolute["level"] == 1.2e5
    assert absolute["total"] == pytest.approx(gauge["total"], rel=1e-6, abs=1e-12)


@pytest.mark.parametrize(
    "inlet",
    [
        "type uniformFixedValue; uniformValue table ((0 (0 0 0)) (50 (7 0 0)));",
        "type uniformNormalFixedValue; uniformValue -3.5; ramp table ((0 0) (50 2));",
        "type flowRateInletVelocity; volumetricFlowRate table ((0 0) (50 RATE));",
        "type flowRateInletVelocity; volumetricFlowRate RATE; extrapolateProfile yes;",
        "type flowRateInletVelocity; massFlowRate RATE; rhoInlet 1;",
    ],
)
def test_the_speed_is_what_the_inlet_prescribes(step, inlet):
    case = adapters.open_case(step)
    set_condition(step, "U", "inlet", inlet.replace("RATE", str(7 * case.patch_areas["inlet"])))
    # The cells are wrong, and flow back in through the outlet.
    cells = np.outer(np.where(case.centres[:, 0] > 0.1, -4.0, 4.0), [1, 0, 0])
    assert oncoming_flow(unsolved_flow(step, U=cells))[0] == pytest.approx([7, 0, 0], abs=1e-9)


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


def test_rotating_zones(step):
    frame = "turning { origin (0 0 0); axis (0 0 2); omega 60 [rpm]; cellZone ZONE; }"
    write_foam(step / "constant/MRFProperties", "dictionary", frame.replace("ZONE", "all"))
    case = adapters.open_case(step)
    assert np.allclose(case.frame_velocity, np.cross([0, 0, 2 * np.pi], case.centres))
    write_foam(step / "constant/MRFProperties", "dictionary", frame.replace("ZONE", "rotor"))
    with pytest.raises(InputError, match="has no cell zone rotor"):
        flow_summary(unsolved_flow(step), Reference())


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


def test_references_may_be_arrays_and_are_checked_at_once(solved_step):
    case, centre = adapters.open_case(solved_step), np.array([1.0, 2, 3])
    usual = adapters.summarise(case)["forces"]
    moved = adapters.summarise(case, centre=centre, lift=np.array([0, -2, 0]))["forces"]
    assert moved["moment"] == pytest.approx(usual["moment"] - np.cross(centre, usual["total"]))
    assert moved["lift_coefficient"] == pytest.approx(-usual["lift_coefficient"])
    for wrong in ({"density": 0}, {"drag": (0, 0, 0)}, {"centre": (1, 2)}, {"level": np.nan}):
        with pytest.raises(InputError, match=next(iter(wrong))):
            Reference(**wrong)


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
    layout = Template(template, None, False).make(tmp_path / "design", design, Children())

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
    layout = Template(template, None, False).make(tmp_path / "design", design, Children())
    assert layout.required("system", "controlDict")["functions"]["c"]["magUInf"] == 20
