from dataclasses import replace

import cv2
import numpy as np
import pytest
import shapely
from shapely import affinity

from recognition import Index, Measuring, Outline, Part, Spec, Station, recognize
from recognition.geometry.lenses import Lens
from recognition.geometry.scales import Scale
from recognition.geometry.transforms import project, similarity
from recognition.measuring.naming import NamedParts
from recognition.overlay import banded
from tests.benches import BODY, BRACKET, HOLES, ON_PAPER, PLATE, SMALL, disc, index, part, photo

DEFECTS = {
    "missing-material": (BRACKET - disc(40, 0, 0.8), 0.8, (40, 0.4)),
    "excess-material": (BRACKET | shapely.box(38, -1.5, 42, 1), 1.5, (40, -0.7)),
    "missing-hole": (BODY - HOLES[0], 8, (66, 11)),
    "extra-hole": (BRACKET - disc(30, 12, 1), 2, (30, 12)),
    "misplaced-hole": (BODY - HOLES[0] - disc(66.6, 11.8, 4), 1, (66.6, 11.8)),
    "wrong-hole-size": (BODY - HOLES[0] - disc(66, 11, 4.7), 1.4, (66, 11)),
    "wrong-size": (affinity.scale(BRACKET, 1.02, 1), 1.6, BRACKET.centroid.coords[0]),
}


def check(pixels, tolerance=0.3, px_per_mm=5.0, among=None):
    measuring = Measuring(px_per_mm=px_per_mm, spec=Spec(tolerance=tolerance))
    [found] = recognize(among or index(), pixels, measuring=measuring).detections
    return found.inspection


def picture(shape, **changes):
    return photo([part("bracket", shape)], **changes).scene.pixels


def painted(shape, level, made=PLATE, **changes):
    """A part, with a shape in its own coordinates painted over it."""
    scene = photo([made], **changes).scene
    corners = project(scene.placements[0].scene_from_model, shapely.get_coordinates(shape))
    mask = cv2.fillPoly(np.zeros(scene.pixels.shape[:2], np.float32), [np.rint(corners).astype(np.int32)], 1)
    share = cv2.GaussianBlur(mask, (0, 0), 1).reshape(*mask.shape, *[1] * (scene.pixels.ndim - 2))
    return (scene.pixels * (1 - share) + share * level(scene.pixels)).astype(np.uint8)


def test_a_good_part_passes_and_its_map_is_level():
    result = check(picture(BRACKET))
    assert (result.result, result.seen, result.to_scale, result.findings) == ("pass", 1, True, ())
    assert len(result.deviations) == 3 and np.nanmax(np.abs(np.concatenate(result.deviations)[:, 2])) < 0.15


@pytest.mark.parametrize("kind", DEFECTS)
def test_each_defect_is_found_with_its_size_and_place(kind):
    shape, size, place = DEFECTS[kind]
    result = check(picture(shape))
    [finding] = result.findings
    assert (result.result, finding.kind) == ("fail", kind)
    assert finding.size_mm == pytest.approx(size, abs=0.2)
    assert finding.on_drawing == pytest.approx(place, abs=0.8)


def test_the_map_shows_a_nick_in_its_band():
    bands = banded(check(picture(DEFECTS["missing-material"][0])).to_json())
    assert len(bands[-2]) == 1 and 2 not in bands


def test_a_defect_within_the_tolerance_passes():
    assert check(picture(DEFECTS["missing-material"][0]), tolerance=1.2).result == "pass"


@pytest.mark.parametrize(
    ("factors", "errors"),
    [
        ((1.015, 0.985), {"length": 1.2, "width": -0.84}),
        ((0.9, 1), {"length": -8}),
        ((1.1, 1), {"length": 8}),
        ((1, 0.9), {"width": -5.6}),
        ((1.04, 1.04), {"length": 3.2, "width": 2.24}),
        ((1.3, 1.3), {"length": 24, "width": 16.8}),
        ((1.008, 1), {"length": 0.64}),
    ],
)
def test_a_part_of_another_size_fails_with_the_error_of_each_side(factors, errors):
    result = check(picture(affinity.scale(BRACKET, *factors)), tolerance=0.5)
    assert result.result == "fail"
    assert {each.dimension: each.size_mm for each in result.findings} == pytest.approx(errors, abs=0.1)


@pytest.mark.parametrize(("broken", "passes"), [(0, True), (0.2, True), (0.9, False), (1.3, False)])
def test_a_sharp_tip_that_is_broken_off_does_not_pass(broken, passes):
    spiked = BRACKET | shapely.Polygon([(79, 0), (104, 11), (79, 22)])
    made = spiked & shapely.box(-1, -1, 104 - broken, 60)
    assert (check(picture(made), among=Index.train([part("bracket", spiked)])).result == "pass") == passes


