"""The ways of giving forces objects, and functions of time, against OpenFOAM's own reading."""

import re
import shutil

import numpy as np
import pytest
from small_cases import coarse_step
from support import append, foam, write_foam

import adapters
from adapters.foam.flow.reference import Reference
from adapters.foam.setup.time_functions import TimeFunctions
from openfoam_io import InputError, Layout, read_dictionary
from openfoam_io.case.function_objects import function_objects

SCALES = "type forceCoeffs; libs (forces); rho rhoInf; rhoInf 1.2; magUInf 10; lRef 2; Aref 0.001;"
FLOOR = f"{SCALES} patches (floor);"
AXES = "CofR (0.1 0 0); dragDir (1 0.3 0); liftDir (0 1 0);"
POROUS = """type explicitPorositySource;
    explicitPorositySourceCoeffs { selectionMode cellZone; cellZone "gr.*";"""
FUNCTIONS_OF_TIME = [
    "table ((0 1) (2 5) (9 6));",
    "{ type table; values ((0 1) (1 3)); outOfBounds repeat; }",
    '{ type table; file "<constant>/rows"; }',
    '{ type csvFile; file "<constant>/rows.csv"; nHeaderLine 1; refColumn 0;'
    "componentColumns (2); mergeSeparators no; }",
    "polynomial ((2 0) (3 2));",
    "sine; uniformValueCoeffs { frequency 0.1; amplitude 2; scale 3; level 1; t0 0.2; }",
    "{ type square; period 2; mark 1; space 2; scale 3; level 5; }",
    "{ type scale; scale { type halfCosineRamp; start 1; duration 2; } value 8; }",
]


@pytest.fixture(scope="module")
def solved(openfoam, tmp_path_factory):
    case = coarse_step(tmp_path_factory.mktemp("objects") / "step", 10)
    zone = "name grid; type cellZoneSet; action new; source boxToCell; box (0.05 -1 -1) (0.1 1 1);"
    write_foam(case / "system/topoSetDict", "dictionary", f"actions ({{ {zone} }});")
    append(case / "system/controlDict", "endTime 20; writeInterval 20; writePrecision 12;")
    foam(case, "topoSet")
    foam(case, "simpleFoam")
    return case


@pytest.fixture
def case(solved, tmp_path):
    return shutil.copytree(solved, tmp_path / "case")


def our_forces(case, **reference):
    return adapters.summarise(adapters.open_case(case), **reference)["forces"]


def assert_coefficients_agree(case, functions):
    append(case / "system/controlDict", f"functions {{\n{functions}\n}}")
    foam(case, "simpleFoam", "-postProcess", "-latestTime")
    (table,) = case.glob("postProcessing/*/*/coefficient.dat")
    *_, header, row = table.read_text().splitlines()
    theirs = dict(zip(header.split()[1:], map(float, row.split()), strict=True))
    ours = our_forces(case)
    for name, key in (("drag", "Cd"), ("lift", "Cl"), ("pitch", "CmPitch")):
        assert ours[f"{name}_coefficient"] == pytest.approx(theirs[key], rel=1e-6, abs=1e-9)


def system(text):
    return f"a {{ {FLOOR} coordinateSystem {{ origin (0.1 0.2 0); {text} }} }}"


@pytest.mark.parametrize(
    "functions",
    [
        f"a {{ {FLOOR} {AXES} pRef 30; }}",
        f"off {{ {FLOOR} {AXES} Aref 5; enabled no; }} on {{ $off; Aref 2; enabled yes; }}",
        f'a {{ {SCALES} {AXES} patches (absent "w.ll"); }}',
        f"a {{ {FLOOR} origin (0 1 0); e2 (0 0.2 1); e3 (-1 2 0); }}",
        system("rotation { type axes; e1 (3 1 0); e3 (0 1 0); }"),
        system("rotation { type axisAngle; axis (1 2 3); angle 0.7; degrees off; }"),
        system("rotation { type euler; angles (10 20 30); }"),
        system("rotation { type euler; order yawPitchRoll; angles (10 20 30); }"),
        system("rotation starcd; angles (10 20 30);"),
        "#includeFunc mine",
        "#includeFunc mine(magUInf=3,patches=(wall))",
        "#includeFunc forceCoeffsIncompressible(patches=(floor),Aref=0.01)",
    ],
)
def test_coefficients_are_the_function_object_s(case, functions):
    stock = '#includeEtc "caseDicts/postProcessing/forces/forceCoeffs.cfg"'
    (case / "system/mine").write_text(f"{stock}\n{FLOOR} {AXES}")
    assert_coefficients_agree(case, functions)


@pytest.mark.parametrize(
    "model",
    [
        "type DarcyForchheimer; d (1e6 -3 -2); f (5 1 2);"
        "coordinateSystem { type cylindrical; origin (0 1 0); e3 (0 0 1); e1 (1 0 0); }",
        "type fixedCoeff; alpha (5 -3 1); beta (1 2 3); rhoRef 2;"
        "coordinateSystem { e1 (1 1 0); e2 (0 0 1); }",
        "type powerLaw; C0 3; C1 1.7; coordinateSystem { rotation none; }",
    ],
)
def test_porous_zones(case, model):
    write_foam(case / "system/fvOptions", "dictionary", f"grid {{ {POROUS} {model} }} }}")
    assert_coefficients_agree(case, f"a {{ {FLOOR} {AXES} porosity yes; }}")
    assert abs(our_forces(case)["porous"][0]) > 1e-4


