import pytest
from support import program


@pytest.mark.parametrize("counts", [(501,), (250, 251), (0, 501), (400, 1, 100), (300, 0, 201)])
def test_outputs_and_gradients_match_on_any_ranks(request, counts):
    if len(counts) > 1:
        request.getfixturevalue("mpi")
    errors = program("reference.py", *counts, ranks=len(counts))
    assert len(errors) == 6
    assert all(error < 1e-5 for error in errors.values()), errors
