"""The Live page, with a clip in Chromium's fake camera."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from tests import samples
from tests.end_to_end.cameras import camera_flags
from tests.end_to_end.driving import CHROMIUM_FLAGS, assert_accessible, chromium_path, eventually
from tests.end_to_end.installation import EMBEDDED, Installation
from tests.end_to_end.workshop import PHONE, Workshop

# Of the picture, the share that is dark.
DARK = """canvas => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return data.filter((value, place) => place % 4 === 0 && value < 105).length / (data.length / 4);
}"""


@pytest.fixture(scope="module")
def workshop(tmp_path_factory):
    expect.set_options(timeout=60_000)
    with Installation(tmp_path_factory.mktemp("live")) as site:
        site.start_all(EMBEDDED)
        yield Workshop(site)
        assert "Traceback" not in site.log(), site.log()


@pytest.fixture(scope="module")
def filming(running_chromium, tmp_path_factory):
    slow = replace(samples.belt(), views=np.repeat(samples.belt().views, 2, axis=0))  # for a busy machine
    flags = CHROMIUM_FLAGS + camera_flags(slow, tmp_path_factory.mktemp("camera"))
    return running_chromium.browser_type.launch(executable_path=chromium_path(), args=flags)


def test_a_camera_ticks_off_an_order_through_a_lost_connection_and_the_tally_completes_it(workshop, filming):
    parts = [part["id"] for part in workshop.owner.api("parts/")["results"]]
    truth = {parts[n]: samples.belt().counts[part.name] for n, part in enumerate(samples.PARTS[:3])}
    lines = [{"part": part, "quantity": quantity} for part, quantity in truth.items()]
    order = workshop.owner.ask("POST", "/api/v1/orders/", json={"catalogue": 1, "name": "Kit", "lines": lines}).json()
    faults, page = [], workshop.open(filming, order["page"], permissions=["camera"], **PHONE)
    page.on("pageerror", lambda error: faults.append(str(error)))

    page.get_by_role("link", name="Count live").tap()
    expect(page.locator(".total")).to_have_text("6 of 6")
    assert_accessible(page)
    light = page.locator("canvas").evaluate(DARK)
    (line := page.locator(".line").first).tap()
    expect(line).to_have_attribute("aria-pressed", "true")
    eventually(lambda: page.locator("canvas").evaluate(DARK) > (1 + light) / 2)
    line.tap()
    page.get_by_role("button", name="Keep frame").tap()
    expect(page.get_by_role("link", name="Kept as a scene")).to_be_visible()

    page.context.set_offline(True)
    expect(page.get_by_text("The connection is lost")).to_be_visible()
    page.context.set_offline(False)
    expect(page.get_by_text("The connection is lost")).to_be_hidden()
    page.reload()
    expect(page.locator("canvas")).to_be_visible()
    page.get_by_role("button", name="Finish").tap()
    expect(page.locator(".piece img")).to_have_count(6)
    assert_accessible(page)
    page.get_by_role("button", name="Save to the order").tap()
    expect(page.locator(".verdict .badge")).to_have_text(re.compile("Complete"))
    expect(page.locator(".piece-strip img")).to_have_count(6)

    assert Counter(piece["part"] for piece in workshop.owner.api("pieces/")["results"]) == truth
    assert workshop.owner.api("scenes/")["count"] == workshop.owner.api("jobs/?queue=live")["count"] == 1
    assert faults == []


def test_a_refused_camera_is_said_plainly_and_a_video_plays_in_its_place(workshop, filming):
    page = workshop.open(filming, "/catalogues/1/scenes/", permissions=[])
    video = {"name": "belt.webm", "mimeType": "video/webm", "buffer": samples.video_file(".webm")}
    page.get_by_label("Choose files").set_input_files(video)
    expect(page.locator(".piece img")).to_have_count(6)
    page.goto("/catalogues/1/live/")
    expect(page.get_by_role("heading", name="The camera was refused")).to_be_visible()
    page.get_by_role("link", name="Play belt.webm").click()
    expect(page.get_by_text("The clip has ended")).to_be_visible()
    expect(page.locator(".line").first).to_be_visible()
