import shutil

import pytest
import torch
from support import MODEL

import surrogate
from adapters import InputError


def test_import_never_runs_pickled_code(tmp_path):
    class Copies:
        def __reduce__(self):
            return shutil.copy, (str(MODEL), str(tmp_path / "ran"))

    torch.save({"placeholder": Copies()}, tmp_path / "w.pt")
    with pytest.raises(InputError, match="never run"):
        surrogate.import_network(tmp_path / "w.pt")
    assert not (tmp_path / "ran").exists()
