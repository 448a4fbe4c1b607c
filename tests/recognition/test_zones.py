"""Zones from end to end: what lies in one counts neither for recognition nor for the check."""

from dataclasses import replace

import numpy as np
import pytest
import shapely

from recognition import Index, InputError, Measuring, Outline, Part, Spec, recognize
from recognition.geometry.transforms import project
from recognition.geometry.zones import with_zones, zone_area
from recognition.snapping import Hint, snap
from recognition.synthetic.benches import SHEET, compose_bench
from recognition.synthetic.scenes import compose
from recognition.synthetic.settings import BACKLIT
from tests.benchmarks import zones as benchmark


def disc(x, y, radius):
    return shapely.Point(x, y).buffer(radius)


def drawing(shape, *zones):
    return with_zones(Outline.from_polygon(shape, mm_per_unit=1.0), [zone.exterior.coords[:-1] for zone in zones])


def tail(*points):
    return shapely.LineString([(55, 20), (66, 20), *points]).buffer(2.5)


CORNERS = [(0, 0), (22, 0), (22, 9), (34, 9), (40, 0), (60, 0), (60, 40), (30, 40), (24, 31), (12, 40), (0, 28)]
BODY = shapely.Polygon(CORNERS) - disc(11, 14, 4)
STRAIGHT, BENT = BODY | tail((115, 20)), BODY | tail((76, 32), (78, 70))
ON_THE_TAIL, ON_THE_FACE = shapely.box(57, 12, 122, 28), shapely.box(36, 16, 54, 36)
PLUG = Part("plug", (drawing(STRAIGHT, ON_THE_TAIL, ON_THE_FACE),))
ALONE = replace(BACKLIT, size=(800, 700), count=(1, 1), px_per_mm=4, min_visible=1)


def showing(shape, seed=0, zoom=1):
    setting = replace(ALONE, size=(800 * zoom, 700 * zoom), px_per_mm=4 * zoom)
    return compose([Part("shown", (drawing(shape),))], setting, np.random.default_rng(seed))


def names_allowed(detection):
    return {each.part for each in detection.candidates} or {detection.part}


@pytest.fixture(scope="module")
def index():
    return Index.train([PLUG])


@pytest.mark.parametrize("ground", benchmark.GROUNDS)
def test_a_zone_finds_parts_whose_tails_are_bent_or_gone(ground):
    rng = np.random.default_rng(5)
    tailed = benchmark.tailed_parts(12, rng)
    fates = ("bent", "cut off", "missing")
    scenes = [scene for fate in fates for scene in benchmark.scenes_of(tailed, fate, benchmark.GROUNDS[ground], 4, rng)]
    without, within = (benchmark.outcomes(each, tailed, scenes) for each in benchmark.indexes_of(tailed))
    assert within["found"] >= 0.9 * within["shown"] > without["found"]
    assert within["false"] <= 0.03 * within["found"] and not within["unknown"]


@pytest.mark.parametrize("method", ["auto", "css", "five-lines"])
@pytest.mark.parametrize("shape", [BENT, BODY], ids=["bent", "missing"])
def test_each_method_finds_the_part_whole(method, shape):
    scene = showing(shape)
    result = recognize(Index.train([PLUG], method), scene.pixels, method)
    (found,), truth = result.detections, scene.placements[0].scene_from_model
    assert np.abs(project(found.transform, np.array(CORNERS)) - project(truth, np.array(CORNERS))).max() < 0.5
    assert found.visible == 1 and not found.deviating and not result.unknown


def test_a_cable_may_be_most_of_the_outline():
    cable = Part("cable", (drawing(BODY | tail((600, 20)), shapely.box(57, 12, 610, 28)),))
    (found,) = recognize(Index.train([cable]), showing(BENT).pixels).detections
    assert found.scale == pytest.approx(4, rel=0.01)


def test_a_disc_with_a_tail_is_found_by_its_arc():
    round_ = disc(35, 20, 25)
    part = Part("button", (drawing(round_ | tail((115, 20)), ON_THE_TAIL),))
    (found,) = recognize(Index.train([part]), showing(round_ | tail((76, 32), (78, 70))).pixels).detections
    assert found.scale == pytest.approx(4, rel=0.01)


def test_just_the_outline_within_zones_is_reported_as_ignored(index):
    (found,) = recognize(index, showing(BENT).pixels).detections
    area, lengths = zone_area(PLUG.views[0].zones), {"supported": 0, "ignored": 0}
    for stretch in found.stretches:
        line = shapely.LineString(project(np.linalg.inv(found.transform), stretch.points))
        assert line.intersection(area).length == pytest.approx(line.length * (stretch.kind == "ignored"), abs=0.01)
        lengths[stretch.kind] += line.length
    assert sum(lengths.values()) == pytest.approx(STRAIGHT.length, rel=0.02)


