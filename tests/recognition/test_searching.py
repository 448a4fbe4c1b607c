import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
import shapely

from recognition import Index, InputError, Outline, Part, recognize
from recognition.geometry.transforms import project
from recognition.synthetic import scoring, settings
from recognition.synthetic.scenes import compose
from recognition.synthetic.shapes import catalogue
from tests.pictures import FLIP, LATCH, backlit, disc, pose, shape

latch = shape(LATCH)


@pytest.fixture(scope="module")
def parts():
    return [Part("latch", (latch,)), *catalogue(12, np.random.default_rng(5))]


@pytest.fixture(scope="module")
def index(parts):
    return Index.train(parts)


def names(result):
    return sorted(detection.part for detection in result.detections)


@pytest.mark.parametrize(("scale", "degrees", "mirrored"), [(0.45, 10, False), (2, 123.4, True), (4, 300, False)])
def test_a_detection_gives_the_pose(index, scale, degrees, mirrored):
    truth = pose(321.3, 238.6, scale, degrees) @ (FLIP if mirrored else np.eye(3))
    (found,) = recognize(index, backlit(latch.transformed(truth))).detections
    assert (found.part, found.mirrored, found.pose, found.deviating) == ("latch", mirrored, "similarity", False)
    assert (found.angle, found.scale) == pytest.approx((degrees, scale), rel=0.004, abs=0.1 * (scale < 1))
    assert found.centre == pytest.approx(project(truth, np.array(LATCH.centroid.coords[0])), abs=0.1)
    assert project(found.transform, latch.rings[0]) == pytest.approx(project(truth, latch.rings[0]), abs=0.2)
    assert found.outline.polygon.hausdorff_distance(latch.transformed(truth).polygon) < 0.2
    assert found.score > 0.9 and found.visible > 0.95 and found.residual < 0.3


def test_a_drawing_with_its_y_axis_up_is_not_thereby_mirrored():
    drawing = Outline(tuple(ring * (1, -1) for ring in latch.rings), y_up=True)
    index = Index.train([Part("drawn", (drawing,), reversible=False)])
    (found,) = recognize(index, backlit(latch.transformed(pose(300, 200, 2, 40)))).detections
    assert (found.mirrored, round(found.angle)) == (False, 40)


def test_instances_overlap_and_are_cut_by_the_frame(index):
    placed = [latch.transformed(each) for each in (pose(200, 200), pose(320, 270, degrees=70), pose(600, 150))]
    result = recognize(index, backlit(*placed, ink=230, light=20))
    assert names(result) == ["latch"] * 3
    assert all(0.5 < found.visible < 0.95 for found in result.detections)
    assert all({stretch.kind for stretch in found.stretches} == {"supported", "hidden"} for found in result.detections)


def test_a_slanted_view_gets_a_homography(index):
    truth = pose(320, 240, 3, 20) @ np.array([[1, 0, 0], [0, 0.6, 0], [0, 0.002, 1]]) @ pose(0, 0, 1, 50)
    (found,) = recognize(index, backlit(latch.transformed(truth))).detections
    assert found.pose == "homography"
    assert found.outline.polygon.hausdorff_distance(latch.transformed(truth).polygon) < 0.2


@pytest.mark.parametrize(
    ("setting", "recall"), [(settings.BACKLIT, 0.98), (settings.CLUTTER, 0.8), (settings.PERSPECTIVE, 0.85)]
)
def test_heaps_are_recognised(parts, index, setting, recall):
    rng = np.random.default_rng(11)
    scenes = [compose(parts, replace(setting, size=(960, 720)), rng) for _ in range(12)]
    tallies = (scoring.score(recognize(index, scene.pixels).detections, scene.placements) for scene in scenes)
    tally = sum(tallies, scoring.Tally())
    assert tally.recall >= recall and tally.false == 0 and tally.median_error < 0.2


def test_strangers_on_textured_ground_are_not_named(parts, index):
    rng = np.random.default_rng(12)
    scenes = [compose(parts, replace(settings.STRANGERS, size=(960, 720)), rng) for _ in range(5)]
    assert [name for scene in scenes for name in names(recognize(index, scene.pixels))] == []


