import re
from contextlib import suppress
from datetime import timedelta
from itertools import count

import pytest
from django.apps import apps
from django.core.files.base import ContentFile
from django.db import connection, transaction
from django.utils import timezone

from recognition.errors import InputError
from tests.webrec.crowd import FIRST, list_paths, populate
from tests.webrec.world import queries_made, routes, row_of
from webrec.jobs.models import Job, Queue, State
from webrec.orders.models import Order, Photo
from webrec.scenes import requesting
from webrec.scenes.models import Batch, Detection, Scene
from webrec.storage import rows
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


def test_a_batch_of_any_size_goes_and_returns_in_as_many_queries():
    def queries(size):
        with transaction.atomic():
            owner = populate(6, size)
            Scene.objects.update(batch=FIRST)
            with queries_made() as made:
                deleting.restore(deleting.delete(Batch.objects.get(pk=FIRST), owner))
            transaction.set_rollback(True)
        return len(made)

    assert queries(6) == queries(300)


@pytest.mark.parametrize("step", ["delete", "restore"])
def test_a_crash_at_any_write_leaves_a_batch_wholly_as_it_was(trained, add_scene, owner, step):
    def crash(execute, sql, *rest):
        if sql.startswith(("INSERT", "UPDATE", "DELETE")) and not next(writes_left):
            raise SystemExit
        return execute(sql, *rest)

    add_scene()
    batch = add_scene().batch
    deletion = step == "restore" and deleting.delete(batch, owner)
    before, jobs = all_rows(), dict(Job.objects.values_list("id", "state"))
    for fatal in count():
        writes_left = count(fatal, -1)
        with suppress(SystemExit), connection.execute_wrapper(crash):
            deleting.restore(deletion) if deletion else deleting.delete(batch, owner)
            break
        assert (all_rows(), dict(Job.objects.values_list("id", "state"))) == (before, jobs)
    assert fatal > 3 and Scene.objects.count() == (2 if deletion else 0)


def test_no_list_or_page_tells_what_is_in_the_trash_from_what_is_gone(client, work):
    def shown():
        answers = {path: client.get(path) for path in paths}
        changing = rb"\w{64}|>[^<>]*</time>"  # tokens, and how long ago
        return {path: (each.status_code, re.sub(changing, b"", each.getvalue())) for path, each in answers.items()}

    client.force_login(owner := populate(6, 6))
    client.raise_request_exception = False  # the copied rows name no real files
    gone = Scene.objects.get(pk=FIRST + 2)  # signed off, in an evaluation and in an order
    Photo.objects.create(order=row_of(Order), scene=gone)
    paths = [path for path in list_paths(owner) if not re.search(r"jobs|trash|\?(?!part)", path)]
    paths += [route.path(row_of(Order).pk) for route in routes() if route.model is Order]
    paths += [route.path(FIRST + 6) for route in routes() if route.model is Detection]
    before = shown()
    deleting.delete(gone.batch, owner)
    in_trash = shown()
    Batch._base_manager.filter(pk=gone.batch_id).delete()
    assert [path for path, answer in shown().items() if answer != in_trash[path]] == []
    assert sum(before[path] != in_trash[path] for path in paths) > 15


def test_nothing_is_added_to_a_deleted_batch_and_a_late_save_does_not_bring_it_back(scene, owner):
    batch, planned = scene.batch, requesting.plan(scene.catalogue, requesting.Options(), owner)
    deleting.delete(Batch.objects.get(), owner)
    batch.save()
    with pytest.raises(InputError, match="has been deleted"):
        requesting.add_scenes(batch, [ContentFile(b"photo", "late.png")], planned, Queue.BATCH)
    assert (Batch.objects.count(), Scene.objects.count()) == (0, 0)


def test_a_scene_that_was_deleted_before_its_batch_is_purged_with_it(scene, owner, work):
    deleting.delete(scene, owner)
    deleting.start_purging(Deletion.objects.filter(pk=deleting.delete(scene.batch, owner).pk))
    work()
    assert (Deletion.objects.count(), Scene._base_manager.count()) == (0, 0)


def test_files_are_freed_only_when_the_time_is_up(scene, owner, work, media_root, committing, monkeypatch):
    monkeypatch.setattr(dependants, "LOT", 3)
    files = files_in(media_root)
    with committing():
        deleting.delete(scene, owner), deleting.delete(scene.catalogue, owner, Role.OWNER)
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
    assert not Scene.objects.exists()
    assert browser.post(f"/trash/{inner.pk}/restore/").url == scene.get_absolute_url()
    assert (Scene.objects.get().assignee, Detection.objects.count()) == (None, 3)


def test_only_an_owner_restores_a_catalogue_or_empties_the_trash(catalogue, browser, owner):
    page = browser.post(f"/catalogues/{catalogue.pk}/delete/", {"name": "Plates"}, follow=True)
    assert "restore it from the trash" in page.text and "Restore" in browser.get("/trash/").text
    Membership.objects.update(role=Role.EDITOR)
    for action in ("restore", "purge"):
        assert browser.post(f"/trash/{Deletion.objects.get().pk}/{action}/").status_code == 403
