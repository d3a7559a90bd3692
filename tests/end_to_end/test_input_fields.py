"""Given fields and boundary profiles that differ between OpenFOAM cases become inputs unasked."""

import shutil

import numpy as np
import pytest
import pyvista
from small_cases import listed, slab
from support import (
    append,
    cli,
    cli_json,
    decompose,
    foam,
    on_ranks,
    one_error,
    relative_error,
    write_foam,
)

import adapters
import surrogate
from adapters import InputError

pytestmark = pytest.mark.usefixtures("openfoam")


def layers(left):
    return listed(np.tile(np.where(np.arange(20) < 10, left, 1.0), 4))


def wall(values):
    return f"type fixedValue; value {listed(values)};"


def unsolved(case):
    shutil.rmtree(case / "2")
    return case


@pytest.fixture(scope="module")
def layered(openfoam, tmp_path_factory):
    """Only the conductivity tells these cases apart, and one has it uniform."""
    folder = tmp_path_factory.mktemp("layered")
    fields = [*map(layers, (0.1, 0.2, 0.5, 2, 5, 10)), "uniform 1"]
    cases = [slab(folder / str(number), 310, field) for number, field in enumerate(fields)]
    model = surrogate.train(cases, steps=120)
    model.save(folder / "m.model")
    return cases, surrogate.load(folder / "m.model")


def test_a_conductivity_is_found_and_learned(layered, tmp_path):
    (cases, model), new = layered, slab(tmp_path / "new", 310, layers(3.3))
    assert (list(model.training_range.inputs), model.fields) == (["DT"], ["T"])
    assert model.training["warnings"] == []
    (row,) = cli_json("evaluate", model.name, new)["cases"]
    # The uniform case's temperatures are 50% off.
    assert row["errors"]["T"] < 0.2
    assert model.score(adapters.open_case(cases[-1])).errors["T"] < 0.2

    before = (unsolved(new) / "0/DT").read_bytes()
    assert model.start_prediction(new).warm_start().fields == ["T"]
    assert (new / "0/DT").read_bytes() == before


def test_a_field_that_only_old_results_hold_is_missing(layered, tmp_path):
    new = shutil.copytree(layered[0][0], tmp_path / "new")
    (new / "0/DT").rename(new / "2/DT")
    with pytest.raises(InputError, match="has no field DT, which is an input of"):
        layered[1].predict(adapters.open_case(new), force=True)


def test_a_solved_field_cannot_be_named_but_a_calculated_one_can(layered, tmp_path):
    cases = [shutil.copytree(case, tmp_path / case.name) for case in layered[0][:2]]
    for case, left in zip(cases, (2, 3), strict=True):
        text = f"""dimensions [0 1 0 0 0 0 0]; internalField {layers(left)}; boundaryField {{
            ".*" {{ type calculated; value uniform 0; }} defaultFaces {{ type empty; }} }}"""
        write_foam(case / "constant/sdf", "volScalarField", text)
        shutil.copy(case / "constant/sdf", case / "0/depth")
    assert list(surrogate.train(cases, steps=1).training_range.inputs) == ["DT", "sdf"]
    assert "depth" in surrogate.train(cases, steps=1, inputs=["depth"]).training_range.inputs
    with pytest.raises(InputError, match="T is solved for"):
        surrogate.train(cases, steps=1, inputs=["T"], fields=["DT"])


def test_a_profile_is_found_and_learned(tmp_path):
    def heated(first, second):
        values = 310 + np.array([first, second, -second, -first])
        return slab(tmp_path / f"at{first}_{second}", 0, wall=wall(values))

    cases = [heated(*pair) for pair in [(0, 0), (8, 8), (-8, 8), (8, -8), (-8, -8), (8, 0)]]
    model = surrogate.train(cases, steps=120)
    assert list(model.training_range.inputs) == ["hot.T"]
    new, flat = adapters.open_case(heated(-6, 2)), adapters.open_case(cases[0])
    errors = [
        relative_error(model.predict(c)["T"] - 300, new.field("T") - 300) for c in (new, flat)
    ]
    assert errors[0] < errors[1] / 2
    with pytest.raises(InputError, match=r"hot\.T departs from its mean by -?50"):
        model.predict(adapters.open_case(heated(50, 0)))


