"""Fill the descriptor indexes from the catalogue's outlines."""

from collections.abc import Sequence

import numpy as np

from recognition.compiled.kernels import inner_kernel, kernel
from recognition.fragments.bars import describe_bars
from recognition.fragments.constellations import describe_pairs, find_arcs, find_spots
from recognition.fragments.cutting import cut_fragments, samples_of, sweep, unserved
from recognition.fragments.describing import describe
from recognition.fragments.descriptor_index import DescriptorIndex, Layer
from recognition.fragments.landmarks import describe_landmark_pairs, find_corners, spots_as_landmarks
from recognition.geometry.cores import Core
from recognition.geometry.outlines import Outline, Part, numbered_views
from recognition.indexing.artefacts import Artefact, Training
from recognition.indexing.deltas import by_row, plan_training

KINDS = ("fragments", "slanted", "sweeps", "landmarks", "pairs", "slanted-pairs", "bars")
FRAGMENTS, SLANTED_FRAGMENTS, SWEEPS, LANDMARKS, PAIRS, SLANTED_PAIRS, BARS = KINDS
STEPS_ACROSS = 256
# From a 96th to a quarter of the part's width, twice an octave, so that a scene needs only one an octave.
WINDOWS = STEPS_ACROSS / 96 * np.sqrt(2) ** np.arange(10)
SHORTEST = STEPS_ACROSS / 5  # a shorter fragment says too little about where the rest of the part lies
# Any two sides are an affine image of any other two.
FEWEST_SLANTED_SPANS = 3
SWEEP_LENGTHS, SWEEP_STRIDE = 0.55 * STEPS_ACROSS * 1.1 ** np.arange(11), 0.06
CORNER_WINDOW, MOST_CORNERS, MOST_HOLES, MOST_ARCS = STEPS_ACROSS / 45, 14, 4, 3
NEAREST_LANDMARKS = 0.2  # of the diameter
MOST_SPOTS = 64  # a perforated plate is found by its largest holes
# Two scales often give nearly one fragment. Its descriptors are this near, and its frames this near for their size.
SAME_DESCRIPTOR, SAME_FRAME = 0.02, 0.3
COMPARED = 48  # of the fragments that begin before it
Entries = tuple[np.ndarray, np.ndarray]


def enrol(parts: Sequence[Part], training: Training) -> Artefact:
    plan = plan_training([outline for _, outline in numbered_views(parts)], training.previous)
    placing = np.empty((len(plan.fresh), 3))
    entries: dict[str, list[Entries]] = {name: [] for name in KINDS}
    for number, outline in enumerate(plan.fresh):
        if number % 100 == 0:
            training.progress("fragments", 0.8 * number / len(plan.fresh))
        placing[number], own = entries_of(outline)
        for name, some in own.items():
            kept = slice(0 if outline.is_pattern else None)  # a pattern's box is no edge of anything
            entries[name].append(_usable(*some, kept))
    arrays = {"placing": placing}
    for done, name in enumerate(KINDS if plan.fresh else ()):
        training.progress("trees", 0.8 + 0.2 * done / len(KINDS))
        descriptors, frames = zip(*entries.pop(name), strict=True)
        rows = np.repeat(plan.first_row + np.arange(len(frames), dtype=np.int32), list(map(len, frames)))
        arrays |= Layer.build(np.concatenate(descriptors), np.concatenate(frames), rows).to_arrays(name)
    return plan.artefact(arrays, {})


def open_indexes(artefact: Artefact) -> dict[str, DescriptorIndex]:
    placing, rows = by_row(artefact, "placing"), artefact.arrays["rows"]
    views = np.full(len(placing), -1, np.int32)
    views[rows] = np.arange(len(rows))
    filled = [layer.arrays for layer in artefact.layers if len(layer.arrays["placing"])]
    return {
        name: DescriptorIndex.of([Layer.from_arrays(arrays, name) for arrays in filled], views, placing)
        for name in KINDS
    }


