"""Which photos are worth matching, so that the work grows with their number and not with its square.

This is geometric hashing. A piece and two of its neighbours give a descriptor that does not depend on the camera.
Each descriptor votes for its nearest in the other photos, and the votes of a real overlap pile up on a few pieces.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from zlib import crc32

import numpy as np

from recognition.orders.layouts import Layout, as_complex, as_points

NEIGHBOURS = 5
MATCHES = 8  # that each descriptor votes for
LONGEST = 12  # shortlist. In a grid of photos, each has eight neighbours
NOISE = 0.01  # between two descriptors of the same pieces
FAR = 0.2  # and between two that say nothing for each other
ORDERS = np.array([3, 4])  # of the moments; a piece's frame makes the lower ones vanish
TURN_WEIGHT = 0.4
FEW_PIECES = 4  # more make a sure match, even if they are round
SAME_VIEW = 0.1  # of the frame


def likely_partners(layouts: Mapping[int, Layout]) -> dict[int, list[int]]:
    """For each photo, others that it may overlap, the likeliest first."""
    described = {number: _triplets(layout) for number, layout in layouts.items() if layout.neighbours.size}
    if len(described) <= 3:
        return {one: [other for other in described if other != one] for one in described}
    from scipy.spatial import KDTree

    starts = np.cumsum([0, *(len(layouts[number].every) for number in described)])
    photo_of = np.repeat(list(described), np.diff(starts))
    pieces = np.concatenate([own + start for (own, _), start in zip(described.values(), starts, strict=False)])
    descriptors = np.concatenate([each for _, each in described.values()])
    distances, nearest = KDTree(descriptors).query(descriptors, MATCHES + 2, distance_upper_bound=FAR)
    nearest = np.where(distances < FAR, nearest, np.arange(len(nearest))[:, None])
    distances = np.minimum(distances, FAR)
    # A match counts by how much nearer it is than chance would have it.
    weights = np.log((distances[:, -1:] + NOISE) / (distances + NOISE)) ** 2 + 1e-6
    own, rank = np.nonzero(photo_of[pieces[:, :1]] != photo_of[pieces[nearest, 0]])
    pairs, slots = np.unique(pieces[own] * starts[-1] + pieces[nearest[own, rank]], return_inverse=True)
    votes = np.bincount(slots.ravel(), np.repeat(weights[own, rank], 3))
    scores = np.zeros((max(described) + 1,) * 2)
    np.maximum.at(scores, (photo_of[pairs // starts[-1]], photo_of[pairs % starts[-1]]), votes)
    scores += scores.T
    ranked = np.argsort(-scores, kind="stable")[:, :LONGEST].tolist()
    return {one: [other for other in ranked[one] if scores[one, other]] for one in described}


def _triplets(layout: Layout) -> tuple[np.ndarray, np.ndarray]:
    """Rows of a piece, a neighbour and another that lies further round it, or the same again; and their descriptors."""
    anchors = np.flatnonzero(layout.named)
    neighbours, offsets = layout.neighbours[anchors], layout.offsets[anchors]
    near = np.arange(offsets.shape[1]) < NEIGHBOURS
    further_round = (offsets[:, None] * offsets[:, :, None].conj()).imag > 0
    rows, first, second = np.nonzero((further_round & near & near[:, None]) | np.eye(len(near), dtype=bool))
    pieces = np.column_stack([anchors[rows], neighbours[rows, first], neighbours[rows, second]])
    onwards, back = (
        layout.to_frame(pieces.ravel(), layout.centres[np.roll(pieces, step, 1)].reshape(-1, 1)).reshape(-1, 3)
        for step in (-1, 1)
    )
    # Perspective leaves alone the geometric mean of a distance as it is measured in the frames at its two ends.
    sides = np.log(np.abs(onwards * np.roll(back, -1, 1)) + 1) / 2
    ways = np.sign(np.column_stack([onwards[:, 0], back[:, 1]])).conj()
    turns = as_points(_moments(layout)[pieces[:, :2]] * ways[..., None] ** ORDERS).reshape(len(pieces), -1)
    codes = np.array([crc32(min(each.likeness, default="").encode()) for each in layout.photo.sightings])
    return pieces, np.nan_to_num(np.column_stack([codes[pieces] @ (1, 3, 9), sides, TURN_WEIGHT * turns]))


def _moments(layout: Layout) -> np.ndarray:
    """Complex moments of each piece's area in its frame, by Green's theorem. They show which way it is turned."""
    moments = []
    for piece, sighting in enumerate(layout.photo.sightings):
        ring = layout.to_frame(np.array([piece]), as_complex(sighting.outline.rings[0]))[0] / 2
        following = np.roll(ring, -1)
        areas = (ring.conj() * following).imag
        powers = [sum(ring**k * following ** (n - k) for k in range(n + 1)) * 2 / (n + 1) / (n + 2) for n in ORDERS]
        moments.append(np.array(powers) @ areas / (areas.sum() or 1))
    return np.array(moments)


def same_views(layouts: Mapping[int, Layout]) -> Iterator[tuple[int, int]]:
    """For a photo with too few pieces for a sure match: an earlier one with the same parts in about the same place."""
    earlier: dict[object, dict[int, np.ndarray]] = defaultdict(dict)
    for number, layout in layouts.items():
        if layout.named.sum() <= FEW_PIECES:
            middle = as_points(layout.centres[layout.named]).mean(0) / layout.photo.size
            alike = earlier[tuple(sorted((part, len(pieces)) for part, pieces in layout.by_part.items()))]
            shifts = {other: float(np.abs(middle - theirs).max()) for other, theirs in alike.items()}
            if shifts and min(shifts.values()) < SAME_VIEW:
                yield min(shifts, key=shifts.__getitem__), number
            alike[number] = middle
