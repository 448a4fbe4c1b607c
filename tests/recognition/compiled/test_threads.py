import multiprocessing
import threading

import cv2
import numpy as np
import pytest

from recognition.compiled.threads import meanwhile, shared_out
from recognition.tracing.scenes import TracedScene


@pytest.fixture(autouse=True)
def two_cores():
    threads = cv2.getNumThreads()
    cv2.setNumThreads(2)
    yield
    cv2.setNumThreads(threads)


def runs_on_another_thread():
    began = threading.Event()
    answer = meanwhile(lambda: (began.set(), threading.get_ident())[1])
    return began.wait(10) and answer() != threading.get_ident()


@pytest.mark.parametrize("rows", [0, 1, 250, 1001])
def test_shares_come_back_in_order(rows):
    (numbers,) = shared_out(lambda some: (np.arange(rows)[some],), rows)
    assert numbers.tolist() == list(range(rows))


def test_work_does_not_wait_for_a_busy_second_core():
    release = threading.Event()
    blocked = meanwhile(lambda: release.wait(10))
    assert meanwhile(threading.get_ident)() == threading.get_ident()
    release.set()
    assert blocked()


def test_a_forked_process_has_a_second_core_too():
    assert runs_on_another_thread()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply(runs_on_another_thread)


def test_two_cores_find_the_same_edges_as_one():
    pixels = np.random.default_rng(0).integers(0, 256, (231, 250, 3), np.uint8).repeat(3, 0).repeat(4, 1)
    shared = TracedScene(pixels).edges
    cv2.setNumThreads(1)
    alone = TracedScene(pixels).edges
    assert len(alone.table) > 10_000 and all(map(np.array_equal, shared, alone))
