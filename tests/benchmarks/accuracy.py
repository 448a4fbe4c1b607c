"""Accuracy and time of the engine on generated scenes that the score was not fitted to.

python -m tests.benchmarks.accuracy scenes
python -m tests.benchmarks.accuracy ablation
python -m tests.benchmarks.accuracy reliability docs/images/reliability.svg
"""

import io
import sys
import time
from dataclasses import replace

import cv2
import numpy as np
from matplotlib.figure import Figure
from PIL import Image
from scipy.stats import binomtest

from recognition import Index, Part, read_image, recognize
from recognition.index import train_artefact
from recognition.searching import search_scene
from recognition.synthetic import settings, shapes
from recognition.synthetic.assortment import assorted_trial
from recognition.synthetic.scenes import compose
from recognition.synthetic.scoring import Tally, score
from recognition.tracing.scenes import TracedScene

SEED, SCENES = 2027, 40
HEAP = replace(settings.BACKLIT, turned_over=0.5, strangers=(1, 1))


def mixed(count):
    return lambda rng: shapes.catalogue(count, rng)


def made_by(maker, count):
    return lambda rng: shapes.catalogue(count, rng, (maker,))


def families(rng):
    return [Part(f"{family}-{n}", (view,)) for family in range(10) for n, view in enumerate(shapes.revisions(rng))]


CASES = {
    "Backlit heaps, 20 parts": (mixed(20), HEAP),
    "Backlit heaps, 1,000 parts": (made_by(shapes.plate, 1000), HEAP),
    "Plain parts in heaps": (made_by(shapes.plain, 20), replace(HEAP, strangers=(0, 0))),
    "Revisions, lying apart": (families, replace(HEAP, strangers=(0, 0), min_visible=1)),
    "Printed and shiny parts on texture": (mixed(20), settings.CLUTTER),
    "Tilt up to 55°, on texture": (mixed(20), settings.PERSPECTIVE),
    "Polygons at that tilt": (made_by(shapes.polygon, 10), replace(settings.PERSPECTIVE, count=(1, 3), min_visible=1)),
    "Workshop: thick, rough, dim, tilted": (mixed(20), settings.WORKSHOP),
    "Strangers only, 200 parts": (mixed(200), settings.STRANGERS),
}
ABLATED = (
    "Backlit heaps, 20 parts",
    "Printed and shiny parts on texture",
    "Tilt up to 55°, on texture",
    "Polygons at that tilt",
)
LINE_UPS = (("fragments",), ("css",), ("five-lines",), ("fragments", "css"), ("fragments", "five-lines"))


def trial(case):
    rng, (make, setting) = np.random.default_rng(SEED), CASES[case]
    parts = make(rng)
    return parts, [compose(parts, setting, rng) for _ in range(SCENES)]


def measure(index, proposers, scenes):
    """The tally, and the median CPU seconds of a scene, from the JPEG file on."""
    tally, seconds = Tally(), []
    for scene in scenes:
        Image.fromarray(scene.pixels).save(file := io.BytesIO(), "JPEG", quality=92)
        start = time.process_time()
        result = search_scene(index, TracedScene(read_image(io.BytesIO(file.getvalue()), "scene.jpg")), proposers)
        seconds.append(time.process_time() - start)
        tally += score(result.detections, scene.placements)
    return tally, np.median(seconds)


def scenes():
    print("| Scenes | Parts to find | Recall | False | Error, px | Time, ms |\n|---|--:|--:|--:|--:|--:|")
    for case in CASES:
        parts, pictures = trial(case)
        index = Index.train(parts)
        tally, seconds = measure(index, index.proposers("auto"), pictures)
        recall, error = (f"{tally.recall:.3f}", f"{tally.median_error:.3f}") if tally.found else ("", "")
        cells = (case, len(tally.found), recall, tally.false, error, f"{1000 * seconds:.0f}")
        print(f"| {' | '.join(map(str, cells))} |", flush=True)


def ablation():
    print("| Scenes | " + " | ".join(" + ".join(names) for names in LINE_UPS) + " |\n|---|" + "---|" * len(LINE_UPS))
    for case in ABLATED:
        parts, pictures = trial(case)
        index = Index({name: train_artefact(name, parts) for name in ("shapes", "fragments", "css", "five-lines")})
        runs = [measure(index, {name: index.proposers(name)[name] for name in names}, pictures) for names in LINE_UPS]
        cells = (f"{tally.recall:.3f}, {tally.false}, {seconds / runs[0][1]:.1f}" for tally, seconds in runs)
        print(f"| {case} | {' | '.join(cells)} |", flush=True)


def reliability(plot):
    scores, right = [], []
    for number in range(32):
        parts, pictures = assorted_trial(SEED, number)
        index = Index.train(parts)
        for scene in pictures:
            result = recognize(index, scene.pixels)
            claims = [*result.detections, *(loser for loser in result.rejected if loser.score >= 0.1)]
            scores += [claim.score for claim in claims]
            right += score(claims, scene.placements).right
    scores, right = np.array(scores), np.array(right)
    axes = Figure(figsize=(5, 4.6), layout="constrained").subplots()
    axes.plot([0, 1], [0, 1], ":", color="grey")
    print("| Score | Count | Mean score | Right |\n|---|--:|--:|--:|")
    for low, high in ((0.1, 0.3), (0.3, 0.5), (0.5, 0.7), (0.7, 0.85), (0.85, 0.95), (0.95, 0.99), (0.99, 1)):
        some = (scores > low) & (scores <= high)
        mean, share = scores[some].mean(), right[some].mean()
        axes.vlines(mean, *binomtest(int(right[some].sum()), int(some.sum())).proportion_ci(), color="#2458b3")
        axes.plot(mean, share, "o", color="#2458b3")
        print(f"| {low} to {high} | {some.sum()} | {mean:.3f} | {share:.3f} |")
    axes.set(xlabel="Score", ylabel="Share that is right, with its 95 % interval")
    axes.figure.savefig(plot, metadata={"Date": None})


if __name__ == "__main__":
    cv2.setNumThreads(1)
    {"scenes": scenes, "ablation": ablation, "reliability": reliability}[sys.argv[1]](*sys.argv[2:])
