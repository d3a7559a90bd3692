"""Interpolation on mesh files, whose exact fields are known."""

import numpy as np
import pytest
import pyvista
from small_meshes import plate

import adapters
import surrogate
from adapters import InputError
from surrogate.steady.interpolation import advice, training

RATES = np.linspace(1, 3, 9)


def interpolation(meshes, **options):
    return surrogate.train(meshes, architecture="interpolation", **options)


def error(model, mesh, **options):
    return model.score(adapters.open_case(mesh), **options).errors["c"]


@pytest.fixture(scope="module")
def model():
    return interpolation([plate(rate) for rate in RATES])


def test_an_unseen_case_is_met_closely_also_after_saving(model, tmp_path):
    model.save(tmp_path / "m.model")
    assert (
        error(surrogate.load(tmp_path / "m.model"), plate(1.6)) == error(model, plate(1.6)) < 1e-4
    )


def test_a_case_is_left_out_for_its_error_and_still_counts(tmp_path):
    paths = [tmp_path / f"{number}.vtu" for number in range(5)]
    for path, rate in zip(paths, RATES[::2], strict=True):
        plate(rate).save(path)
    model = interpolation(paths)
    assert (model.training["held_back"], len(model.training["cases"])) == (["2"], 5)
    without = error(interpolation(paths[:2] + paths[3:]), paths[2])
    assert model.training["validation_errors"]["c"] == pytest.approx(without, rel=0.01)
    assert error(model, paths[2]) < without / 100


def test_moved_points_are_a_parameter():
    model = interpolation([plate(2, bulge) for bulge in np.linspace(-0.1, 0.1, 7)])
    # The outline is the same in all of them, so no shape number tells them apart.
    assert error(model, plate(2, 0.05)) < 1e-4


def test_points_that_moved_in_a_new_way_are_refused(model):
    with pytest.raises(InputError, match="the mesh differs in a way"):
        error(model, plate(2, 0.1))
    assert model.predict(adapters.open_case(plate(2, 0.1)), force=True).outside_range


def test_another_mesh_is_refused_even_by_force(model):
    with pytest.raises(InputError, match=r"another mesh .* 60 cells or points, not 48"):
        error(model, plate(2, cells=(10, 6)), force=True)
    with pytest.raises(InputError, match="joined or numbered otherwise"):
        error(model, plate(2, cells=(6, 8)), force=True)
    with pytest.raises(InputError, match="another mesh"):
        interpolation([plate(1), plate(2), plate(3, cells=(6, 8))])


def test_point_data_need_the_same_numbers_for_the_points():
    def on_points(rate, order=slice(None)):
        grid = plate(rate)
        numbers = np.arange(grid.n_points)[order]
        cells = {pyvista.CellType.QUAD: numbers[grid.cell_connectivity.reshape(-1, 4)]}
        mesh = pyvista.UnstructuredGrid(cells, grid.points[order])
        mesh.point_data["c"], mesh.field_data["rate"] = np.sin(rate * mesh.points[:, 0]), [rate]
        return mesh

    model = interpolation([on_points(rate) for rate in RATES])
    assert error(model, on_points(1.6)) < 1e-4
    with pytest.raises(InputError, match="numbered otherwise"):
        error(model, on_points(1.6, np.r_[1, 0, 2:63]))


def test_too_much_is_refused_at_the_first_case(monkeypatch, tmp_path):
    with pytest.raises(InputError, match="at most 2,000"):
        interpolation([plate(1)] * 2001)
    monkeypatch.setattr(training, "MOST_VALUES", 100)
    with pytest.raises(InputError, match="3 such cases hold 144 values"):
        interpolation([plate(1), tmp_path / "unread.vtu", tmp_path / "unread.vtu"])


def test_it_grows_only_with_its_old_cases(tmp_path):
    paths = [tmp_path / f"{number}.vtu" for number in range(4)]
    for path, rate in zip(paths, RATES, strict=False):
        plate(rate).save(path)
    base = interpolation(paths[:3])
    assert len(surrogate.train(paths, base=base).solved) == 4
    with pytest.raises(InputError, match=r"give its cases again beside the new ones: 0, 1$"):
        surrogate.train(paths[2:], base=base)


def test_it_has_no_slices(model):
    with pytest.raises(InputError, match="--slices does not apply"):
        model.predict(adapters.open_case(plate(2)), slices=True)


def test_training_a_network_says_when_interpolation_wins():
    def codes(meshes):
        return [warning.code for warning in surrogate.train(meshes, steps=2).training["warnings"]]

    assert "interpolation-wins" in codes([plate(rate) for rate in RATES])
    mixed = [plate(rate, cells=(8, 6 + number % 2)) for number, rate in enumerate(RATES)]
    assert "interpolation-wins" not in codes(mixed)


def test_a_better_network_gets_no_advice():
    class Job:
        def warn(self, code, text):
            said.append(text)

    said = []
    advice.advise_interpolation(Job(), {3: {"c": 0.02}}, {3: {"c": 0.01}})
    assert not said
    advice.advise_interpolation(Job(), {3: {"c": 0.02}}, {3: {"c": 0.06}})
    assert "3.0 times" in said[0]
