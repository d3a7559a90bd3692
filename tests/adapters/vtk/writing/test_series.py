import pytest
from support import read_cells, snapshot

import adapters
from adapters import InputError


def test_a_field_that_a_time_lacks_is_marked_and_not_nan(solved_step, tmp_path):
    (solved_step / "0/nut").unlink()
    times = adapters.convert(adapters.open_case(solved_step), path := tmp_path / "a.vtkhdf")
    cells, grid = read_cells(path, 0)
    assert grid["missing_nut"] == 1
    assert not cells["nut"].any()
    assert ["nut" in adapters.open_case(path).field_names(time) for time in times] == [False, True]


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
