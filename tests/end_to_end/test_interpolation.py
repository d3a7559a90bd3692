"""Interpolation of OpenFOAM cases, on any ranks and decomposition."""

import shutil

import pytest
from small_cases import coarse_step, solved_steps
from support import (
    append,
    cli,
    cli_json,
    decompose,
    foam,
    iterations,
    on_ranks,
    one_error,
    relative_error,
)

import adapters
import surrogate


@pytest.fixture(scope="module")
def stored(openfoam, tmp_path_factory):
    path = tmp_path_factory.mktemp("interpolation") / "m.model"
    surrogate.train(solved_steps(), architecture="interpolation").save(path)
    return path


@pytest.fixture(scope="module")
def unseen(openfoam, tmp_path_factory):
    case = coarse_step(tmp_path_factory.mktemp("unseen") / "case", 17)
    return case, iterations(foam(case, "simpleFoam"))


def test_it_gives_the_solvers_flow_and_a_warm_start(stored, unseen, tmp_path):
    model, solved, new = surrogate.load(stored), adapters.open_case(unseen[0]), tmp_path / "new"
    prediction = model.predict(solved)
    assert prediction.errors()["U"] < 1e-3
    forces = (x["forces"]["total"] for x in (prediction.summary(), adapters.summarise(solved)))
    assert relative_error(*forces) < 5e-3
    model.start_prediction(coarse_step(new, 17)).warm_start()
    assert iterations(foam(new, "simpleFoam")) < unseen[1] / 3


def test_ranks_and_decompositions_change_nothing(mpi, stored, unseen, tmp_path):
    cases = list(solved_steps())
    split = decompose(shutil.copytree(unseen[0], tmp_path / "split"), 3, "-time", "0:")
    shutil.rmtree(split / "constant/polyMesh")
    # Fewer small cases than ranks are shared among the ranks, and more go whole to one.
    for name, some in (("all", cases), ("one", cases[:1])):
        cli("train", *some, "-o", tmp_path / name, "--architecture", "interpolation", ranks=2)
    expected = surrogate.load(stored).predict(adapters.open_case(unseen[0]))
    for arrays in on_ranks(2, tmp_path, tmp_path / "all", unseen[0], split)[1]:
        for name, values in expected.items():
            assert relative_error(arrays[f"predicted {name}"], values) < 1e-5
    assert (
        max(surrogate.load(tmp_path / "one").score(adapters.open_case(cases[0])).errors.values())
        < 1e-9
    )


def test_baselines_do_not_depend_on_the_ranks(mpi, unseen, solved_step, tmp_path):
    surrogate.train(solved_steps()[2:6], steps=1).save(path := tmp_path / "m.model")
    cases = [unseen[0], solved_step]
    serial = surrogate.evaluate(surrogate.load(path), map(adapters.open_case, cases), force=True)
    parallel = cli_json("evaluate", path, *cases, "--force", ranks=2)
    same, other = serial["cases"]
    assert same["interpolation"]["U"] < same["nearest_case"]["U"] / 10
    assert "interpolation" not in other
    for one, two in zip(serial["cases"], parallel["cases"], strict=True):
        for key in ("mean_field", "nearest_case"):
            assert two[key] == pytest.approx(one[key], rel=1e-5)


def test_another_mesh_is_refused_on_every_rank(mpi, stored, step):
    done = cli("warm-start", stored, step, "--force", ranks=2, check=False)
    assert "has another mesh than the cases of" in one_error(done)


def test_walls_that_move_are_interpolated_too(openfoam, tmp_path):
    cases = [coarse_step(tmp_path / str(angle), 15) for angle in range(4)]
    for angle, case in enumerate(cases):
        append(case / "system/design", f"roofAngle {angle};")
        foam(case, "blockMesh")
        foam(case, "simpleFoam")
    model = surrogate.train(cases, architecture="interpolation", surface=True)
    assert model.training["validation_errors"]["wallShearStress"] < 0.02
