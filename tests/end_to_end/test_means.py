"""Steady runs that oscillate, whose result is the mean that fieldAverage writes."""

import csv
import shutil

import numpy as np
import pytest
from support import (
    ROOT,
    append,
    cli,
    cli_json,
    decompose,
    edit,
    foam,
    make_family,
    relative_error,
)

import adapters
import surrogate
from openfoam_io.case.force_histories import force_history

END, START = 200, 101
WINDOW = "window 5; windowType approximate;"


def averaging(start, fields="U p", window=""):
    items = " ".join(
        f"{n} {{ mean on; prime2Mean on; base iteration; {window} }}" for n in fields.split()
    )
    entries = (
        f"type fieldAverage; libs (fieldFunctionObjects); timeStart {start}; fields ({items});"
    )
    return f"functions {{ mean {{ {entries} writeControl writeTime; }} }}"


@pytest.fixture(scope="module")
def shedding(openfoam, once):
    """The square of the wake example, which goes on shedding vortices under a steady solver."""

    def solve(folder):
        template = shutil.copytree(ROOT / "examples/wake/template", folder / "template")
        append(template / "system/design", "refinement 0.5;")
        edit(template / "system/fvSchemes", "backward", "steadyState")
        simple = "SIMPLE { consistent yes; residualControl { p 1e-5; } }"
        append(
            template / "system/fvSolution",
            f"{simple} relaxationFactors {{ equations {{ U 0.7; }} }}",
        )
        forces = "type forces; libs (forces); patches (body); CofR (0 0 0); rho rhoInf; rhoInf 1;"
        controls = f"application simpleFoam; deltaT 1; endTime {END}; writeInterval {END};"
        append(template / "system/controlDict", f"{controls} functions {{ f {{ {forces} }} }}")
        append(template / "system/controlDict", averaging(START))
        designs = {f"square{n}": {"system/design:nu": nu} for n, nu in enumerate((0.005, 0.006))}
        surrogate.sweep(template, folder / "cases", designs, cold=True, jobs=1)

    return sorted(once("shedding", solve).glob("cases/square*/"))


def test_forces_are_the_mean_of_the_solvers_history(shedding):
    history = force_history(shedding[0] / "postProcessing/f")[START - 1 :, 1:]
    (row,) = cli_json("forces", shedding[0])["cases"]
    assert row["averaged"] == ["U", "p"]
    assert relative_error(row["forces"]["total"], history.mean(axis=0)) < 1e-5
    assert relative_error(history[-1], history.mean(axis=0)) > 0.01


def test_the_mean_does_not_depend_on_the_partition(mpi, shedding, tmp_path):
    parts = decompose(shutil.copytree(shedding[0], tmp_path / "parts"), 2, "-time", "0:")
    (row,) = cli_json("forces", parts, "--decomposed", ranks=2)["cases"]
    whole = adapters.summarise(adapters.open_case(shedding[0]))
    assert relative_error(row["forces"]["total"], whole["forces"]["total"]) < 1e-9


def test_a_sweep_reports_the_mean(shedding):
    with (shedding[0].parent / "sweep.csv").open() as stream:
        rows = list(csv.DictReader(stream))
    assert [(row["status"], row["averaged"]) for row in rows] == [("averaged", "U; p")] * 2


def test_the_mean_is_learned_and_judged(shedding, tmp_path):
    done = cli("train", *shedding, "-o", path := tmp_path / "square.model", "--steps", 150)
    assert "mean was the result of square0, square1" in done.stdout
    model, case = surrogate.load(path), adapters.open_case(shedding[0])
    assert (model.fields, model.training["warnings"]) == (["U", "p"], [])
    velocity = model.predict(case)["U"]
    error = relative_error(velocity, case.field("UMean"))
    assert error < relative_error(velocity, case.field("U")) / 2

    last = shutil.copytree(shedding[0], tmp_path / "last", ignore=shutil.ignore_patterns("*Mean"))
    report = surrogate.evaluate(model, [case, adapters.open_case(last)])
    assert [row.get("averaged") for row in report["cases"]] == [["U", "p"], None]
    assert report["averaged_errors"]["U"] == pytest.approx(error)
    assert report["other_errors"] == report["cases"][1]["errors"]
    assert "mean of the averaged runs" in cli("evaluate", path, shedding[0], last).stdout

    (row,) = surrogate.evaluate(model, [case], solver=True, starts=["warm"])["cases"]
    assert row["errors"]["U"] == pytest.approx(error, rel=1e-3)


def test_a_mesh_file_is_learned_by_its_mean_too(shedding, tmp_path):
    case = adapters.open_case(shedding[0])
    adapters.convert(case, tmp_path / "square.pvd")
    exported = adapters.open_case(tmp_path / "square.pvd")
    assert exported.solved_fields(END) == ["U", "p"]
    mean = exported.finite_fields(["U"], END)["U"]
    assert relative_error(mean, case.field("UMean")[exported.cell_ids]) < 1e-6


def test_a_transient_keeps_its_frames(shedding, tmp_path):
    path = shutil.copytree(shedding[0], tmp_path / "transient")
    edit(path / "system/fvSchemes", "steadyState", "backward")
    edit(path / "system/controlDict", "simpleFoam", "pimpleFoam")
    case = adapters.open_case(path)
    assert np.array_equal(case.finite_fields(["U"], END)["U"], case.field("U"))


@pytest.mark.parametrize(
    ("controls", "averaged"),
    [
        (averaging(100), None),
        (f"endTime 60; writeInterval 60; {averaging(0)}", None),
        (
            f"endTime 60; writeInterval 60; {averaging(0, window=WINDOW)}",
            ["U", "p"],
        ),
        (f"endTime 60; writeInterval 60; {averaging(55, 'U')}", ["U"]),
    ],
    ids=["converged", "from the start", "over a window", "of U alone"],
)
def test_which_means_count(openfoam, step, controls, averaged):
    append(step / "system/controlDict", controls)
    (step / "log.simpleFoam").write_text(foam(step, "simpleFoam"))
    case = adapters.open_case(step)
    assert "UMean" in case.field_names()
    assert adapters.summarise(case).get("averaged") == averaged


def test_the_car_meshes_and_ends_with_its_means(openfoam, tmp_path):
    (path,) = make_family("car", tmp_path, "-n", 1, "--set", "fineness=0.4", "--mesh-only")
    append(path / "system/fvSolution", "SIMPLE { residualControl { p 1e-12; } }")
    foam(path, "simpleFoam")
    summary = adapters.summarise(adapters.open_case(path))
    history = np.loadtxt(path / "postProcessing/coefficients/0/coefficient.dat")
    assert summary["averaged"] == ["U", "k", "nut", "omega", "p"]
    drag = history[history[:, 0] >= 72, 1].mean()
    assert summary["forces"]["drag_coefficient"] == pytest.approx(drag, rel=1e-4)
