"""The one way in which kernels are compiled."""

from collections.abc import Callable
from functools import cached_property, update_wrapper
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., object])
# All of fast-math but the promise that no value is NaN or infinite.
_RELAXED_ARITHMETIC = ("nsz", "arcp", "contract", "afn", "reassoc")


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. The GIL is released, so that a worker's heartbeat goes on."""
    return cast(Function, Kernel(function, counts_references=True))


def inner_kernel(function: Function) -> Function:
    """A kernel that makes no arrays. It need not count references to those it passes on, which tight loops feel."""
    return cast(Function, Kernel(function, counts_references=False))


class Kernel:
    """numba is imported at the first call. It takes 60 MB, and the web app calls few of the kernels that it imports."""

    def __init__(self, function: Callable[..., object], counts_references: bool) -> None:
        update_wrapper(self, function)
        self.py_func, self._counts_references = function, counts_references

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self.dispatcher(*arguments, **named)

    @cached_property
    def dispatcher(self) -> Any:
        """What Python calls."""
        return self._dispatcher(nogil=True)

    @cached_property
    def callee(self) -> Any:
        """What other kernels call. The wrapper that unpacks Python's objects often takes longer to compile than it."""
        return self._dispatcher(no_cpython_wrapper=True)

    @property
    def _numba_type_(self) -> Any:
        from recognition.compiled.callees import Callee

        return Callee(self.callee)

    def _dispatcher(self, **options: Any) -> Any:
        import numba

        from recognition.compiled.cache import KernelCache

        options |= {"error_model": "numpy", "_nrt": self._counts_references, "no_cfunc_wrapper": True}
        compiled: Any = numba.njit(fastmath=set(_RELAXED_ARITHMETIC), **options)(self.py_func)
        compiled._cache = KernelCache(compiled.py_func, (_RELAXED_ARITHMETIC, options))
        return compiled
