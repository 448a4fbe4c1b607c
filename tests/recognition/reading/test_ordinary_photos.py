"""Photos as people take them: on a sheet, under a lamp, cropped close."""

import cv2
import numpy as np
import pytest
import shapely

from recognition.geometry.outlines import Outline
from recognition.reading.photos.objects import Found
from recognition.reading.photos.snapping import rounded
from recognition.reading.photos.views import Photo
from tests.recognition.reading.test_pictures import find, part

SIZE = (480, 640)
PAPER, TABLE, BLUE, STEEL = (215, 212, 205), (110, 65, 35), (50, 90, 160), (150, 152, 156)
BRACKET = shapely.Polygon([(220, 150), (420, 150), (420, 220), (300, 220), (300, 330), (220, 330)])
DRILLED = BRACKET - shapely.Point(260, 190).buffer(20)
SHEET = shapely.Polygon([(70, 40), (580, 55), (595, 440), (50, 430)])


def cover(polygon, blur=0.7):
    rings = [np.rint(16 * shapely.get_coordinates(ring)).astype(np.int32) for ring in shapely.get_rings(polygon)]
    fine = cv2.fillPoly(np.zeros(np.multiply(SIZE, 4), np.float32), [4 * ring + 24 for ring in rings], 1, shift=4)
    return cv2.GaussianBlur(cv2.resize(fine, SIZE[::-1], interpolation=cv2.INTER_AREA), (0, 0), blur)[..., None]


def paint(under, polygon, colour, blur=0.7):
    return under + cover(polygon, blur) * (np.array(colour) - under)


def shade(under, polygon, shift, blur, depth):
    steps = [shapely.transform(polygon, lambda xy, t=t: xy + t * np.array(shift)) for t in np.linspace(0, 1, 20)]
    return under * (1 - depth * cover(shapely.union_all(steps), blur))


def ground(colour):
    return np.full((*SIZE, 3), colour, float)


def shot(scene):
    return (scene + np.random.default_rng(0).normal(0, 2.5, scene.shape)).clip(0, 255).astype(np.uint8)


def assert_outlines(outline, truth):
    assert len(outline.rings) == len(shapely.get_rings(truth))
    assert shapely.hausdorff_distance(outline.polygon.boundary, truth.boundary) < 6  # corners are rounded
    assert outline.polygon.symmetric_difference(truth).area < 0.7 * truth.length


@pytest.mark.parametrize("sheet", [SHEET, shapely.box(60, -20, 700, 420)], ids=["in view", "running out"])
@pytest.mark.parametrize("colour", [BLUE, (70, 41, 22)], ids=["blue", "like the table in shadow"])
def test_the_part_is_taken_and_not_the_sheet_under_it(sheet, colour):
    contents = find(shot(paint(paint(ground(TABLE), sheet, PAPER), DRILLED, colour)))
    assert_outlines(contents.parts[0].outline, DRILLED)
    assert not contents.warnings


def test_a_click_takes_the_sheet_only_on_its_bare_face():
    pixels = shot(paint(paint(ground(TABLE), SHEET, PAPER), DRILLED, BLUE))
    assert part(pixels, picks=[[500, 380]]).polygon.area == pytest.approx(SHEET.area, rel=0.02)
    assert_outlines(part(pixels, picks=[[260, 190]]), DRILLED)


def test_every_part_on_a_sheet_is_found():
    scene = paint(paint(ground(TABLE), SHEET, PAPER), DRILLED, BLUE)
    parts = find(shot(paint(scene, shapely.box(450, 300, 520, 380), (40, 40, 40))), every_object=True).parts
    assert [shape.outline.polygon.area for shape in parts] == pytest.approx([DRILLED.area, 5600], rel=0.03)


def test_a_white_plate_with_a_hole_is_no_sheet():
    plate = SHEET - shapely.Point(300, 200).buffer(40)
    assert_outlines(part(shot(paint(ground(TABLE), plate, PAPER))), plate)


def test_a_printed_card_with_round_corners_is_no_sheet():
    card = SHEET.buffer(-30).buffer(30)
    assert_outlines(part(shot(paint(paint(ground(TABLE), card, PAPER), BRACKET, BLUE))), card)


@pytest.mark.parametrize(
    ("colour", "blur", "depth"),
    [(BLUE, 0.8, 0.5), (BLUE, 0.8, 0.75), (BLUE, 8, 0.5), (STEEL, 0.8, 0.5), (STEEL, 0.8, 0.75)],
)
def test_a_shadow_is_left_out_beside_the_part_and_in_its_hole(colour, blur, depth):
    scene = shade(ground(PAPER), DRILLED, (14, 18), blur, depth)
    assert_outlines(part(shot(paint(scene, DRILLED, colour))), DRILLED)


def test_grey_steel_is_found_within_a_soft_shadow_of_its_own_shade():
    outline = part(shot(paint(shade(ground(PAPER), BRACKET, (14, 18), 8, 0.5), BRACKET, STEEL)))
    assert outline.polygon.symmetric_difference(BRACKET).area < 0.06 * BRACKET.area


def test_a_black_end_of_the_part_is_no_shadow():
    scene = paint(paint(ground(PAPER), BRACKET, BLUE), shapely.box(380, 150, 420, 220), (40, 40, 40))
    assert_outlines(part(shot(scene)), BRACKET)


