"""Figure 5 of Startchik et al.: indexing distance against the size of the catalogue, with ten views of each part.

python -m tests.benchmarks.five_lines_figure_5 [--parts 1000] [--plot docs/images/five-lines-figure-5.png]
"""

import argparse

import matplotlib.pyplot as plt
import numpy as np

from recognition.five_lines.learning import polygons_of, simulated_views, view_invariants
from recognition.geometry.outlines import Part
from recognition.geometry.transforms import similarity
from recognition.synthetic import shapes
from recognition.synthetic.camera import Camera, expose
from recognition.synthetic.raster import model_image
from recognition.synthetic.settings import Setting
from recognition.tracing.silhouettes import trace_coverage

VIEWS = 10
PAPER_RATIO = 0.037
SIZES = (*range(1, 11), 20, 50, 100, 200, 500, 1000)
CAMERA = Setting(size=(200, 200), tilt=(0, 55))


def indexing_distances(points: np.ndarray, own: np.ndarray, learnt: np.ndarray) -> np.ndarray:
    """Figure 5's measure, for measured points (n, 2) whose right classes are `own` among `learnt` (k, 2).

    It counts the other classes in the rectangle that is centred on the point and has the right class at a corner.
    """
    counts = np.empty(len(points), int)
    for place, point in enumerate(points):
        across, down = np.abs(learnt[:, 0] - point[0]), np.abs(learnt[:, 1] - point[1])
        counts[place] = np.count_nonzero((across <= across[own[place]]) & (down <= down[own[place]])) - 1
    return counts


def photographed(outline, rng):
    """The outline as traced from a tilted, blurred and noisy picture, in which it is 180 pixels across."""
    camera = Camera.draw(CAMERA, rng)
    seen = outline.transformed(camera.scene_from_table() @ similarity(0.7, rng.uniform(0, 360)))
    picture = expose(255 - model_image(seen, 200)[0].astype(np.float32), CAMERA, rng)
    return trace_coverage(picture)[0]


def forward_values(views):
    """The paper's values of the invariants (views, classes, 2), with one class for each side as it has."""
    return np.tan(view_invariants(views)[:, : views.shape[1]])


def mean_distance(catalogue):
    """Each view's points are looked up among the classes as the next view shows them."""
    points = np.concatenate(catalogue, axis=1)
    distances = []
    for measured, learnt in zip(points, np.roll(points, 1, axis=0), strict=True):
        both = np.flatnonzero(np.isfinite(measured + learnt).all(1))
        distances.append(indexing_distances(measured[both], both, learnt))
    return np.concatenate(distances).mean()


def curves(parts, sizes):
    """Rows of parts, classes and indexing distance. Each is the mean over the disjoint catalogues of that size."""
    rows = []
    for size in sizes:
        catalogues = [parts[start : start + size] for start in range(0, len(parts) - size + 1, size)]
        classes = np.mean([sum(part.shape[1] for part in catalogue) for catalogue in catalogues])
        rows.append((size, classes, np.mean([mean_distance(catalogue) for catalogue in catalogues])))
    return np.array(rows)


def slope_ratio(rows):
    classes, distance = np.polyfit(rows[:, 0], rows[:, 1:], 1)[0]
    return distance / classes


def plot(results, path):
    figure, panels = plt.subplots(1, 2, figsize=(10, 4.8), layout="constrained")
    for panel, shown in zip(panels, (slice(10), slice(None)), strict=True):
        sizes, classes, _ = next(iter(results.values()))[shown].T
        panel.plot(sizes, classes, "k.-", label="classes stored")
        panel.plot(sizes, PAPER_RATIO * classes, "k:", label=f"the paper's ratio, {PAPER_RATIO}")
        for (name, rows), marker in zip(results.items(), "os", strict=True):
            label = f"indexing distance, {name}: {slope_ratio(rows[shown]):.2g}"
            panel.plot(sizes, rows[shown, 2], marker=marker, markersize=4, label=label)
        panel.set(xlabel="parts in the catalogue", ylabel="hypotheses")
        panel.legend(frameon=False, fontsize=9, loc="upper center", bbox_to_anchor=(0.5, -0.15))
    panels[1].set(xscale="log", yscale="log")
    figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", type=int, default=1000)
    parser.add_argument("--plot", default="docs/images/five-lines-figure-5.png")
    options = parser.parse_args()
    rng, traced, simulated, matched = np.random.default_rng(0), [], [], 0
    for _ in range(options.parts):
        outline = shapes.polygon(rng)
        polygon = polygons_of(Part("", tuple(photographed(outline, rng) for _ in range(VIEWS))))[0]
        unseen = np.full_like(polygon.sides, np.nan)
        traced.append(forward_values(np.array([polygon.seen.get(view, unseen) for view in range(VIEWS)])))
        simulated.append(forward_values(simulated_views(polygon.sides, VIEWS, rng)))
        matched += len(polygon.seen)
    print(f"{matched} of {VIEWS * options.parts} views were put in correspondence")
    sizes = [size for size in SIZES if size <= options.parts]
    results = {"traced views": curves(traced, sizes), "noisy views": curves(simulated, sizes)}
    for name, rows in results.items():
        print(f"\n{name}\n parts  classes  indexing distance")
        print("\n".join(f"{size:6.0f} {classes:8.1f} {distance:10.3f}" for size, classes, distance in rows))
        print(
            f"ratio of slopes: {slope_ratio(rows[:10]):.2g} up to 10 parts, {slope_ratio(rows):.2g} up to {sizes[-1]}"
        )
    plot(results, options.plot)


if __name__ == "__main__":
    main()
