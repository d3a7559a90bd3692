import os
import sys
from importlib import metadata

import pytest

from adapters.parallel import launcher
from adapters.parallel.launcher import Launch

STEP_OF_4 = {"SLURM_STEP_NUM_TASKS": "4", "SLURM_STEP_TASKS_PER_NODE": "1(x2),2"}
FROM_A_SHELL = STEP_OF_4 | {"SLURM_PTY_PORT": "1", "PMIX_RANK": "0", "SLURM_PROCID": "0"}


@pytest.mark.parametrize(
    ("environment", "terminal", "expected"),
    [
        (FROM_A_SHELL, False, Launch(4)),
        (FROM_A_SHELL, True, None),
        (FROM_A_SHELL | {"PMI_SIZE": "4"}, True, None),
        (FROM_A_SHELL | {"PMI_SIZE": "2", "MPI_LOCALNRANKS": "2"}, True, Launch(2, 0, 2)),
        (STEP_OF_4 | {"SLURM_NODEID": "2", "SLURM_LOCALID": "1"}, False, Launch(4, 1, 2)),
        ({"PALS_RANKID": "0", "PALS_LOCAL_SIZE": "4"}, False, Launch(None, 0, 4)),
        ({"PMIX_RANK": "3"}, False, Launch(None, rank=3)),
        ({"SLURM_NTASKS": "4", "SLURM_PROCID": "0"}, False, None),
    ],
)
def test_launchers_are_recognised(monkeypatch, environment, terminal, expected):
    monkeypatch.setattr(os, "environ", environment)
    monkeypatch.setattr(launcher, "_has_terminal", lambda _: terminal)
    assert launcher.launch() == expected


def test_only_the_wheels_own_mpiexec_is_offered(monkeypatch, tmp_path):
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(sys, "path", [str(tmp_path)])
    assert launcher.wheel_mpiexec() is None
    (wheel := tmp_path / "mpich-5.dist-info").mkdir()
    (wheel / "RECORD").write_text("mpiexec,,\n")
    (tmp_path / "mpiexec").touch()
    metadata.MetadataPathFinder().invalidate_caches()
    assert launcher.wheel_mpiexec() == str(tmp_path / "mpiexec")
    os.environ["MPI4PY_LIBMPI"] = "libmpi.so.40"
    assert launcher.wheel_mpiexec() is None
