"""A run that blew up is never a result, and a model never writes such fields."""

import shutil

import numpy as np
import pytest
from small_cases import coarse_step, solved_steps, substitute
from support import append, foam

import adapters
import surrogate
from adapters.case.divergence import DivergedError


@pytest.fixture(scope="module")
def crashed(openfoam, tmp_path_factory):
    """SIMPLE without relaxation, written at every iteration up to the crash."""
    case = coarse_step(tmp_path_factory.mktemp("crashed") / "bad", 19)
    relaxation = 'relaxationFactors { equations { U 1; "(k|epsilon)" 1; } }'
    append(case / "system/fvSolution", f"SIMPLE {{ consistent no; }} {relaxation}")
    append(case / "system/controlDict", "writeInterval 1;")
    (case / "log.simpleFoam").write_text(
        foam(case, "sh", "-c", "FOAM_SIGFPE=true simpleFoam 2>&1", check=False)
    )
    return case


def test_no_time_of_a_blow_up_passes_for_a_result(crashed):
    case = adapters.open_case(crashed)
    wild = [time for time in case.times if np.abs(case.field("U", time)).max() > 400]
    assert min(np.abs(case.field("U", time)).max() for time in wild) < 1e4
    for time in wild:
        with pytest.raises(DivergedError, match=f"diverged; at time {time}, U reaches"):
            adapters.summarise(case, time)


def test_the_log_tells_of_a_crash_after_the_last_written_time(crashed, tmp_path):
    early = shutil.copytree(crashed, tmp_path / "a", ignore=shutil.ignore_patterns("[2-9]", "1?"))
    with pytest.raises(DivergedError, match=r"log\.simpleFoam ends with a floating point"):
        adapters.summarise(adapters.open_case(early))


def test_training_leaves_out_a_diverged_run_and_names_it(crashed):
    sound = solved_steps()[:3]
    model = surrogate.train([sound[0], crashed, *sound[1:]], steps=1)
    assert model.training["cases"] == [case.name for case in sound]
    assert model.training["warnings"][0].startswith(f"{crashed} was left out: the run diverged")
    assert model.encoding == surrogate.train(sound, steps=1).encoding
    with pytest.raises(DivergedError):
        surrogate.train([crashed], steps=1)


def test_a_fast_jet_from_a_slow_inlet_is_sound(openfoam, tmp_path):
    case = coarse_step(tmp_path / "nozzle", 1)
    foam(case, "simpleFoam")
    # As if a contraction or a fan lay between the inlet and the flow.
    substitute(case / "system/design", "inletSpeed 1;", "inletSpeed 0.04;")
    assert adapters.summarise(adapters.open_case(case))["flow_rates"]["outlet"] > 0


def test_a_case_that_is_given_twice_counts_once(openfoam, tmp_path):
    cases = solved_steps()
    (tmp_path / "link").symlink_to(cases[3])
    copies = [shutil.copytree(case, tmp_path / f"copy{case.name}") for case in cases[1:]]
    record = surrogate.train([*cases, cases[0], tmp_path / "link", *copies], steps=1).training
    assert sorted(record["cases"]) == [case.name for case in cases]
    assert len(record["held_back"]) == 1
