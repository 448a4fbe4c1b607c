"""Propose poses from the scene's curves: the most telling evidence first, and only what is not yet explained.

Each step has an allowance in proportion to the image, and goes past it only while it keeps finding parts.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from recognition.artefacts import Artefact
from recognition.fragments import enrolling
from recognition.fragments.constellations import describe_pairs, find_arcs, find_spots
from recognition.fragments.cutting import SPAN
from recognition.fragments.describing import describe
from recognition.fragments.enrolling import FRAGMENTS, LANDMARKS, PAIRS, SLANTED_FRAGMENTS, SLANTED_PAIRS, SWEEPS
from recognition.fragments.landmarks import describe_landmark_pairs, spots_as_landmarks
from recognition.fragments.readings import STEP, Reading
from recognition.fragments.shelves import Shelf, look_up
from recognition.outlines import Part
from recognition.proposing import Hypotheses, Search, Training
from recognition.tracing.curves import Curves
from recognition.tracing.scenes import TracedScene
from recognition.transforms import Freedom, project

CURVE_POINTS, MOST_FRAGMENTS = 50_000, 4000  # for each megapixel
FIRST_BATCH, FEWEST_HYPOTHESES = 48, 150
NEIGHBOURS = 5
RADIUS = {FRAGMENTS: 0.1, SLANTED_FRAGMENTS: 0.1, SWEEPS: 0.06, LANDMARKS: 0.04, PAIRS: 0.03, SLANTED_PAIRS: 0.03}
MOST_CORNERS, NEAREST_LANDMARKS = 36, 35.0
BUSY = 40  # with fewer curves left unexplained, the ground is plain and edges have found all there is
CROWDED = 8  # so many finds among the most relevant curves suggest more among the next


class FragmentProposer:
    def __init__(self, artefact: Artefact) -> None:
        self._shelves = enrolling.open_shelves(artefact)

    @staticmethod
    def train(parts: Sequence[Part], training: Training) -> Artefact:
        return enrolling.enrol(parts, training)

    def propose(self, scene: TracedScene, search: Search) -> Iterator[Hypotheses]:
        return _Proposals(self._shelves, scene, search).all()


class _Proposals:
    def __init__(self, shelves: Mapping[str, Shelf], scene: TracedScene, search: Search) -> None:
        self._shelves, self._scene, self._search = shelves, scene, search
        self._megapixels = max(scene.megapixels, 0.5)

    def all(self) -> Iterator[Hypotheses]:
        scene, search, points = self._scene, self._search, int(CURVE_POINTS * self._megapixels)
        curves = scene.curves.first(points)
        while True:
            found = search.found
            yield from self._from_fragments(Reading(scene, curves), 1)
            curves = self._unexplained(curves)
            yield from self._from_constellations(curves)
            if search.found < found + CROWDED or len(scene.curves.points) <= points:
                break
            curves = self._unexplained(scene.curves).first(points)
        if len(curves) > BUSY:
            borders = scene.borders.first(points // 3)
            yield from self._from_fragments(Reading(scene, borders), 0.5)
            curves = curves.first(points // 3).joined(borders.first(points // 6))
        if not len(curves := self._unexplained(curves)):
            return
        reading = Reading(scene, curves, search.table_from_scene())
        if reading.rectified:
            yield from self._from_fragments(reading, 0.5)
        yield from self._in_batches(reading, reading.sweeps(), (SWEEPS,), 0.125)
        yield from self._from_landmarks(reading)

    def _unexplained(self, curves: Curves) -> Curves:
        return curves.without(self._search.explained(curves.points))

    def _from_fragments(self, reading: Reading, effort: float) -> Iterator[Hypotheses]:
        shelves = (FRAGMENTS,) if reading.rectified else (FRAGMENTS, SLANTED_FRAGMENTS)
        return self._in_batches(reading, reading.fragments, shelves, effort)

    def _in_batches(
        self, reading: Reading, fragments: np.ndarray, shelves: tuple[str, ...], effort: float
    ) -> Iterator[Hypotheses]:
        promise = reading.promise(fragments)
        waiting, size = np.argsort(-promise)[: int(effort * MOST_FRAGMENTS * self._megapixels)], FIRST_BATCH
        while len(waiting):
            batch, waiting = waiting[:size], waiting[size:]
            probes = reading.probes(fragments[batch])
            for name in shelves:
                rows = batch[self._search.explained(probes.reshape(-1, 2)).reshape(probes.shape[:2]).sum(1) < 2]
                if slanted := name == SLANTED_FRAGMENTS:
                    rows = rows[fragments[rows, SPAN] >= enrolling.FEWEST_SLANTED_SPANS]
                if len(rows):
                    descriptors, frames, usable = describe(reading.sums, fragments[rows], slanted)
                    # A fragment with fine features seldom finds a neighbour by chance.
                    odds = promise[rows] + 1.5 * np.log((descriptors[:, 4:] ** 2).sum(1) + 1e-3)
                    queries = descriptors[usable], frames[usable], odds[usable]
                    yield from self._hits(name, *queries, FEWEST_HYPOTHESES + size // 16, reading.scene_from_table)
            size *= 3

    def _from_constellations(self, curves: Curves) -> Iterator[Hypotheses]:
        spots = find_spots(curves.points, curves.starts, curves.closed, STEP)
        for name, some in (
            (PAIRS, np.concatenate([spots, find_arcs(curves.points, curves.starts)])),
            (SLANTED_PAIRS, spots),
        ):
            if len(some):
                descriptors, frames = describe_pairs(some, name == SLANTED_PAIRS, len(some))
                # A pair looks the same turned over.
                frames = np.concatenate([frames, frames * np.array([1, -1, 1], np.float32)])
                descriptors = np.tile(descriptors, (2, 1))
                single = (descriptors[:, 0] == 0) & (descriptors[:, 1] > 0.499)  # fits any round part, so it waits
                queries = descriptors, frames, 2 * np.log(_sizes(frames)) - 3 * single
                yield from self._hits(name, *queries, 2 * FEWEST_HYPOTHESES)

    def _from_landmarks(self, reading: Reading) -> Iterator[Hypotheses]:
        (corners, places, odds), most = reading.corners(), int(MOST_CORNERS * self._megapixels**0.5)
        order = np.argsort(-odds)
        order = order[~self._search.explained(places[order])][: 8 * most]
        # The same corner lies on several curves.
        order = order[np.sort(np.unique((places[order] // 8) @ (1, 1e5), return_index=True)[1])][:most]
        if len(order):
            spots = spots_as_landmarks(reading.spots()[: most // 4])
            landmarks, odds = (
                np.concatenate([corners[order], spots]),
                np.append(odds[order], [odds[order[0]]] * len(spots)),
            )
            descriptors, frames, rows = describe_landmark_pairs(
                landmarks, NEAREST_LANDMARKS, max(self._scene.size) / 2, True
            )
            queries = descriptors, frames, 0.3 * odds[rows].sum(1)
            yield from self._hits(LANDMARKS, *queries, 3 * FEWEST_HYPOTHESES, reading.scene_from_table)

    def _hits(
        self,
        name: str,
        descriptors: np.ndarray,
        frames: np.ndarray,
        odds: np.ndarray,
        size: int,
        scene_from_table: np.ndarray | None = None,
    ) -> Iterator[Hypotheses]:
        """The likeliest hits on a shelf, `size` at a time, given each query's log odds of lying on a part."""
        forms = 1 if name in (PAIRS, SLANTED_PAIRS, LANDMARKS) else 4
        views, poses, queries, distances = look_up(
            self._shelves[name], descriptors, frames, forms, RADIUS[name], NEIGHBOURS
        )
        ranks = np.arange(len(queries)) - np.searchsorted(queries, queries)
        waiting = np.argsort(6 * distances / RADIUS[name] + np.log1p(ranks) - odds[queries], kind="stable")
        slanted = name in (SLANTED_FRAGMENTS, SLANTED_PAIRS)
        found = first_found = self._search.found
        while len(waiting):
            batch, waiting = waiting[:size], waiting[size:]
            some, own_frames = poses[batch], frames[queries[batch]]
            anchors = np.column_stack([own_frames[:, :, 2], _sizes(own_frames)])
            if scene_from_table is not None:
                some, anchors[:, :2] = scene_from_table @ some, project(scene_from_table, anchors[:, :2])
            yield Hypotheses(views[batch], some, anchors, Freedom.AFFINE if slanted else Freedom.SIMILARITY)
            if self._search.found == found and found < first_found + CROWDED:
                break
            found, size = self._search.found, 2 * size


def _sizes(frames: np.ndarray) -> np.ndarray:
    return np.sqrt((frames[:, :, :2] ** 2).sum((1, 2)))
