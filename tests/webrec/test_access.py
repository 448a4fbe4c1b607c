"""Every URL is tried by someone who is not signed in, by an outsider and by a viewer."""

import re

import pytest
from django.core.management import call_command
from django.test import Client
from django.urls import URLResolver, get_resolver

from webrec.catalogue.models import Catalogue, Export, SourceFile, View
from webrec.jobs.models import Job
from webrec.scenes.models import Detection
from webrec.trash import deleting

pytestmark = pytest.mark.django_db

PUBLIC = {"/healthz", "/sign-in/", "/sign-out/", "/first-account/<key>/"}
METHODS = ("get", "post", "put", "patch", "delete")


def routes(resolver=None, prefix="/"):
    for entry in (resolver or get_resolver()).url_patterns:
        route = prefix + re.sub(r"\(\?P<(\w+)>.*?\)|<\w+:(\w+)>", r"<\1\2>", str(entry.pattern)).strip("^$")
        yield from routes(entry, route) if isinstance(entry, URLResolver) else [route]


@pytest.fixture
def paths(scene, api, work, team, owner):
    """Each URL that has an id in it, with that of one of the team's rows."""
    catalogue, recognition = scene.catalogue, scene.recognition
    api.post(f"/api/v1/catalogues/{catalogue.pk}/export/")
    api.post(f"/api/v1/recognitions/{recognition.pk}/explanation/")
    work()
    rows = {"teams": team, "catalogues": catalogue, "scenes": scene, "recognitions": recognition}
    rows |= {"batches": scene.batch, "indexes": recognition.index, "jobs": recognition.job}
    rows |= {"parts": catalogue.parts.first(), "uploads": catalogue.uploads.get(), "views": View.objects.first()}
    rows |= {
        "files": SourceFile.objects.first(),
        "exports": Export.objects.get(),
        "detections": Detection.objects.first(),
    }
    rows["trash"] = deleting.delete(catalogue.batches.create(name="deleted"), owner)
    with_ids = [route for route in routes() if "<pk>" in route and not route.startswith("/account/")]
    ids = [rows[re.search(r"(\w+)/<pk>", route)[1]].pk for route in with_ids]
    return [route.replace("<pk>", str(pk)).replace("<method>", "css") for route, pk in zip(with_ids, ids, strict=True)]


def signed_in(user):
    client = Client()
    client.force_login(user)
    return client


def test_without_signing_in_only_the_doors_answer(client):
    for route in set(routes()) - PUBLIC:
        for method in METHODS:
            response = getattr(client, method)(re.sub("<.*?>", "1", route))
            assert response.status_code == 401 or response.url.startswith("/sign-in/"), (method, route)


def test_an_outsider_gets_nothing_and_a_viewer_changes_nothing(paths, outsider, viewer, browser):
    jobs, version = Job.objects.count(), Catalogue.objects.get().version
    stranger, onlooker = signed_in(outsider), signed_in(viewer)
    for path in paths:
        for method in METHODS:
            assert getattr(stranger, method)(path).status_code in (404, 405), (method, path)
        before = onlooker.get(path)
        for method in METHODS[1:]:
            answer = getattr(onlooker, method)(path).status_code
            assert answer in (403, 405, before.status_code), (method, path)
    assert (Job.objects.count(), Catalogue.objects.get().version) == (jobs, version)
    assert [path for path in paths if browser.get(path).status_code not in (200, 302, 405) and "css" not in path] == []


def test_an_outsiders_lists_are_empty(scene, outsider):
    client = signed_in(outsider)
    lists = [route for route in routes() if re.fullmatch(r"/api/v1/\w+/", route)]
    counts = {route: client.get(route).json()["count"] for route in lists if route != "/api/v1/methods/"}
    assert {route for route, count in counts.items() if count} == {"/api/v1/teams/"}
    assert not re.search("Plates|table.png", client.get("/").text + client.get("/jobs/").text)


@pytest.mark.parametrize("resource", ["uploads", "indexes", "batches"])
def test_only_members_of_the_right_role_can_add_to_a_catalogue(catalogue, outsider, viewer, resource):
    form = {"catalogue": catalogue.pk, "name": "more"}
    assert "does not exist" in signed_in(outsider).post(f"/api/v1/{resource}/", form).json()["detail"]
    assert signed_in(viewer).post(f"/api/v1/{resource}/", form).status_code == 403


def test_the_schema_is_valid_and_complete(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")
    assert "/api/v1/scenes/{id}/" in (tmp_path / "schema.yaml").read_text()


def test_the_migrations_match_the_models():
    call_command("makemigrations", "--check", "--dry-run")
