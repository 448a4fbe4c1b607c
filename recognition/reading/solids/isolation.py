"""Open CASCADE runs in a process of its own, since a bad file can crash it or keep it busy for ever.

That process takes over a second to start, so it serves one file after another, and ends when it has been idle.
"""

import atexit
import contextlib
import os
import pickle
import signal
import subprocess
import sys
import threading
import time

from recognition.errors import InputError
from recognition.reading.solids import limits
from recognition.reading.solids.plates import Solid

IDLE_SECONDS = 60


class Helper:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._idle: threading.Timer | None = None

    def read_solids(self, data: bytes) -> tuple[list[Solid], int]:
        """The file's solids, and the number of faults in its geometry."""
        seconds = round(min(limits.BASE_SECONDS + limits.SECONDS_PER_MB * len(data) / 1e6, limits.MAX_SECONDS))
        with self._lock:
            process, deadline = self._started(), time.monotonic() + seconds
            assert process.stdin and process.stdout
            try:
                pickle.dump((data, seconds), process.stdin)
                process.stdin.flush()
                answer = pickle.load(process.stdout)
            except (EOFError, OSError, pickle.UnpicklingError) as error:
                status = process.wait()
                if sys.platform == "win32":
                    too_slow = time.monotonic() >= deadline
                else:
                    too_slow = status == -signal.SIGXCPU
                self.stop()
                slow = f"it takes over {seconds} s to read; export only its flat parts, or split it"
                raise InputError(slow if too_slow else limits.DAMAGED) from error
            except BaseException:  # or the next file would get this one's answer
                self.stop()
                raise
            self._idle = threading.Timer(IDLE_SECONDS, self._stop_if_idle)
            self._idle.daemon = True
            self._idle.start()
        if isinstance(answer, str):
            raise InputError(answer)
        return answer

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()
            with contextlib.suppress(OSError), process:  # closes the pipes, and waits
                pass

    def _stop_if_idle(self) -> None:
        with self._lock:
            if threading.current_thread() is self._idle:
                self.stop()

    def _started(self) -> "subprocess.Popen[bytes]":
        if self._idle:
            self._idle.cancel()
        if self._process is None or self._process.poll() is not None:
            self.stop()
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "recognition.reading.solids.serving"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": os.pathsep.join(sys.path)},
            )
        return self._process


HELPER = Helper()
atexit.register(HELPER.stop)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=lambda: Helper.__init__(HELPER))  # the pipes stay the parent's
