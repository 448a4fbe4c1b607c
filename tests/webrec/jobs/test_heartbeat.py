import threading
from types import SimpleNamespace

import pytest

from webrec.jobs import lifecycle, running, working
from webrec.jobs.models import Job, Queue, Worker


class Stopped(Exception):
    pass


@pytest.fixture
def beat(team, monkeypatch):
    """Beats until the process would exit, or ten times. `meanwhile` happens while each beat waits for the database."""

    def stop(why):
        raise Stopped(why)

    def run(meanwhile):
        pauses = iter(range(9))
        monkeypatch.setattr(working, "os", SimpleNamespace(_exit=lambda _: stop("exited")))
        monkeypatch.setattr(
            working, "time", SimpleNamespace(sleep=lambda _: next(pauses, None) is None and stop("alive"))
        )
        monkeypatch.setattr(Worker.objects, "update_or_create", lambda **_: meanwhile())
        monkeypatch.setattr(running.Attempt, "current", start_job(team))
        (ready := threading.Event()).set()
        with pytest.raises(Stopped) as outcome:
            working._beat("worker", [Queue.BATCH], ready)
        return str(outcome.value)

    return run


def start_job(team):
    return running.claim(lifecycle.submit("test", team.pk, Queue.BATCH, "A test").pk, "worker")


def test_a_worker_whose_jobs_keep_ending_during_its_heartbeat_lives_on(team, beat):
    def go_on_to_the_next_job():
        with running.Attempt.current.finishing():
            pass
        running.Attempt.current = start_job(team)

    assert beat(go_on_to_the_next_job) == "alive"


def test_a_worker_that_stays_at_a_cancelled_job_exits(beat):
    assert beat(lambda: lifecycle.cancel(Job.objects.all())) == "exited"
