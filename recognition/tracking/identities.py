"""Which piece is which: pair sightings with tracks, and know pieces again by how they lie to each other."""

import math
from collections.abc import Sequence

import numpy as np

from recognition.geometry.transforms import fit_similarities, project
from recognition.tracking.tracks import CLEAR, Sighting, Track, centre_of, radius_of, turn_between

# Distances are in radii of the piece.
SAME_PLACE, NEARBY, FURTHEST_DRIFT = 0.3, 0.6, 1.5
SAME_SIZE, ALIKE_IN_SIZE = 1.15, 1.35
SAME_TURN = 15  # degrees
MOVED_WITHIN, MOVED_UP_TO = 1.0, 3.0  # seconds and radii: a piece that was lost and one that then appears are one
MOST_TRIES = 200  # poses of the table


def pair_up(tracks: Sequence[Track], sightings: Sequence[Sighting]) -> dict[Sighting, Track]:
    """The closest pairs first."""
    if not tracks or not sightings:
        return {}
    places = np.array([[centre_of(each.pose), centre_of(each.resting)] for each in tracks])
    pairs = []
    for sighting in sightings:
        distances = np.abs(places - centre_of(sighting.pose)).min(1) / radius_of(sighting.pose)
        near = (tracks[row] for row in np.flatnonzero(distances < FURTHEST_DRIFT).tolist())
        pairs += [
            (min(_cost(each, pose, sighting) for pose in (each.pose, each.resting)), sighting, each) for each in near
        ]
    paired: dict[Sighting, Track] = {}
    for cost, sighting, track in sorted(pairs, key=lambda pair: pair[0]):
        if cost < math.inf and sighting not in paired and track not in paired.values():
            paired[sighting] = track
    return paired


def _cost(track: Track, pose: np.ndarray, sighting: Sighting) -> float:
    radius = radius_of(sighting.pose)
    distance, sizes = abs(centre_of(pose) - centre_of(sighting.pose)) / radius, _ratio(radius_of(pose), radius)
    if pose[2, 2] <= 0 or sizes > ALIKE_IN_SIZE:
        return math.inf
    if not set(track.names).isdisjoint(sighting.names):
        alike = sighting.view != track.sighting.view or _same_turn(pose, sighting)
        reach = min(NEARBY + track.doubt / radius, FURTHEST_DRIFT) if alike else SAME_PLACE
        return distance + (not alike) * SAME_PLACE if distance < reach else math.inf
    # Another name in its place is a second opinion, unless both views are clear and a hand may have come between.
    replaced = track.misses and min(track.best_weight, sighting.weight) > CLEAR
    return distance + NEARBY if distance < SAME_PLACE and not replaced else math.inf


def _ratio(one: float, other: float) -> float:
    return max(one, other) / max(min(one, other), 1e-9)


def _same_turn(pose: np.ndarray, sighting: Sighting) -> bool:
    detection = sighting.detection
    return not detection.angle_known or turn_between(pose, sighting.pose, detection.symmetry) < SAME_TURN


def drift_of(pairs: Sequence[tuple[np.ndarray, Sighting]]) -> np.ndarray:
    """The similarity that takes the poses at which pieces were expected to those at which they were seen."""
    spots = np.array([[0.7, 0], [-0.7, 0], [0, 0.7], [0, -0.7]])
    before, after = [], []
    for pose, sighting in pairs:
        own = spots if turn_between(pose, sighting.pose, 1) < SAME_TURN else np.zeros((4, 2))
        before.append(project(pose, own))
        after.append(project(sighting.pose, own))
    source, target = np.concatenate(before), np.concatenate(after)
    if not np.ptp(source, axis=0).any():
        source, target = (np.concatenate([each[:1], each[:1] + 1]) for each in (source, target))
    return fit_similarities(source[None], target[None])[0]


def moved_piece(young: Track, tracks: Sequence[Track]) -> Track | None:
    """A piece that vanished from the view just before this one appeared near by, as when a hand pushes it."""
    centre, radius = centre_of(young.pose), radius_of(young.pose)
    lost = [
        (abs(centre_of(each.pose) - centre), each.id, each)
        for each in tracks
        if each.piece and each.misses and 0 < young.born - each.seen <= MOVED_WITHIN and each.names == young.names
    ]
    return min(lost)[2] if lost and min(lost)[0] < MOVED_UP_TO * radius else None


def known_again(young: Sequence[Track], adrift: Sequence[Track]) -> tuple[np.ndarray, dict[Track, Track]] | None:
    """The motion that lays pieces whose place was lost on some that have appeared since, and which are which.

    One piece is like any other of its part, so it takes two that lie to each other as they did.
    """
    pairs = [
        (new, old)
        for new in young
        for old in adrift
        if old.seen < new.born
        and old.sighting.view == new.sighting.view
        and abs(centre_of(old.pose) - centre_of(new.pose)) < old.doubt
    ]
    best: tuple[np.ndarray, dict[Track, Track]] | None = None
    if len({new for new, _ in pairs}) < 2:
        return None
    before, after = (np.array([centre_of(pair[side].pose) for pair in pairs]) for side in (1, 0))
    radii = np.array([radius_of(new.pose) for new, _ in pairs])
    tries = [
        (one, other)
        for one in range(len(pairs))
        for other in range(one)
        if _may_be_neighbours(pairs[one], pairs[other])
    ]
    for one, other in tries[:MOST_TRIES]:
        turn = (after[one] - after[other]) / (before[one] - before[other])
        shift = after[one] - turn * before[one]
        motion = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag], [0, 0, 1]])
        close = np.flatnonzero(np.abs(turn * before + shift - after) < NEARBY * radii)
        same = {new: old for new, old in (pairs[row] for row in close) if _lies_as(motion @ old.pose, new)}
        if len(set(same.values())) == len(same) > max(len(best[1]) if best else 1, len(young) / 2):
            best = motion, same
    return best


def _may_be_neighbours(one: tuple[Track, Track], other: tuple[Track, Track]) -> bool:
    """Whether two pieces lie as many of their radii apart as two others did."""
    if one[0] is other[0] or one[1] is other[1]:
        return False
    new, old = (
        abs(centre_of(a.pose) - centre_of(b.pose)) / (radius_of(a.pose) + radius_of(b.pose))
        for a, b in zip(one, other, strict=True)
    )
    return old > 0 and _ratio(new, old) < SAME_SIZE


def _lies_as(pose: np.ndarray, track: Track) -> bool:
    return _ratio(radius_of(pose), radius_of(track.pose)) < SAME_SIZE and _same_turn(pose, track.sighting)
