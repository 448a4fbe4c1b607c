"""Whatever the defect, the scale and the overlap, no faulty part is behind "pass" or "complete"."""

from collections import Counter
from functools import cache

import numpy as np
import pytest
import shapely
from shapely import affinity

from recognition import Measuring, Ruler, Spec, Station, recognize
from recognition.geometry.transforms import project
from recognition.orders.counting import check_order
from recognition.orders.photos import Photo
from recognition.synthetic.benches import DEFECTS, spoiled
from recognition.synthetic.camera import Camera
from tests.benches import BRACKET, ON_PAPER, PLATE, SMALL, index, part, photo

SPEC = Spec(tolerance=0.5)
SOURCES = ("markers", "mirrored markers", "station", "px-per-mm", "points", "none")
FIXED_CAMERA = Camera((1600, 1200), 0.3, 40.0, 2000.0, 0.0)


def faulty(rng):
    """A bracket that is out of tolerance in one way, by a little or by a lot."""
    error = rng.choice([-1, 1]) * np.exp(rng.uniform(np.log(0.018), np.log(0.25)))
    tip = shapely.box(55, -1, 90, 23)
    made = [
        affinity.scale(BRACKET, 1 + error, 1 + error),
        affinity.scale(BRACKET, 1 + error, 1),
        affinity.scale(BRACKET, 1, 1 + error),
        affinity.skew(BRACKET, np.degrees(2 * error)),
        BRACKET.buffer(rng.choice([-1, 1]) * rng.uniform(0.7, 1.5), join_style="mitre"),
        (BRACKET - tip) | affinity.rotate(BRACKET & tip.buffer(4), np.degrees(3 * error), (55, 11)),
    ]
    local = (spoiled(PLATE.views[0], kind, rng.uniform(0.9, 4), rng) for kind in DEFECTS)
    made += [each[0].polygon for each in local if each]
    return part("bracket", made[rng.integers(len(made))])


@cache
def station():
    return Station.calibrate([("first", photo([], ON_PAPER, "a4", camera=FIXED_CAMERA).scene.pixels)])


def recognised(parts, source, rng, heaped=False):
    changes = {"seed": rng.integers(10**6), "turned_over": 0.3, "min_visible": 0.6 if heaped else 1}
    if "markers" in source:
        bench, given = photo(parts, ON_PAPER, "a4", tilt=(0, 30), **changes), {}
    elif source == "station":
        bench, given = photo(parts, ON_PAPER, camera=FIXED_CAMERA, **changes), {"station": station()}
    elif source == "px-per-mm":
        bench, given = photo(parts, size=(1100, 800), **changes), {"px_per_mm": 5}
    else:
        bench = photo(parts, size=(1100, 800), tilt=(0, 25), **changes)
        ends = project(bench.scene_from_mm, np.array([[-60.0, 0], [60, 0]])).tolist()
        given = {"ruler": Ruler(*ends, 120)} if source == "points" else {}
    pixels = np.ascontiguousarray(bench.scene.pixels[:, :: -1 if "mirrored" in source else 1])
    return recognize(index(), pixels, measuring=Measuring(spec=SPEC, **given))


def outcomes(result, name):
    return Counter(each.inspection.result for each in result.detections if each.part == name)


@pytest.mark.parametrize("source", SOURCES)
def test_no_faulty_part_passes_or_completes_an_order(source):
    rng = np.random.default_rng(SOURCES.index(source))
    for _ in range(6):
        result = recognised([faulty(rng), SMALL], source, rng, heaped=rng.random() < 0.3)
        assert not outcomes(result, "bracket")["pass"]
        assert check_order({"bracket": 1}, [Photo.of("photo", result)]).state != "complete"


@pytest.mark.parametrize("source", ["markers", "station", "px-per-mm"])
def test_good_parts_pass_and_complete_their_order(source):
    rng = np.random.default_rng(SOURCES.index(source))
    results = (recognised([PLATE, SMALL], source, rng) for _ in range(9))
    apart = (each for each in results if shapely.distance(*(found.outline.polygon for found in each.detections)) > 8)
    for result in (next(apart) for _ in range(3)):
        assert outcomes(result, "bracket") == outcomes(result, "small") == {"pass": 1}
        assert check_order({"bracket": 1, "small": 1}, [Photo.of("photo", result)]).state == "complete"
