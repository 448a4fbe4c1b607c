"""Recall, precision and processor time of the five-lines method as the catalogue grows, on the same 40 scenes.

python -m tests.benchmarks.five_lines_catalogue
"""

import time

import numpy as np

from recognition import Index, recognize
from recognition.synthetic import shapes
from recognition.synthetic.scenes import compose
from recognition.synthetic.scoring import Tally, score
from tests.benchmarks.five_lines_search import APART

METHOD = "five-lines"
SIZES = (10, 100, 1000)


def main():
    rng = np.random.default_rng(0)
    parts = shapes.catalogue(max(SIZES), rng, (shapes.polygon,))
    scenes = [compose(parts[: min(SIZES)], APART, rng) for _ in range(40)]
    for size in SIZES:
        index, tally, seconds = Index.train(parts[:size], METHOD), Tally(), []
        for scene in scenes:
            start = time.process_time()
            result = recognize(index, scene.pixels, METHOD)
            seconds.append(time.process_time() - start)
            tally += score(result.detections, scene.placements)
        print(f"{size:5} parts: recall {tally.recall:.3f}, precision {tally.precision:.3f},", end=" ")
        print(f"median {1000 * np.median(seconds):.0f} ms")


if __name__ == "__main__":
    main()
