import re

import pytest

from webrec.teams.first_account import first_account_path
from webrec.teams.models import Role, Token, User

pytestmark = pytest.mark.django_db

FORM = {"username": "first", "password1": "correct horse", "password2": "correct horse", "team_name": "Laser shop"}


def test_the_link_makes_an_owner_and_signs_them_in(client):
    client.post(first_account_path(), FORM)
    membership = User.objects.get().memberships.get()
    assert (membership.team.name, membership.role) == ("Laser shop", Role.OWNER)
    assert client.get("/account/").status_code == 200


def test_the_link_works_once(client):
    path = first_account_path()
    client.post(path, FORM)
    assert client.post(path, FORM | {"username": "second"}).status_code == 404
    assert User.objects.count() == 1
    assert first_account_path() is None


def test_a_mistyped_link_makes_no_account(client):
    assert client.post(first_account_path()[:-3] + "/", FORM).status_code == 404
    assert not User.objects.exists()


def test_a_weak_password_is_refused(client):
    response = client.post(first_account_path(), FORM | {"password1": "password", "password2": "password"})
    assert "too common" in response.text
    assert not User.objects.exists()


def test_signing_in_leads_to_the_page_that_was_asked_for(client, owner):
    sign_in = client.get("/jobs/").url
    assert client.post(sign_in, {"username": "owner", "password": "correct horse"}).url == "/jobs/"


def test_a_token_works_until_it_is_revoked_and_is_not_stored(browser, client):
    secret = re.search(r'id="secret">(.+?)<', browser.post("/account/", {"name": "robot"}).text)[1]
    headers = {"Authorization": f"Bearer {secret}"}
    assert client.get("/api/v1/teams/", headers=headers).json()["results"][0]["role"] == "owner"
    assert secret not in str(Token.objects.values().get())
    browser.post(f"/account/tokens/{Token.objects.get().pk}/revoke/")
    assert client.get("/api/v1/teams/", headers=headers).status_code == 401


def test_pages_forbid_inline_and_foreign_scripts(client):
    assert client.get("/sign-in/").headers["Content-Security-Policy"].startswith("default-src 'self';")