def test_one_linear_solve_carries_boundary_values_as_the_solver_does(tmp_path):
    profile = np.array([318, 306, 309, 307])
    uneven, even = (
        adapters.open_case(slab(tmp_path / name, 0, wall=wall(values)))
        for name, values in {"uneven": profile, "even": [310] * 4}.items()
    )
    carried = uneven.physics.carried("T", np.ones(80), patch="hot")
    assert carried == pytest.approx(uneven.field("T") - even.field("T"), abs=1e-4)
    assert even.physics.carried("T", np.ones(80), patch="hot") is None

    smooth = listed(np.tile(np.linspace(1, 3, 20), 4))
    heated = slab(tmp_path / "flux", 0, smooth, wall="type fixedGradient; gradient uniform 5;")
    case = adapters.open_case(heated)
    carried = case.physics.carried("T", case.field("DT", 0))
    assert carried == pytest.approx(case.field("T") - 300, rel=2e-3)


def test_a_frozen_flow_is_an_input_and_is_copied(tmp_path):
    def carried(shear):
        case = slab(tmp_path / str(shear), 310, None)
        rows = " ".join(f"({2 + shear * (row // 20 - 1.5)} 0 0)" for row in range(80))
        text = f"""dimensions [0 1 -1 0 0 0 0]; internalField nonuniform List<vector> 80 ({rows});
            boundaryField {{ ".*" {{ type zeroGradient; }} defaultFaces {{ type empty; }} }}"""
        write_foam(case / "0/U", "volVectorField", text)
        append(case / "system/fvSchemes", "divSchemes { default Gauss upwind; }")
        append(case / "system/fvSolution", "solvers { T { solver PBiCG; preconditioner DILU; } }")
        foam(case, "scalarTransportFoam")
        return case

    model = surrogate.train([carried(-1), carried(1)], steps=1)
    assert (list(model.training_range.inputs), model.fields) == (["U"], ["T"])
    result = surrogate.evaluate(model, [adapters.open_case(path := carried(0.5))])
    assert list(result["mean_field"]) == list(result["errors"])
    new = adapters.open_case(unsolved(path))
    assert (model.predict(new)["U"] == new.field("U")).all()


def test_predictions_do_not_depend_on_the_ranks(mpi, tmp_path):
    def made(seed):
        random = np.random.default_rng(seed)
        case = slab(
            tmp_path / str(seed),
            0,
            listed(np.exp(4 * random.random(80))),
            wall=wall(310 + random.random(4)),
        )
        folder = case / "constant/boundaryData/cold"
        (folder / "0").mkdir(parents=True)
        (folder / "points").write_text("3((1 0 0) (1 1 0) (1 0.3 1))")
        (folder / "0/T").write_text("3({} {} {})".format(*300 + random.random(3)))
        return case

    cases, file = [made(seed) for seed in range(2)], tmp_path / "m.model"
    surrogate.train(cases, steps=2).save(file)
    model = surrogate.load(file)
    assert set(model.training_range.inputs) == {"DT", "hot.T", "cold.T.boundaryData"}
    serial = model.predict(adapters.open_case(cases[0]))["T"]
    decompose(cases[0], 2, "-time", "0:", split="(1 2 1)")
    (found,) = on_ranks(3, tmp_path, file, cases[0])[1]
    assert relative_error(found["predicted T"] - serial.mean(), serial - serial.mean()) < 1e-5


def test_mesh_files_on_ranks(mpi, tmp_path):
    paths, file = [tmp_path / f"{number}.vti" for number in range(3)], tmp_path / "m.model"
    for number, path in enumerate(paths):
        image = pyvista.ImageData(dimensions=(7, 6, 5))
        image.cell_data["K"] = np.random.default_rng(number).random((120, 6))
        image.cell_data["p"] = image.cell_data["K"].sum(axis=1)
        image.save(path)
    cli("train", *paths, "--inputs", "K", "--steps", 2, "-o", file, ranks=2)
    serial = surrogate.load(file).predict(adapters.open_case(paths[0]))["p"]
    (found,) = on_ranks(3, tmp_path, file, paths[0])[1]
    assert relative_error(found["predicted p"], serial) < 1e-5

    image.cell_data["K"][-1, 2] = np.nan
    image.save(path)
    done = cli("predict", file, path, "-o", tmp_path / "out", ranks=2, check=False)
    assert "2.vti: the input K is NaN or infinite in 1 of" in one_error(done)