def entries_of(outline: Outline) -> tuple[tuple[float, ...], dict[str, Entries]]:
    """The origin and unit length of its frames, and its entries for each index."""
    core = Core.of(outline)
    points, starts, closed = core.curves if core else (*outline.packed, np.ones(len(outline.rings), bool))
    origin, diameter = (points.min(0) + points.max(0)) / 2, (core or outline).diameter
    rim = np.ascontiguousarray((core.outline if core else outline).rings[0], float)
    return (*origin, diameter), _entries((points - origin) / diameter, starts, closed, (rim - origin) / diameter)


def _entries(points: np.ndarray, starts: np.ndarray, closed: np.ndarray, rim: np.ndarray) -> dict[str, Entries]:
    """For the packed curves of an outline whose diameter is 1. Zones leave curves open, but `rim` is a whole ring."""
    step, whole_rim = 1 / STEPS_ACROSS, (rim, np.array([0, len(rim)]), np.ones(1, bool))
    sums, extents, fragments = cut_fragments(points, starts, closed, step, WINDOWS, SHORTEST)
    sweeps = sweep(sums, extents, closed, SWEEP_LENGTHS, SWEEP_STRIDE)
    spots = find_spots(points, starts, closed, step)
    if not closed[0]:
        spots = np.concatenate([find_spots(*whole_rim, step), spots])
    spots = spots[np.argsort(-spots["radius"], kind="stable")[:MOST_SPOTS]]
    corners = find_corners(sums, extents, closed, CORNER_WINDOW)
    corners = corners[np.argsort(-corners["straight"], kind="stable")[:MOST_CORNERS]]
    arcs = find_arcs(samples_of(sums), extents[: 1 + np.count_nonzero(~closed)], closed, step)
    arcs = arcs[np.argsort(-arcs["radius"], kind="stable")[:MOST_ARCS]]
    landmarks = np.concatenate([corners, spots_as_landmarks(np.concatenate([spots[1 : 1 + MOST_HOLES], arcs]))])
    if not closed.all():  # a scene shows arcs of a disc that has a tail
        spots = np.concatenate([spots, arcs])
    far_enough = np.triu(np.abs(landmarks["place"][:, None] - landmarks["place"]) > NEAREST_LANDMARKS)
    return {
        LANDMARKS: describe_landmark_pairs(landmarks, *np.divmod(np.flatnonzero(far_enough), len(far_enough)), False),
        FRAGMENTS: _distinct(sums, fragments, False),
        SLANTED_FRAGMENTS: _distinct(sums, fragments[fragments["spans"] >= FEWEST_SLANTED_SPANS], True),
        SWEEPS: _distinct(sums, sweeps[unserved(sweeps, fragments)], False),
        PAIRS: _usable(*describe_pairs(spots, False, 1)),
        SLANTED_PAIRS: _usable(*describe_pairs(spots, True, 1)),
        BARS: describe_bars(*whole_rim, step, 1),
    }


def _distinct(sums: np.ndarray, fragments: np.ndarray, affine: bool) -> Entries:
    descriptors, frames = _usable(*describe(sums, fragments[fragments["begin"].argsort(kind="stable")], affine))
    return _usable(descriptors, frames, _are_new(descriptors, frames.reshape(-1, 6)))


@kernel
def _are_new(descriptors: np.ndarray, frames: np.ndarray) -> np.ndarray:
    new = np.ones(len(frames), np.bool_)
    for row in range(len(frames)):
        size = (frames[row, 0] ** 2 + frames[row, 1] ** 2 + frames[row, 3] ** 2 + frames[row, 4] ** 2) / 2
        for other in range(max(row - COMPARED, 0), row):
            if new[other] and _square(descriptors, row, other) < SAME_DESCRIPTOR**2:
                new[row] &= _square(frames, row, other) > SAME_FRAME**2 * size
    return new


@inner_kernel
def _square(rows: np.ndarray, one: int, other: int) -> float:
    """Of the distance between two rows."""
    square = np.float32(0)
    for term in range(rows.shape[1]):
        square += (rows[one, term] - rows[other, term]) ** 2
    return float(square)


def _usable(descriptors: np.ndarray, frames: np.ndarray, usable: np.ndarray | slice = slice(None)) -> Entries:
    return descriptors[usable], frames[usable]
