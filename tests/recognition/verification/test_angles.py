import pytest
import shapely

from recognition import Index, Part, recognize
from tests.pictures import backlit, disc, pose, shape

RING = disc(0, 0, 50) - disc(0, 0, 22)
KEYED = {
    "ring": RING - shapely.box(15, -5, 30, 5),
    "frame": shapely.box(-42, -42, 42, 42) - disc(0, 0, 14) - disc(27, 0, 5),
}


@pytest.mark.parametrize(
    ("name", "covered", "known"),
    [
        ("ring", [1], False),
        ("ring", [-1], True),
        ("frame", [1, -1], False),
        ("frame", [-1], True),
    ],
)
def test_the_angle_is_unknown_if_the_key_may_lie_in_several_places(name, covered, known):
    view, covers = shape(KEYED[name]), [shape(shapely.box(side * 17, -12, side * 90, 12)) for side in covered]
    pixels = backlit(*(each.transformed(pose(300, 240, 2.5, 25)) for each in (view, *covers)))
    [found] = recognize(Index.train([Part(name, (view,))]), pixels).detections
    assert found.angle_known == known


def test_a_symmetry_is_no_doubt_about_the_angle():
    views = {"ring": shape(RING), "frame": shape(shapely.box(-42, -42, 42, 42), disc(0, 0, 14))}
    for name, view in views.items():
        shown = (view, shape(shapely.box(30, -14, 110, 14)))
        pixels = backlit(*(each.transformed(pose(300, 240, 2.5, 25)) for each in shown))
        assert [each.angle_known for each in recognize(Index.train([Part(name, (view,))]), pixels).detections] == [True]
