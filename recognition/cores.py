"""Work for a second core. It follows `cv2.setNumThreads`, so that one call keeps a worker to one core."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import cv2
import numpy as np

Answer = TypeVar("Answer")
WORTH_HALVING = 400  # rows of a few microseconds each; a thread takes a tenth of a millisecond to start


def meanwhile(work: Callable[[], Answer]) -> Callable[[], Answer]:
    """A function that gives the work's answer. On one core the work waits until that is called."""
    if cv2.getNumThreads() < 2:
        return work
    # A thread of its own each time, since one that is kept does not survive a fork.
    executor = ThreadPoolExecutor(1)
    future = executor.submit(work)
    executor.shutdown(wait=False)
    return future.result


def in_halves(work: Callable[[slice], tuple[np.ndarray, ...]], rows: int) -> tuple[np.ndarray, ...]:
    """The arrays that `work` gives for all the rows, which must not depend on each other."""
    if rows < WORTH_HALVING or cv2.getNumThreads() < 2:
        return work(slice(0, rows))
    second = meanwhile(lambda: work(slice(rows // 2, rows)))
    return tuple(map(np.concatenate, zip(work(slice(0, rows // 2)), second(), strict=True)))
