"""What Windows and the other systems do differently with processes."""

import os
import signal
import subprocess
import sys
from typing import Any, BinaryIO

import psutil

BACKGROUND_NICENESS = 5  # from which on Windows, with its few classes, puts a process below the others

if sys.platform == "win32":
    # For `Popen`: the child does not hear its parent's Ctrl-C.
    APART: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    HANG_UP = signal.SIGBREAK

    def be_nice(niceness: int, pid: int | None = None) -> None:
        if niceness >= BACKGROUND_NICENESS:
            psutil.Process(pid).nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)

    def resident_bytes(pid: int) -> int:
        """A virtual environment's python.exe only launches the interpreter, as its child."""
        process = psutil.Process(pid)
        return max(each.memory_info().rss for each in (process, *process.children()))

else:
    APART: dict[str, Any] = {"start_new_session": True}
    HANG_UP = signal.SIGHUP

    def be_nice(niceness: int, pid: int | None = None) -> None:
        process = psutil.Process(pid)
        process.nice(process.nice() + niceness)

    def resident_bytes(pid: int) -> int:
        """Without mapped files, where the system tells them apart."""
        memory = psutil.Process(pid).memory_info()
        return memory.rss - getattr(memory, "shared", 0)


def take_standard_input() -> BinaryIO:
    """For a thread to wait on. On Windows, loading a library can hang while a thread reads standard input itself."""
    taken = os.fdopen(os.dup(0), "rb")
    os.dup2(nothing := os.open(os.devnull, os.O_RDONLY), 0)
    os.close(nothing)
    return taken
