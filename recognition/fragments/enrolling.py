"""Fill the shelves from the catalogue's outlines."""

from collections.abc import Sequence

import numpy as np

from recognition.artefacts import Artefact
from recognition.fragments.constellations import describe_pairs, find_spots
from recognition.fragments.cutting import SPAN, cut_fragments
from recognition.fragments.describing import describe
from recognition.fragments.landmarks import describe_landmark_pairs, find_corners, spots_as_landmarks
from recognition.fragments.shelves import Shelf
from recognition.fragments.sweeps import sweep, unserved
from recognition.outlines import Outline, Part, numbered_views
from recognition.proposing import Training

SHELVES = ("fragments", "slanted", "sweeps", "landmarks", "pairs", "slanted-pairs")
FRAGMENTS, SLANTED_FRAGMENTS, SWEEPS, LANDMARKS, PAIRS, SLANTED_PAIRS = SHELVES
STEPS_ACROSS = 256
# From a 96th to a quarter of the part's width, twice an octave, so that a scene needs only one an octave.
WINDOWS = STEPS_ACROSS / 96 * np.sqrt(2) ** np.arange(10)
SHORTEST = STEPS_ACROSS / 5  # a shorter fragment says too little about where the rest of the part lies
# Any two sides are an affine image of any other two.
FEWEST_SLANTED_SPANS = 3
SWEEP_LENGTHS, SWEEP_STRIDE = 0.55 * STEPS_ACROSS * 1.1 ** np.arange(11), 0.06
CORNER_WINDOW, MOST_CORNERS, MOST_HOLES = STEPS_ACROSS / 45, 14, 4
MOST_SPOTS = 64  # a perforated plate is found by its largest holes
Entries = tuple[np.ndarray, np.ndarray]


def enrol(parts: Sequence[Part], training: Training) -> Artefact:
    views = numbered_views(parts)
    entries = []
    for number, (_, outline) in enumerate(views):
        if number % 100 == 0:
            training.progress("fragments", 0.6 * number / len(views))
        entries.append(_entries(outline))
    arrays: dict[str, np.ndarray] = {}
    for done, name in enumerate(SHELVES):
        training.progress("trees", 0.6 + 0.4 * done / len(SHELVES))
        descriptors, frames = zip(*(entry[name] for entry in entries), strict=True)
        numbers = np.repeat(np.arange(len(views)), [len(rows) for rows in frames])
        arrays |= Shelf.build(np.concatenate(descriptors), np.concatenate(frames), numbers).to_arrays(name)
    return Artefact(arrays, {"entries": {name: sum(len(entry[name][0]) for entry in entries) for name in SHELVES}})


def _entries(outline: Outline) -> dict[str, Entries]:
    points, starts = outline.packed
    closed, step = np.ones(len(outline.rings), bool), outline.diameter / STEPS_ACROSS
    sums, extents, fragments = cut_fragments(points, starts, closed, step, WINDOWS, SHORTEST)
    sweeps = sweep(sums, extents, closed, SWEEP_LENGTHS, SWEEP_STRIDE)
    spots = find_spots(points, starts, closed, step)
    spots = spots[np.argsort(-spots[:, 2], kind="stable")[:MOST_SPOTS]]
    corners, measures = find_corners(sums, extents, closed, CORNER_WINDOW)
    corners = corners[np.argsort(-measures[:, 1], kind="stable")[:MOST_CORNERS]]
    landmarks = np.concatenate([corners, spots_as_landmarks(spots[1 : 1 + MOST_HOLES])])
    return {
        LANDMARKS: describe_landmark_pairs(landmarks, 0.25 * outline.diameter, np.inf, False)[:2],
        FRAGMENTS: _usable(*describe(sums, fragments, False)),
        SLANTED_FRAGMENTS: _usable(*describe(sums, fragments[fragments[:, SPAN] >= FEWEST_SLANTED_SPANS], True)),
        SWEEPS: _usable(*describe(sums, sweeps[unserved(sweeps, fragments)], False)),
        PAIRS: _usable(*describe_pairs(spots, False, 1)),
        SLANTED_PAIRS: _usable(*describe_pairs(spots, True, 1)),
    }


def _usable(descriptors: np.ndarray, frames: np.ndarray, usable: np.ndarray | slice = slice(None)) -> Entries:
    return descriptors[usable], frames[usable]
