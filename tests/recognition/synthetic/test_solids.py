from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
import shapely
from shapely import affinity

from recognition.synthetic import goods, shapes, staging
from recognition.synthetic.assortment import staged_trial
from recognition.synthetic.camera import Camera
from recognition.synthetic.packing import abutted, pack, pushed
from recognition.synthetic.raster import oriented_rings, swept, winding_coverage
from recognition.synthetic.settings import Setting
from recognition.synthetic.solids import Lamp, Light, Material, Solid, paint

CAMERA = Camera((400, 300), tilt=0, bearing=0, focal=400, distortion=0)
MAKERS = (goods.washer, goods.coin, goods.nut, goods.strip, goods.nail, goods.tile, goods.polyomino, goods.key)


def painted(solid, lamps=()):
    radiance = np.full((300, 400, 3), 200, np.float32)
    paint(radiance, solid, Light((*lamps, Lamp(np.array([0, 1]), 0, 0)), 0, np.zeros(2), 1), CAMERA, rng())
    return radiance[..., 0]


def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("maker", [*MAKERS, goods.tool])
def test_goods_are_valid_and_have_a_real_size(maker):
    for part in shapes.catalogue(20, rng(), [maker]):
        outline = part.views[0]
        assert outline.polygon.is_valid
        assert outline.diameter == pytest.approx(shapes.DIAMETER)
        assert 10 < outline.diameter * outline.mm_per_unit < 220


def test_a_swept_frame_covers_its_walls_inside_and_out():
    frame = shapely.box(10, 10, 50, 50) - shapely.box(20, 20, 40, 40)
    rings = [swept(ring, ring + np.array([4, 3])) for ring in oriented_rings(frame)]
    assert winding_coverage(rings, (70, 70), (0, 0)).sum() == pytest.approx(40 * 47 - 16 * 17, abs=1)


@pytest.mark.parametrize("left", [240, 340])
def test_a_wall_shows_towards_the_spot_under_the_camera_and_grows_with_the_distance(left):
    row = painted(Solid(shapely.box(left - 0.5, 130, left + 29.5, 170), 20, Material(np.full(3, 100), wall=0)))[150]
    assert (1 - row[:left] / 200).sum() == pytest.approx((left - 200) * 20 / 420, abs=0.05)
    assert row[left : left + 30] == pytest.approx(100, abs=10)
    assert row[left + 30 :] == pytest.approx(200, abs=0.1)


def test_a_shadow_falls_from_the_lamp_also_inside_a_hole():
    frame = shapely.box(150, 100, 250, 200) - shapely.box(170, 120, 230, 180)
    row = painted(Solid(frame, 10, Material(np.full(3, 30))), [Lamp(np.array([1, 0]), 0, 0.5)])[150]
    assert row[[145, 175, 225, 254]] == pytest.approx([200, 100, 200, 100], abs=1)


@pytest.mark.parametrize(("maker", "join"), [(goods.washer, pushed), (goods.tile, abutted), (goods.polyomino, abutted)])
def test_packed_parts_lie_a_gap_apart_and_never_overlap(maker, join):
    heap = [each.outline.polygon for each in pack(shapes.catalogue(6, rng(), [maker]), join, (2, 2), 1, CAMERA, rng())]
    assert len(heap) == 6
    assert min(one.distance(other) for one, other in combinations(heap, 2)) > 0.7
    assert max(one.distance(shapely.union_all(heap[:n])) for n, one in enumerate(heap) if n) < 2.5


def test_the_parts_of_a_nest_are_those_still_in_the_sheet():
    parts = shapes.catalogue(3, rng(), [goods.coin])
    setting = Setting(size=(400, 300), px_per_mm=2, thickness_mm=2, grounds=("slats",), stranger_makers=(goods.coin,))
    scenes = [staging.nest(parts, replace(setting, contrast=120), np.random.default_rng(seed)) for seed in range(4)]
    kept = [(scene.pixels, each) for scene in scenes for each in scene.placements if each.visible == 1]
    assert len(kept) > 5
    for pixels, each in kept:
        face, kerf = (
            np.median(pixels[tuple(np.rint(shapely.get_coordinates(ring)[:, ::-1]).clip(0, (299, 399)).astype(int).T)])
            for ring in (affinity.scale(each.outline.polygon, 0.5, 0.5), each.outline.polygon.buffer(0.5))
        )
        assert kerf < 0.9 * face


def test_a_seed_gives_the_same_trial_again_and_foreign_scenes_hold_no_part():
    (_, one), (_, other) = (staged_trial(3, 1, 4) for _ in range(2))
    assert all(np.array_equal(a.pixels, b.pixels) for a, b in zip(one, other, strict=True))
    assert [bool(scene.placements) for scene in one] == [True, True, True, False]
    assert one[3].strangers
