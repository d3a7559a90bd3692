"""What counts as a converged run, and that a warm one ends where a cold one does."""

import shutil

import pytest
import warm as tutorials
from preparing import prepare
from small_cases import control
from support import (
    DEMO,
    MODEL,
    append,
    cli,
    copy_step,
    entry,
    foam,
    iterations,
    make_family,
    relative_error,
    warm,
)

import adapters
import surrogate
from adapters import InputError, warm_start_status
from adapters.foam.flow.reference import Reference
from adapters.foam.running import settling
from adapters.foam.running.agreement import ColdRun
from adapters.foam.running.runs import Run, run_solver
from adapters.foam.running.settling import Baseline, Continuation
from adapters.foam.warm_start.start import write_start
from openfoam_io import Layout

DUCT = "compressible/rhoSimpleFoam/angledDuctExplicitFixedCoeff"
RESIDUAL = "type equationInitialResidual; fields (p); value 0.1; mode minimum;"
LIMIT = "type maxDuration; duration 3;"
TRIGGERS, WAITS = "satisfiedAction setTrigger; trigger 1;", "controlMode trigger; triggerStart 1;"


def solved_fields(path):
    case = adapters.open_case(path)
    return {name: case.field(name) for name in case.solved_fields(case.times[-1])}


def unstable(case):
    factors = 'relaxationFactors { equations { U 1; ".*" 1; } }'
    append(case / "system/fvSolution", f"SIMPLE {{ consistent no; }} {factors}")
    return case


@pytest.mark.parametrize(
    ("functions", "converged"),
    [
        ("age { type age; libs (fieldFunctionObjects); schemesField k; tolerance 1; }", False),
        (control("a", RESIDUAL), True),
        (control("a", LIMIT), False),
        (control("a", RESIDUAL, TRIGGERS) + control("b", LIMIT, WAITS), True),
        (control("a", LIMIT, TRIGGERS) + control("b", LIMIT, WAITS), False),
    ],
    ids=["age", "criterion", "time limit", "criterion then time limit", "two time limits"],
)
def test_only_a_criterion_shows_convergence(openfoam, step, functions, converged):
    append(step / "system/controlDict", f"endTime 40; functions {{ {functions} }}")
    append(step / "system/fvSolution", "solvers { age { solver PBiCGStab; preconditioner DILU; } }")
    run = run_solver(Layout(step))
    assert (run.converged, run.failure) == (converged, None)
    assert run.iterations < 40 or "converged in" in (step / "log.solver").read_text()


def test_a_crash_is_named_and_spares_the_other_cases(openfoam, step, tmp_path):
    bad = unstable(copy_step(tmp_path / "bad"))
    done = cli("evaluate", MODEL, bad, step, "--solver", "--starts", "warm", check=False)
    assert done.returncode == 1
    assert "floating point exception at time" in done.stderr.splitlines()[-1]
    assert done.stdout.startswith("Wall time")
    assert done.stdout.splitlines()[2].startswith(str(step))


@pytest.fixture(scope="module")
def duct(openfoam, tmp_path_factory):
    """Unsolved and solved. Its only source holds 350 K, and its density is relaxed by 0.01."""
    fresh = prepare(DUCT, tmp_path_factory.mktemp("duct"), 500)
    append(fresh / "system/controlDict", "writePrecision 12;")
    solved = shutil.copytree(fresh, fresh.with_name("solved"))
    return fresh, solved, iterations(foam(solved, "rhoSimpleFoam"))


def outlet_temperature(path):
    return adapters.summarise(adapters.open_case(path))["averages"]["outlet"]["T"]


def test_stored_patch_values_fit_the_start(duct, tmp_path):
    case = shutil.copytree(duct[0], tmp_path / "duct")
    write_start(adapters.open_case(case), solved_fields(duct[1]))
    assert entry(case, "0/T", "boundaryField.outlet.inletValue") == "uniform 293"
    assert entry(case, "0/T", "boundaryField.inlet.value") == "uniform 293"
    foam(case, "rhoSimpleFoam")
    assert outlet_temperature(case) == pytest.approx(outlet_temperature(duct[1]), abs=0.1)


def test_a_predicted_case_has_the_wall_functions_of_its_fields(duct, tmp_path):
    fields, case = solved_fields(duct[1]), adapters.open_case(duct[0])
    prediction = surrogate.Prediction(case, case.times[0], fields, [])
    assert prediction.write_openfoam(tmp_path / "out") == []
    ours, theirs = (
        adapters.open_case(path).patch_values("alphat", fields["alphat"], None, False)["walls"]
        for path in (tmp_path / "out", duct[1])
    )
    assert relative_error(ours, theirs) < 0.01


