"""Whatever happens to a command, the user's files end up all old or all new."""

import os
import random
import re
import shutil
import stat
import subprocess
import tempfile
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import pytest
from support import FIELDS, MODEL, ROOT, cli, copy_step, decompose, one_error, python, run, snapshot

import adapters
import surrogate
from adapters import InputError
from adapters.files.output import write_csv
from adapters.foam.writing.transaction import transaction
from openfoam_io.runtime.locks import locked


def case_files(case):
    return {name: x for name, x in snapshot(case).items() if not name.startswith("warmStart")}


def pieces_of(index):
    """Every file that an index leads to. Each must be there."""
    text = index.read_bytes()
    assert text.rstrip().endswith(b"</VTKFile>"), index
    is_index = index.suffix in (".pvd", ".pvtu", ".vtm")
    names = re.findall(r'(?:file|Source)="([^"]+)"', text.decode()) if is_index else []
    return [index, *(piece for name in names for piece in pieces_of(index.parent / name))]


class WarmStart:
    def __init__(self, folder, ranks):
        # OpenFOAM cannot reach the small disk.
        with tempfile.TemporaryDirectory() as scratch:
            made = copy_step(Path(scratch, "step"))
            made = decompose(made, ranks) if ranks > 1 else made
            self.case = shutil.copytree(made, folder / "step")
        self.old, self.words = case_files(self.case), ["warm-start", MODEL, self.case]

    def finished(self):
        self.new = case_files(self.case)
        assert self.new != self.old

    def check(self):
        now = case_files(self.case)
        fields = [name for name in self.new if re.search(rf"0/({'|'.join(FIELDS)})$", name)]
        fields = [name for name in fields if self.new[name] != self.old[name]]
        assert fields
        # A solver stops where a field is missing, so only a whole set must be of one kind.
        if all(name in now for name in fields):
            assert len({now[name] == self.old[name] for name in fields}) == 1
        adapters.open_case(self.case)
        now = case_files(self.case)
        assert now in (self.old, self.new)
        if now == self.new:
            adapters.undo_warm_start(self.case)
            assert case_files(self.case) == self.old


class Predict:
    def __init__(self, folder, ranks):
        self.case, self.out = copy_step(folder / "step"), folder / "out"
        self.old = snapshot(self.case)
        surrogate.load(MODEL).predict(adapters.open_case(self.case)).write_vtk(
            self.out / "step.pvd"
        )
        self.words = ["predict", MODEL, self.case, "-o", self.out, "--openfoam", folder / "copy"]

    def finished(self):
        self.new = snapshot(self.words[-1])
        assert self.new

    def check(self):
        assert len(pieces_of(self.out / "step.pvd")) >= 3
        assert len(pieces_of(self.out / "step.patches.pvd")) >= 5
        assert snapshot(self.case) == self.old
        if (copy := self.words[-1]).exists():
            assert snapshot(copy) == self.new


class Train:
    def __init__(self, folder, ranks):
        self.case = copy_step(folder / "step", solved=True)
        self.model, self.old = Path(shutil.copy(MODEL, folder)), snapshot(self.case)
        self.words = ["train", self.case, "-o", self.model, "--steps", 2]

    def finished(self):
        assert self.model.read_bytes() != MODEL.read_bytes()

    def check(self):
        assert surrogate.load(self.model).fields == FIELDS
        assert snapshot(self.case) == self.old


def reset(folder, original):
    """In place, since the folder may be a mount."""
    for path in folder.iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    shutil.copytree(original, folder, dirs_exist_ok=True)


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize("kind", [WarmStart, Predict, Train])
def test_a_kill_at_a_random_moment(request, tmp_path, kind, ranks):
    for needed in ("mpi", "openfoam") * (ranks > 1):
        request.getfixturevalue(needed)
    folder, kills = tmp_path / "work", request.config.getoption("--kills")
    trial = kind(folder, ranks)
    original = shutil.copytree(folder, tmp_path / "original")

    def killed_at(moment, rank):
        """A launcher ends the other ranks, wherever they are."""
        reset(folder, original)
        arguments = (ROOT / "tests/programs/killed.py", folder, moment, rank, *trial.words)
        return python(*arguments, ranks=ranks, check=moment == 0, timeout=60)

    killed_at(0, 0)
    trial.finished()
    trial.check()
    counts = [int(Path(f"{folder}.{rank}.count").read_text()) for rank in range(ranks)]
    assert counts[0]
    writers = [rank for rank, count in enumerate(counts) if count]
    chance = random.Random(0)
    for rank in islice(cycle(writers), kills or (6 if ranks == 1 else 2)):
        done = killed_at(chance.randint(1, counts[rank]), rank)
        assert Path(f"{folder}.killed").exists(), "the moment of the kill never came"
        assert done.returncode != 0
        assert "foam-surrogate: error" not in done.stderr
        Path(f"{folder}.killed").unlink()
        trial.check()