def test_a_bore_that_no_light_reaches_is_a_hole():
    scene = paint(paint(ground((70, 70, 70)), BRACKET, (8, 8, 8)), DRILLED, STEEL)
    assert_outlines(part(shot(scene)), DRILLED)


def test_a_tint_on_the_ground_round_the_part_is_left_out():
    scene = paint(ground((40, 220, 110)), BRACKET.buffer(35), (40, 230, 70), blur=20)
    assert_outlines(part(shot(paint(scene, DRILLED, (20, 40, 25)))), DRILLED)


def test_a_pale_part_is_found():
    assert_outlines(part(shot(paint(ground(PAPER), DRILLED, (238, 236, 228)))), DRILLED)


@pytest.mark.parametrize("margin", [0, 3])
def test_a_part_cropped_close_is_found(margin):
    cross = shapely.box(200, 200, 400, 280) | shapely.box(260, 140, 340, 340)
    pixels = shot(paint(ground((35, 35, 35)), cross, PAPER))[140 - margin : 341 + margin, 200 - margin : 401 + margin]
    assert_outlines(part(pixels), shapely.transform(cross, lambda xy: xy - (200 - margin, 140 - margin)))


def test_a_small_part_keeps_its_narrow_slot():
    pixels = np.random.default_rng(0).normal(205, 3, (1500, 2000)).astype(np.uint8)
    pixels[700:800, 900:1100] -= 160
    pixels[700:760, 998:1003] += 160
    assert not shapely.contains_xy(part(pixels).polygon, 1000, 740)


def test_an_outline_that_lies_on_no_edge_gets_a_warning():
    fading = np.clip((440 - np.arange(SIZE[1])) / 200, 0, 1)[:, None]
    scene = ground(PAPER) + cover(shapely.box(240, 120, 440, 360)) * fading * (np.array(BLUE) - PAPER)
    assert "lies on no edge" in find(shot(scene)).warnings[0]


def test_a_photo_out_of_focus_is_refused_as_such():
    assert "no sharp edge" in find(shot(paint(ground(PAPER), BRACKET, BLUE, blur=14))).problem


def test_a_click_finds_a_part_that_was_taken_for_ground():
    scene = ground(PAPER)
    scene[np.arange(SIZE[0]) // 12 % 2 == 0, :60] = scene[np.arange(SIZE[0]) // 12 % 2 == 0, -60:] = BLUE
    scene[:50, np.arange(SIZE[1]) // 12 % 2 == 0] = scene[-50:, np.arange(SIZE[1]) // 12 % 2 == 0] = BLUE
    assert_outlines(part(shot(paint(scene, BRACKET, BLUE)), picks=[[260, 190]]), BRACKET)


@pytest.mark.parametrize("keyed", [False, True], ids=["a bore", "a keyway"])
def test_a_hole_is_rounded_only_where_its_rim_shows(keyed):
    bore = shapely.Point(320, 240).buffer(60)
    rough = bore | shapely.box(370, 225, 395, 255)
    scene = paint(ground(STEEL), rough if keyed else bore, (30, 30, 30)).astype(np.float32)
    ring = rounded(shapely.get_coordinates(rough)[:-1], scene, 2.5)
    assert shapely.hausdorff_distance(shapely.Polygon(ring), rough if keyed else bore) < 1


def test_a_dab_on_a_part_does_not_make_its_sheet_the_part():
    scene = shot(paint(paint(ground(TABLE), SHEET, PAPER), DRILLED, BLUE))
    assert_outlines(part(scene, brushes=[{"paints": "ground", "radius": 4, "points": [[260, 190]]}]), DRILLED)


def test_a_sheet_that_was_chosen_can_be_brushed():
    scene = shot(paint(paint(ground(TABLE), SHEET, PAPER), BRACKET, BLUE))
    dab = {"paints": "ground", "radius": 4, "points": [[260, 280]]}
    assert_outlines(part(scene, picks=[[120, 380]], brushes=[dab]), SHEET - BRACKET)


def test_a_hole_that_lies_on_no_edge_gets_a_warning():
    stain = paint(ground(BLUE), shapely.Point(260, 190).buffer(15), PAPER, blur=14)
    scene = shot(ground(PAPER) + cover(BRACKET) * (stain - ground(PAPER)))
    dab = {"paints": "ground", "radius": 6, "points": [[260, 190]]}
    assert any("rim of a hole" in each for each in find(scene, brushes=[dab]).warnings)


def test_a_black_photo_is_refused_as_too_dark():
    assert "nearly black" in find(shot(ground((4, 4, 4)))).problem


def test_snapping_keeps_a_thin_rim_closed():
    centre = shapely.Point(320, 240)
    rim = centre.buffer(104) - centre.buffer(96)
    scene = paint(paint(ground(STEEL), rim, np.multiply(STEEL, 0.9)), centre.buffer(100), PAPER)
    rough = Found(Outline.from_polygon(rim), pixel=2)
    snapped = Photo(shot(scene), (0, 0, *SIZE[::-1])).snapped(rough).outline
    assert len(snapped.rings) == 2 and snapped.polygon.area > 0.3 * rim.area
