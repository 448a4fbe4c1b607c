"""What is done to the kept installations, in a process that has their settings."""

import io

import numpy as np
from django.core.files.base import ContentFile
from django.core.management import call_command
from django.db import connection
from django.utils.module_loading import autodiscover_modules
from PIL import Image
from rest_framework.test import APIClient

from tests import samples
from webrec.jobs.models import Job, Message, Queue
from webrec.jobs.running import run_waiting
from webrec.teams import first_account
from webrec.teams.models import User
from webrec.urls import router

METHODS = ("fragments", "css", "five-lines")


class Owner:
    def __init__(self):
        call_command("migrate", verbosity=0)
        autodiscover_modules("tasks")
        if not User.objects.exists():
            first_account.claim(first_account.first_team(), User(username="owner"), "Workshop")
        self.client = APIClient(headers={"Host": "localhost"})
        self.client.force_login(User.objects.get())

    def ask(self, method, path, /, **form):
        answer = getattr(self.client, method)(path if path.startswith("/") else f"/api/v1/{path}", form)
        assert answer.status_code < 300, (method, path, answer.status_code, answer.getvalue()[:500])
        run_waiting([queue for queue in Queue.values if queue != Queue.SLOW_TRAINING or "method" in form], "worker")
        return answer.json() if answer.get("Content-Type") == "application/json" else None

    def send(self, path, **fields):
        assert (answer := self.client.post(f"/api/v1/{path}", fields, format="json")).status_code < 300, answer.json()

    def names_found(self, scene, method):
        made = self.ask("post", "recognitions/", scene=scene, method=method)
        return sorted(each["name"] for each in self.ask("get", f"recognitions/{made['id']}/")["detections"])


def fill():
    """A little of everything. Returns the photo's facts that later versions must agree with."""
    owner, photo = Owner(), io.BytesIO()
    Image.fromarray(samples.scene().pixels).save(photo, "JPEG", quality=60)
    catalogue = owner.ask("post", "catalogues/", name="Plates")["id"]
    files = [ContentFile(content, name) for name, content in samples.model_files().items()]
    for lot in (files, [ContentFile(samples.dxf(samples.BRACKET), "bracket.dxf")]):  # the second extends the index
        owner.ask("post", "uploads/", catalogue=catalogue, files=lot)
        owner.ask("post", "indexes/", catalogue=catalogue)
    scene, deleted = (
        owner.ask("post", "scenes/", catalogue=catalogue, image=ContentFile(photo.getvalue(), name))["id"]
        for name in ("table.jpg", "deleted.jpg")
    )
    found = {method: owner.names_found(scene, method) for method in METHODS}
    owner.names_found(scene, "auto")
    owner.ask("post", "comments/", scene=scene, text="Burr on the left", x=100, y=100)
    order = owner.ask("post", "orders/", catalogue=catalogue, name="Order 1", text="2 x bracket")["id"]
    owner.ask("post", f"orders/{order}/photos/", scenes=[scene, deleted])
    for each in (scene, deleted):
        owner.ask("post", f"reviews/{each}/sign-off/")
    owner.ask("delete", f"scenes/{deleted}/")
    owner.ask("post", "tallies/", catalogue=catalogue, video=ContentFile(samples.video_file(), "belt.mp4"))
    owner.ask("post", "copies/", catalogue=catalogue, image=ContentFile(photo.getvalue(), "copy.jpg"), px_per_mm=4)
    faces = _fill_with_faces(owner)
    assert set(Job.objects.values_list("state", flat=True)) <= {"done", "cancelled"}
    counts = _counts(owner)
    owner.client.logout()
    Message.objects.all().delete()
    connection.cursor().execute("VACUUM")
    return {"scene": scene, "deleted": deleted, "found": found, "counts": counts, "faces": faces}


def _fill_with_faces(owner):
    """Two cards of one outline, one with a zone and a point, and a pattern. Returns their scene and what it holds."""
    catalogue = owner.ask("post", "catalogues/", name="Cards")["id"]
    files = [ContentFile(samples.png(samples.card(seed)), f"card-{seed}.png") for seed in (1, 2)]
    owner.ask("post", "uploads/", catalogue=catalogue, files=files)
    view = max(each["id"] for each in owner.ask("get", "views/")["results"])
    owner.send(f"views/{view}/zones/", zones=[[[70, 70], [110, 70], [110, 100], [70, 100]]])
    owner.send(f"views/{view}/points/", points={"datum": [60, 60]})
    photo = ContentFile(samples.png(np.hstack([samples.card(seed) for seed in (1, 2, 3)])), "cards.png")
    owner.ask("post", "indexes/", catalogue=catalogue)
    scene = owner.ask("post", "scenes/", catalogue=catalogue, image=photo)["id"]
    owner.send(f"scenes/{scene}/pattern/", name="mark", box=[880, 80, 1120, 220])
    owner.ask("post", "indexes/", catalogue=catalogue)
    found = owner.names_found(scene, "auto")
    assert found == ["card-1", "card-2", "mark"], found
    return {"scene": scene, "found": found}


def check(facts):
    owner = Owner()
    assert facts["counts"].items() <= _counts(owner).items()
    owner.ask("post", f"trash/{owner.ask('get', 'trash/')['results'][0]['id']}/restore/")
    for scene in (facts["scene"], facts["deleted"]):
        assert owner.ask("get", f"scenes/{scene}/")["status"] == "signed-off"
        owner.ask("get", f"/scenes/{scene}/"), owner.ask("get", f"/scenes/{scene}/preview.jpg")
    owner.ask("post", f"reviews/{facts['scene']}/reopen/")
    for method, names in facts["found"].items():
        assert set(names) <= set(owner.names_found(facts["scene"], method)), method
    if faces := facts.get("faces"):
        assert owner.names_found(faces["scene"], "auto") == faces["found"]


def _counts(owner):
    """Of each of the API's collections, whose first row is opened too."""
    counts = {}
    for collection, viewset, _ in router.registry:
        listed = owner.ask("get", f"{collection}/") if hasattr(viewset, "list") else None
        if isinstance(listed, dict) and listed.get("results"):
            counts[collection] = listed["count"]
            if hasattr(viewset, "retrieve"):
                owner.ask("get", f"{collection}/{listed['results'][0]['id']}/")
    return counts
