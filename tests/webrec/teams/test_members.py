import re
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from tests.webrec.conftest import member
from webrec.scenes.models import Scene
from webrec.teams.models import Invitation, Membership, Role, User

pytestmark = pytest.mark.django_db

ACCOUNT = {"username": "newcomer", "password1": "correct horse", "password2": "correct horse"}


@pytest.fixture
def link(browser, team):
    return re.search(r'id="link">(.+?)<', browser.post(f"/teams/{team.pk}/invite/", {"role": Role.REVIEWER}).text)[1]


def test_an_invitation_makes_an_account_with_its_role_once(client, link, team):
    assert link.split("/")[-2] not in str(Invitation.objects.values().get())
    client.post(link, ACCOUNT)
    assert User.objects.get(username="newcomer").roles == {team.pk: Role.REVIEWER}
    assert client.get(team.get_absolute_url()).status_code == 200
    assert Client().post(link, ACCOUNT | {"username": "second"}).status_code == 404


def test_someone_with_an_account_joins_with_it_but_not_by_just_opening_the_link(client, link, outsider, team):
    client.force_login(outsider)
    client.get(link)
    assert not team.memberships.filter(user=outsider).exists()
    client.post(link)
    assert team.memberships.get(user=outsider).role == Role.REVIEWER


def test_an_owner_who_tries_their_own_link_keeps_their_role_and_the_link(browser, link, team):
    browser.post(link)
    assert (team.memberships.get().role, Invitation.objects.count()) == (Role.OWNER, 1)


def test_an_invitation_lapses_and_can_be_withdrawn(api, client, team, link):
    Invitation.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert client.get(link).status_code == 404
    made = api.post("/api/v1/invitations/", {"team": team.pk, "role": "viewer"}).json()
    assert client.get(made["link"]).status_code == 200
    assert [each["link"] for each in api.get("/api/v1/invitations/").json()["results"]] == [None]
    api.delete(f"/api/v1/invitations/{made['id']}/")
    assert client.get(made["link"]).status_code == 404


def test_an_owner_who_steps_down_takes_their_invitations_along(api, client, team, owner, link):
    member("partner", team, Role.OWNER)
    assert api.patch(f"/api/v1/members/{owner.memberships.get().pk}/", {"role": "editor"}).json()["role"] == "editor"
    assert client.get(link).status_code == 404


def test_the_last_owner_can_neither_leave_nor_step_down(api, owner):
    path = f"/api/v1/members/{owner.memberships.get().pk}/"
    assert "needs an owner" in api.delete(path).json()["detail"]
    assert api.patch(path, {"role": "viewer"}).status_code == 400
    assert Membership.objects.get().role == Role.OWNER


def test_a_member_who_leaves_loses_access_and_their_open_scenes(client, team, catalogue):
    reviewer, batch = member("reviewer", team, Role.REVIEWER), catalogue.batches.create(name="Monday")
    for status in ("new", "signed-off"):
        catalogue.scenes.create(batch=batch, status=status, assignee=reviewer)
    client.force_login(reviewer)
    assert "in no team" in client.post(f"/members/{reviewer.memberships.get().pk}/remove/", follow=True).text
    assert client.get(catalogue.get_absolute_url()).status_code == 404
    assert dict(Scene.objects.values_list("status", "assignee")) == {"new": None, "signed-off": reviewer.pk}


def test_only_an_owner_starts_another_team(api, client, viewer):
    assert api.post("/api/v1/teams/", {"name": "Night shift"}).json()["role"] == "owner"
    client.force_login(viewer)
    assert client.post("/teams/", {"name": "Mine"}).status_code == 403


def test_links_name_the_address_that_others_can_reach(browser, team, settings):
    assert (
        "only on this computer" in browser.post(f"/teams/{team.pk}/invite/", {"role": 10}, HTTP_HOST="localhost").text
    )
    settings.PUBLIC_URL = "https://parts.example"
    page = browser.post(f"/teams/{team.pk}/invite/", {"role": 10}, HTTP_HOST="localhost").text
    assert "https://parts.example/join/" in page
    assert 'class="qr"' in page
