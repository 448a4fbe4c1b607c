"""How many sides the guided search recovers, and how many groups relevance saves. No verifier takes part.

python -m tests.benchmarks.five_lines_search [--scenes 100] [--seed 2]
"""

import argparse
from collections import Counter
from dataclasses import replace

import cv2
import numpy as np
import shapely

from recognition.five_lines.groups import connections, directed, groups_around
from recognition.five_lines.guided_search import search_one
from recognition.five_lines.invariants import GROUP
from recognition.five_lines.learning import stored_classes, train
from recognition.five_lines.seeding import Seeding
from recognition.geometry.transforms import project
from recognition.indexing.artefacts import Training
from recognition.synthetic import shapes
from recognition.synthetic.scenes import compose
from recognition.synthetic.settings import PERSPECTIVE
from recognition.tracing.segments import find_segments, grains

APART = replace(PERSPECTIVE, count=(1, 3), heaped=0, min_visible=1)
TOLERANCE = 0.02  # of the part's diameter, for a side's end points and for a pose
ON_SIDE = 2.5  # pixels


class Trial:
    """One scene's segments beside the true sides of its parts."""

    def __init__(self, artefact, pixels, placements, covers=None):
        self.artefact, self.classes = artefact, stored_classes(artefact)
        self.segments = find_segments(pixels, grains(pixels.shape[1::-1])[0])
        self.covers = covers or shapely.Polygon()
        names = [polygon["part"] for polygon in artefact.facts["polygons"]]
        self.truth = [(names.index(each.part), each.scene_from_model) for each in placements]

    def true_sides(self, circuit, scene_from_model):
        first, beyond = self.classes.circuit_starts[circuit : circuit + 2]
        scene_from_unit = scene_from_model @ np.linalg.inv(self.artefact.arrays["unit_from_model"][circuit // 2])
        return project(scene_from_unit, self.classes.sides[first:beyond])

    def cover(self, sides):
        """The share (segments, sides) of each side that each segment lies along, negative if it runs backwards."""
        starts, steps = sides[:, 0] @ [1, 1j], (sides[:, 1] - sides[:, 0]) @ [1, 1j]
        local = ((directed(self.segments.ends) @ [1, 1j])[..., None] - starts) / steps
        near = (np.abs(local.imag * steps) < ON_SIDE).all(1)
        return near * np.diff(local.real.clip(0, 1), axis=1)[:, 0]

    def recovery(self):
        """Search from each part's first true group, whatever comes of it, and count the other visible sides."""
        seeding, counts = Seeding(self.classes, self.segments), Counter()
        links = connections(*seeding.scene)
        groups = groups_around(np.argsort(-self.segments.relevance), links, seeding.spent)
        for polygon, pose in self.truth:
            starts = []
            for circuit in (2 * polygon, 2 * polygon + 1):
                sides = self.true_sides(circuit, pose)
                cover = self.cover(sides)
                lying = np.where(cover.max(1) > 0.1, cover.argmax(1), -1)[groups]
                right = (lying >= 0).all(1) & (np.diff(lying) % len(sides) == 1).all(1)
                starts += [(number, circuit, lying[number, 0]) for number in np.flatnonzero(right)[:1]]
            counts.update(parts=1, seeded=bool(starts))
            if starts:
                number, circuit, first = min(starts)
                _, found = search_one(
                    self.classes, seeding.scene, groups[number], self.classes.circuit_starts[circuit] + first
                )
                counts += self.count_sides(np.roll(self.true_sides(circuit, pose), -first, axis=0), found)
        return counts

    def count_sides(self, sides, found):
        lines = shapely.linestrings(sides)
        visible = shapely.length(shapely.difference(lines, self.covers)) >= 0.5 * shapely.length(lines)
        visible[:GROUP] = False
        broken = visible & (self.cover(sides).max(0) < 0.8)
        right = found.matched & (np.linalg.norm(found.recovered - sides, axis=2).max(1) < TOLERANCE * size_of(sides))
        return Counter(
            visible=visible.sum(), recovered=right[visible].sum(), broken=broken.sum(), mended=right[broken].sum()
        )

    def groups_until_found(self, order):
        """How many groups are tried before every part has a right pose; all of them if one never has."""
        needed = np.full(len(self.truth), np.inf)
        for outcome in Seeding(self.classes, self.segments).rounds(order):
            for number, known, guess in zip(outcome.numbers, outcome.known, outcome.scene_from_unit, strict=True):
                circuit = self.classes.circuits[known]
                unit = self.classes.sides[self.classes.circuits == circuit]
                for place, (polygon, pose) in enumerate(self.truth):
                    if polygon == circuit // 2:
                        sides = self.true_sides(circuit, pose)
                        if np.linalg.norm(project(guess, unit) - sides, axis=2).mean() < TOLERANCE * size_of(sides):
                            needed[place] = min(needed[place], number)
            if np.isfinite(needed).all():
                break
        return min(needed.max(), outcome.tried)


def size_of(sides):
    return 2 * shapely.minimum_bounding_radius(shapely.multipoints(sides[:, 0]))


def crossed_by_wires(scene, rng):
    """Lay two thick wires over each part, so that sides are broken."""
    pixels, wires = scene.pixels.copy(), []
    for placement in scene.placements:
        for _ in range(2):
            middle = placement.outline.rings[0].mean(0) + rng.normal(0, 0.1 * placement.diameter, 2)
            turn = rng.uniform(0, np.pi)
            ends = np.round(middle + np.outer([-0.7, 0.7], [np.cos(turn), np.sin(turn)]) * placement.diameter)
            cv2.line(pixels, *ends.astype(int).tolist(), rng.uniform(0, 255, 3).tolist(), 10, cv2.LINE_AA)
            wires.append(shapely.LineString(ends).buffer(5))
    return pixels, scene.placements, shapely.union_all(wires)


def report_recovery(title, trials):
    counts = sum((trial.recovery() for trial in trials), Counter())
    print(
        f"{title}: {counts['seeded']} of {counts['parts']} parts have a group;"
        f" {counts['recovered']} of {counts['visible']} other visible sides recovered"
        f" ({counts['recovered'] / counts['visible']:.1%}), {counts['mended']} of the {counts['broken']} broken ones"
    )


def report_relevance(trials, rng):
    orders = {
        "relevance": lambda segments: None,
        "length alone": lambda segments: np.argsort(-segments.lengths),
        "random": lambda segments: rng.permutation(len(segments)),
    }
    for name, order in orders.items():
        tried = [trial.groups_until_found(order(trial.segments)) for trial in trials]
        print(f"groups tried per scene, seeds by {name}: median {np.median(tried):.0f}, mean {np.mean(tried):.0f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=100)
    parser.add_argument("--seed", type=int, default=2)
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    parts = shapes.catalogue(10, rng, (shapes.polygon,))
    artefact = train(parts, Training())
    scenes = [compose(parts, APART, rng) for _ in range(options.scenes)]
    trials = [Trial(artefact, scene.pixels, scene.placements) for scene in scenes]
    report_recovery("on texture", trials)
    report_recovery("under wires", [Trial(artefact, *crossed_by_wires(scene, rng)) for scene in scenes])
    report_relevance(trials, rng)


if __name__ == "__main__":
    main()