def test_a_run_that_meets_its_criteria_too_early_goes_on(duct, tmp_path):
    case, cold = (shutil.copytree(path, tmp_path / path.name) for path in duct[:2])
    baseline = ColdRun(Continuation(adapters.open_case(cold), Reference()), duct[2]).baseline
    fields = solved_fields(duct[1])
    write_start(adapters.open_case(case), fields | {"T": fields["T"] * 0.9})
    append(
        case / "system/fvSolution", 'SIMPLE { residualControl { "(p|U|e)" 1; U 1e-2; e 1e-2; } }'
    )
    settings = {path: path.read_bytes() for path in case.glob("system/*")}
    first = run_solver(Layout(case))
    assert first.converged
    assert abs(outlet_temperature(case) - 350) > 0.3
    run = Continuation(adapters.open_case(case), Reference()).settle(first, baseline)
    assert run.converged
    assert outlet_temperature(case) == pytest.approx(350, abs=0.1)
    assert Layout(case).times[-1] == run.iterations == len(run.residuals["e"])
    assert {path: path.read_bytes() for path in case.glob("system/*")} == settings


def test_a_run_that_never_settles_is_not_converged(openfoam, solved_step, monkeypatch):
    monkeypatch.setattr(settling, "_STILL", 0)
    first = Run(1, 0.0, True, None)
    extra = "type yPlus; libs (fieldFunctionObjects); writeControl timeStep; writeInterval 2;"
    append(solved_step / "system/controlDict", f"functions {{ y {{ {extra} }} }}")
    going_on = Continuation(adapters.open_case(solved_step), Reference())
    run = going_on.settle(first, Baseline(5, {}))
    assert (run.converged, run.iterations) == (False, 11)
    assert "U" in run.unsettled


def test_a_start_that_ends_elsewhere_saves_nothing(openfoam, step, monkeypatch):
    def astray(prediction):
        schemes = "divSchemes { div(phi,U) bounded Gauss upwind; }"
        append(prediction.case.path / "system/fvSchemes", schemes)
        return write_start(prediction.case, dict(prediction))

    monkeypatch.setattr(surrogate.Prediction, "warm_start", astray)
    cases = [adapters.open_case(step)]
    (row,) = surrogate.evaluate(surrogate.load(MODEL), cases, solver=True, starts=["warm"])["cases"]
    assert row["warm"]["iterations"] < row["cold"]["iterations"]
    assert row["warm"]["ends_elsewhere"]
    assert row["saving"] < 1
    assert row["warm"]["total_seconds"] > row["warm"]["seconds"] + row["warm"]["start_up_seconds"]


def test_a_heated_wall_gets_the_pressure_gradient_that_holds_it(solved_family, tmp_path):
    solved = solved_family("cavity")[0]
    (path,) = make_family("cavity", tmp_path / "new", "-n", 1, "--mesh-only")
    for _ in range(2):
        write_start(adapters.open_case(path), solved_fields(solved))
    assert (path / "0/p_rgh").read_text().count("gradient") == 3
    assert run_solver(Layout(path)).residuals["Ux"][0] < 2e-3


def test_a_pattern_among_the_patches_does_not_hide_the_internal_field(openfoam, step):
    append(step / "0/nut", 'boundaryField { ".*" { type calculated; value $internalField; } }')
    warm(step)
    assert entry(step, "0/nut", "boundaryField").count("nonuniform") == 0


def test_a_renumbered_warm_start_is_still_a_prediction(openfoam, step, tmp_path):
    warm(step)
    plain = copy_step(tmp_path / "plain")
    for case in (step, plain):
        foam(case, "renumberMesh", "-overwrite")
    assert warm_start_status(step).in_place
    model, cases = surrogate.load(MODEL), [adapters.open_case(step)]
    (row,) = surrogate.evaluate(model, cases, solver=True, starts=["warm"])["cases"]
    assert row["cold"]["iterations"] == iterations(foam(plain, "simpleFoam"))
    append(step / "0/U", "boundaryField { inlet { value uniform (9 0 0); } }")
    with pytest.raises(InputError, match="has changed since the warm start"):
        surrogate.evaluate(model, [adapters.open_case(step)], solver=True, force=True)


@pytest.mark.parametrize(("style", "name"), [("fixed", "213.00"), ("scientific", "2.13e+02")])
def test_a_new_time_is_named_as_the_solver_names_it(openfoam, tmp_path, style, name):
    case = shutil.copytree(DEMO / "wake", tmp_path / "wake")
    append(case / "system/controlDict", f"timeFormat {style}; timePrecision 2; endTime 213.2;")
    *_, frame = surrogate.load(DEMO / "wake.model").rollout(adapters.open_case(case), 4)
    assert frame.warm_start().time.name == name
    assert "\nEnd" in foam(case, "pimpleFoam")


@pytest.mark.usefixtures("brief_training")
def test_a_sweep_of_a_tutorial_ends_as_near_its_limit_as_cold_runs(openfoam, tmp_path):
    (result,) = tutorials.compare("heatedDuct", tmp_path, (0, 1, 0.4))
    assert tutorials.worse_outputs(result) == []
    assert result["apart"]["T at openings"] < 0.002
