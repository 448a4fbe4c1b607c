import cv2
import numpy as np
import pytest
import shapely
from shapely import affinity

from recognition import Measuring, Spec, Station, recognize
from recognition.geometry.lenses import Lens
from recognition.geometry.scales import Doubt, Scale
from recognition.geometry.transforms import project
from recognition.measuring.inspection.network import logits
from recognition.measuring.naming import NamedParts
from tests.benches import BODY, BRACKET, HOLES, ON_PAPER, PLATE, disc, index, part, photo
from tests.benchmarks import top_faces

SIZE = (800, 600)


def on_paper(shape=BRACKET, thickness=3, tilt=25):
    """A photo, the part's pose in it, and the table's scale."""
    made = part("bracket", shape)
    bench = photo([made], ON_PAPER, size=SIZE, px_per_mm=6.0, thickness_mm=thickness, tilt=(tilt, tilt))
    scale = Scale("station", np.linalg.inv(bench.scene_from_mm), Lens.perfect(SIZE)).seen_from(bench.camera.focal, None)
    return bench.scene.pixels, bench.scene.placements[0].scene_from_model, scale


def checked(pixels, pose, scale, thickness=3):
    return NamedParts(pixels, scale).measured(PLATE, pose, Spec(thickness, 0.35))


def shade(pixels, pose, shape, factor):
    mask = np.zeros(pixels.shape[:2], np.float32)
    cv2.fillPoly(mask, [np.rint(16 * project(pose, shapely.get_coordinates(shape))).astype(np.int32)], 1, shift=4)
    return (pixels * (1 + (factor - 1) * cv2.GaussianBlur(mask, (0, 0), 1)[..., None])).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("thickness", [1, 3, 6])
def test_a_good_part_is_measured_by_its_top_and_its_walls_are_no_excess(thickness):
    found = checked(*on_paper(thickness=thickness), thickness)
    assert (found.millimetres.length, found.millimetres.width) == pytest.approx((80, 56), abs=0.15)
    assert not found.inspection.findings and found.inspection.seen > 0.98


@pytest.mark.parametrize(
    ("kind", "shape", "place"),
    [
        ("missing-material", BRACKET - shapely.box(38, -1, 41, 0.9), (39.5, 0.5)),
        ("missing-material", BRACKET - shapely.box(62, 21.1, 65, 23), (63.5, 21.5)),
        ("excess-material", BRACKET | shapely.box(38, -0.9, 41, 1), (39.5, -0.5)),
        ("excess-material", BRACKET | shapely.box(62, 21, 65, 22.9), (63.5, 22.5)),
        ("extra-hole", BRACKET - disc(36, 10, 0.6), (36, 10)),
        ("missing-hole", BODY - HOLES[0], (66, 11)),
        ("misplaced-hole", BODY - HOLES[0] - disc(66.6, 11.8, 4), (66.6, 11.8)),
    ],
)
def test_a_defect_is_found_whether_or_not_its_wall_shows(kind, shape, place):
    [finding] = checked(*on_paper(shape)).inspection.findings
    assert finding.kind == kind and finding.on_drawing == pytest.approx(place, abs=1.5)


def test_a_hard_shadow_is_no_burr():
    pixels, pose, scale = on_paper()
    for shadow in (shapely.box(30, -1.5, 50, 0), shapely.box(56, 22, 76, 23.5)):
        pixels = shade(pixels, pose, shadow, 0.5)
    assert not checked(pixels, pose, scale).inspection.findings


def test_a_faint_scratch_on_a_dark_part_is_no_hole():
    pixels, pose, scale = on_paper()
    assert not checked(shade(pixels, pose, shapely.box(30, 10, 38, 10.4), 1.7), pose, scale).inspection.findings


def test_print_that_runs_over_the_edge_is_no_nick_and_the_part_is_not_checkable():
    pixels, pose, scale = on_paper()
    for x in range(30, 54, 6):
        pixels = shade(pixels, pose, shapely.box(x, 0, x + 2, 4), 4)
    assert checked(pixels, pose, scale).inspection.result == "not-checkable"


@pytest.mark.parametrize(("thickness", "stated"), [(0, None), (4, 4), (4, None)])
@pytest.mark.parametrize("factors", [(1, 1), (1.04, 1), (1, 0.96)])
def test_a_part_stretched_by_4_percent_is_flagged_although_it_has_no_tolerance(thickness, stated, factors):
    pixels, _, scale = on_paper(affinity.scale(BRACKET, *factors), thickness)
    measuring = Measuring(station=Station(SIZE, scale, 1, 0), spec=Spec(stated))
    result = recognize(index(), pixels, measuring=measuring)
    flags = [each.deviating for each in result.detections] + [True for each in result.rejected if each.wrong_size]
    assert flags == [factors != (1, 1)]


def test_the_fitter_follows_the_gradient_of_its_loss():
    rng = np.random.default_rng(0)
    image, truth = rng.normal(size=(12, 9, 2)).astype(np.float32), rng.random((12, 9))
    weights = {name: np.float32(each) for name, each in top_faces.first_weights(2, rng).items()}
    slope = top_faces.gradients(weights, image, truth, 1)[0]["taps0"]
    odds = [logits(image, weights | {"taps0": weights["taps0"] + step * slope}) for step in (-1e-3, 1e-3)]
    before, after = ((np.logaddexp(0, each) - each * truth).sum() / len(image) for each in odds)
    assert (after - before) / 2e-3 == pytest.approx((slope**2).sum(), rel=0.05)


def test_a_scale_that_was_stored_without_a_doubt_about_its_height_has_none():
    assert Doubt.from_json({"least": 0.001, "anchor": [0, 0], "growth": [[0, 0], [0, 0]]}).height == 0