@pytest.fixture
def small_disk(tmp_path):
    """A file system of 24 MB, as seen through the process that alone has it mounted."""
    (mount := tmp_path / "disk").mkdir()
    script = 'mount -t tmpfs -o size=24m tmpfs "$0" && echo ready && cat'
    command = ["unshare", "-rm", "sh", "-c", script, mount]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    if not shutil.which("unshare"):
        pytest.skip("needs unshare")
    with subprocess.Popen(command, **pipes) as holder:
        if not holder.stdout.readline():
            pytest.skip("needs user namespaces, to mount a small disk")
        yield Path(f"/proc/{holder.pid}/root{mount}")


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize("kind", [WarmStart, Predict, Train])
def test_a_full_disk(request, small_disk, tmp_path, kind, ranks):
    for needed in ("mpi", "openfoam") * (ranks > 1):
        request.getfixturevalue(needed)
    trial, kills = kind(small_disk, ranks), request.config.getoption("--kills")
    original, before = (
        shutil.copytree(small_disk, tmp_path / "original"),
        shutil.disk_usage(small_disk),
    )
    cli(*trial.words, ranks=ranks)
    trial.finished()
    needed = max(before.free - shutil.disk_usage(small_disk).free, 200_000)
    for room in np.linspace(0, needed, (kills or 0) // 10 + 3)[1:-1]:
        reset(small_disk, original)
        (small_disk / "ballast").write_bytes(bytes(shutil.disk_usage(small_disk).free - int(room)))
        done = cli(*trial.words, ranks=ranks, check=False, timeout=60)
        assert "No space left" in one_error(done)
        (small_disk / "ballast").unlink()
        assert not [path for path in small_disk.iterdir() if path.name.startswith(".")]
        trial.check()


def test_any_command_says_that_it_rolled_back(step):
    before = snapshot(step)
    script = (
        "import os, pathlib; from surrogate.cli.main import main; move = pathlib.Path.replace\n"
        "pathlib.Path.replace = lambda a, b: os._exit(9) if b.name == 'k' else move(a, b)\n"
        "main()"
    )
    assert python("-c", script, "warm-start", MODEL, step, check=False).returncode == 9
    assert not (step / "0/p").exists()
    assert "an interrupted command was rolled back" in cli("info", step).stderr
    assert snapshot(step) == before


def test_two_commands_do_not_interleave(step, tmp_path):
    prediction = surrogate.load(MODEL).predict(case := adapters.open_case(step))
    with transaction(step), pytest.raises(InputError, match="another foam-surrogate command"):
        prediction.warm_start()
    with adapters.open_series(tmp_path / "a.pvd", case.ranks) as series:
        series.add(prediction.as_step())
        assert "a.pvd: another" in one_error(
            cli("convert", step, "-o", tmp_path / "a.pvd", check=False)
        )
    assert len(pieces_of(tmp_path / "a.pvd")) == 3


def test_a_lock_is_on_a_file_and_stays_with_a_child_that_outlives_us(step):
    before = snapshot(step)
    with locked(step) as descriptor:
        assert stat.S_ISREG(os.fstat(descriptor).st_mode)
        child = subprocess.Popen(["cat"], stdin=subprocess.PIPE, pass_fds=[descriptor])
    with child:
        adapters.open_case(step)
        with pytest.raises(InputError, match="another foam-surrogate"), transaction(step):
            pass
    adapters.open_case(step)
    assert snapshot(step) == before


def test_a_hard_link_leaves_the_other_case_alone(step, tmp_path):
    run("cp", "-al", step, other := tmp_path / "other")
    before = snapshot(other)
    surrogate.load(MODEL).predict(adapters.open_case(step)).warm_start()
    assert snapshot(other) == before != snapshot(step)


def test_drafts_of_killed_commands_are_removed(tmp_path):
    script = (
        "from pathlib import Path; from adapters.files.output import draft_beside\n"
        "draft_beside(Path('a.csv')).mkdir()"
    )
    python("-c", script, cwd=tmp_path)
    assert len(list(tmp_path.iterdir())) == 1
    write_csv(tmp_path / "a.csv", [{"b": 1}])
    assert list(tmp_path.iterdir()) == [tmp_path / "a.csv"]
