import cv2
import numpy as np
import pytest

from recognition.geometry.lines import segment_grid, segments_near
from recognition.synthetic.raster import coverage
from recognition.tracing.segments import WIDE_GAP, find_segments, group_collinear

CORNERS = np.array([(60.3, 50.1), (250.6, 80.2), (220.4, 200.7), (40.2, 170.5)])


def painted(part, ground):
    covered = cv2.GaussianBlur(coverage([CORNERS], (320, 240)), (0, 0), 0.8)[..., None]
    return np.rint(covered * part + (1 - covered) * ground).astype(np.uint8)


def corner_errors(segments):
    """For each true side, how far the nearest segment's ends are from its corners."""
    sides = np.stack([CORNERS, np.roll(CORNERS, -1, axis=0)], axis=1)
    ends = np.concatenate([segments.ends, segments.ends[:, ::-1]])
    return np.linalg.norm(sides[:, None] - ends, axis=3).max(2).min(1)


@pytest.mark.parametrize("grain", [0.5, 1, 2])
def test_segments_lie_on_the_edges_to_a_tenth_of_a_pixel(grain):
    segments = find_segments(painted(40, 200)[..., 0], grain)
    along = (CORNERS[1] - CORNERS[0]) / np.linalg.norm(CORNERS[1] - CORNERS[0])
    assert corner_errors(segments).max() < 4
    assert np.abs((segments.ends - CORNERS[0]) @ [-along[1], along[0]]).max(1).min() < 0.1


def test_an_edge_of_colour_alone_is_found():
    pixels = painted([200, 80, 80], [60, 151, 80])
    assert np.ptp(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)) <= 1
    assert corner_errors(find_segments(pixels)).max() < 4


def test_a_side_stays_whole_where_the_ground_turns_from_lighter_to_darker():
    stripes = np.where(np.arange(320) // 40 % 2, 30, 220)[:, None]
    assert corner_errors(find_segments(painted(120, stripes)[..., 0])).max() < 6


def test_pieces_are_grouped_across_gaps_but_not_across_steps_or_bends():
    broken = [[(0, 0), (40, 0)], [(90, 0), (55, 0)], [(100, 0), (130, 0)]]
    others = [[(132, 4), (170, 4)], [(-2, 0), (-30, 15)], [(220, 0), (250, 0)]]
    grouped = group_collinear(np.array(broken + others, float), 1.0, WIDE_GAP)
    assert len(grouped) == 4
    assert grouped[0].tolist() == [[0, 0], [130, 0]]


def test_the_grid_gives_each_nearby_segment_once():
    ends = np.array([[(0, 0), (600, 600)], [(290, 310), (295, 315)], [(500, 20), (560, 20)]], float)
    grid, out = segment_grid(ends), np.empty(3, np.int64)
    for _ in range(2):
        assert sorted(out[: segments_near(grid, 280.0, 280.0, 320.0, 320.0, 10.0, out)]) == [0, 1]


def test_an_edge_that_leaves_the_image_ends_at_its_border():
    rows, columns = np.mgrid[:200, :300]
    ends = find_segments(np.where(rows > 100 + 0.01 * columns, 200, 40).astype(np.uint8)).ends
    assert (ends[..., 0].min(), ends[..., 0].max()) == pytest.approx((0, 299), abs=3)
