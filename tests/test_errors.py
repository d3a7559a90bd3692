"""Bad input ends every rank with one message, and leaves the case as it was."""

import shutil

import pytest
from support import (
    DATA,
    MODEL,
    append,
    cli,
    copy_step,
    decompose,
    one_error,
    program,
    python,
    snapshot,
)
from test_warm_start import edit

import adapters
import surrogate
from adapters import InputError


def cut_off(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("processor2/constant/polyMesh/points", cut_off, "cut off"),
        ("processor1/constant/polyMesh/owner", lambda path: path.unlink(), "is missing"),
        ("processor1/0/epsilon", cut_off, "cut off"),
        ("processor2/0/U", lambda path: path.unlink(), "is missing"),
        ("processor1", shutil.rmtree, "is missing"),
    ],
)
def test_damage_that_one_rank_finds(openfoam, mpi, step, name, damage, cause):
    damage(decompose(step, 3) / name)
    before = snapshot(step)
    message = one_error(cli("warm-start", MODEL, step, ranks=3, check=False, timeout=60))
    assert f"{step / name}: " in message
    assert cause in message
    assert snapshot(step) == before


def test_every_rank_raises_the_same_error_and_can_go_on(mpi):
    assert program("failing_rank.py", ranks=3, timeout=60) == [["some/file: is broken"] * 3] * 3


def test_a_usage_error_is_printed_once(mpi):
    assert "Missing" in one_error(cli("train", ranks=3, check=False))


def test_a_launcher_of_another_mpi_is_detected(mpi, step):
    done = cli("warm-start", MODEL, step, env={"OMPI_COMM_WORLD_SIZE": "4"}, check=False)
    assert "it started 4 processes" in one_error(done)


def test_a_wrong_model_under_mpirun(mpi, step, tmp_path):
    cut_off(broken := shutil.copy(MODEL, tmp_path / "cut.model") and tmp_path / "cut.model")
    done = cli("predict", broken, step, "-o", tmp_path / "out", ranks=2, check=False, timeout=60)
    assert f"{broken}: is not a model file, or is cut off" in one_error(done)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (MODEL.read_bytes()[:-1] + b"\x01", "does not match its checksum"),
        (MODEL.read_bytes().replace(b'format\\": 1', b'format\\": 9'), "has format 9"),
        ((DATA / "transolver.weights.safetensors").read_bytes(), "bare weights"),
        (b"", "not a model file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damaged_foreign_and_newer_models(tmp_path, content, cause):
    (tmp_path / "m").write_bytes(content)
    with pytest.raises(InputError, match=f"m: .*{cause}"):
        surrogate.load(tmp_path / "m")


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("0/p", "[0 2 -2", "[1 -1 -2", r"p has dimensions \[1 -1 -2"),
        (
            "constant/turbulenceProperties",
            "kEpsilon",
            "realizableKE",
            "is realizableKE, but was kEpsilon",
        ),
        ("constant/transportProperties", "1.5e-05", "1e-3", "nu is 0.001, but was always 1.5e-05"),
        ("0/U", "($inletSpeed 0 0)", "(90 0 0)", "is 90, but was 1"),
        ("0/U", "($inletSpeed 0 0)", '(#calc "f()" 0 0)', "U: boundaryField/inlet/value cannot be"),
    ],
)
def test_a_case_that_the_model_does_not_fit(step, file, old, new, cause):
    edit(step / file, old, new)
    with pytest.raises(InputError, match=cause):
        surrogate.load(MODEL).predict(adapters.open_case(step))


def test_near_the_range_warns_and_force_overrides(step):
    model = surrogate.load(MODEL)
    assert model.predict(adapters.open_case(step)).warnings == []
    append(step / "system/design", "inletSpeed 26;")
    assert "inlet.U.x is 26" in model.predict(adapters.open_case(step)).warnings[0]
    append(step / "system/design", "inletSpeed 90;")
    assert "inlet.U.x is 90" in model.predict(adapters.open_case(step), force=True).warnings[0]


def test_a_condition_that_was_learned_as_a_logarithm_must_be_positive(step):
    edit(step / "0/U", "($inletSpeed 0 0)", "(-1 0 0)")
    with pytest.raises(InputError, match=r"inlet\.U\.x is -1, but .* only values above 0"):
        surrogate.load(MODEL).predict(adapters.open_case(step), force=True)


def test_outputs_never_replace_each_other_or_other_files(step, tmp_path):
    twin = copy_step(tmp_path / "other" / "step")
    assert "same name" in one_error(cli("predict", MODEL, step, twin, "-o", tmp_path, check=False))
    done = cli("train", step, "-o", step / "0" / "U", check=False)
    assert "exists and is not a model file" in one_error(done)


def test_serial_use_needs_no_mpi_library(step):
    script = "import sys; sys.modules['mpi4py'] = None; from surrogate.cli.main import main; main()"
    assert "Wrote U" in python("-c", script, "warm-start", MODEL, step).stdout
