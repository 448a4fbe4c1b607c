"""Work for a second core. It follows `cv2.setNumThreads`, so that one call keeps a worker to one core."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import cv2

Answer = TypeVar("Answer")


def meanwhile(work: Callable[[], Answer]) -> Callable[[], Answer]:
    """A function that gives the work's answer. On one core the work waits until that is called."""
    if cv2.getNumThreads() < 2:
        return work
    # A thread of its own each time, since one that is kept does not survive a fork.
    executor = ThreadPoolExecutor(1)
    future = executor.submit(work)
    executor.shutdown(wait=False)
    return future.result
