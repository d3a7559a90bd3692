import fcntl
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import settings
from support import DEMO, MPIEXEC, ROOT, copy_step, edit, foam, make_family, write_foam

import adapters

FAMILIES = {
    "step": ("-n", 9, "--seed", 5),
    "mixer": ("-n", 5),
    "cavity": ("-n", 4),
    "airfoil": ("-n", 1),
}

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--no-skips", action="store_true", help="fail tests that lack OpenFOAM, MPI or ParaView"
    )
    parser.addoption("--kills", type=int, help="how often to kill each command in test_harm.py")


def pytest_itemcollected(item):
    # The tests' convention: OpenFOAM runs on as many ranks as the case has `parts`.
    if hasattr(item, "callspec") and item.callspec.params.get("parts"):
        item.add_marker(pytest.mark.alone)


def pytest_collection_modifyitems(items):
    """Long tests come before short ones, so that the workers arrive at those `alone` together."""
    items.sort(key=lambda item: (is_alone(item), "end_to_end" not in item.path.parts))


def is_alone(item):
    return item.get_closest_marker("alone") is not None


def run_folder(config):
    """The temporary folder that all of xdist's workers have in common, or None without xdist."""
    return Path(config.option.basetemp).parent if hasattr(config, "workerinput") else None


@contextmanager
def holding(path, kind=fcntl.LOCK_EX):
    with open(path, "w") as lock:
        fcntl.flock(lock, kind)
        yield


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """While a test runs `alone`, the other workers wait."""
    if (folder := run_folder(item.config)) is None:
        return (yield)
    with holding(folder / "cores.lock", fcntl.LOCK_EX if is_alone(item) else fcntl.LOCK_SH):
        return (yield)


def require(request, is_present, what):
    if not is_present:
        (pytest.fail if request.config.getoption("--no-skips") else pytest.skip)(f"needs {what}")


@pytest.fixture(scope="session")
def openfoam(request):
    require(request, shutil.which("simpleFoam") and "WM_PROJECT_DIR" in os.environ, "OpenFOAM")


@pytest.fixture(scope="session")
def mpi(request):
    loads = subprocess.run([sys.executable, "-c", "from mpi4py import MPI"], timeout=60)
    require(request, MPIEXEC and loads.returncode == 0, "MPI")


@pytest.fixture(scope="session")
def open_mpi(request):
    require(request, launcher := shutil.which("mpirun.openmpi"), "Debian's Open MPI")
    return launcher, "--allow-run-as-root", "--oversubscribe"


@pytest.fixture(scope="session")
def pvpython(request):
    require(request, shutil.which("pvpython"), "ParaView's pvpython")
    return shutil.which("pvpython")


@pytest.fixture(scope="session")
def shared_cases():
    folder = ROOT.parent / "shared" / "cases"
    if not folder.is_dir():
        pytest.skip("other people's files, which are not part of the project, are not in ../shared")
    return folder


@pytest.fixture
def step(tmp_path):
    return copy_step(tmp_path / "step")


@pytest.fixture
def solved_step(tmp_path):
    return copy_step(tmp_path / "solved", solved=True)


@pytest.fixture(scope="session")
def once(request, tmp_path_factory):
    """`once(name, make)` is a folder that `make` fills once in a run. Tests must not change it."""
    common = run_folder(request.config) or tmp_path_factory.getbasetemp()

    def made(name, make):
        folder, done = common / name, common / f"{name}.done"
        with holding(common / f"{name}.lock"):
            if not done.exists():
                shutil.rmtree(folder, ignore_errors=True)
                make(folder)
                done.touch()
        return folder

    return made


@pytest.fixture(scope="session")
def solved_family(openfoam, once):
    """`solved_family(name)` lists the solved cases of an example, which tests must not change."""

    def cases(name):
        folder = once(f"{name}s", lambda folder: make_family(name, folder, *FAMILIES[name]))
        return sorted(folder.glob(f"{name}*/"))

    return cases


@pytest.fixture(scope="session")
def family(solved_family):
    return solved_family("step")


@pytest.fixture(scope="session")
def snappy(openfoam, once):
    """A sphere cut into a box: refined, snapped and layered, so with all kinds of polyhedra."""

    def mesh(case):
        shutil.copytree(ROOT / "examples" / "step" / "template" / "system", case / "system")
        for name in ("blockMeshDict", "snappyHexMeshDict"):
            text = (ROOT / "tests/data/sphere" / name).read_text()
            write_foam(case / "system" / name, "dictionary", text)
        foam(case, "blockMesh")
        foam(case, "snappyHexMesh", "-overwrite")
        (case / "0").mkdir(exist_ok=True)
        foam(case, "postProcess", "-funcs", "(writeCellCentres writeCellVolumes)")

    return once("sphere", mesh)


@pytest.fixture
def template(tmp_path):
    """The example step with a quarter of its cells."""
    path = shutil.copytree(ROOT / "examples/step/template", tmp_path / "template")
    blocks = path / "system/blockMeshDict"
    for old, new in (("nInlet      32", "nInlet 16"), ("0.00125", "0.0025"), ("(120 ", "(60 ")):
        edit(blocks, old, new)
    return path


@pytest.fixture
def brief_training(monkeypatch):
    """A sweep in this process trains for a moment, and not for its usual seconds."""
    monkeypatch.setattr("surrogate.workflows.sweep.schedule._LEAST_SECONDS", 0.1)


@pytest.fixture
def wake(tmp_path):
    """The demo's case as a user has it, after ten written times."""
    case = shutil.copytree(DEMO / "wake", tmp_path / "wake")
    for time in adapters.open_case(case).times[-10:]:
        shutil.rmtree(case / str(time))
    return case
