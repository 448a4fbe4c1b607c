import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from recognition.fragments.constellations import find_arcs
from recognition.fragments.cutting import EXTENT, FRAGMENT, cut_fragments, sum_at
from recognition.fragments.describing import describe
from recognition.fragments.descriptor_index import DescriptorIndex, Layer, look_up
from recognition.fragments.frames import decode_frame, encode_frames
from recognition.geometry.transforms import project, similarity
from tests.pictures import FLIP

ZIGZAG = np.array([[0.0, 0], [90, 10], [100, 70], [160, 40], [210, 120], [150, 150]])


def index_of(descriptors, frames, views, size=1):
    layer = Layer.build(descriptors, frames / size, np.arange(len(views)))
    return DescriptorIndex.of([layer], np.array(views, np.int32), np.tile([0.0, 0, size], (len(views), 1)))


def described(points, affine):
    """The whole polyline as one fragment."""
    step = np.linalg.norm(np.diff(points, axis=0), axis=1).sum() / 400
    sums, _, _ = cut_fragments(points.copy(), np.array([0, len(points)]), np.array([False]), step, np.array([8.0]), 16)
    return describe(sums, np.array([(0, 400, 5)], FRAGMENT), affine)[:2]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.floats(0.3, 4), st.floats(0, 360), st.booleans(), st.booleans(), st.sampled_from([1, 1, 0.75, 0.55]))
def test_a_hit_gives_the_pose_in_any_direction_mirror_image_and_slant(scale, degrees, mirrored, backward, anisotropy):
    matrix = similarity(scale, degrees, (40, -7)) @ np.diag([1, anisotropy, 1]) @ (FLIP if mirrored else np.eye(3))
    index = index_of(*described(ZIGZAG, anisotropy < 1), [7], 250)
    seen = project(matrix, ZIGZAG)[:: -1 if backward else 1]
    views, poses, _, _ = look_up(index, *described(seen, anisotropy < 1), 4, 0.05, 3)
    assert views.tolist() == [7]
    assert project(poses[0], ZIGZAG) == pytest.approx(project(matrix, ZIGZAG), abs=3 * scale)


def test_key_points_are_the_corners_and_a_circle_has_none():
    turns = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    ends, closed, windows = np.array([0, len(ZIGZAG)]), np.array([False]), np.array([4.0, 8.0])
    sums, _, fragments = cut_fragments(ZIGZAG, ends, closed, 1.0, windows, 16)
    starts = [sum_at(sums, begin + 0.5) - sum_at(sums, begin - 0.5) for begin in np.unique(fragments["begin"])]
    assert starts == pytest.approx([complex(*corner) for corner in ZIGZAG[1:4]], abs=1)
    circle = 20 * np.c_[np.cos(turns), np.sin(turns)]
    assert not len(cut_fragments(circle, np.array([0, 200]), ~closed, 1.0, windows, 16)[2])


def test_the_tree_finds_what_brute_force_finds():
    rng = np.random.default_rng(0)
    points = (rng.normal(0, 0.25, (5000, 12)) / np.arange(1, 13)).astype(np.float32)
    frames = np.tile(np.eye(2, 3, dtype=np.float32), (5000, 1, 1))
    queries = points[:200] + rng.normal(0, 0.008, (200, 12)).astype(np.float32)
    views = look_up(index_of(points, frames, np.arange(5000)), queries, frames[:200], 1, 0.1, 1)[0]
    assert views.tolist() == np.linalg.norm(queries[:, None] - points, axis=2).argmin(1).tolist()


def test_a_delta_may_number_more_views_than_its_base_has_bits_for():
    descriptors, frames = described(ZIGZAG, False)
    layers = [Layer.build(descriptors + shift, frames / 250, np.array([row])) for shift, row in ((0.2, 0), (0, 70_000))]
    index = DescriptorIndex.of(layers, np.arange(70_001, dtype=np.int32), np.tile([0.0, 0, 250], (70_001, 1)))
    assert look_up(index, descriptors, frames, 4, 0.05, 3)[0].tolist() == [70_000]


@pytest.mark.parametrize(("unrounded", "error"), [(False, 0.02), (True, 0.0005)])
@pytest.mark.parametrize(("anisotropy", "columns"), [(1, 4), (0.4, 6)])
def test_a_stored_frame_is_nearly_right(anisotropy, columns, unrounded, error):
    rng = np.random.default_rng(0)
    turned = [similarity(rng.uniform(0.05, 0.45), rng.uniform(0, 360), rng.uniform(-0.5, 0.5, 2)) for _ in range(200)]
    matrices = np.array([each @ np.diag([1, anisotropy * rng.choice([-1, 1]), 1]) for each in turned])[:, :2]
    frames = encode_frames(matrices.astype(np.float32), unrounded)
    decoded, wanted = np.array([decode_frame(frames, row) for row in range(200)]), matrices[:, 0] + 1j * matrices[:, 1]
    assert frames.codes.shape == (200, columns)
    assert (abs(decoded - wanted)[:, :2] < error * abs(wanted[:, :1])).all()
    assert decoded[:, 2] == pytest.approx(wanted[:, 2], abs=0.003)


def test_an_empty_index_gives_nothing():
    empty = index_of(np.zeros((0, 12), np.float32), np.zeros((0, 2, 3), np.float32), np.zeros(0))
    assert not len(look_up(empty, *described(ZIGZAG, False), 4, 0.1, 3)[0])


def test_an_arc_gives_its_circle():
    turns = np.linspace(0.5, 3, 150)
    points = np.concatenate([60 * np.c_[np.cos(turns), np.sin(turns)] + (100, 80), np.linspace((40, 88), (0, 0), 90)])
    (arc,) = find_arcs(points, np.array([(0, len(points))], EXTENT), np.array([False]), 1.0)
    assert (arc["centre"], arc["radius"]) == pytest.approx((100 + 80j, 60), abs=0.3)
