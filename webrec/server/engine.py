"""Compiles the engine beside a starting server."""

import threading

from recognition import compiling
from webrec.server import processes

NICENESS = 19  # for the kernels that no job is waiting for


class Engine:
    def __init__(self) -> None:
        self._compiled = 0.0
        threading.Thread(target=self._compile, daemon=True).start()

    def compiled(self) -> float:
        """The share of what a first result needs; 1 once it is all there."""
        return self._compiled

    def _compile(self) -> None:
        try:
            compiling.compile_engine([compiling.FIRST], self._note)
        finally:
            self._compiled = 1
        compiling.compile_engine([compiling.REST], on_start=lambda pid: processes.be_nice(NICENESS, pid))

    def _note(self, stage: str, done: float) -> None:
        self._compiled = done
