"""What a model file holds, and that those of earlier releases predict as they did."""

import shutil

from small_cases import coarse_step, solved_steps
from support import append, foam

import adapters
import surrogate
from surrogate.workflows.evaluate.nearest import nearest_solved


def test_a_model_file_finds_its_cases_and_names_no_folder(openfoam, tmp_path):
    project = tmp_path / "secret project"
    cases = [shutil.copytree(case, project / "runs" / case.name) for case in solved_steps()[:3]]
    short = coarse_step(tmp_path / "short", 20)
    append(short / "system/controlDict", "endTime 9; writeInterval 9;")
    foam(short, "simpleFoam")
    short.rename(project / "runs/short")
    surrogate.train(cases[:1] + cases[2:], steps=1).save(project / "base.model")
    base = surrogate.load(project / "base.model")
    model = surrogate.train([*cases[1:], project / "runs/short"], steps=1, base=base)
    assert len(model.training["warnings"]) == 2
    (project / "models").mkdir()
    model.save(project / "models/m.model")
    assert b"secret" not in (project / "models/m.model").read_bytes()

    moved = project.rename(tmp_path / "moved")
    surrogate.load(moved / "models/m.model").save(moved / "copy.model")
    new = adapters.open_case(coarse_step(tmp_path / "new", 13.6))
    for path in ("models/m.model", "copy.model"):
        assert nearest_solved(surrogate.load(moved / path), new, None) == moved / "runs/u14"
