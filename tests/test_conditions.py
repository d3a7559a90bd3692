"""Whatever sets a run apart is either seen by the model or refused."""

import shutil

import numpy as np
import pytest
import pyvista
from support import DEMO, MODEL, append, cli, copy_step, decompose, foam, one_error, write_foam
from test_warm_start import edit, warm

import adapters
import surrogate
from adapters import InputError
from surrogate.models.prediction import Prediction

CODED = "boundaryField { inlet { type codedFixedValue; name a; code #{ operator==(%s); #}; } }"


def predict(case):
    return surrogate.load(MODEL).predict(adapters.open_case(case))


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        ("MRFProperties", "rotor { omega 500; }", "MRFProperties.rotor.omega is set, but was not"),
        ("fvOptions", "sink { type explicitPorositySource; }", "fvOptions.sink.type is set"),
        (
            "turbulenceProperties",
            "simulationType RAS; RAS { model kEpsilon; turbulence no; }",
            "turbulence is set",
        ),
        ("transportProperties", "nu $undefined;", "nu cannot be evaluated"),
        ("transportProperties", "", "nu is not set, but was"),
    ],
)
def test_other_physics_are_refused(step, file, text, cause):
    write_foam(step / "constant" / file, "dictionary", text)
    with pytest.raises(InputError, match=cause):
        predict(step)


def test_the_two_lines_spell_the_same_settings(step):
    for name in ("transportProperties", "turbulenceProperties"):
        (step / "constant" / name).unlink()
    write_foam(
        step / "constant/momentumTransport",
        "dictionary",
        "simulationType RAS; RAS { model kEpsilon; }",
    )
    physical = write_foam(
        step / "constant/physicalProperties", "dictionary", "viscosityModel constant; nu 15 [cSt];"
    )
    assert predict(step).warnings == []
    append(physical, "nu 1e-2;")
    with pytest.raises(InputError, match=r"nu is 0\.01"):
        predict(step)


def test_mapped_inlets_are_conditions(step):
    append(step / "0/U", "boundaryField { inlet { type timeVaryingMappedFixedValue; } }")
    (folder := step / "constant/boundaryData/inlet/0").mkdir(parents=True)
    (folder / "U").write_text("// measured\n2((10 0 0) (14 0 0))")
    numbers = adapters.open_case(step).conditions(["U"]).numbers
    assert (numbers["inlet.U.boundaryData.x"], numbers["speed"]) == pytest.approx((12, 12))


def test_training_refuses_differences_that_it_cannot_see(tmp_path):
    cases = [copy_step(tmp_path / name, solved=True) for name in "ab"]
    options = write_foam(cases[1] / "constant/fvOptions", "dictionary", "sink { strength 5; }")
    with pytest.raises(InputError, match=r"a: does not set fvOptions\.sink\.strength"):
        surrogate.train(cases, steps=1)
    options.unlink()
    for value, case in enumerate(cases):
        append(case / "0/k", CODED % value)
    with pytest.raises(InputError, match=r"inlet\.k\.definition is code or a table that differs"):
        surrogate.train(cases, steps=1)
    model = surrogate.train(cases, steps=1, conditions=[{"level": 0}, {"level": 1}])
    assert model.training["varying"] == ["level"]

    model = surrogate.train(cases[:1], steps=1)
    with pytest.raises(InputError, match=r"inlet\.k\.definition is fingerprint"):
        model.predict(adapters.open_case(cases[1]))


def test_other_regions_count(step):
    for region in ("air", "heater"):
        shutil.copytree(DEMO / "step/constant", step / "constant" / region)
        shutil.copytree(DEMO / "step/0", step / "0" / region)
    append(step / "0/heater/p", "boundaryField { outlet { value uniform 450; } }")
    numbers = adapters.open_case(step, region="air").conditions(["p"]).numbers
    assert (numbers["outlet.p"], numbers["heater.outlet.p"]) == (0, 450)


def test_a_multiblock_file_with_field_data_and_a_patch(tmp_path):
    cube = pyvista.ImageData(dimensions=(4, 4, 4))
    wall = pyvista.Plane().cast_to_unstructured_grid()
    for conditions in ({}, {"Re": 5.0}):
        blocks = pyvista.MultiBlock({"fluid": cube.cast_to_unstructured_grid(), "wall": wall})
        blocks.field_data.update({name: [value] for name, value in conditions.items()})
        blocks.save(tmp_path / "b.vtm")
        case = adapters.open_case(tmp_path / "b.vtm")
        assert (case.cell_count, case.conditions([]).numbers) == (27, conditions)


def test_a_prediction_stays_one_through_decomposition_and_conversion(openfoam, step, tmp_path):
    warm(step)
    for name in ("out.pvd", "out.vtkhdf"):
        adapters.convert(adapters.open_case(step), tmp_path / name)
        with pytest.raises(InputError, match="holds a prediction"):
            surrogate.train([tmp_path / name], steps=1)
    assert adapters.open_case(decompose(step, 2)).holds_prediction(0)
    assert "no run would be cold" in one_error(
        cli("evaluate", MODEL, step, "--solver", check=False)
    )
    assert "decomposePar -force" in adapters.undo_warm_start(step).warnings[0]


@pytest.mark.parametrize("kind", ["nutk", "nutU", "nutUSpalding"])
def test_an_exported_case_has_the_solvers_wall_viscosity(openfoam, step, tmp_path, kind):
    edit(step / "0/nut", "nutkWallFunction", f"{kind}WallFunction")
    foam(step, "simpleFoam")
    case = adapters.open_case(step)
    fields = {name: case.field(name) for name in ("U", "k", "nut")}
    assert Prediction(case, case.times[0], fields, []).write_openfoam(tmp_path / "new") == []
    ours = adapters.open_case(tmp_path / "new").patch_values("nut", fields["nut"], 0, False)
    theirs = case.patch_values("nut", fields["nut"], None, False)
    for wall in ("roof", "floor"):
        assert np.allclose(ours[wall], theirs[wall], atol=0.01 * theirs[wall].max())
