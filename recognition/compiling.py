"""Compile the kernels once for an installation: first those that a plain scene needs, and then the rest.

numba compiles one function at a time in a process, so each strand of `warming` gets a process. They share the cache.
"""

import hashlib
import os
import subprocess
import sys
import time
import zlib
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import numpy as np

from recognition.compiled.folders import folders
from recognition.progress import Progress, no_progress

COMPILING_TIME = "about a minute"  # for the first stage, as every message puts it
POLLING_SECONDS = 0.1


class Stage(NamedTuple):
    name: str
    title: str
    strands: tuple[str, ...]  # functions of `warming`
    kernels: int  # about as many as it compiles, for its progress


FIRST = Stage("first", f"Compiling the engine, which takes {COMPILING_TIME}, once", ("propose", "verify"), 260)
REST = Stage("rest", "Compiling the rest of the engine", ("use_features", "use_methods"), 120)


def compile_engine(
    stages: Sequence[Stage] = (FIRST, REST),
    progress: Progress = no_progress,
    on_start: Callable[[int], None] = lambda pid: None,
) -> None:
    """A stage that this installation has behind it takes a few milliseconds. `on_start` hears of each process."""
    sources = [zlib.crc32(file.read_bytes()) for file in sorted(Path(__file__).parent.rglob("*.py"))]
    made_from = (sources, sys.version, version("numba"), np.__version__, np.show_config("dicts")["SIMD Extensions"])
    for stage in stages:
        receipt = f"compiled-{stage.name}-{hashlib.sha256(repr(made_from).encode()).hexdigest()[:32]}"
        is_due = not any(os.access(folder / receipt, os.F_OK) for folder in folders())
        # What is not compiled here is compiled when it is first called, and any fault then shows where it matters.
        if is_due and (folder := _writable_folder()) and _run(stage, folder, progress, on_start):
            with suppress(OSError):
                (folder / receipt).touch()


def _writable_folder() -> Path | None:
    for folder in folders():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    return None


def _run(stage: Stage, folder: Path, progress: Progress, on_start: Callable[[int], None]) -> bool:
    """Whether all went well."""
    command = [sys.executable, "-P", "-m", "recognition.warming", str(os.getpid())]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
    before = set(folder.iterdir())
    with ExitStack() as stack:
        processes = [
            stack.enter_context(subprocess.Popen([*command, strand], stdin=subprocess.DEVNULL, env=environment))
            for strand in stage.strands
        ]
        for process in processes:
            stack.callback(process.kill)  # if `progress` cancels
            on_start(process.pid)
        while any(process.poll() is None for process in processes):
            progress(stage.title, min(len(set(folder.iterdir()) - before) / stage.kernels, 0.99))
            time.sleep(POLLING_SECONDS)
    return not any(process.returncode for process in processes)
