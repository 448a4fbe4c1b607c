"""A recognised scene of three parts, and a teammate to review it with."""

import pytest
from rest_framework.test import APIClient

from tests import samples
from tests.webrec.conftest import member
from webrec.scenes.models import Scene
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


@pytest.fixture
def second(scene, add_scene, work):
    added = add_scene(samples.png(samples.scene().pixels[::-1]))
    work()
    return Scene.objects.get(pk=added.pk)
