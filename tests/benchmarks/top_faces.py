"""Fit the network that finds the top face of a thick part, in about 25 minutes.

python -m tests.benchmarks.top_faces FOLDER

Path-traced parts are kept in FOLDER, and each is photographed several times, with other finishes and tables. The scene
generator adds light tables and glare.
"""

import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import shapely
from scipy.special import expit

from recognition import Part
from recognition.geometry.lenses import Lens
from recognition.geometry.outlines import Outline
from recognition.geometry.transforms import project, similarity
from recognition.measuring.inspection import network, strips
from recognition.measuring.inspection.gauging import MOST_POINTS, Gauge
from recognition.measuring.inspection.thick import ThickGauge
from recognition.measuring.probing import fill, with_channels
from recognition.synthetic.benches import compose_bench, spoiled
from recognition.synthetic.camera import Camera
from recognition.synthetic.grounds import GROUNDS, TABLES, TEXTURES, waves
from tests.benchmarks import path_tracing
from tests.benchmarks.measuring import PHOTO, drawings
from tests.benchmarks.thick_parts import GAMMA, decoded, exposed, kept

TRACED, EXPOSURES, GENERATED = 640, 5, 400
LOOKS = (
    {"grounds": ("paper",)},
    {"grounds": ("paper",), "contrast": 60},
    {"grounds": (), "jpeg": None},
    {"grounds": TEXTURES},
    {"grounds": ("paper",), "finishes": ("printed", "stained", "shiny")},
)
CHANNELS, BLOCKS, BLOCK = 24, 8, 30  # a step takes so many blocks, each of so many rows
STAGES = {network.FITTING: (15000, 3e-3), network.CHECKING: (6500, 1.2e-3)}  # steps, and learning rate
DECAY = 0.02
SIDE, DIAMETER = 280, 190  # pixels
FLAWS = ("missing-material", "excess-material") * 3 + ("extra-hole",) * 3


def flawed(px_per_mm, rng):
    """A drawing round the origin, the same with many flaws, and the places of its extra holes."""
    [part] = drawings(rng, 1, (0.8 * DIAMETER / px_per_mm, DIAMETER / px_per_mm))
    middle = shapely.get_coordinates(shapely.minimum_bounding_circle(part.views[0].polygon).centroid)[0]
    drawn = part.views[0].transformed(similarity(1, rng.uniform(0, 360)) @ similarity(shift=tuple(-middle)))
    made, places, holes = drawn, [], []
    for kind in rng.permutation(FLAWS):
        size = np.exp(rng.uniform(np.log(2.8 if kind == "extra-hole" else 1.8), np.log(13))) / px_per_mm
        spoilt = spoiled(made, kind, size, rng)
        if spoilt and all(np.linalg.norm(spoilt[1] - place) > 25 / px_per_mm for place in places):
            made, places = spoilt[0], [*places, spoilt[1]]
            holes += [spoilt[1]] * (kind == "extra-hole")
    return drawn, made, holes


def traced(rng):
    """Linear light, the share of paper in each pixel, the views of top and foot, the thickness, and as `flawed`."""
    px_per_mm, thickness = np.exp(rng.uniform(np.log(4), np.log(9))), rng.uniform(0.5, 2.6) ** 2 + 0.4
    camera = Camera((SIDE, SIDE), np.radians(rng.uniform(0, 38)), rng.uniform(0, 360), rng.uniform(1200, 3000), 0)

    def scene_from_height(z):
        return camera.scene_from_table((thickness - z) * px_per_mm) @ similarity(px_per_mm)

    material = list(path_tracing.MATERIALS.values())[rng.integers(len(path_tracing.MATERIALS))]
    tint = np.exp(rng.normal(0, rng.choice([0.02, 0.02, 0.02, 0.5]), 3))
    cut = np.minimum(tint * material.cut * rng.uniform(0.6, 1.3), 0.75)
    material = material._replace(
        face=tuple(tint * material.face), cut=tuple(cut), mottle=material.mottle * rng.random()
    )
    drawn, made, holes = flawed(px_per_mm, rng)
    light = np.ones((SIDE, SIDE, 3), np.float32)
    paper = path_tracing.lay(light, made.polygon, thickness, material, scene_from_height, path_tracing.room(rng), rng)
    views = scene_from_height(thickness), scene_from_height(0)
    return np.float16(light), np.float16(paper), views, thickness, drawn, made, holes


