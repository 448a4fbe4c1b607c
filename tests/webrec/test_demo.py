import pytest

from webrec.catalogue.models import Catalogue
from webrec.demo.material import SCENES
from webrec.demo.tasks import add_demo

pytestmark = pytest.mark.django_db


def test_the_demo_is_added_once_and_every_scene_shows_parts(team, work, browser):
    add_demo(team)
    work()
    add_demo(team)
    work()
    found = {scene.name: scene.recognition.found for scene in Catalogue.objects.get().scenes.all()}
    assert all(found[name] >= setting.count[0] - 1 for name, setting in SCENES.items()), found
    assert "Workbench.jpg" in browser.get("/").text
