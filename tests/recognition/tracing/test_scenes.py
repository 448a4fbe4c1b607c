import cv2
import numpy as np
import pytest
import shapely

from recognition.geometry.rings import resample
from recognition.tracing.polylines import Curves
from recognition.tracing.scenes import TracedScene
from tests.pictures import LATCH, backlit, disc, pose, shape


def share_of_outline_followed(curve, outline):
    stops = shapely.line_interpolate_point(outline.polygon.exterior, np.arange(200) / 200, normalized=True)
    return np.mean(shapely.distance(stops, shapely.LineString(curve)) < 2.5)


@pytest.mark.parametrize(("ink", "light"), [(30, 220), (220, 30), (8, 34)])
def test_edges_lie_on_a_circle_to_a_tenth_of_a_pixel(ink, light):
    curves = TracedScene(backlit(shape(disc(200.3, 180.7, 90)), ink=ink, light=light)).curves
    errors = np.hypot(*(curves[0] - (200.3, 180.7)).T) - 90
    assert curves.closed[0]
    assert abs(errors.mean()) < 0.05
    assert errors.std() < 0.1


def test_normals_point_from_dark_to_light():
    edges = TracedScene(backlit(shape(disc(200, 180, 90)))).edges
    strong = edges.strength > 20
    assert ((edges.points - (200, 180)) * edges.normals).sum(1)[strong].min() > 89


def test_an_edge_of_colour_alone_is_found():
    pixels = np.full((100, 100, 3), (200, 90, 90), np.uint8)
    pixels[:, 50:] = (70, 156, 90)
    assert np.ptp(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)) <= 1
    assert TracedScene(pixels).edges.points[:, 0] == pytest.approx(np.full(98, 49.5), abs=0.05)


@pytest.mark.parametrize("source", ["curves", "borders"])
def test_one_curve_goes_round_a_part_although_stripes_reverse_its_polarity(source):
    outline = shape(LATCH).transformed(pose(320, 240, 3, 20))
    inside = backlit(outline, ink=255, light=0) / 255
    stripes = np.where(np.arange(640) // 37 % 2, 215, 35)
    curves = getattr(TracedScene((inside * 125 + (1 - inside) * stripes).astype(np.uint8)), source)
    assert max(share_of_outline_followed(curves[number], outline) for number in range(len(curves))) > 0.95


def test_resampling_takes_even_steps_round_a_ring():
    square = np.array([[0.0, 0], [4, 0], [4, 4], [0, 4]])
    assert resample(square, True, 4).tolist() == [[2, 0], [4, 2], [2, 4], [0, 2]]


def test_the_rim_of_a_part_stands_out_from_a_texture():
    outline = shape(LATCH).transformed(pose(400, 300, 4, 20))
    inside = backlit(outline, size=(800, 600), ink=255, light=0) / 255
    texture = cv2.GaussianBlur(
        np.random.default_rng(1).uniform(0, 200, (150, 200)).repeat(4, 0).repeat(4, 1), (0, 0), 1
    )
    scene = TracedScene((inside * 250 + (1 - inside) * texture).astype(np.uint8))
    on_rim = shapely.dwithin(shapely.points(scene.edges.points), outline.polygon.boundary, 1.5)
    salient = np.isin(np.arange(len(on_rim)), scene.salient.order)
    assert salient[on_rim].mean() > 0.75 and salient[~on_rim].mean() < 0.5


def test_a_smooth_curve_bridges_a_thin_thing_that_lies_across_a_rim():
    ring = shape(disc(320, 240, 120))
    pixels = backlit(ring, ink=120)
    pixels[233:247] = 20
    scene = TracedScene(cv2.GaussianBlur(pixels, (0, 0), 0.7))
    by_colour, smooth = (
        max(share_of_outline_followed(curves[number], ring) for number in range(len(curves)))
        for curves in (scene.curves, scene.smooth_curves)
    )
    assert by_colour < 0.6 and smooth > 0.95


def test_explained_stretches_are_cut_out_of_curves():
    turns = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    circle = Curves(50 * np.column_stack([np.cos(turns), np.sin(turns)]), np.array([0, 200]), np.array([True]))
    crossed, covered = (circle.without(np.isin(np.arange(200), rows)) for rows in (range(50, 54), range(50, 110)))
    assert (len(crossed[0]), crossed.closed.tolist()) == (200, [True])
    assert covered.closed.tolist() == [False] and 140 <= len(covered[0]) <= 150
    assert np.linalg.norm(np.diff(covered[0], axis=0), axis=1).max() < 2