def coverage(outline, size):
    """The share of each pixel that lies within an outline."""
    zoom = 6
    mask = np.zeros((zoom * size[1], zoom * size[0]), np.uint8)
    inset = outline.polygon.buffer(-0.4 / zoom, join_style="mitre")  # filling takes in the outline's own pixels
    rings = shapely.get_rings(shapely.get_parts(inset))
    fill(mask, [(shapely.get_coordinates(ring) + 0.5) * zoom - 0.5 for ring in rings], 255)
    return cv2.resize(mask, size, interpolation=cv2.INTER_AREA) / np.float32(255)


def finish(rng):
    """A factor on the light of a face: uneven gloss, and perhaps spangle, stains, scratches, specks or print."""
    gain = rng.normal(0, 0.25) + rng.uniform(0, 0.15) * waves(rng, SIDE, SIDE, 120)
    if rng.random() < 0.25:
        seeds = np.uint8(rng.random((SIDE, SIDE)) > rng.uniform(8, 35) ** -2)
        grains = cv2.distanceTransformWithLabels(seeds, cv2.DIST_L2, 5)[1]
        gain += rng.normal(0, rng.uniform(0.08, 0.25), grains.max() + 1)[grains]
    if rng.random() < 0.3:
        stains = waves(rng, SIDE, SIDE, rng.uniform(15, 80)) + 0.3 * waves(rng, SIDE, SIDE, 9)
        gain -= rng.uniform(0.1, 0.5) * np.clip((stains - 1.1) * rng.uniform(3, 15), 0, 1)
    if rng.random() < 0.2:
        gain += rng.uniform(0.05, 0.2) * waves(rng, SIDE, SIDE, rng.uniform(3, 20), rng.choice([1, 20])).T
    for _ in range(rng.poisson(0.7)):
        marks = np.zeros((SIDE, SIDE), np.uint8)
        cv2.line(marks, *rng.integers(SIDE, size=(2, 2)).tolist(), 255, int(rng.integers(1, 4)), cv2.LINE_AA)
        gain += rng.uniform(-0.3, 0.9) / 255 * marks
    if rng.random() < 0.08:
        marks, text = np.zeros((SIDE, SIDE), np.uint8), "".join(map(chr, rng.integers(44, 91, 9)))
        cv2.putText(marks, text, rng.integers(50, 170, 2).tolist(), 0, rng.uniform(0.5, 1.2), 255, 2, cv2.LINE_AA)
        gain += rng.choice([-2, -1, 1]) / 255 * marks
    return np.exp(gain)[..., None]


def photographed(part, in_place, rng):
    """A traced part as `generated` gives its own."""
    light, paper, views, thickness, drawn, made, holes = part
    top = coverage(made.transformed(views[0]), (SIDE, SIDE))
    gain = finish(rng)
    if in_place and rng.random() < 0.2:  # the hardest case: a face as dark as its shadow
        shadow = np.quantile(np.float32(light[paper > 0.99]).mean(1), rng.uniform(0.001, 0.02))
        gain = gain * shadow / np.float32(light[top > 0.99]).mean()
    light = light * (1 + top[..., None] * (gain - 1))
    table = np.exp(rng.normal(0, 0.03, 3) - rng.choice([0.2, 0.2, 0.2, 1.5]) * rng.random())
    if rng.random() < 0.12:
        table = (GROUNDS[rng.choice([*TABLES, *TEXTURES])](rng, SIDE, SIDE) / 220) ** GAMMA
    light *= 1 + paper[..., None] * (table - 1)
    light = cv2.GaussianBlur(np.float32(light), (0, 0), rng.uniform(0.1, rng.choice([0.2, 0.2, 0.2, 1.8])))
    pixels = decoded(exposed(light * np.float32(rng.uniform(0.6, 1)), rng))
    return pixels if rng.random() < 0.95 else pixels[..., 1], top, views, thickness, drawn, holes


