"""When an idle worker ends its process. Nothing else gives back the memory of its libraries, kernels and heap."""

import os
import time

from recognition import reading
from webrec.server import processes

ASLEEP = 75  # the exit status
IDLE_SECONDS = 60
MOST_GROWTH = 15 * 10**6  # bytes, of a worker that stays awake. With more, a fresh process takes over


class Idleness:
    def __init__(self, stays_awake: bool) -> None:
        self._born_at = time.monotonic()
        self._allowed_bytes = processes.resident_bytes(os.getpid()) + MOST_GROWTH if stays_awake else 0

    def calls_for_sleep(self, last_job_at: float) -> bool:
        if time.monotonic() < max(self._born_at, last_job_at) + IDLE_SECONDS or reading.is_downloading():
            return False
        return processes.resident_bytes(os.getpid()) > self._allowed_bytes
