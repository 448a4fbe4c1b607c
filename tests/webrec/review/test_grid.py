"""The grid of crops, sent after its page has grown old."""

import re

import pytest

from tests.webrec.pages import form_in, open_form
from tests.webrec.review.acts import post, say, statuses


@pytest.fixture
def path(scene):
    return f"/catalogues/{scene.catalogue_id}/review/crops/"


def test_accept_all_leaves_alone_what_was_judged_since(api, other, browser, path, scene, finds):
    send = open_form(browser, path, "shown")
    say(api, "reject", finds[0]), say(other, "reject", finds[1])
    send(actions="reject accept")
    assert statuses(scene) == ["rejected", "rejected", "accepted"]
    assert re.search(r"You accepted 1\.\s+2 had been judged", browser.get(path).text)


def test_a_tick_disputes_a_colleagues_verdict_and_replaces_ones_own_only_when_asked(
    api, other, browser, path, scene, finds
):
    send = open_form(browser, path, "shown")
    say(api, "accept", finds[0]), say(other, "accept", finds[1])
    send(actions="reject", detections=[finds[0].pk, finds[1].pk])
    assert statuses(scene) == ["accepted", "accepted!", "unreviewed"]
    page = browser.get(path)
    assert "sees 1 of them differently" in page.text
    form_in(browser, page, f"{path}unsaved/")(save="")
    assert statuses(scene)[0] == "rejected"


@pytest.mark.parametrize(("button", "outcome"), [({"save": ""}, "accepted!"), ({}, "accepted")])
def test_a_signed_off_scene_stops_no_other_and_its_ticks_are_kept(
    other, browser, path, scene, finds, second, button, outcome
):
    send = open_form(browser, path, "shown")
    post(other, f"reviews/{scene.pk}/sign-off")
    send(actions="reject accept", detections=[finds[0].pk, second.recognition.detections.first().pk])
    assert (statuses(scene), statuses(second)) == (["accepted"] * 3, ["rejected", "accepted", "accepted"])
    browser.get(path)
    page = browser.get(path)
    assert f"Reject {finds[0].part} in" in page.text
    form_in(browser, page, f"{path}unsaved/")(**button)
    assert (statuses(scene)[0], scene.status) == (outcome, "in-review" if button else "signed-off")
    assert "Not saved" not in browser.get(path).text


def test_a_tick_in_a_scene_that_was_recognised_again_leads_to_that_scene(other, browser, path, scene, finds, work):
    send = open_form(browser, path, "shown")
    post(other, "recognitions", scene=scene.pk)
    work()
    send(actions="reject accept", detections=finds[0].pk)
    page = browser.get(path).text
    assert ("judge it there" in page, 'name="save"' in page, statuses(scene)) == (True, False, ["unreviewed"] * 3)


def test_undo_takes_back_what_it_still_can(other, browser, path, scene, second):
    open_form(browser, path, "shown")(actions="reject accept")
    undo = open_form(browser, path, "events")
    post(other, f"reviews/{scene.pk}/sign-off")
    undo()
    assert (statuses(scene), statuses(second)) == (["accepted"] * 3, ["unreviewed"] * 3)
    assert "has been signed off" in browser.get(path).text
