from dataclasses import replace

import cv2
import numpy as np
import pytest

from recognition import Face, Outline, Part
from recognition.geometry.transforms import project, similarity
from recognition.snapping import Hint, snap
from recognition.synthetic import shapes
from recognition.synthetic.scenes import compose
from recognition.synthetic.scoring import outline_distance
from recognition.synthetic.settings import BACKLIT, PERSPECTIVE
from tests import samples

PARTS = {part.name: part for part in shapes.catalogue(4, np.random.default_rng(3), makers=(shapes.plate,))}
HEAP = replace(BACKLIT, size=(700, 600), count=(3, 3), diameter=(180, 260), heaped=1, min_visible=0.4, turned_over=0.5)


def error_of(scene, wanted, pixels=None):
    others = [each for each in scene.placements if each is not wanted]
    point = wanted.outline.polygon.representative_point().coords[0]
    hint = Hint(point, None, [each.outline.rings for each in others], others[0].scene_from_model)
    found = snap(PARTS[wanted.part], scene.pixels if pixels is None else pixels, hint, scene.pixels.shape[1::-1])
    return outline_distance(wanted.model.transformed(found.transform), wanted.outline)


@pytest.mark.parametrize("setting", [HEAP, replace(PERSPECTIVE, count=(3, 3), tilt=(40, 40))], ids=["heap", "slant"])
def test_a_click_anywhere_on_a_part_gives_its_pose(setting):
    scene = compose(list(PARTS.values()), setting, np.random.default_rng(4))
    assert max(error_of(scene, placement) for placement in scene.placements) < 1


def test_a_reduced_copy_gives_the_pose_in_the_whole_scene():
    scene = compose(list(PARTS.values()), HEAP, np.random.default_rng(4))
    smaller = cv2.resize(scene.pixels, (420, 360), interpolation=cv2.INTER_AREA)
    assert error_of(scene, scene.placements[-1], smaller) < 0.5


@pytest.mark.parametrize("size", [(300, 200), (1, 1)])
def test_without_edges_there_is_no_pose(size):
    assert snap(next(iter(PARTS.values())), np.full(size[::-1], 200, np.uint8), Hint((0, 0)), size) is None


def test_a_click_among_specks_gives_no_pose_that_has_shrunk_to_a_point():
    grain = np.random.default_rng(0).normal(200, 3, (100, 130)).astype(np.uint8)
    pixels = cv2.resize(grain, (400, 300))
    for part in PARTS.values():
        found = snap(part, pixels, Hint((200, 150)), (400, 300))
        assert not found or part.views[0].transformed(found.transform).polygon.area > 1


PRINT = Face.of("pattern", samples.card(1)[80:220, 80:320], (79.5, 79.5, 319.5, 219.5))
PATTERN = Part("print", (Outline((PRINT.corners,), face=PRINT),), reversible=False)


@pytest.mark.parametrize(("scale", "diameter", "reduction"), [(1.2, None, 1), (1.2, None, 2), (0.3, 75, 1)])
def test_a_pattern_is_placed_by_its_picture_though_its_box_is_no_edge(scale, diameter, reduction):
    truth = similarity(scale, 130, (600, 250))
    pixels = cv2.warpAffine(cv2.blur(samples.card(1), (3, 3)), truth[:2], (800, 600), borderValue=(235,) * 3)
    smaller = cv2.resize(pixels, None, fx=1 / reduction, fy=1 / reduction, interpolation=cv2.INTER_AREA)
    point = project(truth, np.array([205, 145] if diameter else [110, 190]))
    found = snap(PATTERN, smaller, Hint(tuple(point), diameter), (800, 600))
    assert np.abs(project(found.transform, PRINT.corners) - project(truth, PRINT.corners)).max() < 1.5


def test_a_pattern_is_placed_neither_on_bare_ground_nor_where_it_is_already():
    assert snap(PATTERN, np.full((300, 400), 200, np.uint8), Hint((200, 150)), (400, 300)) is None
    again = snap(PATTERN, samples.card(1), Hint((200, 150), taken=[[PRINT.corners]]), (400, 300))
    assert again is None or again.visible < 0.7
