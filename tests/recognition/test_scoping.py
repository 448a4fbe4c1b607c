"""Regions, ranges of angles, the largest number of finds, and named points."""

import json
from dataclasses import replace
from functools import cache, partial

import cv2
import numpy as np
import pytest
import shapely

from recognition import Face, Index, InputError, Measuring, Outline, Part, Ruler, Scope, Spec, read_parts, recognize
from recognition.geometry import all_points, with_points, with_zones
from recognition.geometry.transforms import project, similarity
from recognition.reading import with_face
from recognition.tracking import Tracker
from tests import benches, samples
from tests.pictures import backlit

DATUM = 70.0, 10.0


def outline(polygon, **points):
    return with_points(Outline.from_polygon(polygon, mm_per_unit=1.0), points)


def disc(radius, x=0, y=0):
    return shapely.Point(x, y).buffer(radius, quad_segs=32)


ELL = outline(shapely.Polygon(samples.BRACKET) - disc(5, 50, 10), datum=DATUM)
CROSS = outline((shapely.box(-35, -10, 35, 10) | shapely.box(-10, -35, 10, 35)) - disc(5), tip=(30, 0))
RING = outline(disc(30) - disc(16))
# Scale, degrees and shift of each in the scene.
POSES = {"ell": (2, 20, (110, 60)), "cross": (2, 130, (480, 150)), "ring": (2, 0, (720, 420))}
SECOND_ELL = similarity(2, 200, (400, 520))
CHECKED = Measuring(px_per_mm=2, distance=500, spec=Spec(0, 0.8))


@cache
def index():
    return Index.train([Part("ell", (ELL,)), Part("cross", (CROSS,)), Part("ring", (RING,))])


@cache
def table():
    laid = (each.transformed(similarity(*pose)) for each, pose in zip((ELL, CROSS, RING), POSES.values(), strict=True))
    return backlit(*laid, ELL.transformed(SECOND_ELL), size=(900, 600))


def find(pixels=None, measuring=None, **scope):
    return recognize(index(), table() if pixels is None else pixels, measuring=measuring, scope=Scope(**scope))


def numbers(data):
    if isinstance(data, dict | list):
        return [number for each in (data.values() if isinstance(data, dict) else data) for number in numbers(each)]
    return [data] if isinstance(data, float) else []


@pytest.mark.parametrize("measuring", [CHECKED, Measuring(ruler=Ruler((10, 10), (810, 10), 400))])
def test_a_region_gives_the_whole_photos_pixels_and_millimetres(measuring):
    whole = find(measuring=measuring)
    result = find(measuring=measuring, region=(200, 330, 500, 590))
    [found], same = result.detections, min(whole.detections, key=lambda each: np.hypot(*np.subtract(each.centre, 400)))
    assert result.size == (900, 600) and result.scale.to_json()["lens"] == whole.scale.to_json()["lens"]
    for name in ("centre", "points", "outline", "millimetres"):
        assert numbers(found.to_json()[name]) == pytest.approx(numbers(same.to_json()[name]), abs=0.3)
    drawn = [each.points for each in found.stretches] + [
        each[:, :2] for each in (found.inspection.deviations if found.inspection else ())
    ]
    assert shapely.distance(found.outline.polygon.boundary, shapely.points(np.concatenate(drawn))).max() < 1


def test_a_part_counts_by_its_centre_and_is_seen_whole_across_the_border():
    [cross] = find(region=(470, 40, 640, 260)).detections
    assert cross.part == "cross" and cross.visible > 0.98
    result = find(region=(490, 40, 640, 260))
    assert not result.detections and not result.unknown


def test_markers_outside_a_small_region_still_measure_and_check_the_part_in_it():
    search = partial(
        recognize, benches.index(), benches.sheet_photo().scene.pixels, measuring=Measuring(spec=Spec(None, 0.5))
    )
    whole = next(each for each in search().detections if each.failed)
    [found] = search(scope=Scope(np.add(whole.centre * 2, (-40, -40, 40, 40)))).detections
    assert found.millimetres.points["pick"] == pytest.approx(whole.millimetres.points["pick"], abs=0.05)
    assert found.inspection.findings[0].place == pytest.approx(whole.inspection.findings[0].place, abs=1)


def test_a_trace_is_in_the_photos_pixels_and_lists_what_was_kept():
    scope = Scope((380, 20, 880, 580), (0, 50), 1)
    result = recognize(index(), table(), explain=True, scope=scope)
    [found] = result.trace["found"]
    assert found["outline"] == result.detections[0].to_json()["outline"] and found["hypothesis"] >= 0
    assert min(x for curve in result.trace["curves"] for x, _ in curve) > 300


