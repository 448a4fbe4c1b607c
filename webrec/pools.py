"""The threads that answer requests."""

from waitress.channel import HTTPChannel
from waitress.task import ThreadedTaskDispatcher

THREADS = 32  # in each pool


class TwoPools(ThreadedTaskDispatcher):
    """A program's POST can hold a thread for a minute while it waits for a result, so those have a pool apart."""

    def __init__(self) -> None:
        super().__init__()
        self._patient = ThreadedTaskDispatcher()
        self._patient.set_thread_count(THREADS)
        self.set_thread_count(THREADS)

    def add_task(self, task: HTTPChannel) -> None:
        request = task.requests[0]
        has_token = request.headers.get("AUTHORIZATION", "").lower().startswith("bearer ")
        if has_token and not request.error and request.command != "GET":
            self._patient.add_task(task)
        else:
            super().add_task(task)