def test_a_good_gear_passes_at_a_turn_that_is_nearly_a_symmetry():
    around = np.linspace(0, 2 * np.pi, 23 * 4, endpoint=False)
    rim = np.tile([36, 36, 31, 31], 23)[:, None] * np.c_[np.cos(around), np.sin(around)]
    holes = [affinity.rotate(disc(14, 0, 3), 60 * n, (0, 0)) for n in range(6)]
    gear = part("gear", shapely.Polygon(rim) - shapely.union_all(holes))
    scene = photo([gear]).scene
    four_teeth_on = scene.placements[0].scene_from_model @ similarity(1, 4 * 360 / 23)  # its holes are 0.6 mm off
    scale = Scale("px-per-mm", similarity(1 / 5), Lens.perfect((800, 600)))
    assert (
        NamedParts(scene.pixels, scale).measured(gear, four_teeth_on, Spec(tolerance=0.3)).inspection.result == "pass"
    )


def test_a_skewed_part_fails_by_its_diagonal():
    assert [each.dimension for each in check(picture(affinity.skew(BRACKET, 2))).findings] == ["diagonal"]


def test_a_part_that_leans_on_another_is_not_failed_for_looking_short():
    leaning = affinity.scale(BRACKET, 0.9, 1)
    pixels = picture(leaning | disc(82, 11, 12) - disc(82, 11, 6.5))
    found = recognize(index(), pixels, measuring=Measuring(px_per_mm=5, spec=Spec(tolerance=0.3))).detections
    assert [each.inspection.result for each in found if each.part == "bracket"] == ["not-checkable"]


@pytest.mark.parametrize("bore", [11, 13.8, 15])
def test_a_washer_with_another_bore_fails(bore):
    [finding] = check(picture(disc(0, 0, 12) - disc(0, 0, bore / 2)), 0.5, among=Index.train([SMALL])).findings
    assert finding.kind == "wrong-hole-size" and finding.size_mm == pytest.approx(bore - 13, abs=0.15)


@pytest.mark.parametrize("turn", [0, 30])
def test_an_oval_hole_fails_although_its_edge_and_its_mean_diameter_are_within_the_tolerance(turn):
    oval = affinity.rotate(affinity.scale(disc(66, 11, 4), 8.8 / 8, 7.4 / 8), turn)
    [finding] = check(picture(BODY - HOLES[0] - oval), 0.5).findings
    assert finding.kind == "wrong-hole-size" and finding.size_mm == pytest.approx(0.8, abs=0.15)


@pytest.mark.parametrize(
    ("made", "deviates"),
    [(BRACKET, False), (BODY - HOLES[0], True), (BRACKET - disc(30, 12, 2.5), True), (BRACKET - disc(40, 0, 5), True)],
)
def test_with_a_scale_a_plain_miscut_deviates_although_it_has_no_tolerance(made, deviates):
    [found] = recognize(index(), picture(made), measuring=Measuring(px_per_mm=5)).detections
    assert (found.deviating, found.inspection) == (deviates, None)


def test_the_trace_lists_a_part_that_was_found_by_its_size():
    pixels, measuring = picture(disc(0, 0, 12) - disc(0, 0, 5.5)), Measuring(5, spec=Spec(tolerance=0.5))
    result = recognize(Index.train([SMALL]), pixels, explain=True, measuring=measuring)
    assert [(each["model"], each["hypothesis"]) for each in result.trace["found"]] == [("small", -1)]


def bent_arm(degrees):
    arm = (
        (shapely.box(0, 0, 85, 14) | shapely.box(0, 0, 14, 55)) - disc(7, 48, 3.5) - disc(7, 7, 3.5) - disc(78, 7, 3.5)
    )
    limb = affinity.rotate(arm & shapely.box(40, -1, 90, 15), degrees, (40, 7))
    pixels = picture((arm - shapely.box(40, -1, 90, 15)) | limb | disc(40, 7, 7))
    return recognize(Index.train([part("arm", arm)]), pixels, measuring=Measuring(5, spec=Spec(tolerance=0.5)))


@pytest.mark.parametrize("degrees", [4, -12, 20, -20])
def test_a_bent_arm_fails_and_its_limb_is_no_other_object(degrees):
    result = bent_arm(degrees)
    [found] = result.detections
    assert found.failed and not result.unknown and not any("touches" in each for each in found.inspection.reasons)


def test_an_arm_that_is_bent_far_is_one_object_that_fails_or_is_unknown():
    result = bent_arm(35)
    assert ([each.failed for each in result.detections], len(result.unknown)) in (([True], 0), ([], 1))


