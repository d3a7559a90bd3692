"""The manual's commands run as they are written, but for smaller numbers."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from forks import forked_python
from small_cases import coarse_step, solved_steps
from support import DEMO, MPIEXEC, ROOT, append, launcher_is_mpich, python, run

import adapters
from surrogate.cli.main import app

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SMALLER = {
    r"(wake\.model) --minutes \d+": r"\1 --steps 10",
    r"--minutes \d+": "--steps 60",
    r"-n [14]0\b": "-n 2",
    "--steps 200": "--steps 2",
    "--until 300": "--until 215",
    "wake runs/wakes": "wake runs/wakes --set frames=11 refinement=0.5",
    "^mpirun": MPIEXEC or "mpirun",
    "^python examples": f"{sys.executable} {ROOT}/examples",
}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def commands(page):
    """Without the benchmarks, which take long, and `make`, which is running this."""
    lines = "".join(blocks(page, "sh")).splitlines()
    return [line for line in lines if not line.startswith(("make ", "python benchmarks/"))]


@pytest.fixture
def workspace(openfoam, mpi, tmp_path):
    """The cases that the manual takes for granted."""
    *cases, unseen, last = solved_steps()
    for number, case in enumerate([*cases, last]):
        shutil.copytree(case, tmp_path / f"runs/train/step{number:02}")
    shutil.copytree(unseen, tmp_path / "runs/unseen/step00")
    coarse_step(tmp_path / "runs/new", 15)
    shutil.copytree(DEMO / "wake", tmp_path / "runs/wake")
    append(tmp_path / "runs/wake/system/controlDict", "endTime 300;")
    coarse_step(tmp_path / "step", 15)
    shutil.rmtree(tmp_path / "step/constant/polyMesh")
    return tmp_path


def add_what_is_given(page, workspace):
    """The page's table, and the models that it uses without training them itself."""
    for table in blocks(page, "csv"):
        (workspace / "designs.csv").write_text(table)
    for name in ("step.model", "wake.model"):
        if not any(f"-o {name}" in line for line in commands(page)):
            shutil.copy(DEMO / name, workspace)


def run_commands(page, workspace):
    add_what_is_given(page, workspace)
    program = shlex.join([*forked_python(2), "-m", "surrogate"])
    if page.stem == "README" or not launcher_is_mpich():
        program = shlex.quote(str(Path(sys.executable).with_name("foam-surrogate")))
    for written in commands(page):
        line = written
        for pattern, smaller in SMALLER.items():
            line = re.sub(pattern, smaller, line)
        printed = run("bash", "-c", line.replace("foam-surrogate ", f"{program} "), cwd=workspace)
        if "foam-surrogate " in written:
            assert re.search("Wrote|Next", printed.stdout), written


@pytest.mark.parametrize(
    "page", [p for p in PAGES[1:] if commands(p) and p.stem != "performance"], ids=lambda p: p.name
)
def test_commands(workspace, page):
    run_commands(page, workspace)


def test_the_commands_and_the_python_of_the_readme(workspace):
    run_commands(PAGES[0], workspace)
    adapters.undo_warm_start(workspace / "runs/new")
    assert not adapters.warm_start_status(workspace / "runs/new").in_place
    python("-c", blocks(PAGES[0], "python")[0], cwd=workspace)
    assert (workspace / "out/new.pvd").exists()
    assert adapters.warm_start_status(workspace / "runs/new").in_place


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_slurm_script_is_the_tested_one():
    assert blocks(ROOT / "docs/clusters.md", "bash") == [(ROOT / "examples/job.slurm").read_text()]


def test_every_command_has_an_example_that_parses():
    from typer.main import get_command

    for name, command in get_command(app).commands.items():
        example = command.help.partition("Example: ")[2].partition("&&")[0]
        words = shlex.split(example.partition(f"foam-surrogate {name}")[2])
        assert words
        command.make_context(name, words)
