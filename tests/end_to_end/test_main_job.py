import numpy as np
import pytest
from playwright.sync_api import expect

from tests import samples
from tests.end_to_end.driving import choose_files, is_running

DROP = """files => {
  const dataTransfer = new DataTransfer();
  for (const [name, bytes] of files) dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""
# Where an outline lies on the screen, in the pixels of the photo as it is displayed.
BOUNDS = """path => {
  const photo = document.querySelector(".stage image");
  const [frame, scale] = [photo.getBoundingClientRect(), path.getScreenCTM()];
  const { x, y, width, height } = path.getBBox();
  const pixels = photo.width.baseVal.value / frame.width;
  return [[x, y], [x + width, y + height]].flatMap((corner) => {
    const point = new DOMPoint(...corner).matrixTransform(scale);
    return [(point.x - frame.x) * pixels - 0.5, (point.y - frame.y) * pixels - 0.5];
  });
}"""


@pytest.mark.first_start
def test_from_first_sign_in_to_the_overlay_and_ctrl_c(page, server):
    page.wait_for_load_state()
    page.evaluate(DROP, [[name, list(content)] for name, content in samples.model_files().items()])
    expect(page.locator(".tile .shape")).to_have_count(len(samples.PARTS))

    page.get_by_role("button", name="Train").click()
    page.get_by_role("link", name="Add scenes").click()
    page.wait_for_load_state()
    choose_files(page, {"table.png": samples.png(samples.scene().pixels)})

    placements = samples.scene().placements
    expect(page.locator(".found")).to_have_count(len(placements))
    labels = page.locator(".name text:not(.ordinal)").all_text_contents()
    drawn = [path.evaluate(BOUNDS) for path in page.locator(".found .outline").all()]
    for placement in placements:
        [place] = [n for n, bounds in enumerate(drawn) if np.allclose(bounds, placement.outline.polygon.bounds, atol=1)]
        assert labels[place].startswith(placement.part)
        assert labels[place].endswith("%")

    page.locator(".find").first.click()
    expect(page.locator(".stage .chosen .supported").first).to_be_visible()
    page.get_by_label("Segmentation").check()
    expect(page.locator(".stage .curves path").first).to_be_visible()
    page.get_by_role("button", name="Hypotheses").click()
    expect(page.locator(".hypothesis .badge", has_text="Won")).to_have_count(len(placements))

    workers = server.workers()
    page.close()
    assert workers and server.stop() == 0
    assert not any(map(is_running, workers))