def test_a_stranger_on_plain_ground_is_reported_as_unknown(index):
    stranger = shape(shapely.Polygon([(380, 90), (560, 120), (500, 200), (570, 330), (400, 300)]))
    result = recognize(index, backlit(latch.transformed(pose(170, 240)), stranger))
    (unknown,) = result.unknown
    assert names(result) == ["latch"]
    assert (unknown.outline.polygon.buffer(0) ^ stranger.polygon).area < 0.02 * stranger.polygon.area
    assert len(unknown.nearest) == 3 and all(0.2 < candidate.score < 0.95 for candidate in unknown.nearest)


def test_a_soft_part_that_fills_a_large_photo_is_found_once(index):
    scene = backlit(latch.transformed(pose(1500, 1100, 20, 15)), size=(3000, 2200), ink=100, light=130, blur=7)
    (found,) = recognize(index, scene).detections
    assert found.scale == pytest.approx(20, rel=0.005)


def test_a_search_can_be_narrowed(parts, index):
    scene = backlit(latch.transformed(pose(170, 240)), parts[1].views[0].transformed(pose(460, 240)))
    assert names(recognize(index, scene)) == ["latch", parts[1].name]
    assert names(recognize(index, scene, only=["latch"])) == ["latch"]
    with pytest.raises(InputError, match="no part named 'lath'"):
        recognize(index, scene, only=["lath"])


def test_every_view_of_a_part_counts(parts):
    index = Index.train([parts[2], Part("folding", (parts[1].views[0], latch))])
    scene = backlit(latch.transformed(pose(170, 240)), parts[1].views[0].transformed(pose(460, 240)))
    assert sorted((found.part, found.view) for found in recognize(index, scene).detections) == [
        ("folding", 0),
        ("folding", 1),
    ]


def test_an_explanation_changes_nothing_and_is_json(parts, index):
    pixels = compose(parts, replace(settings.CLUTTER, size=(800, 600)), np.random.default_rng(3)).pixels
    plain, explained = recognize(index, pixels), recognize(index, pixels, explain=True)
    trace = json.loads(json.dumps(explained.trace))
    assert plain.trace is None and plain.to_json() == explained.to_json()
    assert sorted(entry["model"] for entry in trace["hypotheses"] if not entry["reason"]) == names(plain) != []
    assert trace["curves"] and all(rejection.reason for rejection in plain.rejected)


@pytest.mark.parametrize("size", [(1, 1), (2, 300), (300, 3), (9, 9, 3), (4, 3000), (400, 500), (400, 500, 3)])
def test_blank_tiny_and_noisy_scenes_hold_nothing(index, size):
    for pixels in (np.zeros(size, np.uint8), np.random.default_rng(0).integers(0, 256, size, np.uint8)):
        result = recognize(index, pixels, explain=True)
        assert (result.detections, result.unknown) == ((), ())


@pytest.mark.parametrize("pixels", [np.zeros((9, 9)), np.zeros((9, 9, 4), np.uint8), np.zeros((0, 9), np.uint8)])
def test_other_arrays_are_refused(index, pixels):
    with pytest.raises(InputError, match="uint8 array"):
        recognize(index, pixels)


@pytest.mark.parametrize(("pitch", "size"), [(75, (900, 700)), (54, (1500, 1000))])
def test_every_one_of_many_washers_is_counted(parts, pitch, size):
    washer = shape(disc(0, 0, 24), disc(0, 0, 11))
    cell = backlit(washer.transformed(pose(pitch / 2, pitch / 2, 1)), size=(pitch, pitch))
    columns, rows = size[0] // pitch, size[1] // pitch
    result = recognize(Index.train([*parts, Part("washer", (washer,))]), np.tile(cell, (rows, columns)))
    assert (names(result), result.cut_short) == (["washer"] * columns * rows, False)


def test_a_second_core_changes_nothing(parts, index):
    pixels = compose(parts, replace(settings.CLUTTER, size=(1600, 1000)), np.random.default_rng(4)).pixels
    answers, threads = [], cv2.getNumThreads()
    for count in (1, 2):
        cv2.setNumThreads(count)
        answers.append(recognize(index, pixels).to_json())
    cv2.setNumThreads(threads)
    assert answers[0] == answers[1] and answers[0]["detections"]