def generated(look, rng):
    """A photo, the top's share of each pixel, the views of top and foot, the thickness, a drawing, extra holes."""
    px_per_mm, thickness, size = rng.uniform(4, 8), rng.uniform(0.5, 6), (SIDE + 60, SIDE + 60)
    setting = replace(PHOTO, size=size, px_per_mm=px_per_mm, tilt=(0, 35), focal=(4, 8), thickness_mm=thickness, **look)
    drawn, made, holes = flawed(px_per_mm, rng)
    bench = compose_bench([Part("part", (Outline(made.rings, False, 1.0),))], setting, rng, None)
    for placement in bench.scene.placements:
        view, camera = placement.scene_from_model, bench.camera
        foot = camera.scene_from_table(thickness * px_per_mm) @ np.linalg.solve(camera.scene_from_table(), view)
        yield bench.scene.pixels, coverage(made.transformed(view), size), (view, foot), thickness, drawn, holes


def misdrawn(drawn, pixel, in_place, rng):
    """A drawing from which the part also differs by the places and sizes of its holes, or by a lack of one."""
    rings = [drawn.rings[0]]
    for ring in drawn.rings[1:]:
        middle, radius = ring.mean(0), np.ptp(ring, axis=0).max() / 2
        if rng.random() < 0.1:
            ring = ring + rng.normal(0, 3 * pixel, 2)
        elif rng.random() < 0.07:
            ring = middle + (ring - middle) * max(1 + rng.normal(0, 2.5 * pixel) / radius, 0.4)
        rings.append(ring)
    for _ in range(2 if in_place else int(rng.random() < 0.3)):
        hole = shapely.Point(rng.uniform(-60, 60, 2) * pixel).buffer(rng.uniform(3, 14) * pixel)
        rings += [shapely.get_coordinates(hole)[:-1]] * drawn.polygon.contains(hole.buffer(3 * pixel))
    shape = shapely.Polygon(rings[0], rings[1:])
    shape = (
        shape.buffer(rng.normal(0, 0.25 if in_place else 0.4) * pixel, join_style="mitre") if shape.is_valid else None
    )
    shape = shape if isinstance(shape, shapely.Polygon) else drawn.polygon
    return Outline.from_polygon(shapely.orient_polygons(shape))


def example(pixels, top, views, thickness, drawn, holes, in_place, rng):
    """The network's input along a roughly laid drawing and across some spots, its target, and which rows count."""
    pixel = abs(np.linalg.det(views[0][:2, :2] / views[0][2, 2])) ** -0.5
    sigma = rng.choice([0.15, 0.2, 0.3] * 3 + [1.0] if in_place else [0.3, 0.6, 1.3])
    error = sigma * pixel * rng.normal(size=(2, 3)) * (1 / (150 * pixel), 1 / (150 * pixel), 1)
    pose, sunk = views[0] @ (np.eye(3) + np.r_[error, [[0, 0, 0]]]), views[1] @ np.linalg.inv(views[0])
    sunk = np.eye(3) + rng.normal(1, 0.08) * (sunk / sunk[2, 2] - np.eye(3))
    lens, outline = Lens.perfect(top.shape), misdrawn(drawn, pixel, in_place, rng)
    gauge = ThickGauge(with_channels(pixels), outline, pose, lens, foot_from_top=sunk, thickness=thickness)
    if not gauge.learn(4):
        return
    track = Gauge.track(gauge, MOST_POINTS)
    gauge._learn_face(track.points, track.normals)
    segmenter = gauge.segmenter(track)
    spots = [*(project(views[0], hole) + rng.normal(0, 1, 2) for hole in holes), *segmenter.spots(3)[0]]
    lines = [*segmenter.along_rings(), *map(segmenter.across_spot, spots)]
    truth = strips.binned(strips.sampled(top, np.concatenate([segmenter.places(each) for each in lines])))
    rows, own = strips.continued(lines)
    yield np.float16(segmenter.features(lines)[rows]), np.float16(truth[rows]), own


def examples(folder, in_place):
    """With the drawing laid as it is after fitting, or before."""
    for number in range(TRACED):
        part = kept(folder / f"part-{number}.pickle", lambda n=number: traced(np.random.default_rng([0, n])))
        rng = np.random.default_rng([3 if in_place else 1, number])
        for _ in range(EXPOSURES):
            yield from example(*photographed(part, in_place, rng), in_place, rng)
    for number in range(GENERATED):
        rng = np.random.default_rng([4 if in_place else 2, number])
        for photo in generated(LOOKS[number % len(LOOKS)], rng):
            yield from example(*photo, in_place, rng)


