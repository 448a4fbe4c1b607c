"""Work for a second core. It follows `cv2.setNumThreads`, so that one call keeps a worker to one core."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import TypeVar

import cv2
import numpy as np

Answer = TypeVar("Answer")
SMALLEST_SHARE, MOST_SHARES = 100, 6  # rows of about a microsecond each; handing some over takes tens of those


@cache
def _second_thread(process: int) -> ThreadPoolExecutor:
    """One for each process, since a thread does not survive a fork."""
    return ThreadPoolExecutor(1)


def has_second_core() -> bool:
    return cv2.getNumThreads() > 1


def meanwhile(work: Callable[[], Answer]) -> Callable[[], Answer]:
    """A function that gives the work's answer. It does the work itself if the second core has not begun it."""
    if not has_second_core():
        return work
    future = _second_thread(os.getpid()).submit(work)
    return lambda: work() if future.cancel() else future.result()


def shared_out(work: Callable[[slice], tuple[np.ndarray, ...]], rows: int) -> tuple[np.ndarray, ...]:
    """The arrays that `work` gives for all the rows, which must not depend on each other."""
    count = min(rows // SMALLEST_SHARE, MOST_SHARES)
    if count < 2 or not has_second_core():
        return work(slice(0, rows))
    # The second core starts from the last share and this one from the first, so that they finish together.
    shares = [slice(rows * number // count, rows * (number + 1) // count) for number in range(count)]
    later = [meanwhile(partial(work, share)) for share in shares[:0:-1]]
    answers = [work(shares[0]), *(answer() for answer in reversed(later))]
    return tuple(map(np.concatenate, zip(*answers, strict=True)))
