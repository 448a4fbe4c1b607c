import re
from datetime import timedelta

import pytest
from django.apps import apps
from django.utils import timezone

from webrec import rows
from webrec.jobs.models import Job, State
from webrec.scenes.models import Detection, Scene
from webrec.teams.models import Membership, Role, Team
from webrec.trash import deleting, dependants
from webrec.trash.models import Deletion
from webrec.trash.tasks import purge_expired

pytestmark = pytest.mark.django_db


def all_rows():
    own = [model for model in apps.get_models() if re.match(r"webrec\.(?!jobs)", model.__module__)]
    return {model: list(rows.read(model._base_manager.all())) for model in own}


def files_in(folder):
    return {path for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def committing(django_capture_on_commit_callbacks):
    return lambda: django_capture_on_commit_callbacks(execute=True)


@pytest.mark.parametrize("kind", ["scene", "catalogue"])
def test_what_is_deleted_vanishes_and_comes_back_as_it_was(api, scene, media_root, committing, kind):
    before, files = all_rows(), files_in(media_root)
    with committing():
        assert api.delete(f"/api/v1/{kind}s/{scene.pk if kind == 'scene' else scene.catalogue_id}/").status_code == 204
    assert api.get("/api/v1/detections/").json()["count"] == 0
    [listed] = api.get("/api/v1/trash/").json()["results"]
    with committing():
        assert api.post(f"/api/v1/trash/{listed['id']}/restore/").status_code == 204
    assert (listed["kind"], all_rows(), files_in(media_root)) == (kind, before, files)


def test_a_large_batch_goes_and_returns_in_lots(scene, add_scene, work, owner, monkeypatch):
    monkeypatch.setattr(dependants, "LOT", 2)
    add_scene(), add_scene(), work()
    before = all_rows()
    deletion = deleting.delete(scene.batch, owner)
    assert (deletion.parcels.count(), Scene.objects.count()) == (2, 0)
    deleting.restore(deletion)
    assert all_rows() == before


def test_files_are_freed_only_when_the_time_is_up(scene, owner, work, media_root, committing, monkeypatch):
    monkeypatch.setattr(dependants, "LOT", 3)
    files = files_in(media_root)
    with committing():
        deleting.delete(scene, owner), deleting.set_aside(scene.catalogue, owner, Role.OWNER)
        purge_expired(), work()
    assert files_in(media_root) == files
    Deletion.objects.update(kept_until=timezone.now() - timedelta(minutes=1))
    with committing():
        purge_expired(), work()
    assert files_in(media_root) == set()
    assert {model for model, left in all_rows().items() if left} == {Team, Membership, type(owner)}
    assert (Team.objects.count(), set(Job.objects.values_list("task", "state"))) == (1, {("purge", State.DONE)})


def test_a_scene_that_was_waiting_is_recognised_after_its_return(trained, add_scene, owner, work):
    deletion = deleting.delete(add_scene(), owner)
    work()
    deleting.restore(deletion)
    work()
    assert Detection.objects.count() == 3


def test_a_scene_returns_only_after_its_batch_and_without_a_user_who_is_gone(scene, browser, owner, viewer):
    Scene.objects.update(assignee=viewer)
    inner, outer = deleting.delete(Scene.objects.get(), owner), deleting.delete(scene.batch, owner)
    viewer.delete()
    assert "restore that first" in browser.post(f"/trash/{inner.pk}/restore/", follow=True).text
    browser.post(f"/trash/{outer.pk}/restore/")
    assert browser.post(f"/trash/{inner.pk}/restore/").url == scene.get_absolute_url()
    assert (Scene.objects.get().assignee, Detection.objects.count()) == (None, 3)


def test_only_an_owner_restores_a_catalogue_or_empties_the_trash(catalogue, browser, owner):
    page = browser.post(f"/catalogues/{catalogue.pk}/delete/", {"name": "Plates"}, follow=True)
    assert "restore it from the trash" in page.text and "Restore" in browser.get("/trash/").text
    Membership.objects.update(role=Role.EDITOR)
    for action in ("restore", "purge"):
        assert browser.post(f"/trash/{Deletion.objects.get().pk}/{action}/").status_code == 403