def gradients(weights, image, truth, counts):
    """Of the cross entropy, and that at each pixel."""
    tape, width = [], image.shape[1]
    odds = network.logits(image, weights, tape)
    slopes = np.float32((expit(odds) - truth) * counts / len(image)).ravel()
    found, back = {"head": slopes @ tape[-1][1]}, np.outer(slopes, weights["head"]) * (tape[-1][1] > 0)
    for layer in reversed(range(len(tape))):
        found[f"taps{layer}"] = np.array([view.T @ back for view in tape[layer][0]])
        found[f"bias{layer}"] = np.ones(len(back), np.float32) @ back
        if layer:
            earlier = np.zeros_like(back)
            transposed = np.ascontiguousarray(weights[f"taps{layer}"][::-1].transpose(0, 2, 1))
            network.add_products(earlier, network.taps(back, layer, width), transposed)
            earlier *= tape[layer - 1][1] > 0
            back += earlier
    return found, np.abs(expit(odds) - truth) ** 2 * counts


def first_weights(features, rng):
    weights = {"head": rng.normal(0, 0.2, CHANNELS)}
    for layer in range(len(network.DILATIONS)):
        inputs = CHANNELS if layer else features
        weights[f"taps{layer}"] = rng.normal(0, (0.4 if layer else 1.2) / np.sqrt(9 * inputs), (9, inputs, CHANNELS))
        weights[f"bias{layer}"] = np.zeros(CHANNELS)
    return weights


def fitted(weights, images, truths, own, steps, top_rate, rng):
    """By AdamW. Blocks that were wrong when last seen are drawn more often."""
    weights = {name: np.array(each, np.float32) for name, each in weights.items()}
    means, squares = ({name: np.zeros_like(each) for name, each in weights.items()} for _ in range(2))
    span = np.arange(BLOCK + 2 * strips.OVERLAP)
    inner = (span >= strips.OVERLAP) & (span < strips.OVERLAP + BLOCK)
    trusted = np.abs(np.arange(images.shape[1]) - strips.HALF) <= strips.TRUSTED
    urgencies, running = np.full(len(images) // BLOCK - 1, 3.0), 0
    for step in range(1, steps + 1):
        totals = np.cumsum(urgencies)
        blocks = np.searchsorted(totals, rng.uniform(0, totals[-1], BLOCKS))
        rows = np.concatenate([BLOCK * block + span[:: rng.choice([-1, 1])] for block in blocks])
        counts = np.outer(own[rows] & np.tile(inner, BLOCKS), trusted)
        found, errors = gradients(weights, np.float32(images[rows]), np.float32(truths[rows]), counts)
        urgencies[blocks] = np.clip(errors.reshape(BLOCKS, -1).sum(1), 1, 10)
        norm = np.sqrt(sum((each**2).sum() for each in found.values()))
        rate = top_rate * min(step / 200, 1, 1.5 * (1 - step / steps) + 0.005)
        for name, weight in weights.items():
            slope = found[name] / max(norm / 2, 1)
            means[name] += 0.1 * (slope - means[name])
            squares[name] += 0.01 * (slope**2 - squares[name])
            weight -= rate * (means[name] / (np.sqrt(squares[name]) + 1e-7) + DECAY * weight)
        running += errors.sum() / BLOCKS / 1000
        if step % 1000 == 0:
            print(f"step {step}: squared error {running:.2f} a block", flush=True)
            running = 0
    return weights


def fit(folder, file):
    """The weights for checking start from those for fitting."""
    rng, in_place = np.random.default_rng(0), file == network.CHECKING
    images, truths, own = map(np.concatenate, zip(*examples(folder, in_place), strict=True))
    weights = network.weights_in(network.FITTING) if in_place else first_weights(images.shape[2], rng)
    weights = fitted(weights, images, truths, own, *STAGES[file], rng)
    np.savez_compressed(file, **{name: np.float16(each) for name, each in weights.items()})


if __name__ == "__main__":
    for file in STAGES:
        fit(Path(sys.argv[1]), file)
