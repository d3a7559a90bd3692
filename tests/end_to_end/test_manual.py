"""The manual's commands run as they are written, but for smaller numbers."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from support import DEMO, MPIEXEC, ROOT, append, copy_step, python, run

from surrogate.cli.main import app

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SMALLER = {
    r"--minutes \d+": "--minutes 0.02",
    r"-n [14]0\b": "-n 2",
    "--steps 200": "--steps 2",
    "--until 300": "--until 215",
    "wake runs/wakes": "wake runs/wakes --set frames=11 refinement=0.5",
    "^mpirun": MPIEXEC or "mpirun",
    "^python examples": f"{sys.executable} {ROOT}/examples",
    "foam-surrogate": str(Path(sys.executable).with_name("foam-surrogate")),
}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def commands(page):
    """Without the benchmarks, which take long, and `make`, which is running this."""
    lines = "".join(blocks(page, "sh")).splitlines()
    return [line for line in lines if not line.startswith(("make ", "python benchmarks/"))]


@pytest.fixture
def workspace(mpi, family, tmp_path):
    """What the manual takes for granted."""
    for case in family[:2]:
        shutil.copytree(case, tmp_path / "runs/train" / case.name)
    copy_step(tmp_path / "runs/unseen/step00", solved=True)
    copy_step(tmp_path / "runs/new")
    shutil.copytree(DEMO / "wake", tmp_path / "runs/wake")
    append(tmp_path / "runs/wake/system/controlDict", "endTime 300;")
    shutil.copytree(ROOT / "examples/step/template", tmp_path / "step")
    (tmp_path / "designs.csv").write_text(blocks(ROOT / "docs/driving.md", "csv")[0])
    return tmp_path


def with_trained_models(folder):
    """A second of training gives no model that the next command could use."""
    for name in ("step.model", "wake.model"):
        shutil.copy(DEMO / name, folder)
    return folder


@pytest.mark.parametrize(
    "page", [p for p in PAGES if commands(p) and p.stem != "performance"], ids=lambda p: p.name
)
def test_commands(workspace, page):
    for line in commands(page):
        for pattern, smaller in SMALLER.items():
            line = re.sub(pattern, smaller, line)
        printed = run("bash", "-c", line, cwd=with_trained_models(workspace)).stdout
        if "foam-surrogate" in line:
            assert re.search("Wrote|Next", printed), line


def test_the_python_of_the_readme(workspace):
    python("-c", blocks(ROOT / "README.md", "python")[0], cwd=with_trained_models(workspace))
    assert (workspace / "out/new.pvd").exists()
    assert (workspace / "runs/new/warmStart.backup").exists()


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
