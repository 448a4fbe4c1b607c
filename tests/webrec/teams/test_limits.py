from types import SimpleNamespace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.webrec.world import row_of
from webrec.catalogue.models import Part
from webrec.teams import limits

pytestmark = pytest.mark.django_db


@pytest.fixture
def clock(settings, monkeypatch):
    settings.REQUESTS_PER_MINUTE, now = 5, SimpleNamespace(seconds=6020)
    monkeypatch.setattr(limits.Rate, "timer", lambda _: now.seconds)
    limits.Rate.cache.clear()
    return now


def test_pages_and_endpoints_share_a_users_rate(clock, api, browser, client, viewer):
    assert {api.get("/api/v1/teams/").status_code for _ in range(5)} == {200}
    clock.seconds += 20
    for refusal in (api.get("/api/v1/teams/"), browser.get("/")):
        assert (refusal.status_code, refusal.headers["Retry-After"]) == (429, "40")
    client.force_login(viewer)
    assert client.get("/").status_code == 200
    clock.seconds += 40
    assert api.get("/api/v1/teams/").status_code == 200


def test_strangers_have_a_lower_rate_for_each_address(clock, client):
    assert [client.get("/sign-in/").status_code for _ in range(2)] == [200, 429]
    assert client.get("/sign-in/", REMOTE_ADDR="192.0.2.9").status_code == 200


def test_a_request_that_is_too_large_is_refused_with_the_limit(api, client, catalogue, settings):
    settings.MAX_UPLOAD_BYTES = 2**20
    refusal = api.post("/api/v1/scenes/", {"catalogue": catalogue.pk, "image": SimpleUploadedFile("a", bytes(2**21))})
    assert (refusal.status_code, "limit of 1.0 MB" in refusal.json()["detail"]) == (413, True)
    assert api.post("/api/v1/catalogues/", {"name": "x" * 2**22}, format="json").status_code == 413


def test_only_those_who_are_signed_in_may_send_large_files_to_pages(client):
    assert client.post("/sign-in/", {"file": SimpleUploadedFile("a", bytes(2**22))}).status_code == 413


def test_an_unknown_endpoint_answers_in_the_error_format(api):
    assert list(api.get("/api/v1/nothing/").json()) == ["detail"]


@pytest.mark.parametrize("body", ['{"role": "\\ud800"}', "[" * 100_000], ids=["surrogate", "deep"])
def test_json_that_cannot_be_stored_is_refused(api, body):
    assert api.post("/api/v1/invitations/", body, content_type="application/json").status_code == 400


def test_a_null_character_in_a_free_field_is_no_server_error(api, catalogue):
    path = f"/api/v1/parts/{row_of(Part).pk}/"
    assert api.patch(path, {"details": {"a\0": "b"}}, format="json").status_code in (200, 400)  # SQLite stores it
