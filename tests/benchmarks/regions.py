"""What a region saves, and whether it finds what a search of the whole photo finds there.

python -m tests.benchmarks.regions [SCENES]
"""

import math
import sys
import time
from collections import Counter
from dataclasses import replace

import numpy as np

from recognition import Index, Scope, recognize
from recognition.synthetic import shapes
from recognition.synthetic.scenes import compose
from recognition.synthetic.settings import BACKLIT, CLUTTER

SEED, PARTS, SIZE = 2028, 20, (2560, 1920)
SIDE = 0.4  # of the photo's, so about a sixth of its area


def timed(index, pixels, scope):
    start = time.process_time()
    return recognize(index, pixels, scope=scope).detections, time.process_time() - start


def main(scenes=8):
    rng = np.random.default_rng(SEED)
    index = Index.train(parts := shapes.catalogue(PARTS, rng))
    print("Ground | Parts in the region | Found, whole -> region | False | Time against the whole")
    for name, setting in {"backlit": BACKLIT, "cluttered": CLUTTER}.items():
        counts = Counter()
        for _ in range(scenes):
            scene = compose(parts, replace(setting, size=SIZE, count=(20, 28)), rng)
            corner = rng.uniform(0, 1 - SIDE, 2) * SIZE
            scope = Scope((*corner, *(corner + np.multiply(SIDE, SIZE))))
            there = [each for each in scene.placements if scope.holds(each.outline.centre)]
            counts.update(parts=len(there))
            recognize(index, scene.pixels)  # whatever is worked out once for each part
            for way, given in {"whole": None, "region": scope}.items():
                found, seconds = timed(index, scene.pixels, given)
                inside = [each for each in found if scope.holds(each.centre)]
                right = sum(any(is_same(each, truth) for each in inside) for truth in there)
                counts.update({way: right, f"{way} false": len(inside) - right, f"{way} time": seconds})
        found, false = (f"{counts['whole' + end]} -> {counts['region' + end]}" for end in ("", " false"))
        print(f"{name} | {counts['parts']} | {found} | {false} | {counts['region time'] / counts['whole time']:.2f}")


def is_same(found, truth):
    return found.part == truth.part and math.dist(found.centre, truth.outline.centre) < 0.1 * truth.outline.diameter


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