@pytest.mark.parametrize(("x", "deviating"), [(45, False), (24, True)])
def test_an_extra_hole_counts_only_outside_the_zones(index, x, deviating):
    (found,) = recognize(index, showing(BENT - disc(x, 22, 4)).pixels).detections
    assert found.deviating == deviating


def test_a_stranger_beside_the_tail_is_still_unknown(index):
    parts = [Part("shown", (drawing(BENT),)), Part("", (drawing(shapely.box(0, 0, 30, 18)),))]
    scene = compose_bench(parts, replace(ALONE, size=(1100, 900), heaped=0), np.random.default_rng(1), None).scene
    (unknown,) = recognize(index, scene.pixels).unknown
    assert unknown.outline.polygon.intersects(scene.strangers[0].outline.polygon)


OTHERS = {
    "another tail": drawing(BODY | tail((80, 24), (100, 14)), shapely.box(56, 6, 110, 33)),
    "a far wider zone": drawing(BODY | tail((80, 24), (100, 14)), shapely.box(44, -5, 110, 45)),
    "no tail": drawing(BODY),
    "a tail that counts": drawing(BODY | tail((100, 20))),
    "a hole that counts": drawing(STRAIGHT - disc(45, 26, 5)),
}


@pytest.mark.parametrize(("seed", "zoom"), [(0, 1), (1, 1), (2, 2), (3, 2)])
@pytest.mark.parametrize("other", OTHERS)
def test_parts_that_differ_only_within_a_zone_are_one_of_these(other, seed, zoom):
    index = Index.train([PLUG, Part("other", (OTHERS[other],))][:: 1 if seed % 2 else -1])
    (found,) = recognize(index, showing(OTHERS[other].polygon, seed, zoom).pixels).detections
    assert names_allowed(found) == {"plug", "other"}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("other", OTHERS)
def test_a_lookalike_never_rules_out_the_part_with_the_zone(other, seed):
    index = Index.train([PLUG, Part("other", (OTHERS[other],))])
    (found,) = recognize(index, showing(BENT, seed).pixels).detections
    assert "plug" in names_allowed(found)


@pytest.mark.parametrize(("shape", "name"), [(BENT, "plug"), (BENT - disc(24, 20, 3), "drilled")])
def test_a_difference_outside_the_zones_still_decides(shape, name):
    index = Index.train([PLUG, Part("drilled", (drawing(STRAIGHT - disc(24, 20, 3), ON_THE_TAIL),))])
    (found,) = recognize(index, showing(shape).pixels).detections
    assert names_allowed(found) == {name}


def test_training_warns_of_parts_that_differ_only_within_their_zones():
    other = Part("short", (drawing(BODY | tail((80, 20)), ON_THE_TAIL),))
    assert [each["parts"] for each in Index.train([PLUG, other]).warnings] == [["plug", "short"]]


@pytest.mark.parametrize("seed", range(4))
def test_only_its_tail_tells_which_way_round_a_symmetric_body_lies(seed):
    body = shapely.box(0, 0, 60, 40) - disc(15, 20, 5) - disc(45, 20, 5)
    index = Index.train([Part("link", (drawing(body | tail((115, 20)), ON_THE_TAIL),), reversible=False)])
    scene = showing(body | tail((76, 32), (78, 70)), seed)
    (found,), (bare,) = (recognize(index, each.pixels).detections for each in (scene, showing(body, seed)))
    root = np.array([60.0, 20])
    assert project(found.transform, root) == pytest.approx(project(scene.placements[0].scene_from_model, root), abs=1)
    assert found.angle_known and not bare.angle_known


def test_zones_survive_saving_and_updating_and_a_changed_one_is_learnt(tmp_path):
    others = [Part(name, (each.drawn,)) for name, each in benchmark.tailed_parts(9, np.random.default_rng(0)).items()]
    plain, pixels = Index.train([Part("plug", (drawing(STRAIGHT),)), *others]), showing(BODY).pixels
    zoned = plain.updated(add=[PLUG])
    assert len(zoned.artefacts["fragments"].arrays["fingerprints"]) == 1
    zoned.save(tmp_path / "index")
    reloaded = Index.load(tmp_path / "index").updated(remove=[each.name for each in others])
    assert [each.visible for index in (zoned, reloaded) for each in recognize(index, pixels).detections] == [1, 1]
    assert all(each.visible < 0.8 for each in recognize(plain, pixels).detections)


