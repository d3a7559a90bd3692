import pytest
from support import ROOT, program, python


@pytest.mark.parametrize("ranks", [1, 2, 3])
def test_the_rollout_matches_the_reference_and_is_split(request, ranks):
    if ranks > 1:
        request.getfixturevalue("mpi")
    report = program("rollout.py", ranks=ranks)
    assert all(rank["error"] < 1e-4 for rank in report)
    assert all(1e-5 < rank["half error"] < 0.02 for rank in report)
    assert sum(rank["patches"] for rank in report) == 16


def test_the_gpu_script_agrees_with_the_plain_equations(mpi):
    printed = python(ROOT / "benchmarks/gpu/run.py", "--small").stdout
    assert printed.count("default, half") == 2
    assert "The demo's cases, two ranks" in printed
