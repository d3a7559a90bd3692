"""Helpers for all tests: running programs with a time-out, and copying and editing cases."""

import functools
import gzip
import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
from forks import forked_python, wait_for_commands

import adapters
import surrogate
from openfoam_io.fields.writer import header
from openfoam_io.syntax.scanner import Encoding

ROOT = Path(__file__).parent.parent
DATA = ROOT / "tests" / "data"
DEMO = Path(surrogate.__file__).parent / "demo_data"
MODEL = DEMO / "step.model"
FIELDS = ["U", "epsilon", "k", "nut", "p"]
MPIEXEC = shutil.which("mpiexec", path=Path(sys.executable).parent) or shutil.which("mpiexec")
WAKE_MODEL = DEMO / "wake.model"


def run(*command, cwd=None, check=True, timeout=300, env=None, **options):
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=timeout,
        stdin=subprocess.DEVNULL,
        env={**os.environ, **(env or {})},
        **options,
    )
    assert done.returncode == 0 or not check, done.stdout[-3000:] + done.stderr[-3000:]
    return done


def python(*arguments, ranks=1, fresh=False, **options):
    """Run Python. Ask for a `fresh` interpreter where starting or importing is what is tested."""
    launcher = [MPIEXEC, "-n", ranks] if ranks > 1 else []
    if fresh or "env" in options or (launcher and not launcher_is_mpich()):
        return run(*launcher, sys.executable, *arguments, **options)
    try:
        return run(*launcher, *forked_python(ranks), *arguments, **options)
    finally:
        wait_for_commands()


@functools.cache
def launcher_is_mpich():
    return "HYDRA" in run(MPIEXEC, "--version", check=False).stdout


def program(name, *arguments, **options):
    """Run a script of tests/programs and return the JSON that it prints."""
    return json.loads(python(ROOT / "tests" / "programs" / name, *arguments, **options).stdout)


def cli(*arguments, **options):
    return python("-m", "surrogate", *arguments, **options)


def cli_json(*arguments, **options):
    return json.loads(cli(*arguments, "--json", **options).stdout)


def foam(case, *command, ranks=0, **options):
    """Run an OpenFOAM program, with OpenFOAM's own mpirun if `ranks` is given."""
    if ranks:
        beside = shutil.which("mpirun", path=Path(shutil.which(command[0])).parent)
        command = (beside or "mpirun", "-np", ranks, *command, "-parallel")
    return run(*command, cwd=case, **options).stdout


def iterations(log):
    assert "solution converged" in log, log[-2000:]
    return log.count("\nTime = ")


def append(path, text):
    """Later entries of a dictionary override earlier ones."""
    path.write_bytes(path.read_bytes() + f"\n{text}\n".encode())


def write_foam(path, kind, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(header(kind, path.name, Encoding()) + text.encode())
    return path


def copy_step(folder, solved=False):
    """The demo's case, which was not among its model's training cases."""
    shutil.copytree(DEMO / "step", folder)
    if not solved:
        for time in folder.glob("[1-9]*"):
            shutil.rmtree(time)
    return folder


def make_family(name, folder, *options):
    """Cases made by the example's own script."""
    python(ROOT / "examples" / "make_family.py", name, folder, *options, timeout=600)
    return sorted(folder.glob(f"{name}*/"))


def decompose(case, parts, *options, method="simple", split=None):
    text = (
        f"numberOfSubdomains {parts}; method {method}; coeffs {{ n {split or f'({parts} 1 1)'}; }}"
    )
    write_foam(case / "system" / "decomposeParDict", "dictionary", text)
    foam(case, "decomposePar", "-force", *options)
    return case


def snapshot(folder):
    """Every file, link and folder, so that a test can tell that nothing changed."""
    return {
        str(path.relative_to(folder)): os.readlink(path)
        if path.is_symlink()
        else path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest()
        for path in folder.rglob("*")
    }


def relative_error(values, expected):
    return np.linalg.norm(np.asarray(values) - expected) / np.linalg.norm(expected)


def read_cells(path, time=None):
    """The cell arrays and the grid that VTK reads from our output, in the order of `cell_id`."""
    import pyvista

    reader = pyvista.get_reader(path)
    if time is not None and path.suffix == ".vtkhdf":
        with h5py.File(path) as file:
            reader.reader.SetStep(list(file["VTKHDF/Steps/Values"]).index(time))
    elif time is not None:
        reader.set_active_time_value(time)
    grid = reader.read()
    grid = grid[0] if isinstance(grid, pyvista.MultiBlock) else grid
    order = np.argsort(grid.cell_data["cell_id"])
    return {name: np.array(grid.cell_data[name])[order] for name in grid.cell_data}, grid


def one_error(done):
    """The single message of a command that failed."""
    assert done.returncode != 0
    assert "Traceback" not in done.stderr, done.stderr
    messages = [line for line in done.stderr.splitlines() if "error" in line.lower()]
    assert len(messages) == 1, done.stderr
    return messages[0]


def edit_field(path, text):
    packed = path.with_suffix(".gz")
    packed.write_bytes(gzip.compress(gzip.decompress(packed.read_bytes()) + text.encode()))


def on_ranks(ranks, folder, model, *cases):
    counts = program("open_and_predict.py", folder / "out.npz", model, *cases, ranks=ranks)
    saved = np.load(folder / "out.npz")
    arrays = [{} for _ in cases]
    for key in saved:
        number, name = key.split(" ", 1)
        arrays[int(number)][name] = saved[key]
    return counts, arrays


def set_condition(case, field, patch, text):
    append(case / "0" / field, f"boundaryField {{ #overwrite {patch} {{ {text} }} }}")


def first_frame(case, model=None):
    return next((model or surrogate.load(WAKE_MODEL)).rollout(adapters.open_case(case)))


def warm(case):
    prediction = surrogate.load(MODEL).predict(adapters.open_case(case))
    return prediction, prediction.warm_start()


def entry(case, file, name):
    """An entry as OpenFOAM itself expands it."""
    return " ".join(foam(case, "foamDictionary", file, "-entry", name, "-value").split())


def edit(path, old, new):
    assert old.encode() in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))
