"""Other ways to be installed and started: a wheel, Open MPI, Slurm's script, and a solver."""

import os
import shutil
import sys
import sysconfig
import tempfile
from pathlib import Path

import pytest
from support import (
    DEMO,
    MODEL,
    MPIEXEC,
    ROOT,
    append,
    cli,
    decompose,
    edit,
    foam,
    one_error,
    program,
    python,
    read_cells,
    relative_error,
    run,
    snapshot,
)

import adapters
import surrogate
from adapters.parallel.ranks import available_cores


def test_a_wheel_runs_the_demo_outside_the_checkout(tmp_path):
    options = ("-q", "--no-deps", "--no-index")
    python("-m", "pip", "wheel", *options, "--no-build-isolation", "-w", tmp_path, ROOT)
    (wheel,), site = tmp_path.glob("*.whl"), tmp_path / "site"
    python("-m", "pip", "install", *options, "--no-compile", "--target", site, wheel)
    assert snapshot(site / "surrogate/demo_data") == snapshot(DEMO)
    # As where nothing is writable, numba finds no folder for its cache.
    for package in [path for path in site.rglob("*") if (path / "__init__.py").exists()]:
        (package / "__pycache__").touch()
    environment = {"PYTHONPATH": str(site), "XDG_CACHE_HOME": os.devnull, "PMI_SIZE": "1"}
    script = "import surrogate.cli.main as m; print(m.__file__); m.main()"
    printed = python("-c", script, "demo", cwd=tmp_path, env=environment).stdout
    assert printed.startswith(str(site))
    assert (tmp_path / "demo-output/wake.png").exists()


def test_open_mpi(mpi, open_mpi, step, tmp_path):
    command = (*open_mpi, "-n", 2, sys.executable, "-m", "surrogate", "predict", MODEL, step)
    command += ("-o", tmp_path / "out")
    if "MPICH" in python("-c", "from mpi4py import MPI; print(MPI.Get_library_version())").stdout:
        assert "MPI4PY_LIBMPI=libmpi.so.40" in run(*command, check=False, timeout=60).stderr
        assert not (tmp_path / "out").exists()
    run(*command, env={"MPI4PY_LIBMPI": "libmpi.so.40"}, timeout=60)
    assert len(list(tmp_path.rglob("cells_*.vtu"))) == 2
    expected = surrogate.load(MODEL).predict(adapters.open_case(step))["U"]
    assert relative_error(read_cells(tmp_path / "out/step.pvd")[0]["U"], expected) < 1e-5


def test_srun_without_an_mpi_plugin_is_detected(mpi, step):
    before, tasks = snapshot(step), {"SLURM_STEP_NUM_TASKS": "4"}
    assert "--mpi=pmix" in one_error(cli("warm-start", MODEL, step, env=tasks, check=False))
    assert snapshot(step) == before
    assert "cells" in cli("info", step, env=tasks | {"SLURM_PTY_PORT": "1"}).stdout


def test_mpi_is_asked_where_the_launcher_tells_no_size(mpi):
    """As under PALS with a rank a node."""
    hidden = ("env", "-u", "MPI_LOCALNRANKS", "PALS_RANKID=0", "PALS_LOCAL_SIZE=1")
    script = "import adapters; print(adapters.world().size, end='')"
    command = (MPIEXEC, "-pmi-port", "-n", 2, *hidden, sys.executable, "-c", script)
    assert run(*command, timeout=60).stdout == "22"