@pytest.mark.parametrize(
    ("angles", "wanted"),
    [
        ((350, 30), {"ell": 20, "ring": 10}),
        ((-60, -20), {"cross": 310, "ring": 320}),
        ((190, 250), {"ell": 200, "cross": 220, "ring": 220}),
    ],
)
def test_angles_wrap_and_a_symmetric_part_is_reported_within_them(angles, wanted):
    result = find(measuring=CHECKED, angles=angles)
    assert {each.part: each.angle for each in result.detections} == pytest.approx(wanted, abs=0.5)
    for found in result.detections:
        assert found.millimetres.angle == pytest.approx(found.angle, abs=1) and found.inspection.result == "pass"
        assert found.millimetres.points["pick"] == pytest.approx(np.divide(found.points["pick"], 2), abs=0.3)
        if found.part == "cross":
            assert found.points["tip"] == pytest.approx(project(similarity(2, found.angle, (480, 150)), (30, 0)), abs=1)
    assert sum("outside the range" in each.reason for each in result.rejected) == 4 - len(wanted)


def test_a_drawings_symmetry_turns_the_right_way_although_its_y_runs_up():
    drawn = Index.train([Part("cross", (replace(CROSS, y_up=True),))])
    [found] = recognize(drawn, table(), scope=Scope(angles=(110, 150))).detections
    assert found.angle == pytest.approx(130, abs=0.5) and not found.mirrored


def test_the_largest_number_keeps_the_best_of_those_in_range():
    assert [each.centre for each in find(max_finds=2).detections] == [each.centre for each in find().detections[:2]]
    result = find(angles=(195, 205), max_finds=1)
    assert len(result.detections) == 1 and any("the best 1" in each.reason for each in result.rejected)


def test_a_symmetric_pattern_takes_all_three_and_has_points():
    mark = np.full((80, 80), 230, np.uint8)
    cv2.rectangle(mark, (10, 12), (45, 26), 30, -1)
    cv2.circle(mark, (22, 50), 9, 90, -1, cv2.LINE_AA)
    mark = np.minimum(mark, mark[::-1, ::-1])
    face = Face.of("pattern", mark, (-0.5, -0.5, 79.5, 79.5))
    patterns = Index.train([Part("mark", (Outline((face.corners,), face=face, points={"dot": (22, 50)}),))])
    pixels = np.full((300, 600), 230, np.uint8)
    pixels[100:180, 60:140] = pixels[100:180, 400:480] = mark
    scope = Scope((300, 50, 590, 250), (170, 190), 1)
    [found] = recognize(patterns, pixels, measuring=CHECKED, scope=scope).detections
    assert (found.angle, found.millimetres.angle) == pytest.approx((180, 180), abs=0.5)
    assert found.points["dot"] == pytest.approx((457, 129), abs=0.5)
    assert found.millimetres.points["dot"] == pytest.approx((228.5, 64.5), abs=0.3)
    assert not recognize(patterns, pixels, scope=Scope(angles=(45, 135))).detections


def test_a_face_that_fixes_the_turn_is_not_turned_into_the_range():
    rim = shapely.box(59.5, 59.5, 339.5, 239.5)
    cards = Index.train([Part("card", (with_face(Outline.from_polygon(rim), samples.card(1)),))])
    pixels = cv2.copyMakeBorder(samples.card(1), 200, 0, 300, 0, cv2.BORDER_REPLICATE)
    [found] = recognize(cards, pixels, scope=Scope((350, 250, 650, 450), (-10, 10))).detections
    assert all(rim.buffer(3).contains(shapely.multipoints(each.points - (300, 200))) for each in found.face.stretches)
    assert found.face.stretches and not recognize(cards, pixels, scope=Scope(angles=(170, 190))).detections


@pytest.mark.parametrize(
    "given",
    [
        *({"region": each} for each in [(0, 0, 5, 99), (99, 0, 0, 99), (0, 0, 99), (0, 0, np.nan, 99), "1234", 5]),
        *({"angles": each} for each in [(5, 5), (0, 361), (0, np.inf), (1,)]),
        *({"max_finds": each} for each in [0, -1, 1.5, "2"]),
        {"region": (900, 0, 1000, 99)},
    ],
)
def test_a_bad_scope_is_refused(given):
    with pytest.raises(InputError, match=r"region|angles|largest number"):
        find(**given)


