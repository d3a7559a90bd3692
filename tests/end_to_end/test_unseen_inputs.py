"""What differs between cases, and is no input of a steady model, is refused by name."""

import shutil

import numpy as np
import pytest
from small_cases import coarse_step, listed, slab, solved_steps
from support import MODEL, append, cli, decompose, foam, one_error, write_foam

import adapters
import surrogate
from adapters import InputError
from adapters.case.conditions import TableValue

pytestmark = pytest.mark.usefixtures("openfoam")


def layers(left, cells=20):
    return listed(np.tile(np.where(np.arange(cells) < cells / 2, left, 1.0), 4))


def wall(values):
    return f"type fixedValue; value {listed(values)};"


def predict(model, case, **conditions):
    return model.predict(adapters.open_case(case, conditions=conditions))


@pytest.fixture(scope="module")
def layered(openfoam, tmp_path_factory):
    folder = tmp_path_factory.mktemp("layered")
    cases = [slab(folder / str(hot), hot, layers(10)) for hot in (310, 320)]
    return cases, surrogate.train(cases, steps=1)


@pytest.mark.parametrize("other", [layers(0.1), layers(10.1), "uniform 1", None])
def test_another_conductivity_is_refused(layered, tmp_path, other):
    with pytest.raises(InputError, match="the field DT"):
        predict(layered[1], slab(tmp_path, 315, other))


def test_a_field_that_only_some_cases_have_must_be_described(layered, tmp_path):
    cases, new = layered[0], slab(tmp_path, 315, None)
    with pytest.raises(InputError, match="the field DT differs"):
        surrogate.train([*cases, new], steps=1)
    with pytest.raises(InputError, match="the field DT differs"):
        surrogate.train([*cases, new], steps=1, conditions=[{"id": n} for n in range(3)])
    described = [{"left": 10}, {"left": 10}, {"left": 1}]
    model = surrogate.train([*cases, new], steps=1, conditions=described)
    assert "left" in model.training["varying"]
    assert predict(model, new, left=1).warnings == []


def test_the_same_field_on_another_mesh_and_another_guess_are_not(layered, tmp_path):
    new = slab(tmp_path / "fine", 315, layers(10, 34), cells=34)
    append(new / "0/T", f"internalField {listed(np.linspace(300, 315, 4 * 34))};")
    layered[1].save(tmp_path / "m.model")
    assert "DT" not in str(predict(surrogate.load(tmp_path / "m.model"), new).warnings)
    assert len(surrogate.train([*layered[0], new], steps=1).training["cases"]) == 3


def test_a_decomposed_field_is_the_same_on_ranks(mpi, layered, tmp_path):
    profile = wall([305, 305, 315, 315])
    cases = [slab(tmp_path / "a", 0, layers(10), wall=profile)]
    surrogate.train(cases, steps=1).save(tmp_path / "m.model")
    cases += [slab(tmp_path / "b", 0, layers(10), wall=wall([315, 315, 305, 305]))]
    for case in cases:
        decompose(case, 2, "-time", "0:", split="(1 2 1)")
    table = tmp_path / "rows.csv"
    done = cli("predict", tmp_path / "m.model", cases[0], "--csv", table, ranks=3)
    assert "warning" not in done.stderr
    with pytest.raises(InputError, match=r"the profile of hot\.T differs"):
        predict(surrogate.load(tmp_path / "m.model"), cases[1])


def test_a_uniform_field_is_a_condition(tmp_path):
    flux = "type fixedGradient; gradient uniform 5;"
    cases = [slab(tmp_path / str(n), 0, f"uniform {n}", 10 * n, flux) for n in (1, 2)]
    model = surrogate.train(cases, steps=1)
    assert model.training_range.ranges["DT.internalField"] == [1, 2]
    assert "DT.internalField" in model.encoding.needs()


def test_a_shared_profile_may_scale_but_not_change_its_form(tmp_path):
    spot = np.array([0, 1, 0, 0])
    cases = [slab(tmp_path / str(rise), 0, wall=wall(300 + rise * spot)) for rise in (8, 16, 12)]
    model = surrogate.train(cases[:2], steps=1)
    assert predict(model, cases[2]).warnings == []
    for name, values in {"moved": 300 + 12 * spot[::-1], "flat": [303] * 4}.items():
        new = slab(tmp_path / name, 0, wall=wall(values))
        with pytest.raises(InputError, match=r"the profile of hot\.T differs"):
            predict(model, new)


def test_a_table_or_a_sine_in_place_of_a_constant(tmp_path):
    def made(name, value):
        return slab(tmp_path / name, 0, wall=f"type uniformFixedValue; uniformValue {value};")

    model = surrogate.train([made("constant", 310)], steps=1)
    for rows in (2, 40):
        table = " ".join(f"({row} {350 + row})" for row in range(rows))
        with pytest.raises(InputError, match=r"hot\.T\.(uniformValue has another|definition is)"):
            predict(model, made(str(rows), f"table ({table})"))
    sine = "{ type sine; frequency 0.1; amplitude %s; scale 1; level 310; }"
    model = surrogate.train([made(f"sine{n}", sine % n) for n in (2, 4)], steps=1)
    assert "hot.T.uniformValue.amplitude" in model.training["varying"]


