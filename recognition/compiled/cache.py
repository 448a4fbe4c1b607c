"""Compiled kernels on disk, each named by a digest of all that went into it.

numba's own cache looks only at a kernel's file. It would serve stale code after an upgrade that changed a callee or a
constant in another file, and compile a whole file again for a change of one line.
"""

import hashlib
import os
import pickle
import sys
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.cpython import hashing  # noqa: F401

from recognition.compiled.folders import folders


class KernelCache(NullCache):
    def __init__(self, function: FunctionType, options: object) -> None:
        self._function = function
        self._options = options

    def load_overload(self, sig: Any, target_context: Any) -> CompileResult | None:
        name = self._file_name(sig, target_context.codegen())
        for folder in folders():
            # A file that a power cut left short is compiled again.
            with suppress(OSError, EOFError, pickle.UnpicklingError):
                saved = pickle.loads((folder / name).read_bytes())
                # Running needs only numba's runtime and hashing keys. Its compiler would take a while to load.
                rtsys.initialize(target_context)
                return CompileResult._rebuild(target_context, *saved)
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:
            raise TypeError(f"{self._function.__name__} holds addresses of this process; pass it its large arrays")
        name = self._file_name(sig, cres.codegen)
        for folder in folders():
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                unfinished = folder / f"{name}.{os.getpid()}"
                unfinished.write_bytes(dumps(cres._reduce()))
                unfinished.replace(folder / name)
                return
        warnings.warn("Compiled code cannot be saved; set NUMBA_CACHE_DIR to a writable folder", stacklevel=1)

    def _file_name(self, signature: Any, codegen: Any) -> str:
        machine = (sys.implementation.cache_tag, numba.__version__, np.__version__, codegen.magic_tuple())
        made_from = (machine, self._options, digest(self._function), _layout(signature))
        return f"{self._function.__name__}-{_hashed(made_from)}"


@cache
def digest(function: FunctionType) -> str:
    """Changes with the function's code, and with that of every kernel, constant and record that it names."""
    codes = list(_with_nested(function.__code__))
    names = sorted({name for code in codes for name in code.co_names})
    scopes = [function.__globals__]
    scopes += [vars(module) for name in names if _is_own_module(module := scopes[0].get(name))]
    named = [(name, _value(scope[name])) for scope in scopes for name in names if name in scope]
    bodies = [
        (code.co_code, code.co_names, [value for value in code.co_consts if not isinstance(value, CodeType)])
        for code in codes
    ]
    return _hashed((function.__module__, function.__qualname__, function.__defaults__, bodies, named))


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for value in code.co_consts:
        if isinstance(value, CodeType):
            yield from _with_nested(value)


def _is_own_module(value: object) -> bool:
    return isinstance(value, ModuleType) and value.__name__.startswith("recognition")


def _value(value: Any) -> object:
    if hasattr(value, "py_func"):
        return digest(value.py_func)
    if isinstance(value, np.ndarray):
        return value.dtype.str, value.shape, value.tobytes()
    if isinstance(value, ModuleType) or callable(value):
        members = getattr(value, "__members__", None)
        return getattr(value, "__module__", ""), value.__name__, getattr(value, "_fields", None), members
    return value


def _layout(types: Any) -> list[object]:
    """Argument types with the order of their fields, which a record's name leaves out."""
    return [
        (str(one), _value(getattr(one, "instance_class", None)), _layout(getattr(one, "types", ()))) for one in types
    ]


def _hashed(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:32]
