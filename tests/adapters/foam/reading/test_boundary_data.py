import math

import pytest

from adapters import Ranks
from adapters.foam.reading.boundary_data import mapped_end, mapped_profile
from openfoam_io import Layout, MeshFiles


@pytest.fixture
def inlet(step):
    """The layout, patch and field whose values stay uniform until time 2, and then vary."""
    for time, values in {"0": "2(4 4)", "2": "2(4 4)", "5": "2(3 7)"}.items():
        (folder := step / "constant/boundaryData/inlet" / time).mkdir(parents=True)
        (folder / "k").write_text(values)
    layout = Layout(step)
    patches = MeshFiles(layout.partitions[0], None).read().patches
    return layout, next(patch for patch in patches if patch.name == "inlet"), "k"


def test_the_latest_values_give_the_profile(step, inlet):
    pattern = mapped_profile(*inlet, "scalar").pattern(Ranks())
    assert (pattern.mean, pattern.spread) == ([5], 2)
    (step / "constant/boundaryData/inlet/5/k").write_text("2(3")
    assert mapped_profile(*inlet, "scalar") is None


def test_mapped_values_are_constant_until_the_files_differ(inlet):
    assert [mapped_end(*inlet, now) for now in (1, 3, 6)] == [2, 3, math.inf]
