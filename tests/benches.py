"""Parts of known size, and photos of them, for the tests of measuring."""

from dataclasses import replace
from functools import cache

import numpy as np
import shapely

from recognition import Index, Outline, Part
from recognition.synthetic.benches import SHEET, compose_bench, sized
from recognition.synthetic.settings import Setting
from webrec.web import svg


def disc(x, y, radius):
    return shapely.Point(x, y).buffer(radius, quad_segs=24)


BODY = shapely.Polygon([(0, 0), (80, 0), (80, 22), (52, 22), (46, 30), (28, 30), (28, 56), (8, 56), (0, 44)])
HOLES = [disc(14, 42, 5), disc(66, 11, 4)]
BRACKET = BODY - shapely.union_all(HOLES)
RING = disc(0, 0, 12) - disc(0, 0, 6.5)


def part(name, shape):
    return Part(name, (Outline.from_polygon(shape, mm_per_unit=1.0),))


def washer(name, diameter):
    return Part(name, (sized(Outline.from_polygon(RING), diameter),))


PLATE, SMALL, LARGE = part("bracket", BRACKET), washer("small", 24), washer("large", 25.2)
LIGHT_TABLE = Setting(size=(800, 600), px_per_mm=5.0, min_visible=1, blur=(1, 1), noise=(2, 2))
ON_PAPER = replace(SHEET, size=(1600, 1200), px_per_mm=4.3, grounds=("paper",), contrast=200, tilt=(30, 30))


@cache
def index():
    return Index.train([PLATE, SMALL, LARGE])


def photo(parts, setting=LIGHT_TABLE, markers=None, seed=0, camera=None, **changes):
    bench = compose_bench(parts, replace(setting, **changes), np.random.default_rng(seed), markers, camera)
    assert len(bench.scene.placements) == len(parts)
    return bench


@cache
def sheet_photo():
    """Both washers, and a bracket that lacks a hole."""
    return photo([part("bracket", BODY - HOLES[0]), SMALL, LARGE], ON_PAPER, "a4")


def drawing_files():
    sheet = 'xmlns="http://www.w3.org/2000/svg" width="120mm" height="120mm" viewBox="-20 -20 120 120"'
    path = '<path fill="none" stroke="red" stroke-width="0.1" d="{}"/>'
    return {
        f"{each.name}.svg": f"<svg {sheet}>{path.format(svg.rings(each.views[0].rings))}</svg>".encode()
        for each in (PLATE, SMALL, LARGE)
    }
