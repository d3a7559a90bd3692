"""Our cache uses private parts of numba. If these tests fail after an upgrade, those changed."""

import importlib.util
import sys
from pathlib import Path

import numpy as np
import pytest

from openfoam_io.runtime import kernels
from openfoam_io.runtime.locks import LOCK_FILE

SOURCE = """
from openfoam_io.runtime.kernels import kernel

@kernel
def last(values):
    return values[-1]
"""


@pytest.fixture
def new_kernel(tmp_path, monkeypatch):
    """Imports one kernel afresh at each call, as a new process would."""
    (path := tmp_path / "small_kernel.py").write_text(SOURCE)

    def load():
        spec = importlib.util.spec_from_file_location(path.stem, path)
        monkeypatch.setitem(sys.modules, path.stem, module := importlib.util.module_from_spec(spec))
        spec.loader.exec_module(module)
        return module.last

    return load


def test_a_kernel_is_saved_under_our_lock_and_loaded_without_the_compiler(new_kernel, monkeypatch):
    locks, locked = [], kernels.locked

    def recorded(folder, shared=False, **options):
        locks.append("read" if shared else "write")
        return locked(folder, shared=shared, **options)

    monkeypatch.setattr(kernels, "locked", recorded)
    first = new_kernel()
    assert first(np.arange(4.0)) == 3
    assert (len(first.stats.cache_misses), locks) == (1, ["read", "write"])
    folder = Path(first.stats.cache_path)
    assert (folder / LOCK_FILE).exists()
    assert list(folder.glob("small_kernel.last-*.nbc"))

    # A context's `refresh` is what imports the compiler's implementations of Python and NumPy.
    for context in (first.targetctx, first.typingctx):
        monkeypatch.setattr(context, "refresh", lambda: pytest.fail("the compiler was loaded"))
    second = new_kernel()
    assert second(np.arange(6.0)) == 5
    assert (len(second.stats.cache_hits), len(second.stats.cache_misses)) == (1, 0)
    assert locks == ["read", "write", "read"]


def test_no_other_file_uses_numbas_private_parts():
    root = Path(kernels.__file__).parents[2]
    packages = ("adapters", "openfoam_io", "surrogate")
    files = [path for package in packages for path in (root / package).rglob("*.py")]
    assert [path.name for path in files if "numba.core" in path.read_text()] == ["kernels.py"]
