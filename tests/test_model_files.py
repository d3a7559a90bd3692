"""What a model file holds, and that those of earlier releases predict as they did."""

import shutil

import numpy as np
import pytest
from small_cases import coarse_step, solved_steps, with_mapped_inlet
from support import DATA, DEMO, append, foam, relative_error

import adapters
import surrogate
from surrogate.inputs.features import cell_features
from surrogate.inputs.shape import shape_numbers
from surrogate.models import sources
from surrogate.models.model_file import read_model
from surrogate.workflows.evaluate.nearest import nearest_solved


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("name", ["step", "wake"])
def test_older_models_predict_as_their_release_did(name, version, step, tmp_path):
    path, released = DATA / f"{name}.format{version}.model", DATA / "released_predictions.npz"
    assert read_model(path)[1]["format"] == version
    assert surrogate.load(path).training == read_model(path)[1]["training"]
    surrogate.load(path).save(tmp_path / "again.model")
    for model in map(surrogate.load, (path, tmp_path / "again.model")):
        if name == "wake":
            *_, prediction = model.rollout(adapters.open_case(DEMO / "wake"), 3)
        else:
            case = with_mapped_inlet(shutil.copytree(step, tmp_path / "a", dirs_exist_ok=True))
            prediction = model.predict(adapters.open_case(case), force=True)
        for field, values in prediction.items():
            expected = np.load(released)[f"{name}.format{version} {field}"]
            assert relative_error(values[::40], expected) < 1e-4


def test_a_mapped_inlet_is_an_inlet(step):
    plain = adapters.open_case(DEMO / "step")
    mapped = adapters.open_case(with_mapped_inlet(step))
    assert shape_numbers(mapped) == shape_numbers(plain)
    distances = [cell_features(case)["opening_distance"] for case in (plain, mapped)]
    assert np.array_equal(*distances)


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


def test_cases_on_another_disk_are_found_from_the_new_case(tmp_path):
    (tmp_path / "runs/train/a").mkdir(parents=True)
    record = {"sources": {str(tmp_path / "runs/train" / name): [1.0] for name in "ab"}}
    stored = sources.for_file(record, "/another-disk/m.model")
    assert list(stored["sources"]) == ["train/a", "train/b"]
    assert tmp_path / "runs/train/a" in sources.places("train/a", tmp_path / "runs/unseen/c")
