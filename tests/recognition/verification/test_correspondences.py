import cv2
import numpy as np
import pytest

from recognition.tracing.orientation_maps import map_orientations, set_edges
from recognition.tracing.scenes import TracedScene
from recognition.verification.correspondences import (
    COLUMNS,
    EDGE,
    EITHER,
    SEARCH_RADIUS,
    correspond_to_sighted,
    find_correspondences,
    sight_edges,
)

LEAST_COSINE = 0.96  # the map allows at least this much


def probes(rng, width, height):
    pairs, turns = np.zeros((4000, COLUMNS), np.float32, order="F"), rng.uniform(0, 2 * np.pi, 4000)
    pairs[:, :2], pairs[:, SEARCH_RADIUS] = (
        rng.uniform(-9, (width + 9, height + 9), (4000, 2)),
        rng.uniform(1, 21, 4000),
    )
    pairs[:, 2], pairs[:, 3] = np.cos(turns), np.sin(turns)
    return pairs


def paired_by_map(edges, orientation_maps, pairs):
    sighted, pairs = np.empty(len(pairs), np.uint64), pairs.copy("F")
    sight_edges(orientation_maps, *edges.edge_at.shape, pairs, sighted)
    correspond_to_sighted(edges, LEAST_COSINE, pairs, sighted)
    return pairs[:, EDGE]


@pytest.mark.parametrize(("width", "height"), [(256, 128), (65, 321), (700, 30)])
def test_the_orientation_maps_give_the_edges_that_a_plain_search_does_until_they_are_taken_out(width, height):
    rng = np.random.default_rng(width)
    edges = TracedScene(cv2.resize(rng.integers(0, 256, (height // 9, width // 9), np.uint8), (width, height))).edges
    numbers, pairs = np.arange(len(edges.table)), probes(rng, width, height)
    orientation_maps = map_orientations(edges.table, numbers, height, width)
    assert find_correspondences(edges, LEAST_COSINE, EITHER, pairs) > 300
    assert paired_by_map(edges, orientation_maps, pairs).tolist() == pairs[:, EDGE].tolist()

    set_edges(orientation_maps, edges.table, numbers[::2].copy(), False, height, width)
    left = paired_by_map(edges, orientation_maps, pairs)
    assert set(left[left >= 0] % 2) == {1}
