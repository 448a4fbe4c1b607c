"""The scene's page on a phone, and when a colleague, the network or the session gets in the way."""

import re

import pytest
from playwright.sync_api import expect

from tests.end_to_end.driving import assert_accessible, eventually
from tests.end_to_end.installation import EMBEDDED, Installation
from tests.end_to_end.workshop import NAMES, PHONE, Workshop, photo


@pytest.fixture(scope="module")
def workshop(tmp_path_factory):
    expect.set_options(timeout=60_000)
    with Installation(tmp_path_factory.mktemp("workshop")) as site:
        site.start_all(EMBEDDED)
        yield Workshop(site)


@pytest.fixture
def scene(workshop):
    return workshop.add_scene()


@pytest.fixture
def page(workshop, chromium, scene):
    """With the first find chosen."""
    faults, page = [], workshop.open(chromium, f"/scenes/{scene}/")
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.keyboard.press("j")
    yield page
    assert faults == []


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def hold(page, pattern):
    """The requests that fit get no answer until they are continued."""
    held = []
    page.route(pattern, lambda route: held.append(route))
    return held


def test_a_rejection_just_after_a_sign_off_stays_in_view_until_the_scene_is_reopened(workshop, page, scene):
    workshop.teammate.ask("POST", f"/api/v1/reviews/{scene}/sign-off/")
    press(page, "r")
    expect(page.get_by_text("Signed off by user-1")).to_be_visible()
    press(page, "Enter")
    expect(page.locator(".toast")).to_contain_text("First save or discard")
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text(f"Reject {page.locator('.find.unsaved strong').inner_text()}")
    assert_accessible(page)
    page.get_by_role("button", name="Reopen and save").click()
    expect(page.get_by_text("People disagree")).to_be_visible()
    assert workshop.statuses(scene) == ("in-review", ["accepted", "accepted", "accepted!"])


@pytest.mark.parametrize(("remedy", "last"), [("Try again", "rejected"), ("Discard", "accepted")])
def test_a_verdict_that_a_network_cut_lost_stops_the_sign_off(workshop, page, scene, remedy, last):
    page.context.set_offline(True)
    press(page, "r")
    expect(page.get_by_role("alert")).to_contain_text("could not be reached")
    page.context.set_offline(False)
    press(page, "a", "Enter")
    expect(page.locator(".toast")).to_contain_text("First save or discard")
    assert workshop.statuses(scene) == ("in-review", ["accepted", "unreviewed", "unreviewed"])
    page.get_by_role("button", name=remedy).click()
    expect(page.get_by_role("alert")).to_be_hidden()
    with page.expect_navigation():
        page.locator(".stage > svg").press("Enter")
    assert workshop.statuses(scene) == ("signed-off", ["accepted", "accepted", last])


def test_undo_takes_back_a_verdict_that_was_not_saved_and_not_the_one_before(workshop, page, scene):
    press(page, "a")
    expect(page.locator(".find.is-accepted")).to_have_count(1)
    page.context.set_offline(True)
    press(page, "r")
    expect(page.get_by_role("alert")).to_be_visible()
    page.context.set_offline(False)
    press(page, "z")
    expect(page.locator(".toast")).to_contain_text("Discarded “Reject")
    assert workshop.statuses(scene)[1] == ["accepted", "unreviewed", "unreviewed"]


def test_digits_count_while_the_inspector_is_still_loading(workshop, chromium, scene):
    workshop.site.sql(
        "INSERT INTO scenes_candidate (detection_id, role, part_id, score) SELECT d.id, 'possible', p.id, 0.5 FROM "
        "scenes_detection d JOIN scenes_scene s USING (recognition_id), catalogue_part p "
        f"WHERE s.id = {scene} ORDER BY p.id <> d.part_id; "
    )
    workshop.site.sql("DELETE FROM scenes_candidate WHERE role = 'runner-up'")
    page = workshop.open(chromium, f"/scenes/{scene}/")
    expect(page.locator(".find", has_text="1 of 4")).to_have_count(3)
    hold(page, "**/finding/*")
    with page.expect_navigation():
        press(page, "j", "1", "1", "1", "Enter")
    assert workshop.statuses(scene) == ("signed-off", ["accepted"] * 3)


def test_keys_after_a_choice_wait_for_the_list_of_parts(workshop, page, scene):
    held = hold(page, "**/choices/*")
    press(page, "l")
    page.keyboard.insert_text(page.locator(".find strong").first.inner_text())
    press(page, "Enter", "r")
    eventually(lambda: page.title() and len(held) == 2)
    for route in held:
        route.continue_()
    expect(page.locator(".find.is-rejected")).to_have_count(1)
    assert workshop.statuses(scene)[1] == ["accepted", "rejected", "unreviewed"]


