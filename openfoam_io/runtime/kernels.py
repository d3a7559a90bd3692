"""Compiled loops, with a cache on disk that many ranks can fill at once.

This is the only file that uses private parts of numba: `FunctionCache` with its `_load_overload`,
`rtsys`, and a dispatcher's `_cache`. test_kernels.py fails if they change, and pyproject.toml
bounds numba's version.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from openfoam_io.runtime.locks import locked


class _SharedCache(FunctionCache):
    """Unlocked, two processes may file different signatures of one loop under the same name."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first load its whole compiler, which takes longer than most of our commands.
        rtsys.initialize(context)
        with suppress(OSError), locked(self.cache_path, shared=True, keep_file=True):
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):
            os.makedirs(self.cache_path, exist_ok=True)
            with locked(self.cache_path, keep_file=True):
                super().save_overload(signature, compiled)


def kernel(function: Callable) -> Any:
    """A decorator that compiles a loop over arrays at its first call, and caches it on disk.

    The loop releases the GIL and checks no indices. Dividing by zero gives inf or NaN, as in NumPy.
    """
    compiled = njit(nogil=True, error_model="numpy")(function)
    # With no writable folder at all, each process compiles for itself.
    with suppress(RuntimeError):
        compiled._cache = _SharedCache(function)
    return compiled


# For the helpers of a kernel, which are cached as part of it.
helper = njit(nogil=True, error_model="numpy")
inlined = njit(inline="always")
