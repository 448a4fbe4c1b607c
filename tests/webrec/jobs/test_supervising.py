import os
import signal
import subprocess
import sys
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.utils import timezone

from tests.end_to_end.driving import eventually
from webrec.cli import services
from webrec.jobs import lifecycle, resting, running, supervising
from webrec.jobs.models import Job, Queue, State, Worker
from webrec.server import processes

pytestmark = pytest.mark.django_db


@pytest.fixture
def stand_ins(monkeypatch):
    """In place of workers, processes that exit with the status that they are sent."""
    start, command = subprocess.Popen, [sys.executable, "-c", "raise SystemExit(int(input()))"]
    monkeypatch.setattr(subprocess, "Popen", lambda _, **options: start(command, **options))
    monkeypatch.setattr(supervising, "RESTART_SECONDS", 0)


@pytest.fixture
def worker(team, stand_ins):
    """In the middle of a job."""
    process = supervising.WorkerProcess([Queue.SINGLE])
    process.wake()
    running.claim(lifecycle.submit("test", team.pk, Queue.SINGLE, "A test").pk, process.name)
    yield process
    process.kill()


def test_a_job_within_its_time_limit_is_left_alone(worker):
    worker.enforce_time_limit()
    assert (worker.successor(), Job.objects.get().state) == (worker, State.RUNNING)


def test_a_job_past_its_time_limit_fails_and_its_worker_is_ended(worker):
    Job.objects.update(started_at=timezone.now() - timedelta(minutes=6))
    worker.enforce_time_limit()
    assert "time limit of 5 minutes" in Job.objects.get(state=State.FAILED).error
    assert worker.process.returncode == -signal.SIGKILL


def test_a_job_past_its_memory_limit_fails_and_its_worker_is_ended(worker, settings):
    worker.enforce_memory_limit()
    assert worker.process.poll() is None
    settings.JOB_MEMORY_MB = 1
    eventually(lambda: worker.enforce_memory_limit() or worker.process.returncode, 10)
    assert "memory limit of 1 MB" in Job.objects.get(state=State.FAILED).error


def test_a_dead_workers_job_is_queued_again_and_another_takes_its_place(worker):
    worker.kill()
    with supervising.Supervisor([], lambda: 1) as supervisor:
        supervisor._workers.append(worker)
        supervisor.watch()
        [successor] = supervisor._workers
        assert successor is not worker
        assert (successor.process.poll(), Job.objects.get().state) == (None, State.QUEUED)


def awake(supervisor):
    supervisor.watch()
    return ["+".join(worker.queues) for worker in supervisor._workers if worker.process]


def test_a_worker_wakes_for_each_job(team, stand_ins, settings):
    settings.LIVE_SESSIONS = 2
    with supervising.Supervisor(supervising.worker_plan(batch_workers=1), lambda: 1) as supervisor:
        assert awake(supervisor) == ["single"]
        for queue in (Queue.LIVE, Queue.BATCH):
            lifecycle.submit("test", team.pk, queue, "A test")
        assert awake(supervisor) == awake(supervisor) == ["single", "batch", "live"]
        lifecycle.submit("test", team.pk, Queue.BATCH, "A test")
        assert awake(supervisor) == ["single", "training+batch", "batch", "live"]


def test_a_worker_that_falls_asleep_still_counts_as_ready(team, stand_ins):
    lifecycle.submit("test", team.pk, Queue.BATCH, "A test")
    with supervising.Supervisor([[Queue.BATCH]], lambda: 1) as supervisor:
        lifecycle.cancel(Job.objects.all())
        supervisor._workers[0].process.communicate(b"%d" % resting.ASLEEP)
        assert (awake(supervisor), Worker.alive().get().ready) == ([], True)


def test_while_the_engine_is_compiled_the_workers_sleep_and_pages_show_how_far_it_is(browser, stand_ins):
    with supervising.Supervisor(supervising.worker_plan(batch_workers=1), lambda: 0.4) as supervisor:
        assert (awake(supervisor), Worker.readiness()) == ([], "starting")
        assert '<progress value="0.40"' in browser.get("/").text


@pytest.mark.parametrize(
    ("stays_awake", "growth", "idle", "sleeps"),
    [(False, 0, 59, False), (False, 0, 61, True), (True, 10e6, 61, False), (True, 99e6, 61, True)],
)
def test_an_idle_worker_sleeps_unless_it_stays_awake_and_is_small(monkeypatch, stays_awake, growth, idle, sleeps):
    monkeypatch.setattr(resting, "time", clock := SimpleNamespace(monotonic=lambda: 0))
    monkeypatch.setattr(processes, "resident_bytes", lambda _: 200e6 + (growth if clock.monotonic() else 0))
    idleness = resting.Idleness(stays_awake)
    clock.monotonic = lambda: 100 + idle
    assert idleness.calls_for_sleep(last_job_at=100) == sleeps


def test_the_pages_and_the_sweeper_do_without_numba(tmp_path):
    code = "import sys, webrec.urls, webrec.server.engine; django.utils.module_loading.autodiscover_modules('tasks')"
    command = [sys.executable, "-c", f"import django; django.setup(); {code}; print('numba' in sys.modules)"]
    settings = {"DJANGO_SETTINGS_MODULE": "webrec.settings", "WEBREC_DATA_DIR": str(tmp_path)}
    assert subprocess.check_output(command, env=os.environ | settings, text=True) == "False\n"


def test_single_scenes_and_slow_trainings_share_a_worker_with_nothing_else():
    plan = supervising.worker_plan(batch_workers=2)
    assert {queue for queues in plan for queue in queues} == set(Queue.values) == set(services.QUEUES)
    assert all(len(queues) == 1 for queues in plan if {Queue.SINGLE, Queue.SLOW_TRAINING} & set(queues))
