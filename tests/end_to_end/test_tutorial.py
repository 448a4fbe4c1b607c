"""docs/guide/tutorial.md, step by step in a browser. With SCREENSHOTS=docs/images it retakes the manual's pictures."""

import os
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.end_to_end.driving import assert_accessible, choose_files
from webrec.demo import material


def shoot(page, name, height=760):
    if folder := os.environ.get("SCREENSHOTS"):
        page.set_viewport_size({"width": 1360, "height": height})
        page.wait_for_timeout(1000)  # for pictures to load and labels to settle
        page.screenshot(path=Path(folder) / f"{name}.jpg", quality=82)


def open_tab(page, name):
    page.goto("/catalogues/1/")
    page.get_by_role("navigation", name="Catalogue", exact=True).get_by_role("link", name=name).click()


def add_scene(page, photos, name, parts):
    open_tab(page, "Scenes")
    choose_files(page, {name: photos[name]})
    expect(page.get_by_role("heading", name=f"{parts} found")).to_be_visible()


def as_files(files):
    return [{"name": name, "mimeType": "", "buffer": content} for name, content in files.items()]


@pytest.mark.parametrize("services", [{}], ids=["embedded"])
def test_the_tutorial(page):
    photos, finds = material.scene_files(), page.locator("#findings")

    choose_files(page, material.model_files())
    page.wait_for_url("**/uploads/*/")
    while page.request.get("/api/v1/catalogues/1/status/").json()["files_unread"]:
        page.wait_for_timeout(200)
    open_tab(page, "Parts")
    page.get_by_role("button", name="Train").click()
    expect(page.get_by_text("is up to date")).to_be_visible()
    open_tab(page, "Parts")
    shoot(page, "parts", 820)

    add_scene(page, photos, "workbench.jpg", "8 parts")
    shoot(page, "scene", 820)
    finds.get_by_text("hanger").click()
    expect(page.get_by_text("In the scene")).to_be_visible()
    shoot(page, "evidence", 820)
    with page.expect_navigation():
        page.get_by_role("button", name="Accept all and sign off").click()

    add_scene(page, photos, "twins.jpg", "1 part")
    finds.get_by_text("1 of 2").click()
    page.get_by_role("button", name="It is this").first.click()
    expect(finds).to_contain_text("Accepted")

    open_tab(page, "Measuring")
    page.get_by_label("Tolerance in mm").fill("0.5")
    with page.expect_navigation():
        page.get_by_role("button", name="Save").click()
    add_scene(page, photos, "sheet.jpg", "4 parts")
    finds.get_by_text("Fail", exact=True).click()
    expect(page.get_by_text("Missing material").first).to_be_visible()
    shoot(page, "check", 900)

    open_tab(page, "Measuring")
    page.get_by_label("Tolerance in mm").fill("")
    with page.expect_navigation():
        page.get_by_role("button", name="Save").click()
    open_tab(page, "Orders")
    page.get_by_role("link", name="New order").click()
    page.get_by_label("Or a file").set_input_files(as_files({"order.csv": material.order_file()}))
    page.get_by_role("button", name="Make the order").click()
    page.get_by_label("Add photos").set_input_files(as_files({name: photos[name] for name in material.ORDER_PHOTOS}))
    expect(page.locator(".verdict")).to_contain_text("6 missing")
    order = page.url
    page.get_by_role("link", name="Stacks").last.click()
    page.get_by_label("Quantity of cover").fill("6")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    page.goto(order)
    expect(page.locator(".verdict")).to_contain_text("1 missing")
    questions = []
    page.once("dialog", lambda dialog: (questions.append(dialog.message), dialog.dismiss()))
    page.get_by_role("button", name="Remove").last.click()
    assert "stacks that were typed for it (6)" in questions[0]
    expect(page.locator(".stacked")).to_have_count(1)
    shoot(page, "order", 800)
    assert_accessible(page)
    page.get_by_role("link", name="Report").click()
    expect(page.get_by_role("heading", name="To put right")).to_be_visible()
    assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="Letter"))) == 1
