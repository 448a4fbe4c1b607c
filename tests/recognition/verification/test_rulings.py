"""Ruled grounds hold the outline of any angular part whose measures suit their pitch."""

import cv2
import numpy as np
import pytest
import shapely

from tests.pictures import HOOK, LATCH, backlit, disc, index_of, names, painted, pose, shape

SIZE = (1600, 1200)
ELL = shapely.Polygon([(0, 0), (100, 0), (100, 40), (40, 40), (40, 80), (0, 80)])
ANGULAR = {"ell": ELL - shapely.box(60, 10, 80, 30), "fork": shapely.box(0, 0, 100, 80) - shapely.box(40, 40, 60, 80)}


def mat(pitch, degrees, paper, ink):
    y, x = np.mgrid[: SIZE[1], : SIZE[0]]
    turned = (x + 1j * y) * np.exp(1j * np.radians(degrees))
    fine, bold = (
        (turned.real % step < width) | (turned.imag % step < width) for step, width in ((pitch, 2), (5 * pitch, 3))
    )
    return cv2.GaussianBlur(paper + (ink - paper) * np.maximum(0.6 * fine, bold), (0, 0), 0.8)


@pytest.mark.parametrize(("pitch", "degrees", "paper", "ink"), [(24, 8, 90, 220), (45, 25, 90, 220), (30, 0, 230, 120)])
def test_the_lines_of_a_cutting_mat_or_of_squared_paper_are_no_part(pitch, degrees, paper, ink):
    lying = (shape(part).transformed(pose(x, 300, 3, x)) for part, x in ((LATCH, 300), (HOOK, 800), (ELL, 1300)))
    covered = backlit(*lying, size=SIZE, ink=255, light=0) / 255
    pixels = np.uint8(mat(pitch, degrees, paper, ink) * (1 - covered) + 30 * covered)
    assert names(index_of(latch=LATCH, hook=HOOK, plain=ELL, **ANGULAR), pixels) == ["hook", "latch", "plain"]


def test_the_squares_of_a_checked_cloth_are_no_link():
    link = shapely.LineString([(-32.3, 0), (32.3, 0)]).buffer(17.7) - disc(-33.9, 0, 6.45) - disc(33.9, 0, 6.45)
    y, x = np.mgrid[:600, :800]
    turned, threads = (x + 1j * y) * np.exp(0.3j), np.random.default_rng(0).normal(0, 40, x.shape)
    cloth = cv2.GaussianBlur(60 + 70 * (turned.real // 30 % 2 + turned.imag // 30 % 2) + threads, (0, 0), 2.5)
    covered = backlit(shape(link).transformed(pose(400, 300, 2.5, 50)), size=(800, 600), ink=255, light=0) / 255
    assert names(index_of(link=link), np.uint8(cloth * (1 - covered) + 245 * covered)) == ["link"]


def test_tiles_that_lie_in_rows_are_all_found():
    tile = shapely.box(-40, -25, 40, 25)
    tiles = [(tile, pose(140 + 86 * column, 130 + 56 * row, 1), 70) for column in range(5) for row in range(5)]
    assert names(index_of(tile=tile), painted(200, *tiles)) == ["tile"] * 25