def test_differing_choices_are_refused_unless_described(tmp_path):
    cases = [shutil.copytree(case, tmp_path / case.name) for case in solved_steps()[:2]]
    append(cases[1] / "constant/turbulenceProperties", "RAS { RASModel realizableKE; }")
    for conditions in (None, [{"height": 1}, {"height": 1}]):
        with pytest.raises(InputError, match=r"RAS\.model is realizableKE, but kEpsilon in"):
            surrogate.train(cases, steps=1, conditions=conditions)
    opened = [adapters.open_case(case) for case in cases]
    model = surrogate.train(opened, steps=1, conditions=[{"realizable": 0}, {"realizable": 1}])
    assert model.training_range.ranges["realizable"] == [0, 1]
    assert "realizable" not in opened[0].conditions([]).numbers


def test_fields_that_are_not_learned_still_count(tmp_path):
    model = surrogate.train(solved_steps()[:2], steps=1, fields=["p"])
    new = coarse_step(tmp_path / "new", 11)
    # Neither a leftover nor a function object's output is read by the solver.
    shutil.copy(new / "0/epsilon", new / "0/omega")
    foam(new, "postProcess", "-func", "mag(U)")
    assert predict(model, new).warnings == []
    append(new / "0/k", "boundaryField { inlet { value uniform 50; } }")
    with pytest.raises(InputError, match=r"inlet\.k is 50"):
        predict(model, new)


def test_settings_that_cannot_be_evaluated_count_by_their_text(tmp_path):
    cases = [shutil.copytree(case, tmp_path / case.name) for case in solved_steps()[:2]]
    for number, case in enumerate(cases):
        code = f"source {{ rate #codeStream {{ code #{{ os << {number}; #}}; }}; }}"
        write_foam(case / "constant/fvOptions", "dictionary", code)
    with pytest.raises(InputError, match=r"fvOptions\.source\.rate\.text is code"):
        surrogate.train(cases, steps=1)


def test_an_unknown_condition_is_an_error(step, tmp_path):
    done = cli("predict", MODEL, step, "-o", tmp_path, "--condition", "sped=9", check=False)
    assert "has no condition sped; it knows speed, " in one_error(done)
    assert predict(surrogate.load(MODEL), step, drag=TableValue(1)).warnings == []


@pytest.mark.parametrize("kind", ["Set", "Zone"])
def test_a_source_that_has_moved_is_refused(tmp_path, kind):
    def heated(name, hot, left):
        case = slab(tmp_path / name, hot)
        actions = f"""{{ name heater; type cellSet; action new; source boxToCell;
            box ({left} 0 0) ({left + 0.2} 1 1); }}
            {{ name heater; type cellZoneSet; action new; source setToCellZone; set heater; }}"""
        write_foam(case / "system/topoSetDict", "dictionary", f"actions ({actions});")
        write_foam(case / "constant/fvOptions", "dictionary", f"heat {{ cell{kind} heater; }}")
        foam(case, "topoSet")
        return case

    model = surrogate.train([heated("a", 310, 0.1), heated("b", 320, 0.1)], steps=1)
    assert predict(model, heated("same", 315, 0.1)).warnings == []
    with pytest.raises(InputError, match=r"heater\.centre\.x is 0\.7, but was always 0\.2"):
        predict(model, heated("moved", 315, 0.6))


def test_a_frozen_flow_is_given_and_never_overwritten(tmp_path):
    def carried(name, hot, velocity):
        case = slab(tmp_path / name, hot, None)
        text = f"""dimensions [0 1 -1 0 0 0 0]; internalField uniform ({velocity} 0 0);
            boundaryField {{ ".*" {{ type zeroGradient; }} defaultFaces {{ type empty; }} }}"""
        write_foam(case / "0/U", "volVectorField", text)
        append(case / "system/fvSchemes", "divSchemes { default Gauss upwind; }")
        append(case / "system/fvSolution", "solvers { T { solver PBiCG; preconditioner DILU; } }")
        foam(case, "scalarTransportFoam")
        return case

    model = surrogate.train([carried("a", 310, 1), carried("b", 310, 3)], steps=1)
    assert model.training_range.ranges["U.internalField.x"] == [1, 3]
    shutil.rmtree((new := carried("new", 310, 2)) / "2")
    before, prediction = (new / "0/U").read_bytes(), predict(model, new)
    assert (prediction["U"] == [2, 0, 0]).all()
    assert prediction.warm_start().fields == ["T"]
    assert (new / "0/U").read_bytes() == before


def test_diagnostics_and_spare_copies_are_no_inputs(layered, tmp_path):
    (cases, model), new = layered, slab(tmp_path / "new", 315, layers(10))
    foam(new, "checkMesh", "-writeAllFields", "-time", "0")
    shutil.copy(new / "0/T", new / "0/T_old")
    assert predict(model, new).warnings == []
    assert len(surrogate.train([*cases, new], steps=1).training["cases"]) == 3