def test_an_ended_session_leads_to_sign_in_and_loses_no_verdict(workshop, page, scene):
    cookies, here = page.context.cookies(), page.url
    hold(page, "**/news/*")
    page.context.clear_cookies()
    press(page, "r")
    page.wait_for_url(re.compile(f"/sign-in/\\?next=%2Fscenes%2F{scene}%2F$"))
    page.unroute_all(behavior="ignoreErrors")
    page.context.add_cookies(cookies)
    page.goto(here)
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".find.is-rejected")).to_have_count(1)


def test_an_ended_session_leads_to_sign_in_from_an_upload_a_search_and_a_poll(workshop, chromium, scene):
    file = {"name": "a.png", "mimeType": "image/png", "buffer": photo(1)}
    for path, act in {
        "/camera/": lambda page: page.get_by_label("Take a photo").set_input_files(file),
        f"/catalogues/{workshop.catalogue}/scenes/": lambda page: page.get_by_label("Part", exact=True).focus(),
        f"/scenes/{scene}/": lambda page: None,
    }.items():
        page = workshop.open(chromium, path, **PHONE)
        page.context.clear_cookies()
        act(page)
        expect(page.locator("[name=next]")).to_have_value(path)


def test_a_form_outlasts_an_ended_session_and_a_sign_in_in_another_tab(workshop, chromium):
    page = workshop.open(chromium, path := f"/catalogues/{workshop.catalogue}/orders/new/")
    cookies, make = page.context.cookies(), page.get_by_role("button", name="Make the order")
    page.get_by_role("textbox", name="Parts").fill("3 x Lever")
    page.context.clear_cookies()
    make.click()
    expect(page.get_by_role("status")).to_contain_text("that was not saved")
    page.wait_for_load_state()
    page.context.add_cookies(cookies)
    page.goto(path)
    expect(page.get_by_role("alert")).to_contain_text("Send it again")
    page.context.add_cookies([{"name": "webrec_csrf", "value": "n" * 32, "url": workshop.site.address}])
    make.click()
    expect(page.locator(".totals")).to_contain_text("of 3")


def test_a_refused_stack_loses_none_of_the_quantities_that_were_typed(workshop, chromium, scene):
    order = workshop.owner.api("orders/", catalogue=workshop.catalogue, text="3 x Lever")["id"]
    [shown] = workshop.owner.api(f"orders/{order}/photos/", scenes=scene)["photos"]
    page = workshop.open(chromium, f"/order-photos/{shown['id']}/")
    fields, save = page.get_by_role("spinbutton"), page.get_by_role("button", name="Save the quantities")
    piece = page.locator("[name=piece]").first.input_value()
    workshop.owner.api(f"order-photos/{shown['id']}/stack/", piece=piece, quantity=10)
    fields.nth(0).fill("8")
    fields.nth(1).fill("5")
    save.click()
    expect(page.get_by_role("status")).to_contain_text("changed this to “10”")
    page.wait_for_load_state()
    save.click()
    expect(page.locator(".stacked")).to_have_text(["\N{MULTIPLICATION SIGN}8", "\N{MULTIPLICATION SIGN}5"])


def test_a_phone_shows_whole_names_and_numbers_on_its_first_screen(workshop, chromium):
    for count, heading in {1: "1 part found", 14: "14 parts found", 0: "No parts found"}.items():
        page = workshop.open(chromium, f"/scenes/{workshop.add_scene(count)}/", **PHONE)
        first = page.locator(".find").first if count else page.get_by_text("Nothing in this photo")
        for shown in (page.get_by_role("heading", name=heading), first, next_photo := page.get_by_text("Next photo")):
            expect(shown).to_be_in_viewport(ratio=1)
        assert (box := first.bounding_box())["y"] + box["height"] <= next_photo.bounding_box()["y"]
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
        expect(page.locator(".name .ordinal:visible")).to_have_count(count)
        for name in page.locator(".find .naming").all():
            assert name.inner_text().split() in [f"{each} {number}".split() for each, number in NAMES.items()]
            assert name.evaluate("it => it.scrollWidth <= it.clientWidth && getComputedStyle(it).fontSize") == "16px"
        page.mouse.wheel(0, 2000)
        expect(next_photo).to_be_in_viewport(ratio=1)
        assert_accessible(page)
