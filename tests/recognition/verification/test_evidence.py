import numpy as np
import pytest
import shapely

from recognition import Index, Part
from recognition.geometry.poses import measure_pose
from recognition.tracing.scenes import TracedScene
from recognition.verification.evidence.names import FEATURES
from recognition.verification.examining import Examiner
from recognition.verification.matches import Origin
from recognition.verification.table import plane_of
from tests.pictures import LATCH, backlit, disc, pose, shape

SLANT = pose(320, 240, 1, 20) @ np.array([[1, 0, 0], [0, 0.65, 0], [0, 0.0007, 1]]) @ pose(0, 0, 1, -20)


def examine(outline, pixels, *placements):
    catalogue = Index.train([Part("part", (outline,))]).catalogue
    examiner, model_from_unit = (
        Examiner(catalogue, TracedScene(pixels)),
        np.linalg.inv(catalogue.shapes.unit_from_model(0)),
    )
    return [examiner.examine(0, placement @ model_from_unit, Origin("test")) for placement in placements]


def evidence_of(outline, pixels, placement):
    return dict(zip(FEATURES, examine(outline, pixels, placement)[0].features, strict=True))


def test_parts_show_the_plane_that_they_lie_on():
    placements = [SLANT @ pose(-170, -60, 1.8, 10), SLANT @ pose(150, 90, 1.8, 200)]
    pixels = backlit(*(shape(LATCH).transformed(each) for each in placements))
    plane = plane_of(examine(shape(LATCH), pixels, *placements))
    elsewhere = SLANT @ pose(200, -200, 100, 77)
    assert measure_pose(elsewhere).anisotropy > 1.2
    assert measure_pose(np.linalg.solve(plane, elsewhere)).anisotropy == pytest.approx(1, abs=0.01)


def test_something_lying_on_a_part_is_told_from_a_part_that_ends_there():
    placement, bar = pose(320, 240, 4), shape(shapely.box(400, 20, 560, 460))
    whole = backlit(shape(LATCH).transformed(placement), ink=120)
    covered = np.where(backlit(bar) < 125, 30, whole).astype(np.uint8)
    sawn = backlit(shape(LATCH, shapely.box(20, -99, 99, 99)).transformed(placement), ink=120)
    hidden, absent = (evidence_of(shape(LATCH), pixels, placement) for pixels in (covered, sawn))
    assert hidden["accounted"] > 0.9 and hidden["turns in"] == 0
    assert absent["accounted"] < 0.1 and absent["turns in"] > 1


@pytest.mark.parametrize(
    ("body", "numbers"), [(shapely.box(-40, -25, 40, 25), (8, 12)), (disc(0, 0, 45), (3, 6)), (LATCH, (24, 36))]
)
def test_an_outline_pins_down_numbers_by_its_detail_and_not_by_its_size(body, numbers):
    for placement in (pose(320, 240, 2, 30), pose(320, 240, 4.5, 30)):
        evidence = evidence_of(shape(body), backlit(shape(body).transformed(placement)), placement)
        assert numbers[0] <= round(np.expm1(evidence["constraints"])) <= numbers[1]
