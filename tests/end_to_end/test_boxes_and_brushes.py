"""Dragging a pattern's box on a scene, brushing a part's zones, and placing its points."""

import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests import samples
from tests.end_to_end.driving import assert_accessible, on_screen
from tests.end_to_end.installation import EMBEDDED, Installation
from tests.end_to_end.workshop import PHONE, Workshop


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("site")) as site:
        site.start_all(EMBEDDED)
        expect.set_options(timeout=60_000)
        yield Workshop(site)


def drag(page, start, end):
    page.mouse.move(*on_screen(page, *start))
    page.mouse.down()
    page.mouse.move(*on_screen(page, *end), steps=4)
    page.mouse.up()


def swipe(page, start, end):
    session = page.context.new_cdp_session(page)
    for kind, points in (("touchStart", [start]), ("touchMove", [end]), ("touchEnd", [])):
        touches = [dict(zip("xy", on_screen(page, *point), strict=True)) for point in points]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": touches})


def is_hatched(page, x, y):
    """Whether the screen shows orange about this point of the stage."""
    left, top = np.subtract(on_screen(page, x, y), 4)
    shown = np.array(Image.open(io.BytesIO(page.screenshot(clip={"x": left, "y": top, "width": 8, "height": 8}))), int)
    return (shown[..., 0] - shown[..., 2]).max() > 80


def test_a_box_on_a_scene_becomes_a_pattern_that_is_then_found(shop, chromium):
    image = ("image", "card.png", samples.png(samples.card(1)))
    scene = shop.owner.api("scenes/", [image], catalogue=shop.catalogue, wait=60)
    page = shop.open(chromium, scene["page"])
    page.get_by_role("button", name="Pattern").click()
    drag(page, (250.5, 200.5), (99.5, 89.5))
    page.get_by_role("dialog").get_by_label("Name").fill("Logo")
    assert_accessible(page)
    page.get_by_role("button", name="Add, train and recognise").click()
    expect(page.locator("#findings")).to_contain_text("Logo")
    [part] = shop.owner.api("parts/?q=Logo")["results"]
    assert shop.owner.api(f"views/{part['views'][0]}/")["face"]["box"] == [99.5, 89.5, 250.5, 200.5]


def test_zones_are_brushed_erased_and_undone_by_finger(shop, chromium):
    drawing = ("files", "angle.dxf", samples.dxf(samples.BRACKET))
    shop.owner.api("uploads/", [drawing], catalogue=shop.catalogue, wait=60)
    [part] = shop.owner.api("parts/?q=angle")["results"]
    page = shop.open(chromium, f"/parts/{part['id']}/", **PHONE)
    page.get_by_role("link", name="Ignore an area").tap()
    page.locator(".stage").scroll_into_view_if_needed()
    swipe(page, (600, 750), (950, 750))  # in the thumbnail, where y runs down: from (48, 10) to (76, 10)
    assert is_hatched(page, 700, 790) and not is_hatched(page, 300, 790)
    swipe(page, (100, 200), (100, 300))
    page.get_by_role("button", name="Undo").tap()
    page.get_by_text("Erase").tap()
    swipe(page, (775, 600), (775, 900))
    assert_accessible(page)
    page.get_by_role("button", name="Save the zones").tap()
    expect(page.get_by_text("Hatched zones are ignored")).to_be_visible()
    zones = shop.owner.api(f"views/{part['views'][0]}/")["outline"]["zones"]
    middles = sorted(((np.min(zone, 0) + np.max(zone, 0)) / 2).tolist() for zone in zones)
    assert np.allclose(middles, [[50, 10], [74, 10]], atol=1)


def test_points_are_placed_by_clicking_and_shown_on_a_find(shop, chromium):
    image = ("image", "table.png", samples.scene_file())
    scene = shop.owner.api("scenes/", [image], catalogue=shop.catalogue, wait=60)
    part = shop.owner.api(f"parts/{scene['recognition']['detections'][0]['part']}/")
    page = shop.open(chromium, f"/parts/{part['id']}/")
    page.get_by_role("link", name="Named points").click()
    page.get_by_role("button", name="Add a point").click()
    page.get_by_label("Name of the point").last.fill("datum")
    page.locator(".stage").scroll_into_view_if_needed()
    page.mouse.click(*on_screen(page, 500, 500))
    assert_accessible(page)
    page.get_by_role("button", name="Save the points").click()
    expect(page.locator(".views .point")).to_have_text(["pick", "datum"])
    outline = shop.owner.api(f"views/{part['views'][0]}/")["outline"]
    middle = (np.min(outline["rings"][0], 0) + np.max(outline["rings"][0], 0)) / 2
    assert outline["points"] == {"datum": pytest.approx(middle, abs=2)}
    shop.owner.api("indexes/", catalogue=shop.catalogue, wait=60)
    again = shop.owner.api("recognitions/", scene=scene["id"], region=[20, 20, 880, 680], px_per_mm=2, wait=60)
    found = next(each for each in again["detections"] if each["part"] == part["id"])
    page = shop.open(chromium, f"{scene['page']}#d{found['id']}")
    expect(page.locator("#inspector .point")).to_have_text(["pick", "datum"])
    expect(page.locator("#inspector")).to_contain_text("{:.2f}".format(found["millimetres"]["points"]["datum"][0])[:-1])
