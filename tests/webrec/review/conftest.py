"""A recognised scene of three parts, and a teammate to review it with."""

import pytest
from rest_framework.test import APIClient

from tests.webrec.conftest import member
from webrec.teams.models import Role


@pytest.fixture
def teammate(team):
    return member("teammate", team, Role.REVIEWER)


@pytest.fixture
def other(teammate):
    client = APIClient()
    client.force_authenticate(teammate)
    return client


@pytest.fixture
def finds(scene):
    return list(scene.recognition.detections.all())
