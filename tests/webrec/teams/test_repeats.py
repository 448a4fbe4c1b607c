from datetime import timedelta

import pytest
from django.db.models import F
from django.test import Client

from tests import samples
from tests.webrec.pages import at_once, open_form, signed_in
from webrec.catalogue.models import Catalogue
from webrec.teams import members
from webrec.teams.models import Role, Submission, User

ACCOUNT = {"username": "newcomer", "password1": "battery staple", "password2": "battery staple"}


def let_pass(**time):
    Submission.objects.update(expires_at=F("expires_at") - timedelta(**time))


def test_a_double_click_makes_one_catalogue(browser):
    send = open_form(browser, "/", "name")
    assert send(name="Clips").url == send(name="Clips").url == Catalogue.objects.get().get_absolute_url()


def test_the_same_entries_on_a_new_page_and_other_entries_on_the_same_page_count(browser):
    open_form(browser, "/", "name")(name="Clips")
    send = open_form(browser, "/", "name")
    for name in ["Clips", "Rings", "Clips"]:
        send(name=name)
    assert Catalogue.objects.count() == 4


def test_a_refused_form_can_be_sent_again_and_then_acts_once(browser, catalogue, upload):
    token = {"csrfmiddlewaretoken": "a" * 64}
    browser.post(f"/catalogues/{catalogue.pk}/train/", token)
    upload({"bracket.dxf": samples.dxf(samples.BRACKET)})
    first, second = (browser.post(f"/catalogues/{catalogue.pk}/train/", token) for _ in range(2))
    assert first.url == second.url == catalogue.indexes.get().get_absolute_url()


@pytest.mark.parametrize("got_the_cookies", [True, False])
def test_a_double_click_on_the_join_page_signs_the_newcomer_in(team, owner, got_the_cookies):
    first, dropped = Client(enforce_csrf_checks=True), Client(enforce_csrf_checks=True)
    send = open_form(first, members.invite(team, Role.VIEWER, "", owner)[1], "username")
    dropped.cookies.load({"webrec_csrf": first.cookies["webrec_csrf"].value})
    second = first if got_the_cookies else dropped
    assert send(first, **ACCOUNT).url == send(second, **ACCOUNT).url == "/"
    assert second.get("/account/").context["user"].username == "newcomer"


def test_a_repeated_sign_in_does_not_outlast_a_new_password(owner):
    send = open_form(Client(), "/sign-in/", "username")
    send(username="owner", password="correct horse")
    owner.set_password("battery staple")
    owner.save()
    send(late := Client(), username="owner", password="correct horse")
    assert late.get("/account/").url.startswith("/sign-in/")


def test_a_reload_makes_no_second_token_or_invitation(browser, owner, team):
    token, invite = open_form(browser, "/account/", "name"), open_form(browser, f"/teams/{team.pk}/", "note")
    assert "webrec_" in token(name="Saw").text and "/join/" in invite().text
    let_pass(days=3)
    assert "shown only once" in browser.get(token(name="Saw").url).text
    assert invite().url == team.get_absolute_url()
    assert (owner.tokens.count(), team.invitations.count()) == (1, 1)


def test_a_dialog_is_told_why_it_was_refused_or_where_to_go(browser, team):
    def send(name):
        return browser.post("/", {"name": name, "team": team.pk}, headers={"X-Dialog": "true"}).json()

    assert send(" ") == {"refusal": "Name: This field is required."}
    assert send("Clips") == {"location": Catalogue.objects.get().get_absolute_url()}


@pytest.mark.at_once
def test_clicks_that_arrive_together_act_once(transactional_db, owner, team):
    clients = [signed_in(owner) for _ in range(4)]
    send = open_form(clients[0], "/", "name")
    answers = at_once(*(lambda client=client: send(client, name="Clips") for client in clients))
    assert {answer.url for answer in answers} == {Catalogue.objects.get().get_absolute_url()}

    join, clients = open_form(Client(), members.invite(team, 10, "", owner)[1], "username"), [Client(), Client()]
    at_once(*(lambda client=client: join(client, **ACCOUNT) for client in clients))
    assert {client.get("/account/").context["user"] for client in clients} == {User.objects.get(username="newcomer")}