@pytest.mark.parametrize(
    "zone",
    [
        shapely.box(-5, -5, 65, 45),
        shapely.box(0.5, 0.5, 65, 45) | shapely.box(-1, 35, 9, 45) | shapely.box(55, -1, 65, 9),
    ],
    ids=["everything", "all but one corner"],
)
def test_training_names_the_part_whose_zones_leave_too_little(zone):
    view = replace(drawing(shapely.box(0, 0, 60, 40)), zones=(np.array(zone.exterior.coords[:-1]),))
    with pytest.raises(InputError, match="plate: the zones leave too little"):
        Index.train([Part("plate", (view,))])


def test_a_click_snaps_a_part_whose_tail_is_bent():
    scene = showing(BENT)
    truth, corners = scene.placements[0].scene_from_model, np.array(CORNERS)
    snapped = snap(PLUG, scene.pixels, Hint(tuple(project(truth, np.array([28.0, 20])))), ALONE.size)
    assert np.abs(project(snapped.transform, corners) - project(truth, corners)).max() < 1


def checked(part, shape, thickness, seed=0):
    setting = replace(SHEET, thickness_mm=thickness)
    bench = compose_bench([Part("shown", (drawing(shape),))], setting, np.random.default_rng(seed))
    measuring = Measuring(distance=bench.distance, spec=Spec(thickness, tolerance=0.6))
    result = recognize(Index.train([part]), bench.scene.pixels, measuring=measuring)
    assert not result.unknown
    (found,) = result.detections
    return found


@pytest.mark.parametrize("thickness", [0, 3])
@pytest.mark.parametrize("shape", [BENT, BODY, BENT - disc(45, 26, 3)], ids=["bent", "missing", "drilled"])
def test_the_check_passes_whatever_the_zones_hold(shape, thickness):
    found = checked(PLUG, shape, thickness)
    assert (found.inspection.result, found.inspection.reasons, found.inspection.seen) == ("pass", (), 1)
    assert (found.millimetres.length, found.millimetres.width) == pytest.approx((60, 40), abs=0.3)


@pytest.mark.parametrize("thickness", [0, 3])
@pytest.mark.parametrize(
    ("shape", "kind"),
    [
        (BENT - disc(24, 20, 2), "extra-hole"),
        (BENT - disc(48, 0, 2.5), "missing-material"),
        (BENT | disc(48, 0, 2.5), "excess-material"),
    ],
)
def test_the_check_still_fails_a_flaw_outside_the_zones(shape, kind, thickness):
    assert [each.kind for each in checked(PLUG, shape, thickness).inspection.findings] == [kind]


@pytest.mark.parametrize("cut", [disc(45, 26, 3), disc(47, 24, 5), disc(0, 0, 0)], ids=["as drawn", "other", "missing"])
def test_a_hole_in_a_zone_is_neither_judged_nor_measured(cut):
    found = checked(Part("plate", (drawing(BODY - disc(45, 26, 3), ON_THE_FACE),)), BODY - cut, 0)
    assert found.inspection.result == "pass"
    assert {round(each.drawn.length): bool(each.measured) for each in found.millimetres.holes} == {8: True, 6: False}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("blank", [shapely.box(0, 0, 60, 40) - disc(30, 20, 6), disc(30, 20, 30) - disc(30, 20, 8)])
def test_a_symmetric_part_is_turned_so_that_its_zone_holds_what_differs(blank, seed):
    drilled = blank - disc(48, 28, 3)
    found = checked(Part("blank", (drawing(blank, disc(48, 28, 8)),)), drilled, 0, seed)
    assert not (found.inspection.findings or found.deviating or found.mirrored)
    if found.inspection.result != "pass":  # a shadow may leave some of the rim unclear, whatever is drawn
        assert (
            found.inspection.reasons
            == checked(Part("drilled", (drawing(drilled),)), drilled, 0, seed).inspection.reasons
        )


@pytest.mark.parametrize("seed", range(3))
def test_the_ignored_half_of_a_symmetric_part_is_no_second_part(seed):
    link = shapely.box(0, 0, 90, 30) - disc(15, 15, 7) - disc(75, 15, 7) - disc(30, 0, 5) - disc(60, 30, 5)
    index = Index.train([Part("link", (drawing(link, shapely.box(44, -5, 95, 35)),))])
    assert len(recognize(index, showing(link, seed).pixels).detections) == 1
