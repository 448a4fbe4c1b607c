import numpy as np
import pytest

from tests import samples
from webrec.scenes import pictures
from webrec.storage import previews

pytestmark = pytest.mark.django_db

BOX = [99.5, 89.5, 219.5, 179.5]


@pytest.fixture
def printed(trained, add_scene, work, monkeypatch):
    """A scene with a preview at half its size, and without a suffix."""
    monkeypatch.setattr(pictures, "QUICK_PIXELS", 0)
    monkeypatch.setitem(pictures.SIDES, "preview", previews.THUMBNAIL_SIDE // 3)
    scene = add_scene(samples.png(samples.card(1)), name="from the camera")
    work()
    scene.refresh_from_db()
    return scene


def test_a_box_becomes_a_part_with_the_originals_very_pixels(api, printed, work):
    made = api.post(f"/api/v1/scenes/{printed.pk}/pattern/", {"name": "a/b 1.5", "box": BOX}, format="json").json()
    work()
    view = printed.catalogue.parts.get(pk=made["id"], name="a/b 1.5").views.get()
    assert (view.revision.face_kind, view.revision.drawn, view.source.job.done) == ("pattern", False, True)
    assert np.array_equal(view.revision.outline.face.pixels("RGB"), samples.card(1)[90:180, 100:220])


@pytest.mark.parametrize("box", [[0, 0, 50, 50], [100, 100, 103, 150], [900, 900, 990, 990], [0, 0, 1e9, 5]])
def test_a_box_with_nothing_in_it_is_refused(api, printed, box):
    assert api.post(f"/api/v1/scenes/{printed.pk}/pattern/", {"name": "a", "box": box}).status_code == 400
    assert printed.catalogue.parts.count() == 4


def test_the_page_goes_on_to_train_and_recognise_again(browser, printed, work):
    browser.post(f"/scenes/{printed.pk}/pattern/", {"name": "first", "box": str(BOX), "later": ""})
    assert printed.catalogue.indexes.count() == 1
    browser.post(f"/scenes/{printed.pk}/pattern/", {"name": "second", "box": "[200, 80, 320, 220]"})
    work()
    printed.refresh_from_db()
    assert (printed.recognition.job.done, printed.recognition.index.part_count) == (True, 6)