@pytest.mark.parametrize(("diameter", "tilt"), [(2, 0), (2, 30), (1.2, 30), (0.7, 30)])
def test_an_extra_hole_in_a_thick_part_never_passes(diameter, tilt):
    made = part("bracket", BRACKET - disc(30, 12, diameter / 2))
    bench = photo([made], ON_PAPER, size=(800, 600), px_per_mm=6.5, thickness_mm=2, tilt=(tilt, tilt))
    flat = np.linalg.inv(bench.scene_from_mm)
    camera = Scale("station", flat, Lens.perfect((800, 600))).seen_from(bench.camera.focal, None)
    measuring = Measuring(station=Station((800, 600), camera, 1, 0), spec=Spec(2, 0.35))
    [found] = recognize(index(), bench.scene.pixels, measuring=measuring).detections
    assert found.inspection.result in (("fail",) if diameter == 2 else ("fail", "not-checkable"))


@pytest.mark.parametrize(
    ("radius", "level", "result"), [(1, 0, "not-checkable"), (5, 0, "not-checkable"), (2, 105, "pass")]
)
def test_a_dark_spot_may_be_a_hole_in_shadow_but_a_faint_stain_is_none(radius, level, result):
    scene = photo([PLATE]).scene
    grey = np.maximum(scene.pixels, 120)
    centre = project(scene.placements[0].scene_from_model, np.array([30.0, 12])).astype(int).tolist()
    assert check(cv2.GaussianBlur(cv2.circle(grey, centre, 5 * radius, level, -1), (0, 0), 0.7)).result == result


def test_a_ring_with_its_bore_off_centre_is_still_that_ring():
    ring = part("ring", disc(0, 0, 25) - disc(0, 0, 16))
    [finding] = check(picture(disc(0, 0, 25) - disc(1.6, 0, 16)), among=Index.train([ring])).findings
    assert finding.kind == "misplaced-hole" and finding.size_mm == pytest.approx(1.6, abs=0.1)


@pytest.mark.parametrize("level", [np.min, lambda pixels: 120], ids=["like the part", "grey"])
def test_a_hidden_stretch_neither_passes_nor_fails(level):
    result = check(painted(shapely.box(58, -25, 72, 18), level))
    assert result.result == "not-checkable" and 0.7 < result.seen < 0.95
    assert np.isnan(np.concatenate(result.deviations)[:, 2]).any()


def test_a_defect_is_found_beside_a_hidden_stretch():
    pixels = painted(shapely.box(58, -25, 72, 18), np.min, part("bracket", BRACKET - disc(0, 20, 1.5)))
    assert [each.kind for each in check(pixels).findings] == ["missing-material"]


def test_a_part_that_the_frame_cuts_is_not_checkable():
    scene = photo([PLATE]).scene
    left = int(scene.placements[0].outline.rings[0][:, 0].min())
    assert check(np.ascontiguousarray(scene.pixels[:, left + 25 :])).result == "not-checkable"


def test_a_photo_too_coarse_for_the_tolerance_can_fail_a_part_but_not_pass_it():
    coarse = check(picture(BRACKET), tolerance=0.05)
    assert coarse.result == "not-checkable" and "too coarse" in coarse.reasons[0]
    assert check(picture(DEFECTS["missing-hole"][0]), tolerance=0.05).result == "fail"


def test_print_and_patterns_fail_no_good_part():
    hard = {"setting": ON_PAPER, "size": (800, 600), "tilt": (0, 0), "px_per_mm": 5.0}
    printed = [picture(BRACKET, seed=seed, finishes=("printed",), **hard) for seed in range(3)]
    patterned = [picture(BRACKET, seed=seed, grounds=("tiles", "weave"), **hard) for seed in range(3)]
    assert not any(check(pixels).findings for pixels in printed + patterned)


def test_without_a_scale_a_part_can_fail_but_not_pass():
    larger = check(picture(DEFECTS["wrong-size"][0], tilt=(20, 20)), px_per_mm=None)
    assert (larger.result, larger.to_scale) == ("not-checkable", False) and "without a scale" in larger.reasons[0]
    assert check(picture(DEFECTS["extra-hole"][0], tilt=(20, 20)), px_per_mm=None).result == "fail"


def test_with_no_size_at_all_a_tolerance_means_nothing():
    sizeless = Index.train([Part("bracket", (Outline(PLATE.views[0].rings),))])
    assert check(picture(BRACKET), px_per_mm=None, among=sizeless).result == "not-checkable"


def test_a_parts_own_tolerance_comes_before_the_common_one():
    measuring = Measuring(px_per_mm=5, spec=Spec(tolerance=0.3), specs={"bracket": Spec(tolerance=1.2)})
    pixels = picture(DEFECTS["missing-material"][0])
    assert recognize(index(), pixels, measuring=measuring).detections[0].inspection.result == "pass"
    unchecked = replace(measuring, spec=Spec(), specs=None)
    assert recognize(index(), pixels, measuring=unchecked).detections[0].inspection is None