@pytest.mark.parametrize("form", ["1 (body {AXES})", "body {AXES}"])
def test_a_shared_coordinate_system(step, form):
    text = form.replace("AXES", "type cartesian; origin (1 2 3); e1 (3 4 0); e2 (0 0 1);")
    write_foam(step / "constant/coordinateSystems", "coordinateSystems", text)
    append(step / "system/controlDict", f"functions {{ {system('type indirect; name body;')} }}")
    ours = Reference().completed(Layout(step))
    assert np.allclose(
        [ours.centre, ours.drag, ours.lift], [(1, 2, 3), (0.6, 0.8, 0), (0.8, -0.6, 0)]
    )


def test_forces_come_in_the_object_s_own_axes(case):
    plain = our_forces(case, patches=["floor"], density=1.2)["total"]
    turned = system("e1 (0 1 0); e2 (-1 0 0);").replace("forceCoeffs", "forces")
    append(case / "system/controlDict", f"functions {{ {turned} }}")
    assert our_forces(case)["total"] == pytest.approx([plain[1], -plain[0], plain[2]])


def test_choosing_among_several_objects(case):
    objects = f"far {{ {FLOOR} {AXES} region solid; Aref 9; }} a {{ {FLOOR} {AXES} }}"
    objects += f"b {{ {SCALES} {AXES} patches (wall); Aref 3; }}"
    append(case / "system/controlDict", f"functions ({objects});")
    assert our_forces(case)["area"] == 0.001
    assert our_forces(case, function="b")["area"] == our_forces(case, patches="wall")["area"] == 3
    with pytest.raises(InputError, match="has no forces object c; it has a, b"):
        our_forces(case, function="c")


def test_an_object_s_level_and_zones_are_for_its_own_patches(step):
    unrelated = "#if $absent\n lines { type streamLine; } \n#endif\n"
    append(step / "system/controlDict", f"functions {{ {unrelated} a {{ {FLOOR} porosity on; }} }}")
    same, other = (Reference([name]).completed(Layout(step)) for name in ("floor", "wall"))
    assert (same.level, same.summation.porosity) == (0, True)
    assert (other.level, other.summation.porosity, other.area) == (None, False, 0.001)


def test_openfoam_org_s_functions_need_no_installation(step, monkeypatch):
    monkeypatch.delenv("WM_PROJECT_DIR", raising=False)
    append(step / "system/controlDict", f"functions {{ old {{ {FLOOR} {AXES} }} }}")
    call = """speed 12;
        #includeFunc residuals(p, U)
        #includeFunc forceCoeffsIncompressible
        (
            name = body, patches = (floor "w.*"), // A comment, with a comma
            magUInf = $speed, lRef=1, Aref=#calc "2*1.5", CofR=(0 1 0),
            dragDir=(3 4 0), liftDir=(0 1 0), pitchAxis=(0 0 1)
        )"""
    write_foam(step / "system/functions", "dictionary", call)
    assert [item.name for item in function_objects(Layout(step), "forceCoeffs")] == ["old"]
    append(step / "system/controlDict", "solver incompressibleFluid;")
    expected = Reference(["floor", "w.*"], 1, 12, 3, 0, (0.6, 0.8, 0), (0, 1, 0), (0, 1, 0), 1)
    ours = Reference().completed(Layout(step))
    assert ours == Reference(**vars(expected) | {"pitch": (0, 0, 1), "function": "body"})


@pytest.mark.parametrize(
    ("functions", "cause"),
    [
        (f"a {{ {FLOOR} {AXES} magUInf $absent; }}", "magUInf cannot be evaluated"),
        (f"a {{ {SCALES} {AXES} }}", "patches is missing"),
        ("#includeFunc forcesOnWing", "forcesOnWing is neither in system nor"),
        (system("rotation { type quaternion; }"), "not a rotation that can be evaluated"),
    ],
)
def test_an_unreadable_object_is_refused(step, functions, cause):
    append(step / "system/controlDict", f"functions {{\n{functions}\n}}")
    with pytest.raises(InputError, match=cause):
        Reference().completed(Layout(step))


def test_functions_of_time(case):
    (case / "constant/rows").write_text("2 ((0 2) (3 4))")
    (case / "constant/rows.csv").write_text("t,a,b\n0,9,1\n2,9,4\n")
    (case / "1.5").mkdir()
    for number, text in enumerate(FUNCTIONS_OF_TIME):
        patches = '".*" { type zeroGradient; } #includeEtc "caseDicts/setConstraintTypes"\n'
        patches += f"inlet {{ type uniformFixedValue; uniformValue {text} }}"
        field = f"dimensions [0 0 0 0 0 0 0]; internalField uniform 0; boundaryField {{{patches}}}"
        write_foam(case / f"1.5/f{number}", "volScalarField", field)
    names = [f"f{number}" for number in range(len(FUNCTIONS_OF_TIME))]
    average = f"patchAverage(name=inlet,{','.join(names)})"
    log = foam(case, "postProcess", "-time", "1.5", "-func", average)
    for name in names:
        inlet = read_dictionary(case / "1.5" / name)["boundaryField"]["inlet"]
        ours = TimeFunctions(case, lambda: 1.5).value(inlet, "uniformValue")
        assert np.allclose(ours, float(re.search(rf"of {name} = (\S+)", log)[1])), name
