"""Wall fields against OpenFOAM's function objects, and surface models on several ranks."""

import csv
import shutil

import numpy as np
import pytest
import pyvista
from small_cases import solved_steps
from small_surfaces import corners, soup
from support import (
    append,
    cli,
    cli_json,
    edit,
    foam,
    make_family,
    one_error,
    python,
    read_cells,
    relative_error,
    snapshot,
)

import adapters
import surrogate
from adapters.surface import surface_of

FORCES = """f { type forces; libs (forces); patches (wall); CofR (0 0 0); rho rhoInf; rhoInf 1.2; }
s { type wallShearStress; libs (fieldFunctionObjects); }"""


def assert_as_function_objects(case, solver, names):
    """Ours are computed first, since stored ones would be preferred."""
    surface = surface_of(adapters.open_case(case))
    ours = {name: surface.field(name) for name in names}
    foam(case, solver, "-postProcess", "-latestTime", "-funcs", f"({' '.join(names)})")
    solved = adapters.open_case(case)
    for name in names:
        theirs = solved.patch_values(name, solved.field(name), None, predicted=False)
        expected = np.concatenate([theirs[patch] for patch in surface.patch_names])
        assert relative_error(ours[name], expected) < 1e-4


def test_the_shear_stress_under_wall_functions(openfoam, solved_step):
    assert_as_function_objects(solved_step, "simpleFoam", ["wallShearStress"])


@pytest.mark.parametrize("transport", ["const", "sutherland"])
def test_the_heat_flux_and_shear_stress_of_a_gas(openfoam, tmp_path, transport):
    (case,) = make_family("cavity", tmp_path, "-n", 1, "--mesh-only")
    properties = case / "constant/thermophysicalProperties"
    edit(properties, " const;", f" {transport};")
    edit(properties, "Pr 0.71;", "Pr 0.71; As 1.46e-6; Ts 110;")
    append(case / "system/controlDict", "endTime 10; writeInterval 10;")
    foam(case, "buoyantSimpleFoam")
    assert_as_function_objects(case, "buoyantSimpleFoam", ["wallShearStress", "wallHeatFlux"])


def test_forces_on_the_files_that_foam_to_vtk_writes(openfoam, mpi, solved_step):
    append(solved_step / "system/controlDict", f"writePrecision 10; functions {{ {FORCES} }}")
    foam(solved_step, "simpleFoam", "-postProcess", "-latestTime")
    foam(solved_step, "foamToVTK", "-latestTime")
    (log,) = solved_step.glob("postProcessing/f/*/force.dat")
    expected = np.array(log.read_text().splitlines()[-1].split()[1:], float).reshape(3, 3)
    (boundary,) = solved_step.glob("VTK/*/boundary.vtm")
    for ranks in (1, 3):
        report = cli_json("forces", boundary, "--density", 1.2, "--speed", 10, ranks=ranks)
        forces = report["cases"][0]["forces"]
        for name, vector in zip(("total", "pressure", "viscous"), expected, strict=True):
            assert relative_error(forces[name], vector) < 1e-4
        drag = expected[0, 0] / (0.6 * 100 * forces["area"])
        assert forces["drag_coefficient"] == pytest.approx(drag, rel=1e-4)


@pytest.fixture(scope="module")
def model(openfoam, once):
    def train(folder):
        folder.mkdir()
        cli("train", *solved_steps(), "--surface", "--steps", 200, "-o", folder / "walls.model")

    return once("surface model", train) / "walls.model"


@pytest.fixture
def drawing(tmp_path):
    """The walls of the steps as a CAD program might save them, with another span."""
    walls = adapters.open_case(solved_steps()[0]).walls
    mesh = pyvista.PolyData.from_regular_faces(walls.points, walls.vertices.reshape(-1, 4))
    soup(corners(mesh) * [1, 1, 500]).save(path := tmp_path / "walls.stl")
    return path


def test_a_case_and_its_stl_give_the_solvers_forces_on_any_ranks(mpi, model, drawing, tmp_path):
    case = solved_steps()[3]
    expected = adapters.summarise(adapters.open_case(case))["forces"]
    for source, options in ((case, []), (drawing, ["--condition", "inlet.U.x=16"])):
        fields = []
        for ranks in (1, 3):
            out, table = tmp_path / f"out{ranks}", tmp_path / "forces.csv"
            done = cli("predict", model, source, *options, "-o", out, "--csv", table, ranks=ranks)
            assert "Cd " in done.stdout
            (row,) = csv.DictReader(table.read_text().splitlines())
            for name in ("pressure", "viscous"):
                assert float(row[f"forces.{name}.x"]) == pytest.approx(expected[name][0], rel=0.2)
            for name in ("speed", "area"):
                assert float(row[f"forces.{name}"]) == pytest.approx(expected[name], rel=1e-3)
            fields.append(read_cells(out / f"{source.stem}.pvd")[0])
        for name in ("p", "wallShearStress"):
            assert relative_error(fields[1][name], fields[0][name]) < 1e-5


def test_an_stl_needs_the_speed_that_varied(mpi, model, drawing, tmp_path):
    done = cli("predict", model, drawing, "-o", tmp_path, check=False, ranks=2)
    assert one_error(done).endswith("add --condition inlet.U.x=VALUE")


def test_evaluate_scores_the_walls(model, tmp_path):
    result = cli_json("evaluate", model, solved_steps()[3], "-o", tmp_path / "report.html")
    assert set(result["errors"]) == {"p", "wallShearStress"}
    assert max(result["errors"].values()) < 0.2
    assert "<img" in (tmp_path / "report.html").read_text()


def test_a_solver_cannot_start_from_walls(model, tmp_path):
    case = shutil.copytree(solved_steps()[3], tmp_path / "case")
    before = snapshot(case)
    for command, *options in (
        ["warm-start"],
        ["evaluate", "--solver"],
        ["predict", "--openfoam", tmp_path / "new"],
    ):
        assert "surface model" in one_error(cli(command, model, case, *options, check=False))
    assert snapshot(case) == before


def test_training_on_shared_cases_with_chosen_patches(openfoam, mpi, tmp_path):
    script = """if True:
        import sys, adapters, surrogate
        options = dict(surface=True, patches=["floor"], steps=5, shard_from=1)
        model = surrogate.train(sys.argv[2:], ranks := adapters.world(), **options)
        ranks.on_root(lambda: model.save(sys.argv[1]))"""
    (program := tmp_path / "train.py").write_text(script)
    python(program, tmp_path / "floor.model", *solved_steps()[:3], ranks=3)
    prediction = surrogate.load(tmp_path / "floor.model").predict(
        case := adapters.open_case(solved_steps()[1])
    )
    assert len(prediction["p"]) == case.info()["patches"]["floor"]["faces"]
    assert prediction.summary()["forces"]["patches"] == ["floor"]
