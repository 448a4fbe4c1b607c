"""Propose poses from the scene's curves: the most telling evidence first, and only what is not yet explained.

Each step has an allowance in proportion to the image, and goes past it only while it keeps finding parts.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from recognition.compiled.threads import meanwhile, shared_out
from recognition.fragments import enrolling
from recognition.fragments.bars import describe_bars
from recognition.fragments.constellations import find_arcs, find_spots, spot_queries
from recognition.fragments.cutting import EXTENT
from recognition.fragments.describing import fragment_queries
from recognition.fragments.descriptor_index import DescriptorIndex, look_up, place_hits, rank_hits
from recognition.fragments.enrolling import BARS, FRAGMENTS, LANDMARKS, PAIRS, SLANTED_FRAGMENTS, SLANTED_PAIRS, SWEEPS
from recognition.fragments.landmarks import describe_landmark_pairs, pair_odds
from recognition.fragments.readings import STEP, Reading
from recognition.geometry.outlines import Part
from recognition.geometry.transforms import PoseKind
from recognition.indexing.artefacts import Artefact, Training
from recognition.proposing import Hypotheses, Search
from recognition.tracing.polylines import Curves
from recognition.tracing.scenes import TracedScene

CURVE_POINTS, FIRST_CURVE_POINTS = 42_000, 9000  # for each megapixel, as are the next
FIRST_FRAGMENTS, MOST_FRAGMENTS, MOST_SWEEPS = 160, 4000, 400
FIRST_BATCH, FEWEST_HYPOTHESES = 48, 300
NEIGHBOURS = 5
RADIUS = {
    FRAGMENTS: 0.1,
    SLANTED_FRAGMENTS: 0.1,
    SWEEPS: 0.06,
    LANDMARKS: 0.04,
    PAIRS: 0.03,
    SLANTED_PAIRS: 0.03,
    BARS: 0.06,
}
MOST_CORNERS, LANDMARK_PAIRS, NEAREST_LANDMARKS = 72, 12, 35.0  # the pairs are for each landmark
# With fewer pieces of edge, or fewer curves left unexplained, the ground is plain and one kind of curve is enough.
BUSY_PIECES, BUSY_CURVES = 300, 40
CROWDED = 8  # so many finds among the most relevant curves suggest more among the next
OVERWHELMING = 1.5  # with so many times the allowance of plain outlines left unread, parts may well be among them
_UNTURNED = np.eye(3)


class FragmentProposer:
    def __init__(self, artefact: Artefact) -> None:
        self._indexes = enrolling.open_indexes(artefact)

    @staticmethod
    def train(parts: Sequence[Part], training: Training) -> Artefact:
        return enrolling.enrol(parts, training)

    def propose(self, scene: TracedScene, search: Search) -> Iterator[Hypotheses]:
        return _Proposals(self._indexes, scene, search).all()


class _Proposals:
    def __init__(self, indexes: Mapping[str, DescriptorIndex], scene: TracedScene, search: Search) -> None:
        self._indexes, self._scene, self._search = indexes, scene, search
        self._share = max(scene.megapixels, 0.5) * scene.attention * search.effort  # of the allowances

    def all(self) -> Iterator[Hypotheses]:
        scene, search, points = self._scene, self._search, int(CURVE_POINTS * self._share)
        area = max(self._share / 2, 1)
        busy = len(scene.pieces.starts) > BUSY_PIECES * area
        other_curves = meanwhile(self._other_curves) if busy else self._other_curves
        if not search.found:
            first = Reading(scene, scene.curves.first(int(FIRST_CURVE_POINTS * self._share)))
            yield from self._from_fragments(first, first.fragments, FIRST_FRAGMENTS, (FRAGMENTS, SLANTED_FRAGMENTS))
        while True:
            found, unread = search.found, self._unexplained(scene.curves)
            curves = unread.first(points)
            # A round part has no fragments, so one with corners may have been taken for it.
            yield from self._from_constellations(self._unexplained(scene.curves, flawlessly=True).first(points))
            if len(curves) > BUSY_CURVES * area:
                for others in other_curves():
                    curves = curves.joined(others.first(points // 3))
            if len(curves) > BUSY_CURVES or search.found > found:
                curves = self._unexplained(curves)
            yield from self._from_what_is_left(curves)
            if search.found < found + CROWDED:
                break
            points *= 2
        search.cut_short |= len(unread.points) > OVERWHELMING * CURVE_POINTS * max(scene.megapixels, 1)

    def _other_curves(self) -> list[Curves]:
        scene = self._scene
        return [scene.smooth_curves, scene.borders] if self._search.effort >= 1 else [scene.smooth_curves]

    def _from_what_is_left(self, curves: Curves) -> Iterator[Hypotheses]:
        scene, search = self._scene, self._search
        found, reading = search.found, Reading(scene, curves, search.table_from_scene())
        indexes = (FRAGMENTS,) if found else (FRAGMENTS, SLANTED_FRAGMENTS)
        yield from self._from_fragments(reading, reading.fragments, MOST_FRAGMENTS, indexes)
        if search.found > found:
            outdated = self._is_outdated(reading)
            reading = Reading(scene, self._unexplained(curves), search.table_from_scene())
            if outdated:
                yield from self._from_fragments(reading, reading.fragments, MOST_FRAGMENTS, (FRAGMENTS,))
        yield from self._from_bars(self._unexplained(curves))
        yield from self._from_fragments(reading, reading.sweeps(), MOST_SWEEPS, (SWEEPS,))
        yield from self._from_landmarks(reading)

    def _unexplained(self, curves: Curves, flawlessly: bool = False) -> Curves:
        return curves.without(self._search.explained(curves.points, flawlessly)) if self._search.found else curves

    def _may_be_slanted(self) -> bool:
        return not self._search.found or self._search.table_from_scene() is not None

    def _is_outdated(self, reading: Reading) -> bool:
        """Whether the table has turned out to be slanted since."""
        return not reading.rectified and self._search.table_from_scene() is not None

    def _from_fragments(
        self, reading: Reading, fragments: np.ndarray, allowance: int, indexes: tuple[str, ...]
    ) -> Iterator[Hypotheses]:
        fragments, odds, probes = reading.ranked(fragments, int(allowance * self._share))
        done, size = 0, max(FIRST_BATCH, allowance // 8)
        while done < len(fragments) and not (done > FIRST_BATCH and self._is_outdated(reading)):
            batch = slice(done, done + size)
            for name in indexes:
                if name == SLANTED_FRAGMENTS and not self._may_be_slanted():
                    continue
                explained = self._search.explained(probes[batch].reshape(-1, 2))
                fewest_spans = enrolling.FEWEST_SLANTED_SPANS * (name == SLANTED_FRAGMENTS)
                queries = fragment_queries(reading.sums, fragments[batch], odds[batch], explained, fewest_spans)
                yield from self._hits(name, *queries, FEWEST_HYPOTHESES + size // 2, reading.scene_from_table)
            done, size = done + size, 3 * size

    def _from_constellations(self, curves: Curves) -> Iterator[Hypotheses]:
        spots = find_spots(curves.points, curves.starts, curves.closed, STEP)
        extents = np.empty(len(curves), EXTENT)
        extents["first"], extents["count"] = curves.starts[:-1], np.diff(curves.starts)
        arcs = find_arcs(curves.points, extents, np.zeros(len(curves), bool), 1.0)
        yield from self._hits(PAIRS, *spot_queries(np.concatenate([spots, arcs]), False), 2 * FEWEST_HYPOTHESES)
        if len(spots) and self._may_be_slanted():
            yield from self._hits(SLANTED_PAIRS, *spot_queries(spots, True), 2 * FEWEST_HYPOTHESES)

    def _from_bars(self, curves: Curves) -> Iterator[Hypotheses]:
        descriptors, frames = describe_bars(curves.points, curves.starts, curves.closed, STEP, 4)
        odds = np.log(np.hypot(*frames[:, :, 0].T), dtype=float)
        yield from self._hits(BARS, descriptors, frames, odds, FEWEST_HYPOTHESES)

    def _from_landmarks(self, reading: Reading) -> Iterator[Hypotheses]:
        landmarks, probes, own_odds = reading.landmarks(int(MOST_CORNERS * self._share**0.5))
        odds = pair_odds(self._scene.channels, probes, 0.2 * own_odds, NEAREST_LANDMARKS).ravel()
        likeliest = np.argsort(-odds)[: LANDMARK_PAIRS * len(landmarks)]
        likeliest = likeliest[odds[likeliest] > -np.inf]
        descriptors, frames = describe_landmark_pairs(landmarks, *np.divmod(likeliest, max(len(landmarks), 1)), True)
        queries = descriptors, frames, odds[likeliest].repeat(4)
        yield from self._hits(LANDMARKS, *queries, 12 * FEWEST_HYPOTHESES, reading.scene_from_table)

    def _hits(
        self,
        name: str,
        descriptors: np.ndarray,
        frames: np.ndarray,
        odds: np.ndarray,
        size: int,
        scene_from_table: np.ndarray | None = None,
    ) -> Iterator[Hypotheses]:
        """The likeliest hits in one index, `size` at a time, given each query's log odds of lying on a part."""
        if not len(descriptors):
            return
        forms = 1 if name in (PAIRS, SLANTED_PAIRS, LANDMARKS, BARS) else 4
        most = 2 * NEIGHBOURS if name == LANDMARKS else NEIGHBOURS

        def hits_of(rows: slice) -> tuple[np.ndarray, ...]:
            views, poses, queries, distances = look_up(
                self._indexes[name], descriptors[rows], frames[rows], forms, RADIUS[name], most
            )
            return views, poses, queries + rows.start, distances

        views, poses, queries, distances = shared_out(hits_of, len(descriptors))
        waiting = rank_hits(queries, distances, odds, RADIUS[name], most).argsort()
        kind = PoseKind.AFFINE if name in (SLANTED_FRAGMENTS, SLANTED_PAIRS) else PoseKind.SIMILARITY
        plane = _UNTURNED if scene_from_table is None else scene_from_table
        found = first_found = self._search.found
        while len(waiting):
            batch, waiting = waiting[:size], waiting[size:]
            yield Hypotheses(*place_hits(batch, views, poses, queries, frames, plane), kind)
            if self._search.found == found and found < first_found + CROWDED:
                break
            found, size = self._search.found, 2 * size
