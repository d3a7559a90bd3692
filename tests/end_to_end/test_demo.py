import re

import pytest
from matplotlib.image import imread
from support import DEMO, FIELDS, MODEL, ROOT, cli_json, python, read_cells


def test_demo(mpi, tmp_path):
    report = cli_json("demo", "-o", tmp_path, env={"DISPLAY": ""})
    assert report["ranks"] == 2
    for name, most in (("step", 0.002), ("wake", 0.01)):
        assert report[name]["errors"]["U"] < most
        assert imread(tmp_path / f"{name}.png")[..., :3].std() > 0.1
        files = [DEMO / f"{name}.model", *(DEMO / name).rglob("*")]
        assert sum(path.stat().st_size for path in files) < 3e6
    assert set(FIELDS) < set(read_cells(tmp_path / "step.pvd")[0])


def test_the_post_processing_example(mpi, tmp_path):
    printed = python(
        ROOT / "examples/reattachment.py", MODEL, DEMO / "step", tmp_path, ranks=2
    ).stdout
    predicted, solved = map(float, re.findall(r"\d\.\d+", printed))
    assert 0.05 < solved < 0.3
    assert predicted == pytest.approx(solved, rel=0.05)
