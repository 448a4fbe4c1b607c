"""The cast of the web app's tests: an owner, a viewer in the same team, and an outsider."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import Q
from django.test import Client
from django.utils.module_loading import autodiscover_modules
from rest_framework.test import APIClient

from recognition import Face
from tests import samples
from tests.webrec.world import SECRET, row_of, team_models
from webrec.catalogue.models import Catalogue, Upload, View
from webrec.celery import app
from webrec.jobs.models import Job, Queue, State
from webrec.scenes.models import Scene
from webrec.scenes.requesting import Options, plan
from webrec.tallies.models import Tally
from webrec.tallies.requesting import add_video
from webrec.teams.models import Membership, Role, Team, Token, User
from webrec.trash import deleting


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
    """Does what the workers would, but skips slow trainings that no job waits for, unless their queue is named."""
    autodiscover_modules("tasks")

    def run_queued(queues=(Queue.SINGLE, Queue.BATCH, Queue.TRAINING)):
        wanted = Q(queue__in=queues) | Q(needed_by__state=State.HELD)
        while job := Job.objects.filter(wanted, state=State.QUEUED).order_by("id").first():
            app.tasks[job.task].run(job.pk)

    return run_queued


@pytest.fixture
def catalogue(team):
    return Catalogue.objects.create(team=team, name="Plates")


@pytest.fixture
def upload(api, catalogue, work):
    """Uploads files, given as content by path, and has them read."""

    def add(files, into=catalogue, **fields):
        form = {"catalogue": into.pk, "files": [SimpleUploadedFile("file", each) for each in files.values()]}
        response = api.post("/api/v1/uploads/", form | {"paths": list(files)} | fields)
        assert response.status_code == 201, response.text
        work()
        return Upload.objects.get(pk=response.json()["id"])

    return add


@pytest.fixture
def train(api, catalogue, work):
    def start_and_finish():
        index = api.post("/api/v1/indexes/", {"catalogue": catalogue.pk}).json()["id"]
        work()
        catalogue.refresh_from_db()
        return catalogue.indexes.get(pk=index)

    return start_and_finish


@pytest.fixture
def trained(upload, train):
    upload(samples.model_files())
    return train()


@pytest.fixture
def add_scene(api, catalogue):
    def add(content=None, name="table.png", **fields):
        image = SimpleUploadedFile(name, content or samples.scene_file())
        response = api.post("/api/v1/scenes/", {"catalogue": catalogue.pk, "image": image} | fields)
        assert response.status_code == 201, response.text
        return Scene.objects.get(pk=response.json()["id"])

    return add


@pytest.fixture
def scene(trained, add_scene, work):
    added = add_scene()
    work()
    return Scene.objects.get(pk=added.pk)


@pytest.fixture
def rows(scene, api, work, owner):
    """By model, a row of the team."""
    api.post(f"/api/v1/catalogues/{scene.catalogue_id}/export/")
    api.post(f"/api/v1/recognitions/{scene.recognition_id}/explanation/")
    api.post("/api/v1/exports/", {"catalogue": scene.catalogue_id, "format": "csv"})
    api.post("/api/v1/copies/", {"scene": scene.pk, "px_per_mm": 4})
    api.post(f"/api/v1/reviews/{scene.pk}/sign-off/")
    api.post("/api/v1/evaluations/", {"catalogue": scene.catalogue_id})
    work()
    api.post(f"/api/v1/reviews/{scene.pk}/reopen/")
    deleting.delete(scene.catalogue.batches.create(name=SECRET), owner)
    for state in (State.QUEUED, State.FAILED):
        Job.objects.create(team=scene.catalogue.team, task="recognize", queue=Queue.BATCH, state=state)
    view = row_of(View)
    view.revision = view.revision.with_face(Face.of("photo", samples.card(1), (0, 0, 400, 300)))
    view.revision.save()
    view.save()
    tally = Tally(catalogue=scene.catalogue)
    add_video(tally, SimpleUploadedFile("clip.mp4", b"unread"), plan(scene.catalogue, Options(), owner))
    rim, part = [[[0, 0], [9, 0], [0, 9]]], view.part
    tally.pieces.create(number=1, part=part, score=1, seconds=0, outline=rim, picture=b"unread")
    found = {model: row_of(model) for model in [*team_models(), Token]}
    for model in found:
        texts = {field.name for field in model._meta.fields} & {"name", "title"}
        model._default_manager.update(**dict.fromkeys(texts, SECRET))
    return found
