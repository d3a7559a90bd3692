import sys

import pytest

from adapters.foam.running.runs import mpirun_for


@pytest.mark.parametrize(
    ("installed", "expected"),
    [
        (["venv", "system", "mpi", "openfoam"], "openfoam"),
        (["venv", "system", "mpi"], "mpi"),
        (["venv", "system"], "system"),
        (["venv"], "venv"),
    ],
)
def test_openfoam_gets_the_mpirun_of_its_own_mpi(tmp_path, monkeypatch, installed, expected):
    for prefix in installed:
        (tmp_path / prefix / "bin").mkdir(parents=True)
        (tmp_path / prefix / "bin/mpirun").touch(0o755)
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "venv"))
    monkeypatch.setenv("PATH", f"{tmp_path}/venv/bin:{tmp_path}/system/bin")
    monkeypatch.setenv("MPI_ARCH_PATH", str(tmp_path / "mpi"))
    launcher = mpirun_for(str(tmp_path / "openfoam/bin/simpleFoam"))
    assert launcher == str(tmp_path / expected / "bin/mpirun")
