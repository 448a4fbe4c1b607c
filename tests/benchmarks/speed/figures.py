"""What a benchmark reports."""

import statistics
import time
from typing import NamedTuple


class Figure(NamedTuple):
    """Lower is better."""

    label: str
    value: float
    limit: float | None
    unit: str


def timed(work, clock=time.perf_counter):
    start = clock()
    outcome = work()
    return clock() - start, outcome


def median_ms(work, items, clock=time.process_time):
    """After one call that is not counted, which loads libraries and kernels."""
    work(items[0])
    return 1000 * statistics.median(timed(lambda item=item: work(item), clock)[0] for item in items)