def test_points_follow_a_mirrored_thick_part_into_millimetres():
    pose = similarity(2, 40, (300, 200)) @ np.diag([-1, 1, 1])
    thick = Measuring(px_per_mm=2 * (1 - 10 / 400), distance=400, spec=Spec(10))
    result = find(backlit(ELL.transformed(pose), size=(600, 400)), thick)
    [found] = result.detections
    assert found.mirrored and found.points["datum"] == pytest.approx(project(pose, DATUM), abs=0.3)
    assert found.millimetres.points["datum"] == pytest.approx(result.scale.to_mm(project(pose, DATUM), 10), abs=0.3)
    assert found.to_json()["points"].keys() == found.to_json()["millimetres"]["points"].keys() == {"pick", "datum"}


@pytest.mark.parametrize(("shape", "depth"), [(ELL, 11), (RING, 6), (outline(disc(300) - disc(299)), 0.3)])
def test_the_default_pick_point_lies_deep_in_the_material(shape, depth):
    assert shape.polygon.buffer(-depth).contains(shapely.Point(all_points(shape)["pick"]))


def test_the_default_pick_point_is_the_centre_if_that_will_do_and_avoids_zones():
    bar = outline(shapely.box(0, 0, 100, 20))
    assert all_points(bar)["pick"] == (50, 10) and all_points(with_points(bar, {"pick": [1, 2]}))["pick"] == (1, 2)
    assert all_points(with_zones(bar, [[(30, -5), (65, -5), (65, 25), (30, 25)]]))["pick"][0] > 70


def test_points_outlast_saving_and_updating_and_cost_other_catalogues_nothing(tmp_path):
    index().updated(remove=["ring"], add=[Part("cross", (with_points(CROSS, {"hub": (0, 0)}),))]).save(tmp_path / "i")
    found = recognize(Index.load(tmp_path / "i"), table()).detections
    assert {each.part: list(each.points) for each in found} == {"ell": ["pick", "datum"], "cross": ["pick", "hub"]}
    assert "points" not in Index.train([Part("ring", (RING,))]).artefacts["shapes"].facts | RING.to_json()


def test_an_import_option_gives_each_point_to_the_nearest_part(tmp_path):
    (tmp_path / "sheet.dxf").write_bytes(samples.dxf(samples.BRACKET, [(100, 0), (140, 0), (140, 30), (110, 20)]))
    (options := tmp_path / "webrec.json").write_text(json.dumps({"points": {"datum": [-2, 0], "pick": [125, 10]}}))
    assert [part.views[0].points for part in read_parts(tmp_path)] == [{"datum": (-2, 0)}, {"pick": (125, 10)}]
    options.write_text(json.dumps({"points": {"datum": [5000, 0]}}))
    with pytest.raises(InputError, match=r"sheet\.dxf: the point 'datum' lies far"):
        read_parts(tmp_path)


@pytest.mark.parametrize(
    "points",
    [
        [],
        {"": (0, 0)},
        {"=A1": (0, 0)},
        {"a": (0,)},
        {"a": "12"},
        {"a": (0, np.nan)},
        {str(n): (0, 0) for n in range(33)},
    ],
)
def test_bad_points_are_refused(points):
    with pytest.raises(InputError, match="point"):
        with_points(ELL, points)


def watch(**scope):
    """The table passes to the left, at 150 pixels a second."""
    tracker = Tracker(index(), measuring=Measuring(px_per_mm=2), scope=Scope(**scope))
    belt = cv2.copyMakeBorder(table(), 0, 0, 500, 0, cv2.BORDER_REPLICATE)
    return tracker, [tracker.feed(belt[:, 30 * n : 30 * n + 600].copy(), n / 5) for n in range(26)]


def test_on_video_only_what_passes_through_the_region_at_such_an_angle_is_counted():
    tracker, updates = watch(region=(200, 40, 560, 280), angles=(10, 60))
    assert [piece.part for piece in tracker.tally] == ["ell", "cross"]
    seen = [(update.time, each.detection) for update in updates for each in update.in_view if not each.hidden]
    for time, found in seen + [(each.time, each.detection) for update in updates for each in update.events]:
        if found.part == "ell" and found.centre[0] > 280:
            datum = project(similarity(*POSES["ell"]), DATUM) + np.array([500 - 150 * time, 0])
            assert found.points["datum"] == pytest.approx(datum, abs=3)
            assert found.millimetres.points["datum"] == pytest.approx(datum / 2, abs=1.5)
    assert [round(each.detection.angle) for update in updates for each in update.events] == [20, 40]


def test_a_full_tally_takes_no_more():
    tracker, _ = watch(max_finds=2)
    assert tracker.count == 2 and tracker.is_full
