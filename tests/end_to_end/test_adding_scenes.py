import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from tests import samples
from tests.end_to_end.driving import assert_accessible, choose_files

PASTE = """bytes => {
    const clipboardData = new DataTransfer();
    clipboardData.items.add(new File([new Uint8Array(bytes)], "image.png", { type: "image/png" }));
    document.body.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
}"""


@pytest.mark.parametrize("services", ["embedded"], indirect=True)
def test_scenes_come_from_a_folder_a_zip_the_clipboard_and_a_phone(page, chromium, server, tmp_path):
    photo = samples.png(samples.scene().pixels)
    choose_files(page, samples.model_files())
    page.wait_for_url("**/uploads/*/")
    expect(page.locator(".tile .shape")).to_have_count(len(samples.PARTS))

    (folder := tmp_path / "Monday" / "early").mkdir(parents=True)
    (folder / "1.png").write_bytes(photo)
    (folder / "notes.txt").write_text("not a photo")
    page.goto("/catalogues/1/scenes/")
    page.get_by_label("Choose a folder").set_input_files(folder.parent)
    expect(page.get_by_role("heading", name="Monday")).to_be_visible()
    expect(page.get_by_text("not images: notes.txt")).to_be_visible()

    choose_files(page, {"late.zip": samples.zipped({"late/1.png": photo, "late/2.png": photo})})
    expect(page.get_by_text("3 parts")).to_have_count(3)

    page.evaluate(PASTE, list(photo))
    expect(page.get_by_role("heading", name="Pasted")).to_be_visible()
    expect(page.get_by_role("link", name="Monday")).to_be_visible()
    expect(page.get_by_text(samples.scene().placements[0].part).locator("visible=true").first).to_be_visible()

    for path in ("catalogues/1/scenes/", "catalogues/1/batches/", "camera/", "teams/1/webhooks/", "account/"):
        page.goto(f"/{path}")
        assert_accessible(page)

    signed_in = page.context.storage_state()
    phone = chromium.new_page(
        storage_state=signed_in, viewport={"width": 390, "height": 800}, has_touch=True, is_mobile=True
    )
    phone.goto(f"{server.address}/camera/")
    for button, name in [("Take a photo", "first.png"), ("Next photo", "second.png")]:
        with phone.expect_file_chooser() as camera:
            phone.get_by_text(button).tap()
        assert camera.value.element.get_attribute("capture") == "environment"
        camera.value.set_files({"name": name, "mimeType": "image/png", "buffer": photo})
        expect(phone.get_by_role("heading", name=name)).to_be_visible()
        expect(phone.get_by_text(samples.scene().placements[0].part).locator("visible=true").first).to_be_visible()

    # The parts were large in those photos, so the next is shrunk. Its pixels lie on their side, as a phone's do.
    large = cv2.resize(samples.scene().pixels, None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC)
    content = samples.geotagged(np.rot90(large), orientation=6, quality=98)
    jpeg = {"name": "large.jpg", "mimeType": "image/jpeg", "buffer": content}
    for every_pixel, width in [(False, 2048), (True, large.shape[1])]:
        phone.goto(f"{server.address}/camera/")
        phone.get_by_label("Send every pixel").set_checked(every_pixel)
        phone.get_by_label("Take a photo").set_input_files(jpeg)
        expect(phone.get_by_text(samples.scene().placements[0].part).locator("visible=true").first).to_be_visible()
        scene = phone.request.get(phone.url.replace("/scenes/", "/api/v1/scenes/")).json()
        assert (scene["width"], scene["height"]) == (width, round(width * large.shape[0] / large.shape[1]))
