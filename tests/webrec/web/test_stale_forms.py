"""A page is opened, someone else changes its row, and then the page is saved."""

from ipaddress import ip_network

import pytest

from tests import samples
from tests.webrec.pages import at_once, form_in, open_form, signed_in
from webrec.webhooks.models import Event


@pytest.fixture
def part(upload, catalogue):
    upload({"bracket.dxf": samples.dxf(samples.BRACKET)})
    return catalogue.parts.get()


@pytest.fixture
def change(api, part):
    """Sets any fields that are given, and returns them all."""
    return lambda **fields: api.patch(f"/api/v1/parts/{part.pk}/", fields, "json").json()


def test_a_part_keeps_what_was_set_since(browser, part, change):
    save = open_form(browser, part.get_absolute_url(), "number")
    since = {"number": "417", "tags": ["steel"], "details": {"Bin": "4"}, "reversible": False, "tolerance": 0.2}
    change(**since)
    assert save(name="Wall bracket").status_code == 302
    assert (since | {"name": "Wall bracket"}).items() <= change().items()


def test_fields_can_still_be_cleared_and_unticked(browser, part, change):
    change(number="417", tags=["steel"], thickness=2)
    open_form(browser, part.get_absolute_url(), "number")(number="", tags="", thickness="", reversible=[])
    assert {"number": "", "tags": [], "thickness": None, "reversible": False}.items() <= change().items()


def test_two_peoples_tags_and_free_fields_are_combined(browser, part, change):
    change(tags=["old", "steel"], details={"Bin": "4", "Note": "none"})
    save = open_form(browser, part.get_absolute_url(), "number")
    change(tags=["old", "steel", "theirs"], details={"Bin": "5", "Note": "none"})
    save(tags="steel, mine", details="Bin: 4\r\nColour: red")
    assert (change()["tags"], change()["details"]) == (["mine", "steel", "theirs"], {"Bin": "5", "Colour": "red"})


@pytest.mark.parametrize(
    ("field", "theirs", "typed", "mine"), [("number", "417", "9", "9"), ("details", {"A": "417"}, "A: 9", {"A": "9"})]
)
def test_a_field_that_both_changed_is_saved_only_once_theirs_was_shown(
    browser, part, change, field, theirs, typed, mine
):
    save = open_form(browser, part.get_absolute_url(), "number")
    change(**{field: theirs})
    page = save(**{field: typed})
    assert "417” after you opened the page" in page.text and change()[field] == theirs
    form_in(browser, page, "number")()
    assert change()[field] == mine


def test_what_the_form_cannot_spell_survives_an_edit_beside_it(browser, part, change):
    change(tags=["steel, 3 mm"], details={"Note": "one\ntwo", "Ratio: a": "1"})
    save = open_form(browser, part.get_absolute_url(), "number")
    save(tags="steel, 3 mm, left", details="Note: one two\r\nRatio: a: 1\r\nBin: 4")
    assert change()["tags"] == ["left", "steel, 3 mm"]
    assert change()["details"] == {"Note": "one\ntwo", "Ratio: a": "1", "Bin": "4"}


def test_a_catalogue_keeps_the_description_that_was_set_since(browser, api, catalogue):
    save = open_form(browser, f"/catalogues/{catalogue.pk}/settings/", "description")
    api.patch(f"/api/v1/catalogues/{catalogue.pk}/", {"description": "From the laser"})
    save(name="Clips")
    catalogue.refresh_from_db()
    assert (catalogue.name, catalogue.description) == ("Clips", "From the laser")


@pytest.mark.at_once
def test_people_who_save_a_part_at_once_all_keep_their_tag(transactional_db, owner, part, change):
    forms = {tag: open_form(signed_in(owner), part.get_absolute_url(), "number") for tag in "abcd"}
    at_once(*(lambda tag=tag: forms[tag](tags=tag) for tag in forms))
    assert change()["tags"] == list("abcd")


def test_the_measuring_tab_keeps_the_tolerance_that_was_set_since(browser, api, catalogue):
    save = open_form(browser, f"/catalogues/{catalogue.pk}/measuring/", "thickness")
    api.patch(f"/api/v1/catalogues/{catalogue.pk}/", {"tolerance": 0.2})
    save(thickness="3")
    catalogue.refresh_from_db()
    assert (catalogue.thickness, catalogue.tolerance) == (3, 0.2)


def test_a_webhook_keeps_the_address_and_events_that_were_set_since(browser, team, settings):
    settings.WEBHOOK_NETWORKS = [ip_network("127.0.0.1/32")]
    kept, mine, theirs = Event.values[:3]
    hook = team.webhooks.create(url="http://127.0.0.1/old", events=[kept])
    save = open_form(browser, hook.get_absolute_url(), "url")
    team.webhooks.update(url="http://127.0.0.1/new", events=[kept, theirs])
    save(events=[kept, mine])
    hook.refresh_from_db()
    assert (hook.url, hook.events) == ("http://127.0.0.1/new", [kept, theirs, mine])
