"""Ink in the ground's colour looks like an opening, unless the part's face has it."""

import cv2
import numpy as np
import pytest

from recognition import Index, Outline, Part, recognize
from recognition.reading import with_face

GROUND = 30
RIM = np.array([[99.5, 119.5], [540.5, 119.5], [540.5, 400.5], [99.5, 400.5]])


def card(*spots):
    pixels = cv2.rectangle(np.full((520, 640, 3), GROUND, np.uint8), (100, 120), (540, 400), (235,) * 3, -1)
    for number, spot in enumerate([(170, 180), (260, 180), (170, 260), (260, 260), (170, 340), (260, 340), *spots]):
        cv2.circle(pixels, spot, 14 + 2 * number % 9, (GROUND,) * 3, -1, cv2.LINE_AA)
    return cv2.putText(pixels, "K7 / 52", (340, 185), cv2.FONT_HERSHEY_SIMPLEX, 1.3, (GROUND,) * 3, 4, cv2.LINE_AA)


@pytest.mark.parametrize("turns", range(2))
def test_a_card_does_not_deviate_by_its_own_print(turns):
    index = Index.train([Part("card", (with_face(Outline((RIM,)), card()),))])
    (found,) = recognize(index, np.ascontiguousarray(np.rot90(card(), turns))).detections
    assert found.face.role != "found" and not found.deviating
