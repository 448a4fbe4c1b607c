"""The one way in which kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from recognition.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., object])

# All of fast-math but the promise that no value is NaN or infinite.
_RELAXED_ARITHMETIC = ("nsz", "arcp", "contract", "afn", "reassoc")


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. The GIL is released, so that a worker's heartbeat goes on."""
    compiled: Any = numba.njit(nogil=True, fastmath=set(_RELAXED_ARITHMETIC), error_model="numpy")(function)
    compiled._cache = KernelCache(compiled.py_func, _RELAXED_ARITHMETIC)
    return cast(Function, compiled)
