import numpy as np
import pytest
import pyvista
from support import read_cells, snapshot

import adapters
from adapters import InputError
from adapters.vtk import Step


def box(points):
    return adapters.open_case(pyvista.ImageData(dimensions=(points,) * 3))


def test_a_field_that_a_time_lacks_is_marked_and_not_nan(solved_step, tmp_path):
    (solved_step / "0/nut").unlink()
    times = adapters.convert(adapters.open_case(solved_step), path := tmp_path / "a.vtkhdf")
    cells, grid = read_cells(path, 0)
    assert grid["missing_nut"] == 1
    assert not cells["nut"].any()
    assert ["nut" in adapters.open_case(path).field_names(time) for time in times] == [False, True]


def test_zeros_stand_in_for_a_field_on_a_larger_mesh_too(tmp_path):
    with adapters.open_series(path := tmp_path / "a.vtkhdf", adapters.Ranks()) as series:
        series.add(Step(small := box(2), 1, {"U": np.ones((small.cell_count, 3))}))
        series.add(Step(box(4), 2))
    assert read_cells(path, 1)[0]["U"].tolist() == [[1, 1, 1]]
    assert read_cells(path, 2)[0]["U"].tolist() == [[0, 0, 0]] * 27


@pytest.mark.parametrize("name", ["out.pvd", "out.vtkhdf"])
def test_a_failed_run_leaves_the_earlier_output(solved_step, tmp_path, name):
    path = tmp_path / "out" / name
    for _ in range(2):
        adapters.convert(case := adapters.open_case(solved_step), path)
    before = snapshot(path.parent)
    assert len(list(path.parent.glob("*.pieces/*"))) <= 1
    (solved_step / str(case.times[-1]) / "p.gz").write_bytes(b"\x1f\x8b")
    with pytest.raises(InputError, match="cut off"):
        adapters.convert(adapters.open_case(solved_step), path)
    assert snapshot(path.parent) == before


def test_convert_reports_its_progress(solved_step, tmp_path):
    lines = []
    times = adapters.convert(adapters.open_case(solved_step), tmp_path / "a.pvd", lines.append)
    assert [line.partition(":")[0] for line in lines] == [f"time {time}" for time in times]
    assert [(line.task, line.fraction) for line in lines] == [
        ("converting", 0.5),
        ("converting", 1),
    ]


@pytest.mark.parametrize("name", ["out.pvd", "out.vtkhdf"])
def test_nothing_appears_if_another_rank_fails_after_the_last_step(tmp_path, monkeypatch, name):
    def hear_of_failure(*_, **__):
        raise InputError("rank 1", "has failed")

    case = box(2)
    with pytest.raises(InputError), adapters.open_series(tmp_path / name, case.ranks) as series:
        series.add(Step(case, 0))
        monkeypatch.setattr(case.ranks, "_agree", hear_of_failure)
    assert not list(tmp_path.iterdir())