def test_a_child_job_has_the_users_settings_and_all_cores(open_mpi, tmp_path):
    settings = {"OMPI_MCA_btl": "self,vader", "HYDRA_IFACE": "lo", "MPIR_CVAR_NOLOCAL": "1"}
    report = f"echo $OMPI_COMM_WORLD_SIZE ${' $'.join(settings)} $(env -u OMP_NUM_THREADS nproc)"
    script = (
        "import os, sys, pathlib; from adapters.foam.running.processes import Processes\n"
        "if os.environ['OMPI_COMM_WORLD_RANK'] == '0':\n"
        "    Processes().run(sys.argv[1:], pathlib.Path(), pathlib.Path('log'))"
    )
    outer = (*open_mpi, "--bind-to", "core:overload-allowed", "-n", 2, sys.executable, "-c", script)
    run(*outer, *open_mpi, "-n", 1, "sh", "-c", report, cwd=tmp_path, env=settings, timeout=60)
    *printed, cores = (tmp_path / "log").read_text().split()
    assert printed == ["1", *settings.values()]
    assert int(cores) >= len(available_cores())


def test_ranks_that_work_alone_keep_their_gpus(mpi):
    first, second = program("gpus.py", ranks=2, timeout=120)
    assert (first["two GPUs, never together"], second["two GPUs, never together"]) == (
        [0, 80],
        [1, 80],
    )
    assert (first["two GPUs"], second["two GPUs"]) == ([0, 80], [1, 80])
    assert first["a GPU a task"] == second["a GPU a task"] == [0, 80]
    assert first["one GPU"] == second["one GPU"] == [0, 40]


@pytest.mark.alone
def test_the_slurm_script_with_another_launcher(mpi, openfoam, step):
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    environment = {"LAUNCH": f"{MPIEXEC} -n 2", "PATH": path}
    run("bash", ROOT / "examples/job.slurm", MODEL, decompose(step, 2), env=environment)
    assert 0 < adapters.open_case(step).times[-1] < 120
    assert "forces.total.x" in (step / "forces.csv").read_text()


@pytest.fixture(scope="module")
def ordinary_user():
    """A home folder, and the options that run a program as a user who is not root."""
    with tempfile.TemporaryDirectory() as name:
        (home := Path(name)).chmod(0o777)
        options = {"env": {"HOME": name, "PATH": f"{name}:{os.environ['PATH']}"}}
        start = sys.executable
        if os.geteuid() == 0:
            options |= {"user": 65534, "group": 65534, "extra_groups": []}
        if os.geteuid() == 0 and Path(sys.base_prefix).is_relative_to(Path.home()):
            # That user needs a Python outside root's home.
            unused = shutil.ignore_patterns("site-packages", "test", "config-*", "include")
            copy = shutil.copytree(sys.base_prefix, home / "python", symlinks=True, ignore=unused)
            paths = f"PYTHONPATH={ROOT}:{sysconfig.get_path('purelib')} LD_LIBRARY_PATH={copy}/lib"
            start = f"env {paths} {copy}/bin/python3"
        (command := home / "foam-surrogate").write_text(f'#!/bin/sh\n{start} -m surrogate "$@"\n')
        command.chmod(0o755)
        probe = "foam-surrogate --help && pimpleFoam -help"
        if run("sh", "-c", probe, cwd=home, check=False, **options).returncode:
            pytest.skip("OpenFOAM makes no calls for root, and no other user can read this tree")
        yield home, options


@pytest.mark.parametrize(("parts", "master"), [(0, "true"), (2, "true"), (2, "false")])
def test_a_running_solver_calls_us(openfoam, ordinary_user, parts, master):
    home, as_user = ordinary_user
    case = shutil.copytree(DEMO / "wake", home / f"{parts}{master}" / "wake")
    shutil.copy(DEMO / "wake.model", case)
    edit(Path(shutil.copy(ROOT / "examples/forecast", case / "system")), "true", master)
    end = adapters.open_case(case).times[-1] + 0.75
    append(case / "system/controlDict", f'endTime {end}; functions {{ #include "forecast" }}')
    if parts:
        decompose(case, parts, "-time", "0:")
    run("chmod", "-R", "a+rwX", case.parent)
    assert foam(case, "pimpleFoam", ranks=parts, **as_user).count("Wrote forecast/wake.pvd") == 1
    forecast = adapters.open_case(case / "forecast/wake.pvd")
    assert (forecast.times[0], len(forecast.times)) == (end + 0.75, 20)
