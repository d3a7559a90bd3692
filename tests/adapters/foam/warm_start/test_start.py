import shutil

import numpy as np
import pytest
from small_cases import two_cells
from support import DEMO, append, edit, snapshot, warm, write_foam

import adapters
import surrogate
from adapters import InputError, undo_warm_start
from adapters.foam.warm_start.start import write_start
from openfoam_io.syntax.scanner import Encoding


def test_a_frozen_flow_keeps_its_flux(step):
    (step / "0/phi").write_text("the user's own")
    case = adapters.open_case(step)
    assert write_start(case, {"k": case.field("k")}).removed == []
    assert (step / "0/phi").read_text() == "the user's own"


def test_a_new_time_gets_the_fields_that_the_user_gave(tmp_path):
    case = shutil.copytree(DEMO / "wake", tmp_path / "wake")
    append(case / "system/controlDict", "endTime 300;")
    *_, frame = surrogate.load(DEMO / "wake.model").rollout(adapters.open_case(case), 4)
    for time in ("0", "210"):
        shutil.copy(case / "0/p", case / time / "DT")
    frame.warm_start()
    assert (case / "213/DT").read_bytes() == (case / "0/p").read_bytes()


def test_solver_results_are_never_overwritten(solved_step):
    before = snapshot(solved_step)
    with pytest.raises(InputError, match=r"its own results.*foamListTimes -rm"):
        warm(solved_step)
    assert snapshot(solved_step) == before
    shutil.rmtree(solved_step / "0")
    next(solved_step.glob("[1-9]*")).rename(solved_step / "0")
    with pytest.raises(InputError, match="its own results"):
        warm(solved_step)


def test_start_time_is_followed(solved_step):
    append(solved_step / "system/controlDict", "startFrom startTime; startTime 5;")
    with pytest.raises(
        InputError, match="controlDict: startTime is 5, but the case has no such time"
    ):
        warm(solved_step)
    append(solved_step / "system/controlDict", "startTime 0;")
    results = next(solved_step.glob("[1-9]*"))
    before = snapshot(results)
    _, start = warm(solved_step)
    assert start.time == 0
    assert "may overwrite the later times" in start.warnings[0]
    assert snapshot(results) == before


def test_a_predicted_time_is_not_taken_for_results(step):
    (step / "0").rename(step / "100")
    prediction, start = warm(step)
    assert start.time == 100
    with pytest.raises(InputError, match="has no solver results"):
        surrogate.train([step], steps=1)
    with pytest.raises(InputError, match="holds a prediction"):
        prediction.errors(time=100)


def test_an_old_flux_and_old_time_levels_go_and_come_back(step):
    for name in ("phi", "U_0"):
        write_foam(step / "0" / name, "dictionary", "old;")
    before = snapshot(step)
    assert warm(step)[1].removed == ["U_0"]
    assert b"old;" not in (step / "0/phi").read_bytes()
    warm(step)
    undo_warm_start(step)
    assert snapshot(step) == before


@pytest.mark.parametrize("encoding", [Encoding(True, "<i8", "<f4"), Encoding(True, "<i4", "<f8")])
def test_widths_that_no_header_states_are_kept(tmp_path, encoding):
    two_cells(tmp_path, encoding)
    write_foam(tmp_path / "system/controlDict", "dictionary", "solver incompressibleFluid;")
    text = 'dimensions []; internalField uniform 0; boundaryField { ".*" { type zeroGradient; } }'
    path = write_foam(tmp_path / "0/T.orig", "volScalarField", text)
    edit(path, "ascii;", "binary;")
    edit(path, "arch ", "note ")
    start = write_start(adapters.open_case(tmp_path), {"T": np.array([1.5, 2.5])})
    assert start.solver_command == "foamRun"
    assert (
        b"(" + np.array([1.5, 2.5], encoding.scalar).tobytes() + b")"
        in (tmp_path / "0/T").read_bytes()
    )
