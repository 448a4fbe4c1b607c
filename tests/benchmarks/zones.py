"""Parts whose tails are bent, cut off or missing, found with and without a zone on the tail.

python -m tests.benchmarks.zones [SCENES [METHOD]]
"""

import sys
from collections import Counter
from dataclasses import replace

import cv2
import numpy as np

from recognition import Index, Part, recognize
from recognition.synthetic import shapes
from recognition.synthetic.scenes import compose
from recognition.synthetic.scoring import score
from recognition.synthetic.settings import BACKLIT, CLUTTER
from recognition.synthetic.tails import FATES, Tailed

SEED, PARTS = 2027, 20
SIZES = {"diameter": (330, 520), "count": (3, 5)}  # with the tail
GROUNDS = {
    "plain": replace(BACKLIT, **SIZES, min_visible=1, heaped=0),
    "textured": replace(CLUTTER, **SIZES, min_visible=0.8),
}


def tailed_parts(count, rng):
    makers = (shapes.plate, shapes.figure, shapes.polygon, shapes.tag)
    return {f"part-{n}": Tailed.on(makers[n % len(makers)](rng), rng) for n in range(count)}


def indexes_of(tailed, method="auto"):
    """Without zones, and with them."""
    return [
        Index.train([Part(name, (getattr(each, view),)) for name, each in tailed.items()], method)
        for view in ("drawn", "zoned")
    ]


def scenes_of(tailed, fate, setting, count, rng):
    for _ in range(count):
        yield compose([Part(name, (each.shown(fate, rng),)) for name, each in tailed.items()], setting, rng)


def outcomes(index, tailed, scenes, method="auto"):
    """A find is right if it puts the body where that lies."""
    counts = Counter()
    for scene in scenes:
        result = recognize(index, scene.pixels, method)
        found = [
            replace(each, outline=tailed[each.part].body.transformed(each.transform)) for each in result.detections
        ]
        truths = [
            replace(each, outline=tailed[each.part].body.transformed(each.scene_from_model))
            for each in scene.placements
        ]
        tally = score(found, truths)
        counts.update(shown=len(truths), found=sum(tally.found), false=tally.false, unknown=len(result.unknown))
        counts.update(deviating=sum(each.deviating for each in found))
    return counts


def main(count="12", method="auto"):
    rng = np.random.default_rng(SEED)
    tailed = tailed_parts(PARTS, rng)
    indexes, columns = indexes_of(tailed, method), ("found", "false", "deviating", "unknown")
    print("Each cell gives the count without zones, then with them.\n")
    print(f"| Ground | Tail | Parts | {' | '.join(map(str.capitalize, columns))} |\n|---|---|" + "--:|" * 5)
    for ground, setting in GROUNDS.items():
        for fate in FATES:
            scenes = list(scenes_of(tailed, fate, setting, int(count), rng))
            without, within = (outcomes(index, tailed, scenes, method) for index in indexes)
            cells = (f"{without[name]} → {within[name]}" for name in columns)
            print(f"| {ground} | {fate} | {within['shown']} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    main(*sys.argv[1:])
