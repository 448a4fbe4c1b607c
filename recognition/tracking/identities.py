"""Which piece is which: pair sightings with tracks, and know pieces again by how they lie to each other."""

import math
from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from recognition.geometry.transforms import fit_similarities, project, similarity
from recognition.tracking.sightings import Sighting, centre_of, radius_of, turn_between
from recognition.tracking.tracks import CLEAR, SHOWN_HIDDEN, Track

# Distances are in radii of the piece.
UNTOUCHED, SAME_PLACE, NEARBY, FURTHEST_DRIFT = 0.15, 0.3, 0.6, 1.5
SAME_SIZE, ALIKE_IN_SIZE = 1.15, 1.35
SAME_TURN = 15  # degrees
SAME_RIM = 0.92  # the share of their joint area that two hulls have in common
MOVED_WITHIN, MOVED_UP_TO = 1.0, 3.0  # seconds and radii: a piece that was lost and one that then appears are one
MOST_PAIRS = 150  # of pieces that may be the same


def pair_up(tracks: Sequence[Track], sightings: Sequence[Sighting], time: float) -> dict[Sighting, Track]:
    """The closest pairs first, but a lead comes after all that have been accepted."""
    if not tracks:
        return {}
    places, pairs = np.array([[centre_of(each.pose), centre_of(each.resting)] for each in tracks]), []
    for sighting in sightings:
        distances = np.abs(places - centre_of(sighting.pose)).min(1) / radius_of(sighting.pose)
        for track in (tracks[row] for row in np.flatnonzero(distances < FURTHEST_DRIFT).tolist()):
            cost = min(_cost(track, pose, sighting, time) for pose in track.poses())
            if cost < math.inf and not _is_replaced(track, sighting):
                pairs.append(((not sighting.accepted, not track.best_weight, cost), sighting, track))
    paired: dict[Sighting, Track] = {}
    for _, sighting, track in sorted(pairs, key=lambda pair: pair[0]):
        if sighting not in paired and track not in paired.values():
            paired[sighting] = track
    return paired


def _cost(track: Track, pose: np.ndarray, sighting: Sighting, time: float) -> float:
    radius = radius_of(sighting.pose)
    distance = abs(centre_of(pose) - centre_of(sighting.pose)) / radius
    if pose[2, 2] <= 0 or _ratio(radius_of(pose), radius) > ALIKE_IN_SIZE:
        return math.inf
    named = not set(track.names).isdisjoint(sighting.names)
    alike = named and (sighting.view != track.sighting.view or _same_turn(pose, sighting))
    if time - track.missing_since > SHOWN_HIDDEN:  # it may have been taken away, and another put there
        reach = (UNTOUCHED + track.doubt / radius) * alike
    elif not sighting.accepted:
        reach = SAME_PLACE * named
    else:
        reach = NEARBY + track.doubt / radius if alike else SAME_PLACE
    return distance + (not alike) * SAME_PLACE + (not named) * SAME_PLACE if distance < reach else math.inf


def _is_replaced(track: Track, sighting: Sighting) -> bool:
    """Another name in its place is a second opinion, unless the piece was clearly seen and a hand has come between."""
    if not (track.disturbed and track.best_weight > CLEAR) or not set(track.names).isdisjoint(sighting.names):
        return False
    former = track.sighting
    rim = project(track.resting @ np.linalg.inv(former.pose), former.detection.outline.rings[0])
    hulls = [cv2.convexHull(each.astype(np.float32)) for each in (rim, sighting.detection.outline.rings[0])]
    shared = cv2.intersectConvexConvex(*hulls)[0]
    return shared < SAME_RIM * (sum(map(cv2.contourArea, hulls)) - shared)


def _ratio(one: float, other: float) -> float:
    return max(one, other) / max(min(one, other), 1e-9)


def _same_turn(pose: np.ndarray, sighting: Sighting) -> bool:
    detection = sighting.detection
    return not detection.angle_known or turn_between(pose, sighting.pose, detection.symmetry) < SAME_TURN


def drift_of(seen: Mapping[Track, Sighting]) -> np.ndarray | None:
    """The similarity that takes pieces from where they were expected to where they were seen, if they agree on one."""
    if len(seen) < 2:
        return None
    spots, before, after = np.array([[1, 0], [-1, 0], [0, 1], [0, -1]]), [], []
    for track, sighting in seen.items():
        own = spots * (turn_between(track.resting, sighting.pose, 1) < SAME_TURN)
        before.append(project(track.resting, own))
        after.append(project(sighting.pose, own))
    drift = fit_similarities(np.concatenate(before)[None], np.concatenate(after)[None])[0]
    errors = np.abs(project(drift, np.array(before)) - after).max((1, 2))
    return drift if (errors < SAME_PLACE * np.array([radius_of(each.pose) for each in seen.values()])).all() else None


def moved_piece(young: Track, tracks: Sequence[Track]) -> Track | None:
    """A piece that vanished from the view just before this one appeared near by, as when a hand pushes it."""
    centre, radius = centre_of(young.pose), radius_of(young.pose)
    lost = [
        (abs(centre_of(each.pose) - centre), each.id, each)
        for each in tracks
        if each.piece and each.misses and 0 < young.born - each.seen <= MOVED_WITHIN and each.names == young.names
    ]
    return min(lost)[2] if lost and min(lost)[0] < MOVED_UP_TO * radius else None


def known_again(young: Sequence[Track], adrift: Mapping[Track, float]) -> tuple[np.ndarray, dict[Track, Track]] | None:
    """The motion that lays pieces that may be so many pixels adrift on some that have appeared since, and the pairs.

    One piece is like any other of its part, so it takes at least two, and most of those in view, that lie as they did.
    """
    pairs = [
        (new, old)
        for old in sorted(adrift, key=lambda track: -track.seen)
        for new in young
        if old.seen < new.born
        and old.names[0] in new.names
        and abs(centre_of(old.pose) - centre_of(new.pose)) < adrift[old]
    ][:MOST_PAIRS]
    after, before = (np.array([centre_of(pair[side].pose) for pair in pairs]) for side in (0, 1))
    new_radii, old_radii = (np.array([radius_of(pair[side].pose) for pair in pairs]) for side in (0, 1))
    with np.errstate(divide="ignore", invalid="ignore"):
        turns = (after - after[:, None]) / (before - before[:, None])
        to_scale = np.abs(np.log(np.abs(turns) * old_radii / new_radii)) < math.log(SAME_SIZE)
    best: tuple[np.ndarray, dict[Track, Track]] | None = None
    for one, other in np.argwhere(np.triu(to_scale & to_scale.T)).tolist():
        turn, least = turns[one, other], max(len(best[1]) if best else 1, len(young) / 2)
        shift = after[one] - turn * before[one]
        if len(close := np.flatnonzero(np.abs(turn * before + shift - after) < NEARBY * new_radii)) > least:
            motion = similarity(abs(turn), np.angle(turn, deg=True), (shift.real, shift.imag))
            same = {new: old for new, old in (pairs[row] for row in close.tolist()) if _lies_as(motion, old, new)}
            if len(set(same.values())) == len(same) > least:
                best = motion, same
    return best


def _lies_as(motion: np.ndarray, old: Track, new: Track) -> bool:
    pose, detection = motion @ old.pose, new.sighting.detection
    told = detection.angle_known and old.sighting.view == new.sighting.view
    turned = told and turn_between(pose, new.pose, detection.symmetry) >= SAME_TURN
    return _ratio(radius_of(pose), radius_of(new.pose)) < SAME_SIZE and not turned
