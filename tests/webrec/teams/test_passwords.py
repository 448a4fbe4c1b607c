import re
import sys
from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from click.testing import CliRunner
from django.db.models import F
from django.test import Client

from webrec.cli import main
from webrec.teams.models import Membership, Role, User

pytestmark = pytest.mark.django_db

NEW = {"new_password1": "another staple", "new_password2": "another staple"}


def sign_in(name, password, address="192.0.2.1"):
    return Client().post("/sign-in/", {"username": name, "password": password}, REMOTE_ADDR=address).status_code


def follow_reset(link):
    client = Client()
    opened = client.get(link)
    return opened.status_code == 302 and client.post(opened.url, NEW).status_code == 302


def ask_for_link(api, user, team):
    return api.post(f"/api/v1/members/{user.memberships.get(team=team).pk}/reset-link/")


def test_changing_the_password_needs_the_old_one_and_ends_other_sessions(browser, client, owner):
    client.force_login(owner)
    assert "not your password" in browser.post("/account/password/", NEW | {"old_password": "wrong"}).text
    browser.post("/account/password/", NEW | {"old_password": "correct horse"})
    assert (browser.get("/account/").status_code, client.get("/account/").status_code) == (200, 302)


def test_an_owners_link_sets_a_members_password_once(api, viewer, team):
    link = ask_for_link(api, viewer, team).json()["link"]
    assert follow_reset(link)
    assert not follow_reset(link)
    assert sign_in("viewer", "another staple") == 302


def test_an_owner_cannot_reach_another_team_through_a_members_password(api, viewer, team, outsider):
    earlier = ask_for_link(api, viewer, team).json()["link"]
    Membership.objects.create(user=viewer, team=outsider.memberships.get().team, role=Role.VIEWER)
    assert ask_for_link(api, viewer, team).status_code == 403
    assert not follow_reset(earlier)


def test_with_a_mail_server_people_reset_their_own_password(browser, client, settings, mailoutbox):
    settings.HAS_MAIL = True
    browser.post("/account/email/", {"email": "thief@example.com", "password": "wrong"})
    assert User.objects.get().email == ""
    browser.post("/account/email/", {"email": "owner@example.com", "password": "correct horse"})
    answers = [client.post("/forgotten-password/", {"email": f"{name}@example.com"}).url for name in ("owner", "none")]
    assert answers == ["/sign-in/"] * 2
    [mail] = mailoutbox
    assert follow_reset(re.search(r"http\S+", mail.body)[0])
    for _ in range(9):
        client.post("/forgotten-password/", {"email": "owner@example.com"})
    assert len(mailoutbox) == 5


def test_without_a_mail_server_the_page_says_whom_to_ask(client, mailoutbox):
    assert "an owner of your team" in client.post("/forgotten-password/", {"email": "owner@example.com"}).text
    assert mailoutbox == []


def test_the_command_line_sets_a_password_and_lifts_the_throttle(owner, monkeypatch, tmp_path):
    for name in ("open_installation", "set_up"):
        monkeypatch.setattr(sys.modules["webrec.cli.password"], name, lambda *_: None)
    assert [sign_in("owner", "guess") for _ in range(6)][-1] == 429
    command = ["password", "owner", "--data-dir", str(tmp_path)]
    assert "too common" in CliRunner().invoke(main, command, input="password\n" * 2).output
    assert CliRunner().invoke(main, command, input="another staple\n" * 2).exit_code == 0
    assert sign_in("owner", "another staple") == 302


def test_five_wrong_passwords_stop_that_address_for_a_while(owner):
    assert [sign_in("owner", "guess") for _ in range(6)] == [200] * 5 + [429]
    assert sign_in("owner", "correct horse") == 429
    assert sign_in("owner", "correct horse", "192.0.2.2") == 302
    assert sign_in("owner", "correct horse") == 429
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=15))
    assert sign_in("owner", "correct horse") == 302


def test_guesses_are_limited_across_names_and_across_addresses(owner):
    assert [sign_in(f"name{number}", "guess", f"2001:db8::{number}") for number in range(51)][-2:] == [200, 429]
    assert [sign_in("owner", "guess", f"192.0.2.{number}") for number in range(51)][-2:] == [200, 429]


def test_signing_in_often_is_not_guessing(owner):
    assert {sign_in("owner", "correct horse") for _ in range(7)} == {302}


def test_wrong_passwords_count_on_every_form_and_nothing_that_was_typed_is_kept(browser):
    sign_in("secret in the wrong field", "secret")
    answers = [browser.post("/account/password/", NEW | {"old_password": "secret"}) for _ in range(3)]
    answers += [
        browser.post("/account/password/", NEW | {"old_password": each}) for each in ("a", "b", "correct horse")
    ]
    assert [each.status_code for each in answers] == [200] * 5 + [429]
    assert answers[-1].headers["Retry-After"] == "900" and User.objects.get().check_password("correct horse")
    assert not re.search("secret|staple|owner", str(list(AccessAttempt.objects.values())))
