"""What the css method's defaults cost, and what each departure from the paper buys.

python -m tests.benchmarks.css_defaults training 20 200 1000
python -m tests.benchmarks.css_defaults departures
"""

import argparse
import time
import timeit
from dataclasses import replace

import numpy as np

from recognition.css.proposer import CssProposer
from recognition.css.scale_space import Contour, scale_space
from recognition.css.segments import model_contour
from recognition.css.settings import DEFAULT, PAPER
from recognition.index import SHAPES, Index, train_artefact
from recognition.indexing.artefacts import Training
from recognition.searching import search_scene
from recognition.synthetic import shapes
from recognition.synthetic.scenes import compose
from recognition.synthetic.scoring import Tally, score
from recognition.synthetic.settings import BACKLIT
from recognition.tracing.scenes import TracedScene

SCENES = 60
HEAP = replace(BACKLIT, turned_over=0.5)
# Each row takes these settings from the paper, and leaves the rest at their defaults.
DEPARTURES = {
    "none: the defaults": (),
    "the paper's limits on segments": ("model_segments", "scene_segments"),
    "256 samples for a scene contour": ("scene_samples",),
    "levels at apexes, localised at the first scale": ("levels",),
    "no flat band": ("flatness",),
    "no perturbed copies": ("copies",),
    "codes rounded to bits": ("graded",),
    "important only if unique": ("purity",),
    "outputs fire from 0.5": ("firing",),
    "one recognizer is enough": ("witnesses",),
    "groups read one way": ("both_ways",),
    "table rows with the same classes only": ("nearest",),
    "poses from end points, unchecked": ("landmarks", "misfit"),
    "all: the preset, with the shared verifier": tuple(vars(PAPER)),
}


def heaps(parts, count=SCENES):
    rng = np.random.default_rng(1)
    return [compose(parts, HEAP, rng) for _ in range(count)]


def searched(parts, artefact, scenes):
    """Recall, precision, mean hypotheses and median CPU milliseconds, as table cells."""
    index, proposers = Index({SHAPES: train_artefact(SHAPES, parts)}), {"css": CssProposer(artefact)}
    runs = [timed(search_scene, index, TracedScene(scene.pixels), proposers) for scene in scenes]
    tally = sum((score(run[0].detections, scene.placements) for run, scene in zip(runs, scenes, strict=True)), Tally())
    hypotheses, seconds = np.mean([result.hypotheses_tested for result, _ in runs]), np.median([s for _, s in runs])
    return f"{tally.recall:.3f} | {tally.precision:.3f} | {hypotheses:.0f} | {1000 * seconds:.0f}"


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def scale_space_milliseconds(parts):
    contours = [Contour(model_contour(part.views[0]).evenly(256)) for part in parts]
    return [
        100 * min(timeit.repeat(lambda each=each: scale_space(each, each.length / 256), number=10, repeat=3))
        for each in contours
    ]


def training(sizes):
    sample = shapes.catalogue(20, np.random.default_rng(0))
    CssProposer.train(sample[:2], Training())  # loads the kernels and scikit-learn
    times = scale_space_milliseconds(sample)
    print(f"Scale space of 256 points: median {np.median(times):.2f} ms, slowest {max(times):.2f} ms\n")
    print("| Parts | Training, CPU s | MB | Recall | Precision | Hypotheses | Scene, CPU ms |\n" + "|---" * 7 + "|")
    for size in sizes:
        parts = shapes.catalogue(size + 1, np.random.default_rng(size))
        scenes, artefact = heaps(parts[:size]), None
        for label, known in ((size, parts[:size]), (f"{size} + 1", parts)):
            artefact, seconds = timed(CssProposer.train, known, Training(previous=artefact))
            megabytes = sum(array.nbytes for array in artefact.arrays.values()) / 1e6
            print(f"| {label} | {seconds:.1f} | {megabytes:.1f} | {searched(known, artefact, scenes)} |", flush=True)


def departures():
    parts = shapes.catalogue(20, np.random.default_rng(20))
    scenes = heaps(parts)
    print("| Taken from the paper | Recall | Precision | Hypotheses | Scene, CPU ms |\n" + "|---" * 5 + "|")
    for label, names in DEPARTURES.items():
        settings = replace(DEFAULT, **{name: getattr(PAPER, name) for name in names})
        print(f"| {label} | {searched(parts, CssProposer.train(parts, Training(), settings), scenes)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["training", "departures"])
    parser.add_argument("sizes", nargs="*", type=int, default=[20, 200], help="catalogue sizes to train")
    options = parser.parse_args()
    training(options.sizes) if options.what == "training" else departures()


if __name__ == "__main__":
    main()
