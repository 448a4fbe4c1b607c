"""The one way in which kernels are compiled."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])

# All of fast-math but the promise that no value is NaN or infinite.
_RELAXED_ARITHMETIC = {"nsz", "arcp", "contract", "afn", "reassoc"}


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. The GIL is released, so that a worker's heartbeat goes on."""
    compile_ = numba.njit(cache=True, nogil=True, fastmath=_RELAXED_ARITHMETIC, error_model="numpy")
    return cast(Function, compile_(function))
