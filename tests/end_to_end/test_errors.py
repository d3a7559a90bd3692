"""Bad input ends every rank with one message, and leaves the case as it was."""

import shutil

import pytest
from support import MODEL, cli, copy_step, decompose, one_error, program, python, snapshot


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


def test_outputs_never_replace_each_other_or_other_files(step, tmp_path):
    twin = copy_step(tmp_path / "other" / "step")
    assert "same name" in one_error(cli("predict", MODEL, step, twin, "-o", tmp_path, check=False))
    done = cli("train", step, "-o", step / "0" / "U", check=False)
    assert "exists and is not a model file" in one_error(done)


def test_serial_use_needs_no_mpi_library(step):
    script = "import sys; sys.modules['mpi4py'] = None; from surrogate.cli.main import main; main()"
    assert "Wrote U" in python("-c", script, "warm-start", MODEL, step, fresh=True).stdout
