"""What else needs a browser or a real server. One test does it all, since a server takes seconds to start."""

import re
from urllib.parse import urlsplit

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from tests import samples
from tests.end_to_end.driving import on_screen


@pytest.mark.parametrize("services", ["embedded"], indirect=True)
def test_folders_corrections_and_bulk_actions(page, new_page, tmp_path):
    catalogue = page.url
    upload_a_folder(page, tmp_path / "shop")
    correct_the_photo(page)
    page.goto(catalogue)
    mend_an_entry_in_a_dialog(page)
    archive_what_a_search_finds(page)
    click_the_view_to_use(page, catalogue)
    drop_a_nest(page, catalogue)
    invite_and_change_a_role(page, new_page())


def upload_a_folder(page, folder):
    (folder / "clip.views").mkdir(parents=True)
    for name in ["clip.views/a.dxf", "clip.views/b.dxf", "bracket.dxf", ".hidden.dxf"]:
        (folder / name).write_bytes(samples.dxf(samples.BRACKET))
    photo = np.full((300, 500), 230, np.uint8)
    cv2.fillPoly(photo, [np.array(samples.BRACKET) * 3 + 30], 30)
    (folder / "photo.png").write_bytes(samples.png(cv2.circle(photo, (400, 150), 50, 30, -1)))
    page.wait_for_load_state()
    page.get_by_label("Choose a folder").set_input_files(folder)
    expect(page.get_by_role("heading", name="4 files")).to_be_visible()


def correct_the_photo(page):
    page.get_by_text("photo.png").click()
    page.wait_for_url("**/files/*/")
    size = page.locator("#outcome .finding.plain .muted")
    expect(size).to_contain_text(re.compile(r"24\d . 18\d px"))

    options = f"/api/v1{urlsplit(page.url).path}"
    token = next(cookie["value"] for cookie in page.context.cookies() if cookie["name"] == "webrec_csrf")
    page.request.patch(options, data={"options": {"drop": ["set elsewhere"]}}, headers={"X-CSRFToken": token})
    page.get_by_text("Choose", exact=True).click()
    page.mouse.click(*on_screen(page, 400, 150))
    expect(size).to_contain_text(re.compile(r"(99|10\d)\S* . (99|10\d)\S* px · no holes"))
    page.get_by_text("Brush ground").click()
    page.mouse.move(*on_screen(page, 400, 130))
    page.mouse.down()
    page.mouse.move(*on_screen(page, 420, 130), steps=4)
    page.mouse.up()
    expect(size).to_contain_text("1 hole")
    page.get_by_role("button", name="Undo").click()
    expect(size).to_contain_text("no holes")
    assert page.request.get(options).json()["options"]["drop"] == ["set elsewhere"]


def choose_drawing(page, name, *rings):
    page.wait_for_load_state()
    file = {"name": name, "mimeType": "image/vnd.dxf", "buffer": samples.dxf(*rings)}
    page.get_by_label("Choose files").set_input_files(file)


def click_the_view_to_use(page, catalogue):
    page.goto(catalogue)
    face, edge = [(0, 0), (90, 0), (90, 30), (0, 50)], [(110, 0), (113, 0), (113, 50), (110, 50)]
    choose_drawing(page, "views.dxf", face, edge)
    page.get_by_text("views.dxf").click()
    expect(page.get_by_text("may be another view")).to_be_visible()
    expect(page.locator(".sketch .doubt")).to_have_count(1)
    page.locator(".sketch .part").first.click()
    page.get_by_role("button", name="Use only this").click()
    expect(page.get_by_role("heading", name="1 part", exact=True)).to_be_visible()
    expect(page.locator(".notice.warning")).to_have_count(0)


def drop_a_nest(page, catalogue):
    page.goto(f"{catalogue}orders/")
    shim = [(0, 0), (30, 0), (30, 20), (0, 25)]
    choose_drawing(page, "job 7.dxf", shim, samples.moved(shim, 40))
    expect(page.get_by_role("heading", name="job 7")).to_be_visible()
    page.goto(catalogue)
    expect(page.get_by_label("Choose job 7")).to_be_visible()


def mend_an_entry_in_a_dialog(page):
    page.get_by_label("Choose clip").check()
    page.get_by_role("button", name="Tolerance").click()
    dialog = page.get_by_role("dialog")
    dialog.locator("input").fill("500")
    dialog.locator("input").press("Enter")
    expect(dialog.get_by_role("alert")).to_contain_text("less than or equal to 100")
    expect(dialog.locator("input")).to_have_value("500")
    dialog.locator("input").fill("0.5")
    dialog.locator(".primary").dblclick()
    expect(page.get_by_text("Set the tolerance of 1 part.")).to_have_count(1)


def archive_what_a_search_finds(page):
    expect(page.locator(".tile")).to_have_count(3)
    page.get_by_label("Search").fill("CLI")
    expect(page.locator(".tile")).to_have_count(1)
    page.get_by_label("Choose clip").check()
    page.get_by_role("button", name="Archive").click()
    expect(page.get_by_text("Archived 1 part.")).to_be_visible()


def invite_and_change_a_role(page, newcomer):
    page.goto("/teams/")
    page.get_by_role("button", name="Invite").click()
    page.get_by_role("button", name="Make the link").dblclick()
    link = page.locator("#link").inner_text()
    page.reload()
    expect(page.get_by_role("button", name="Withdraw")).to_have_count(1)

    newcomer.goto(link)
    newcomer.get_by_label("Username").fill("newcomer")
    for field in newcomer.get_by_label("Password").all():
        field.fill("battery staple")
    newcomer.get_by_role("button", name="Create account and join").dblclick()
    expect(newcomer.get_by_text("Welcome to")).to_be_visible()

    page.reload()
    page.get_by_label("Role of newcomer", exact=True).press("ArrowDown")
    assert page.request.get("/api/v1/members/").json()["results"][1]["role"] == "reviewer"
    page.get_by_role("button", name="Save the role").click()
    expect(page.get_by_text("newcomer now has the role of editor")).to_be_visible()
