"""A card whose ink has the ground's colour, and so looks like openings."""

import cv2
import numpy as np
import pytest

from recognition import Index, Outline, Part, recognize
from recognition.geometry import with_zones
from recognition.reading import with_face

GROUND = 30
RIM = np.array([[99.5, 119.5], [540.5, 119.5], [540.5, 400.5], [99.5, 400.5]])


def card(serial=""):
    pixels = cv2.rectangle(np.full((520, 640, 3), GROUND, np.uint8), (100, 120), (540, 400), (235,) * 3, -1)
    for number, spot in enumerate([(170, 180), (260, 180), (170, 260), (260, 260), (170, 340), (260, 340)]):
        cv2.circle(pixels, spot, 14 + 2 * number % 9, (GROUND,) * 3, -1, cv2.LINE_AA)
    cv2.putText(pixels, serial, (320, 330), cv2.FONT_HERSHEY_SIMPLEX, 1.6, (GROUND,) * 3, 6, cv2.LINE_AA)
    return cv2.putText(pixels, "K7 / 52", (340, 185), cv2.FONT_HERSHEY_SIMPLEX, 1.3, (GROUND,) * 3, 4, cv2.LINE_AA)


@pytest.mark.parametrize("turns", range(2))
def test_a_card_does_not_deviate_by_its_own_print(turns):
    index = Index.train([Part("card", (with_face(Outline((RIM,)), card()),))])
    (found,) = recognize(index, np.ascontiguousarray(np.rot90(card(), turns))).detections
    assert found.face.role != "found" and not found.deviating


def test_a_zone_lets_its_serial_number_vary():
    view = with_face(Outline((RIM,)), card("0417"))
    zoned = with_zones(view, [[(305, 270), (520, 270), (520, 360), (305, 360)]])
    (found,) = recognize(Index.train([Part("card", (zoned,))]), card("98W3M")).detections
    assert found.face.likeness > 0.95 and not found.deviating
