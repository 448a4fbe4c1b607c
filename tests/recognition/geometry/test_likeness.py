from dataclasses import replace
from itertools import combinations

import numpy as np

from recognition.geometry.likeness import alike
from recognition.synthetic import shapes

OUTLINES = [replace(part.views[0], mm_per_unit=None) for part in shapes.catalogue(8, np.random.default_rng(3))]


def test_a_part_is_like_its_photo_turned_over_and_at_a_slant():
    for turn, outline in enumerate(OUTLINES):
        cos, sin = 7 * np.cos(turn), 7 * np.sin(turn)
        pose = np.diag([1, -np.cos(np.radians(15)), 1]) @ [[cos, -sin, 40], [sin, cos, 9], [0, 0, 1]]
        assert alike(outline, outline.transformed(pose))


def test_different_parts_are_unlike():
    assert not any(alike(*pair) for pair in combinations(OUTLINES, 2))


def test_drawings_must_also_have_one_size():
    assert not alike(replace(OUTLINES[0], mm_per_unit=1), replace(OUTLINES[0], mm_per_unit=1.2))
