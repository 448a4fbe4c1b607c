"""Section 7.4 of Bebis et al., rerun on generated parts for the paper's preset, webrec's defaults and the baseline.

    python -m tests.benchmarks.css_section_7_4 [--trials 100] [--plot docs/images/css-section-7-4.svg]

Each trial is drawn as a backlit photo and traced, and the three methods get the same contours.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
import shapely

from recognition.css.perturbing import noisy
from recognition.css.proposer import CssProposer
from recognition.css.published import LEAST_OVERLAP, PublishedSearch
from recognition.css.removal import scene_contours
from recognition.css.segments import model_contour
from recognition.css.settings import PAPER
from recognition.geometry.transforms import project, similarity
from recognition.index import SHAPES, Index, train_artefact
from recognition.indexing.artefacts import Training
from recognition.searching import search_scene
from recognition.synthetic import shapes
from recognition.synthetic.drafting import largest
from recognition.synthetic.raster import coverage
from recognition.tracing.scenes import TracedScene
from tests.benchmarks.css_hashing import HashingBaseline

PARTS = 20
PIXELS_PER_UNIT = 2.4  # at the paper's scale of 1, a part is 240 pixels across
NOISE = (0, 10, 20, 30, 40, 50)
OCCLUSION = (0, 10, 20, 30, 40, 50, 60)
METHODS = ("defaults", "preset", "baseline")
TOLERANCE = 0.03 * shapes.DIAMETER  # the mean error of the contour's points up to which a pose is right


def photograph(contour, noise, occlusion, rng):
    """A backlit photo of the contour in a random pose, and that pose."""
    pose = similarity(PIXELS_PER_UNIT * rng.uniform(0.5, 1.5), rng.uniform(0, 360))
    points = project(pose, noisy(contour, noise, rng).points)
    shape = largest(shapely.Polygon(points).buffer(0))  # drops the loops that noise makes
    if occlusion:
        # A disc that hides this share of the points, with its centre beside one of them.
        centre = rng.choice(points) + rng.normal(0, 0.1 * np.ptp(points, axis=0).max(), 2)
        radius = np.quantile(np.linalg.norm(points - centre, axis=1), occlusion)
        shape |= shapely.Point(centre).buffer(radius, quad_segs=32)
    low, high = np.reshape(shape.bounds, (2, 2))
    shift = rng.uniform(8, 16, 2) - low
    size = tuple((high + shift + 8).astype(int))
    covered = sum(
        coverage([shapely.get_coordinates(ring)[:-1] + shift for ring in shapely.get_rings(piece)], size)
        for piece in shapely.get_parts(shape)
    )
    return (220 - 190 * covered).astype(np.uint8), similarity(shift=shift) @ pose


class Methods:
    def __init__(self, parts):
        self.parts = parts
        self.index = Index({SHAPES: train_artefact(SHAPES, parts)})
        self.defaults = CssProposer(CssProposer.train(parts, Training()))
        self.published = {
            "preset": CssProposer(CssProposer.train(parts, Training(), PAPER)),
            "baseline": HashingBaseline(parts),
        }
        self.search = PublishedSearch(parts)

    def run(self, pixels, occlusion):
        """For each method, its (part name, pose) pairs and the number of hypotheses verified."""
        scene = TracedScene(pixels)
        result = search_scene(self.index, scene, {"css": self.defaults})
        yield "defaults", [(found.part, found.transform) for found in result.detections], result.hypotheses_tested
        self.search.least_overlap = LEAST_OVERLAP * (1 - occlusion)
        for name, proposer in self.published.items():
            matches, verified = self.search.recognize(proposer, scene_contours(scene))
            yield name, [(self.parts[match.view].name, match.scene_from_model) for match in matches], verified


def measure(methods, noise, occlusion, trials, rng):
    """For each method: the percentage of trials with the right part in the right pose, the mean number of hypotheses,
    and the percentage with a wrong answer."""
    outcomes = defaultdict(list)
    for part in methods.parts:
        contour = model_contour(part.views[0])
        probes = contour.evenly(64)
        for _ in range(trials):
            pixels, pose = photograph(contour, noise / 100, occlusion / 100, rng)
            for method, found, verified in methods.run(pixels, occlusion / 100):
                returned = [(name, project(np.linalg.inv(pose) @ guess, probes)) for name, guess in found]
                right = [
                    name == part.name and np.hypot(*(back - probes).T).mean() < TOLERANCE for name, back in returned
                ]
                outcomes[method].append((100 * any(right), verified, 100 * (not all(right))))
    return {method: np.mean(rows, axis=0) for method, rows in outcomes.items()}


def plot(figures, path):
    import matplotlib.pyplot as plt

    plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "webrec"}
    figure, axes = plt.subplots(2, 2, figsize=(9, 6), sharex="col", sharey="row", layout="constrained")
    series = [("Points with noise, %", NOISE, lambda x: (x, 0)), ("Outline hidden, %", OCCLUSION, lambda x: (0, x))]
    for column, (label, levels, condition) in enumerate(series):
        for row in range(2):
            for method, style in zip(METHODS, ("o-", "s--", "^:"), strict=True):
                axes[row, column].plot(
                    levels, [figures[condition(x)][method][row] for x in levels], style, label=method
                )
            axes[row, column].grid(alpha=0.3)
        axes[1, column].set(xlabel=label, yscale="log")
    axes[0, 0].set(ylabel="Accuracy, %", ylim=(0, 103))
    axes[1, 0].set(ylabel="Hypotheses verified, mean")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(path, metadata={"Date": None})


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--trials", type=int, default=100, help="per part and per level of noise or occlusion")
    parser.add_argument("--seed", type=int, default=74)
    parser.add_argument("--plot", type=Path, default=Path("docs/images/css-section-7-4.svg"))
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    methods, figures = Methods(shapes.catalogue(PARTS, rng, [shapes.figure])), {}
    print("Each cell: accuracy % / hypotheses verified / trials with a wrong answer %\n")
    print(f"| Noise | Hidden | {' | '.join(METHODS)} |\n|{'---|' * (2 + len(METHODS))}")
    for noise, occlusion in [(level, 0) for level in NOISE] + [(0, level) for level in OCCLUSION[1:]]:
        figures[noise, occlusion] = row = measure(methods, noise, occlusion, options.trials, rng)
        cells = (" / ".join(f"{value:.1f}" for value in row[method]) for method in METHODS)
        print(f"| {noise} % | {occlusion} % | {' | '.join(cells)} |", flush=True)
    options.plot.parent.mkdir(parents=True, exist_ok=True)
    plot(figures, options.plot)


if __name__ == "__main__":
    main()
