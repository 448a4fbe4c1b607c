"""Two people, one of them on a phone, from the upload to the export. axe looks at each page on the way."""

import csv
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests import samples
from tests.end_to_end.driving import assert_accessible, choose_files, on_screen


@pytest.mark.parametrize("services", ["embedded"], indirect=True)
def test_two_people_upload_train_review_disagree_and_export(page, new_page):
    catalogue = page.url
    phone = invite(page, new_page(390, 800, has_touch=True, is_mobile=True))
    page.goto(catalogue)
    train_and_add_scenes(page)
    page.get_by_role("link", name="Review", exact=True).click()
    expect(page.get_by_text("2 scenes, least certain first")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("link", name="table.png").click()
    look_closely(page)
    phone.goto(scene := page.url)
    pinch(phone)
    disagree_and_settle(page, phone)
    mark_a_part_again(page)
    comment(page, phone)
    sign_off_with_one_key_each(page, scene)
    export(page)
    page.goto(catalogue)
    evaluate(page)


def invite(page, phone):
    page.goto("/teams/")
    page.get_by_role("button", name="Invite").click()
    page.get_by_role("dialog").get_by_label("Role").select_option(label="Reviewer")
    page.get_by_role("button", name="Make the link").click()
    phone.goto(page.locator("#link").inner_text())
    assert_accessible(phone)
    phone.get_by_label("Username").fill("teammate")
    phone.get_by_label("Password", exact=True).fill("battery staple")
    phone.get_by_label("Password confirmation").fill("battery staple")
    phone.get_by_role("button", name="Create account and join").click()
    expect(phone.get_by_text("Plates")).to_be_visible()
    return phone


def train_and_add_scenes(page):
    page.wait_for_load_state()
    choose_files(page, samples.model_files())
    expect(page.locator(".tile .shape")).to_have_count(len(samples.PARTS))
    assert_accessible(page)
    page.get_by_role("button", name="Train").click()
    expect(page.get_by_role("link", name="Add scenes")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("link", name="Add scenes").click()
    page.wait_for_load_state()
    pixels = samples.scene().pixels
    choose_files(page, {"table.png": samples.png(pixels), "turned.png": samples.png(pixels[::-1, ::-1])})
    expect(page.locator(".tile", has_text="3 parts")).to_have_count(2)
    assert_accessible(page)


def look_closely(page):
    """The wheel zooms about the pointer, and layers come and go without moving the view."""
    page.wait_for_load_state()
    under_pointer = on_screen(page, 450, 350)
    page.mouse.move(*under_pointer)
    for _ in range(3):
        page.mouse.wheel(0, -120)
    expect(page.locator(".stage")).to_have_class(re.compile("zoomed"))
    assert on_screen(page, 450, 350) == pytest.approx(under_pointer, abs=2)
    corner = on_screen(page, 0, 0)
    for key, layer in {"e": ".edges", "v": "#evidence .supported"}.items():
        page.keyboard.press(key)
        expect(page.locator(layer).first).to_be_visible()
        page.keyboard.press(key)
        expect(page.locator(layer).first).to_be_hidden()
    assert on_screen(page, 0, 0) == corner
    page.keyboard.press("0")
    page.locator(".find").first.evaluate("row => row.dataset.score = 0.5")  # this clean scene has no doubtful find
    page.get_by_label("Score from").fill("60")
    expect(page.locator(".found:visible")).to_have_count(2)
    page.locator(".stage > svg").press("Enter")
    expect(page.locator(".toast")).to_contain_text("The slider hides finds")
    page.get_by_label("Score from").fill("0")
    page.locator(".stage > svg").press("?")
    assert_accessible(page)
    page.keyboard.press("Escape")


def pinch(phone):
    """Two fingers that move to twice their distance zoom twofold."""

    def width():
        return on_screen(phone, 900, 0)[0] - on_screen(phone, 0, 0)[0]

    phone.wait_for_load_state()
    before, (x, y), screen = width(), on_screen(phone, 450, 350), phone.context.new_cdp_session(phone)
    for kind, reach in (("touchStart", 40), ("touchMove", 60), ("touchMove", 80), ("touchEnd", 0)):
        fingers = [{"x": x + side * reach, "y": y, "id": side + 1} for side in (-1, 1) if reach]
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    expect(phone.locator(".stage")).to_have_class(re.compile("zoomed"))
    assert width() == pytest.approx(2 * before, rel=0.02)
    phone.get_by_role("button", name="Show all").tap()


def disagree_and_settle(page, phone):
    finds = page.locator(".find")
    finds.first.click()
    expect(page.get_by_text("In the scene")).to_be_visible()
    page.keyboard.press("a")
    expect(finds.first).to_contain_text("Accepted")
    expect(finds.nth(1)).to_have_attribute("aria-current", "true")

    phone.locator(".find").first.tap()
    phone.get_by_role("button", name="Reject", exact=True).tap()
    expect(phone.get_by_text("People disagree")).to_be_visible()
    assert_accessible(phone)

    expect(finds.first).to_contain_text("Disputed")
    page.keyboard.press("Enter")
    expect(page.locator(".toast")).to_contain_text("settle that first")
    page.get_by_role("button", name=re.compile("Keep this.*: it is plate")).click()
    expect(phone.locator(".find").first).to_contain_text("Accepted")


def mark_a_part_again(page):
    """Rejected, undone, rejected, and then put back by a click."""
    find = page.locator(".find").last
    find.click()
    name = find.locator("strong").inner_text()
    x, y, _ = map(float, page.locator(".name.chosen").get_attribute("data-place").split())
    for key, status in (("r", "rejected"), ("z", "unreviewed"), ("r", "rejected")):
        if key == "r":
            expect(find).to_have_attribute("aria-current", "true")
        page.keyboard.press(key)
        expect(find).to_have_attribute("data-status", status)
    page.keyboard.press("m")
    page.get_by_label("Search the parts").fill(name)
    expect(page.locator("#choices button")).to_have_count(1)
    assert_accessible(page)
    page.keyboard.press("Enter")
    expect(page.get_by_text(f"Click on {name}")).to_be_visible()
    page.keyboard.press("0")
    page.mouse.click(*on_screen(page, x + 10, y - 10))
    expect(find).to_have_attribute("data-status", "accepted")


def comment(page, phone):
    phone.get_by_role("button", name="Show all").tap()
    phone.get_by_role("button", name="Comment", exact=True).tap()
    phone.touchscreen.tap(*on_screen(phone, 450, 500))
    phone.get_by_label("Your comment").fill("Is that a burr?")
    phone.get_by_role("button", name="Pin it").tap()
    page.locator(".pin").click()
    expect(page.get_by_text("Is that a burr?")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("button", name="Resolve").click()
    expect(page.get_by_text("Resolved by owner")).to_be_visible()


def sign_off_with_one_key_each(page, scene):
    for key, heading in (("Enter", "turned.png"), ("z", "table.png"), ("Enter", "turned.png")):
        page.keyboard.press(key)
        expect(page.get_by_role("heading", name=heading)).to_be_visible()
        page.wait_for_load_state()
    page.keyboard.press("Enter")
    expect(page.get_by_text("No other scene waits for you")).to_be_visible()
    page.goto(scene)
    page.get_by_role("button", name="History").click()
    expect(page.locator(".events li").first).to_contain_text("owner signed off")
    expect(page.locator(".events")).to_contain_text("teammate rejected")
    assert_accessible(page)


def export(page):
    page.locator("summary", has_text="Export").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    rows = list(csv.DictReader(Path(download.value.path()).read_text("utf-8-sig").splitlines()))
    assert sorted(row["part"] for row in rows) == sorted(each.part for each in samples.scene().placements)
    assert {(row["review"], row["scene_status"]) for row in rows} == {("accepted", "signed-off")}


def evaluate(page):
    page.get_by_role("link", name="Evaluation").click()
    assert_accessible(page)
    page.get_by_role("button", name="Evaluate index 1").click()
    expect(page.get_by_text("6 of 6 parts")).to_be_visible()
    assert_accessible(page)
    page.locator(".matrix a").first.click()
    expect(page.locator(".crop img").first).to_have_js_property("naturalWidth", 320)
    assert_accessible(page)
