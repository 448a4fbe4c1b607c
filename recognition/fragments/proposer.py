"""Propose poses from the scene's curves: the most telling fragments first, and only those not yet explained."""

from collections.abc import Iterator, Sequence

import numpy as np

from recognition.artefacts import Artefact
from recognition.fragments.constellations import describe_pairs, find_arcs, find_spots
from recognition.fragments.cutting import BEGIN, BEND, CURVE, END, SPAN, cut_fragments
from recognition.fragments.describing import describe
from recognition.fragments.enrolling import (
    FEWEST_SLANTED_SPANS,
    FRAGMENTS,
    PAIRS,
    SHELVES,
    SLANTED_FRAGMENTS,
    SLANTED_PAIRS,
    enrol,
)
from recognition.fragments.shelves import Shelf, look_up
from recognition.outlines import Part
from recognition.proposing import Hypotheses, Search, Training
from recognition.tracing.curves import Curves
from recognition.tracing.scenes import TracedScene
from recognition.transforms import Freedom, project

STEP = 1.5  # pixels
WINDOWS = 2.0 * 2 ** np.arange(8)
SHORTEST = 16  # steps
FIRST_BATCH = 48
NEIGHBOURS = 6
RADIUS = {FRAGMENTS: 0.13, SLANTED_FRAGMENTS: 0.13, PAIRS: 0.03, SLANTED_PAIRS: 0.03}
# Work is bounded in proportion to the image, by taking only the most relevant curves and fragments.
CURVE_POINTS_PER_PIXEL, FRAGMENTS_PER_PIXEL = 0.025, 0.004
_PROBES = np.linspace(0.1, 0.9, 5)


class FragmentProposer:
    def __init__(self, artefact: Artefact) -> None:
        self._shelves = {name: Shelf.from_arrays(artefact.arrays, name) for name in SHELVES}

    @staticmethod
    def train(parts: Sequence[Part], training: Training) -> Artefact:
        return enrol(parts, training)

    def propose(self, scene: TracedScene, search: Search) -> Iterator[Hypotheses]:
        pixels = max(scene.size[0] * scene.size[1], 500_000)
        curves = scene.curves.first(int(CURVE_POINTS_PER_PIXEL * pixels))
        most = int(FRAGMENTS_PER_PIXEL * pixels)
        yield from self._from_fragments(curves, search, (FRAGMENTS, SLANTED_FRAGMENTS), most, np.eye(3))
        yield from self._from_constellations(curves, search)
        if (table_from_scene := search.table_from_scene()) is not None:
            yield from self._from_fragments(curves, search, (FRAGMENTS,), most, table_from_scene)

    def _from_fragments(
        self, curves: Curves, search: Search, shelves: tuple[str, ...], most: int, table_from_scene: np.ndarray
    ) -> Iterator[Hypotheses]:
        scene_from_table = np.linalg.inv(table_from_scene)
        points = np.clip(project(table_from_scene, curves.points), -1e5, 1e5)
        sums, fragments = cut_fragments(points, curves.starts, curves.closed, STEP, WINDOWS, SHORTEST)
        lengths = fragments[:, END] - fragments[:, BEGIN]
        quality = curves.relevance / np.diff(curves.starts)
        promise = np.minimum(lengths, 200) * np.sqrt(fragments[:, BEND]) * quality[fragments[:, CURVE].astype(int)]
        waiting = fragments[np.argsort(-promise, kind="stable")[:most]]
        rows = (waiting[:, [BEGIN]] + (waiting[:, [END]] - waiting[:, [BEGIN]]) * _PROBES).astype(int)
        probes = project(scene_from_table, (sums[rows + 1] - sums[rows]).view(float).reshape(-1, len(_PROBES), 2))
        size = FIRST_BATCH
        while len(waiting):
            for name in shelves:
                batch = waiting[:size][_unexplained(search, probes[:size])]
                slanted = name == SLANTED_FRAGMENTS
                batch = batch[batch[:, SPAN] >= FEWEST_SLANTED_SPANS] if slanted else batch
                descriptors, frames, usable = describe(sums, batch, slanted)
                yield self._hypotheses(name, descriptors[usable], frames[usable], scene_from_table)
            waiting, probes, size = waiting[size:], probes[size:], 2 * size

    def _from_constellations(self, curves: Curves, search: Search) -> Iterator[Hypotheses]:
        curves = curves.without(search.explained(curves.points))
        spots = find_spots(curves.points, curves.starts, curves.closed, STEP)
        arcs = find_arcs(curves.points, curves.starts)
        yield self._hypotheses(PAIRS, *describe_pairs(np.concatenate([spots, arcs]), False), np.eye(3))
        yield self._hypotheses(SLANTED_PAIRS, *describe_pairs(spots, True), np.eye(3))

    def _hypotheses(
        self, name: str, descriptors: np.ndarray, frames: np.ndarray, scene_from_table: np.ndarray
    ) -> Hypotheses:
        pairs = name in (PAIRS, SLANTED_PAIRS)
        views, poses, queries, distances = look_up(
            self._shelves[name], descriptors, frames, 1 if pairs else 4, RADIUS[name], NEIGHBOURS * (1 + pairs)
        )
        if pairs:  # a pair looks the same turned over
            mirrored = look_up(
                self._shelves[name],
                descriptors,
                frames * np.array([1, -1, 1], np.float32),
                1,
                RADIUS[name],
                2 * NEIGHBOURS,
            )[1]
            views, queries, distances = (np.tile(values, 2) for values in (views, queries, distances))
            poses = np.concatenate([poses, mirrored])
        order = np.argsort(distances, kind="stable")
        anchors = np.c_[project(scene_from_table, frames[:, :, 2]), np.sqrt((frames[:, :, :2] ** 2).sum((1, 2)))]
        slanted = name in (SLANTED_FRAGMENTS, SLANTED_PAIRS) or scene_from_table[0, 0] != 1
        freedom = Freedom.AFFINE if slanted else Freedom.SIMILARITY
        return Hypotheses(views[order], scene_from_table @ poses[order], anchors[queries[order]], freedom)


def _unexplained(search: Search, probes: np.ndarray) -> np.ndarray:
    return search.explained(probes.reshape(-1, 2)).reshape(probes.shape[:2]).sum(1) < 2
