"""The cast of the web app's tests: an owner, a viewer in the same team, and an outsider."""

import pytest
from django.test import Client
from django.utils.module_loading import autodiscover_modules
from rest_framework.test import APIClient

from webrec.celery import app
from webrec.jobs.models import Job, State
from webrec.teams.models import Membership, Role, Team, User


@pytest.fixture(autouse=True)
def media_root(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "files"
    return settings.MEDIA_ROOT


def member(name, team, role):
    user = User.objects.create_user(name, password="correct horse")
    Membership.objects.create(team=team, user=user, role=role)
    return user


@pytest.fixture
def team(db):
    return Team.objects.create(name="Workshop")


@pytest.fixture
def owner(team):
    return member("owner", team, Role.OWNER)


@pytest.fixture
def viewer(team):
    return member("viewer", team, Role.VIEWER)


@pytest.fixture
def outsider(db):
    return member("outsider", Team.objects.create(name="Elsewhere"), Role.OWNER)


@pytest.fixture
def browser(owner):
    client = Client()
    client.force_login(owner)
    return client


@pytest.fixture
def api(owner):
    client = APIClient()
    client.force_authenticate(owner)
    return client


@pytest.fixture
def work(db):
    """Does what the workers would, until no job (of the given queue) is left."""
    autodiscover_modules("tasks")

    def run_queued(**conditions):
        while job := Job.objects.filter(state=State.QUEUED, **conditions).order_by("id").first():
            app.tasks[job.task].run(job.pk)

    return run_queued
