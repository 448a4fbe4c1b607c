import signal
import subprocess
import sys
from datetime import timedelta

import pytest
from django.utils import timezone

from tests.end_to_end.driving import eventually
from webrec.cli import services
from webrec.jobs import lifecycle, running, supervising
from webrec.jobs.models import Job, Queue, State

pytestmark = pytest.mark.django_db


@pytest.fixture
def worker(team, monkeypatch):
    """A process that stands in for a worker in the middle of a job."""
    start = subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda _, **options: start([sys.executable, "-c", "input()"], **options))
    monkeypatch.setattr(supervising, "RESTART_SECONDS", 0)
    process = supervising.WorkerProcess([Queue.SINGLE])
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
    successor = worker.successor()
    assert (successor.process.poll(), Job.objects.get().state) == (None, State.QUEUED)
    successor.kill()


def test_single_scenes_and_slow_trainings_share_a_worker_with_nothing_else():
    plan = supervising.worker_plan(batch_workers=2)
    assert {queue for queues in plan for queue in queues} == set(Queue.values) == set(services.QUEUES)
    assert all(len(queues) == 1 for queues in plan if {Queue.SINGLE, Queue.SLOW_TRAINING} & set(queues))
