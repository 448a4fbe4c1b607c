from dataclasses import replace

import cv2
import numpy as np
import pytest

from recognition.synthetic import prints, settings
from recognition.synthetic.scenes import compose

ALONE = replace(settings.PRINTS, size=(500, 400), count=(1, 1), diameter=(300, 300), tilt=(30, 30), grounds=("paper",))


def likeness(scene, face):
    """The correlation of a face with what the scene shows where its one part's true pose puts that face."""
    (truth,), picture = scene.placements, face.pixels()
    scene_from_picture = truth.scene_from_model @ face.model_from_pixels(picture.shape)
    grey = cv2.cvtColor(scene.pixels, cv2.COLOR_RGB2GRAY)
    shown = cv2.warpPerspective(grey, np.linalg.inv(scene_from_picture), picture.shape[::-1])
    rings = truth.model.transformed(np.linalg.inv(face.model_from_pixels(picture.shape))).rings
    material = cv2.fillPoly(np.zeros_like(picture), [ring.astype(np.int32) for ring in rings], 1)
    within = cv2.erode(material, np.ones((15, 15), np.uint8), borderValue=0) > 0
    return abs(np.corrcoef(shown[within], picture[within])[0, 1])


def test_prints_share_one_outline_and_a_family_differs_in_one_small_place():
    parts = prints.printed_parts(22, np.random.default_rng(0))
    assert len({part.views[0].rings[0].tobytes() for part in parts}) == 1
    assert len({part.views[0].face.image for part in parts}) == len({part.name for part in parts}) == 22
    alone, first, second = (part.views[0].face.pixels().astype(int) for part in parts[:3])
    assert 0 < (abs(first - second) > 30).mean() < 0.02 < 0.2 < (abs(first - alone) > 30).mean()


def test_a_longer_list_of_prints_starts_with_the_shorter():
    few, many = (prints.printed_parts(count, np.random.default_rng(1)) for count in (3, 8))
    assert [part.views[0].face for part in few] == [part.views[0].face for part in many[:3]]


def test_revisions_differ_only_in_their_marks():
    blank, *marked = (part.views[0] for part in prints.etched_revisions(np.random.default_rng(2)))
    assert blank.face is None
    assert all(view.polygon.equals(blank.polygon) and view.face.kind == "marks" for view in marked)
    assert len({view.face.image for view in marked}) == 4


@pytest.mark.parametrize("make", [lambda rng: prints.printed_parts(1, rng)[0], prints.marked_link])
def test_a_face_shows_where_the_pose_says_and_the_back_is_blank(make):
    rng = np.random.default_rng(3)
    part = make(rng)
    front, back = (compose([part], replace(ALONE, turned_over=chance), rng) for chance in (0, 1))
    assert likeness(front, part.views[0].face) > 0.85
    assert likeness(back, part.views[0].face) < 0.5
