"""The one way in which kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from recognition.compiled.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., object])
# All of fast-math but the promise that no value is NaN or infinite.
_RELAXED_ARITHMETIC = ("nsz", "arcp", "contract", "afn", "reassoc")


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. The GIL is released, so that a worker's heartbeat goes on."""
    return _compiled(function, counts_references=True)


def inner_kernel(function: Function) -> Function:
    """A kernel that makes no arrays. It need not count references to those it passes on, which tight loops feel."""
    return _compiled(function, counts_references=False)


def _compiled(function: Function, counts_references: bool) -> Function:
    options: Any = {"nogil": True, "error_model": "numpy", "_nrt": counts_references}
    compiled: Any = numba.njit(fastmath=set(_RELAXED_ARITHMETIC), **options)(function)
    compiled._cache = KernelCache(compiled.py_func, (_RELAXED_ARITHMETIC, counts_references))
    return cast(Function, compiled)
