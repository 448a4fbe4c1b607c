import io
import logging

import pytest
from django import db
from django.test import Client

from webrec.jobs import lifecycle, running
from webrec.jobs.models import Job, Queue
from webrec.teams import first_account
from webrec.teams.pages import accounts
from webrec.teams.tokens import issue_token

pytestmark = pytest.mark.django_db


@pytest.fixture
def log():
    """What the configured handler writes."""
    [handler] = [each for each in logging.root.handlers if each.name == "console"]
    former = handler.setStream(text := io.StringIO())
    yield text
    handler.setStream(former)


def test_what_a_job_logs_carries_its_id_and_no_secret(log, team, owner, settings):
    secrets = [settings.SECRET_KEY, issue_token(owner, "robot"), "hunter2"]

    def task(attempt):
        logging.getLogger("some.library").warning("odd")
        raise RuntimeError("{} {} postgres://webrec:{}@db/webrec".format(*secrets))

    job = lifecycle.submit("test", team.pk, Queue.SINGLE, "A test")
    running.run(task, job.pk, "worker")
    told = log.getvalue() + Job.objects.get().error
    assert f"job {job.pk}: odd" in told and "webrec:[hidden]@db" in Job.objects.get().error
    assert [secret for secret in secrets if secret in told] == []


@pytest.mark.parametrize(("error", "status"), [(RuntimeError, 500), (db.OperationalError, 503)])
def test_a_secret_link_that_fails_is_logged_without_its_key(log, monkeypatch, error, status):
    def fail(key):
        raise error

    monkeypatch.setattr(accounts, "team_to_claim", fail)
    path = first_account.first_account_path()
    assert Client(raise_request_exception=False).get(path).status_code == status
    assert "/first-account/[hidden]/" in log.getvalue() and path[-20:] not in log.getvalue()
