import errno
import io
import time
from datetime import timedelta

import pytest
from django.utils import timezone

from recognition.errors import InputError
from webrec.celery import app
from webrec.jobs import lifecycle, running
from webrec.jobs.models import Job, Message, Queue, State, Worker
from webrec.jobs.sweeping import Sweeper, recover_silent
from webrec.jobs.tasks import show_life
from webrec.teams.models import Team

pytestmark = pytest.mark.django_db

LONG_AGO = timezone.now() - timedelta(hours=1)


@pytest.fixture
def job(team):
    return submit(team)


def submit(team, **options):
    return lifecycle.submit("test", team.pk, Queue.SINGLE, "A test", **options)


def add_team(attempt):
    with attempt.finishing():
        Team.objects.create(name="result")


def raising(error):
    def task(attempt):
        raise error

    return task


def run(task, job):
    running.run(task, job.pk, "worker")
    return fresh(job)


def fresh(job):
    return Job.objects.get(pk=job.pk)


def results():
    return Team.objects.filter(name="result").count()


def test_a_message_is_sent_on_commit_and_can_be_taken_once(team, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        job = submit(team)
        assert not Message.objects.exists()
    with app.connection_for_read() as connection:
        assert connection.default_channel.basic_get("single", no_ack=True).payload[0] == [job.pk]
        assert connection.default_channel.basic_get("single", no_ack=True) is None


def test_a_message_that_arrives_twice_runs_its_job_once(job):
    run(add_team, job)
    assert run(add_team, job).state == State.DONE
    assert results() == 1


def test_a_worker_that_was_taken_for_dead_cannot_write_its_result(job):
    slow = running.claim(job.pk, "slow")
    Job.objects.update(heartbeat_at=LONG_AGO)
    recover_silent()
    quick = running.claim(job.pk, "quick")
    with pytest.raises(running.Superseded):
        add_team(slow)
    add_team(quick)
    assert results() == 1


def test_the_sweeper_leaves_a_job_with_a_heartbeat_alone(job):
    running.claim(job.pk, "worker")
    recover_silent()
    assert fresh(job).state == State.RUNNING


def test_a_job_that_keeps_killing_its_worker_fails_with_the_cause(job):
    while running.claim(job.pk, "worker"):
        lifecycle.recover(Job.objects.all(), "its worker was ended")
    assert (fresh(job).state, fresh(job).attempt) == (State.FAILED, 3)
    assert "its worker was ended" in fresh(job).error


def test_stopping_the_server_never_counts_against_a_job(job):
    for _ in range(5):
        running.claim(job.pk, "worker")
        lifecycle.hand_back(Job.objects.all())
    assert run(add_team, job).done


def test_after_an_outage_heartbeats_get_their_chance_before_the_sweeper_judges_them(job, monkeypatch):
    running.claim(job.pk, "worker")
    sweeper, start = Sweeper(), time.time()
    Job.objects.update(heartbeat_at=LONG_AGO)
    for seconds, state in [(600, State.RUNNING), (603, State.RUNNING), (606, State.QUEUED)]:
        monkeypatch.setattr(time, "time", lambda seconds=seconds: start + seconds)
        sweeper.sweep()
        assert fresh(job).state == state


def test_users_take_turns_after_the_oldest_job_and_no_message_is_needed(team, owner, viewer, monkeypatch):
    def note(attempt):
        with attempt.finishing():
            order.append(attempt.job)

    monkeypatch.setitem(running.TASKS, "test", note)
    order, many, one = [], [submit(team, user=owner) for _ in range(9)], submit(team, user=viewer)
    running.run_waiting([Queue.BATCH, Queue.SINGLE], "worker")
    assert order == [*many[:2], one, *many[2:]]


def test_a_job_of_an_unknown_kind_fails_with_advice(job):
    running.run_waiting([Queue.SINGLE], "worker")
    assert "version" in fresh(job).error


def test_all_failed_jobs_are_retried_and_all_unfinished_ones_cancelled_at_once(team, outsider, browser):
    foreign = submit(Team.objects.get(name="Elsewhere"))
    own = [run(raising(InputError("no")), submit(team)) for _ in range(2)]
    browser.post("/jobs/retry/")
    assert [fresh(job).state for job in own] == [State.QUEUED] * 2
    browser.post("/jobs/cancel/")
    assert [fresh(job).state for job in [*own, foreign]] == [State.CANCELLED, State.CANCELLED, State.QUEUED]


def test_the_jobs_page_shows_workers_and_every_page_says_when_there_is_none(job, browser):
    assert "No worker is alive" in browser.get("/").text
    Worker.objects.create(name="one@shop", queues=Queue.values, ready=True, seen_at=timezone.now())
    running.claim(job.pk, "one@shop")
    page = browser.get("/jobs/").text
    assert "No worker" not in page and "A test" in page.partition("one@shop")[2]


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (InputError("a.png: it is empty"), "a.png: it is empty"),
        (OSError(errno.ENOSPC, "No space"), "disk is full"),
        (KeyError("x"), "KeyError"),
    ],
)
def test_a_failed_job_shows_its_cause_and_can_be_retried(job, browser, error, cause):
    run(raising(error), job)
    assert cause in browser.get("/jobs/?show=failed").text
    browser.post(f"/jobs/{job.pk}/retry/")
    assert (run(add_team, job).state, fresh(job).error) == (State.DONE, "")


def test_a_cancelled_job_stops_at_its_next_report(job, api, monkeypatch):
    monkeypatch.setattr(running, "PROGRESS_SECONDS", 0)

    def task(attempt):
        attempt.progress("counting", 0.5)
        assert api.post(f"/api/v1/jobs/{job.pk}/cancel/").json()["progress"] == 0.5
        attempt.progress("counting", 0.6)
        Team.objects.create(name="result")

    assert (run(task, job).state, results()) == (State.CANCELLED, 0)


def test_an_attempt_that_fails_leaves_no_file(job, media_root):
    def task(attempt):
        attempt.files.store("drafts", ".txt", io.BytesIO(b"half"))
        assert list(media_root.rglob("*.txt"))
        raise InputError("stop")

    assert run(task, job).error == "stop"
    assert not list(media_root.rglob("*.txt"))


def test_a_job_waits_for_all_that_it_needs(team):
    first, second = submit(team), submit(team)
    last = submit(team, needs=[first, second])
    run(add_team, first)
    assert fresh(last).state == State.HELD
    run(add_team, second)
    assert fresh(last).state == State.QUEUED


def test_a_job_fails_with_what_it_needs_and_is_retried_with_it(team, job):
    last = submit(team, needs=[job])
    run(raising(InputError("no parts")), job)
    assert "no parts" in fresh(last).error
    lifecycle.retry(last)
    assert (fresh(job).state, fresh(last).state) == (State.QUEUED, State.HELD)


def test_health_needs_a_warm_worker_for_every_queue(client):
    worker = Worker.objects.create(name="a", queues=Queue.values, seen_at=timezone.now())
    assert client.get("/healthz").json() == {"status": "starting"}
    Worker.objects.update(ready=True)
    assert client.get("/healthz").status_code == 200
    Worker.objects.update(queues=worker.queues[1:])
    assert client.get("/healthz").status_code == 503


def test_pages_say_so_while_no_sweeper_runs(browser):
    Worker.objects.create(name="all", queues=Queue.values, ready=True, seen_at=timezone.now())
    assert "No sweeper is alive" in browser.get("/").text
    show_life()
    assert "No sweeper is alive" not in browser.get("/").text and Worker.alive().count() == 1
