import shutil

import numpy as np
import pytest
import pyvista
from support import (
    DATA,
    DEMO,
    ROOT,
    WAKE_MODEL,
    append,
    cli,
    cli_json,
    decompose,
    first_frame,
    foam,
    program,
    python,
    read_cells,
    relative_error,
    snapshot,
)

import adapters
import surrogate
from adapters import InputError


@pytest.mark.parametrize("ranks", [1, 2, 3])
def test_predict_continues_the_case_on_any_ranks(mpi, wake, tmp_path, ranks):
    before, solved = snapshot(wake), adapters.open_case(DEMO / "wake")
    cli("predict", WAKE_MODEL, wake, "-o", tmp_path, "--steps", 12, ranks=ranks)
    assert snapshot(wake) == before
    times = pyvista.get_reader(tmp_path / "wake.pvd").time_values
    assert times == [*solved.times[-10:], solved.times[-1] + 0.75, solved.times[-1] + 1.5]
    frames = list(surrogate.load(WAKE_MODEL).rollout(adapters.open_case(wake), steps=12))
    assert (
        relative_error(read_cells(tmp_path / "wake.pvd", times[-1])[0]["U"], frames[-1]["U"]) < 1e-5
    )
    assert relative_error(frames[9]["U"], solved.field("U")) < 0.01
    assert not pyvista.read(tmp_path / "wake.patches.pvd")[0]["body"]["U"].any()


def test_evaluate_shows_the_simple_forecasts():
    report = cli_json("evaluate", WAKE_MODEL, DEMO / "wake")
    errors = [report[method]["U"] for method in ("transfer", "errors", "last_frame")]
    assert errors == sorted(errors)
    assert report["errors"]["U"] < 0.006
    assert 0 < report["dmd"]["U"] < report["last_frame"]["U"]


@pytest.mark.parametrize("parts", [0, 2])
def test_the_solver_goes_on_from_a_predicted_time(openfoam, mpi, wake, parts):
    solved = adapters.open_case(DEMO / "wake")
    append(wake / "system/controlDict", f"endTime {solved.times[-4]};")
    if parts:
        decompose(wake, parts, "-time", "0:")
    last = wake / ("processor0" if parts else "") / str(solved.times[-11])
    shutil.copy(next(last.glob("U*")), last / "U_0")
    before = snapshot(wake)
    report = cli_json("warm-start", WAKE_MODEL, wake, "--steps", 5, ranks=3)
    assert report["time"] == solved.times[-6]
    names = sorted(
        path.name.removesuffix(".gz") for path in last.with_name(str(solved.times[-6])).iterdir()
    )
    assert names == ["U", "p", "phi"]
    with pytest.raises(InputError, match="undo that first"):
        first_frame(wake).warm_start()

    running = shutil.copytree(wake, wake.with_name("running"))
    foam(running, "pimpleFoam", ranks=parts)
    continued = adapters.open_case(running)
    assert continued.times[-1] == solved.times[-4]
    assert (
        relative_error(
            continued.field("U"), solved.field("U", solved.times[-4])[continued.cell_ids]
        )
        < 0.01
    )
    cli("warm-start", wake, "--undo")
    assert snapshot(wake) == before


def travelling_waves(folder, speed):
    """A 3-D series of VTK files, with a fraction that stays within 0 and 1."""
    grid = pyvista.ImageData(dimensions=(17, 9, 9), spacing=(0.4, 0.2, 0.2))
    folder.mkdir()
    for step in range(1, 25):
        wave = np.sin(grid.cell_centers().points[:, 0] - speed * step)
        grid.cell_data["alpha"] = (0.5 + 0.6 * wave).clip(0, 1)
        grid.save(folder / f"{step}.vti")
    sets = "".join(f'<DataSet timestep="{step}" file="{step}.vti"/>' for step in range(1, 25))
    (folder / "waves.pvd").write_text(f"<VTKFile><Collection>{sets}</Collection></VTKFile>")
    return folder / "waves.pvd"


@pytest.mark.parametrize("shard_from", [0, 10**9])
def test_training_picks_bcat_in_three_dimensions_on_ranks(mpi, tmp_path, shard_from):
    cases = [travelling_waves(tmp_path / str(speed), speed) for speed in (0.5, 0.6, 0.7, 0.55)]
    assert program("train_briefly.py", tmp_path / "m.model", shard_from, 100, *cases[:3], ranks=2)
    model, unseen = surrogate.load(tmp_path / "m.model"), adapters.open_case(cases[3])
    assert (model.architecture, len(model.spline_grid.shape)) == ("bcat", 3)
    report = surrogate.evaluate(model, [unseen], steps=4)
    assert report["errors"]["alpha"] < report["last_frame"]["alpha"] / 3
    assert all(0 <= f["alpha"].min() <= f["alpha"].max() <= 1 for f in model.rollout(unseen))


def test_train_from_the_command_line(tmp_path):
    report = cli_json("train", DEMO / "wake", "-o", tmp_path / "m.model", "--steps", 5)
    assert (report["architecture"], report["fields"]) == ("bcat", ["U", "p"])


def test_import(wake, tmp_path):
    (spec := tmp_path / "spec.toml").write_text('outputs = [{name = "U", components = 2}, "p"]')
    cli("import", DATA / "bcat.weights.safetensors", "--spec", spec, "-o", tmp_path / "m.model")
    frame = first_frame(wake, surrogate.load(tmp_path / "m.model"))
    assert frame["U"][:, :2].std() > 0
    assert not frame["U"][:, 2].any()


def test_the_animation_example(tmp_path):
    from PIL import Image

    python(ROOT / "examples/wake/animate.py", WAKE_MODEL, DEMO / "wake", tmp_path / "wake.gif", 3)
    assert Image.open(tmp_path / "wake.gif").n_frames == 3


def test_an_output_is_neither_its_own_input_nor_taken_for_results(tmp_path):
    series = travelling_waves(tmp_path / "in", 0.5)
    model, before = surrogate.train([series], steps=1), snapshot(series.parent)
    model.save(tmp_path / "m.model")
    done = cli("predict", tmp_path / "m.model", series, "-o", series.parent, check=False)
    assert "is the input, which is never replaced" in done.stderr
    assert snapshot(series.parent) == before
    cli("predict", tmp_path / "m.model", series, "-o", tmp_path, "--steps", 20)
    with pytest.raises(InputError, match="holds a prediction"):
        surrogate.evaluate(model, [adapters.open_case(tmp_path / "waves.pvd")])


def test_a_reconstructed_prediction_is_still_one(openfoam, wake):
    append(wake / "system/controlDict", "endTime 999;")
    time = first_frame(decompose(wake, 2, "-time", "0:")).warm_start().time
    foam(wake, "reconstructPar", "-latestTime")
    assert adapters.open_case(wake, decomposed=False).holds_prediction(time)
