"""Which piece is which: pair sightings with tracks."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from recognition.geometry.transforms import fit_similarities, project
from recognition.tracking.sightings import Sighting, centre_of, radius_of, turn_between
from recognition.tracking.tracks import CLEAR, SHOWN_HIDDEN, Track

# Distances are in radii of the piece.
EXACTLY, UNTOUCHED, SAME_PLACE, NEARBY, FURTHEST_DRIFT = 0.05, 0.15, 0.3, 0.6, 1.5
ALIKE_IN_SIZE = 1.35
SAME_TURN = 15  # degrees
SAME_RIM = 0.92  # the share of their joint area that two hulls have in common
RIM_SLACK = 6.0  # pixels, by which two readings of a small piece may differ
MOVED_WITHIN, MOVED_UP_TO = 1.0, 3.0  # seconds and radii: a piece that was lost and one that then appears are one
LONGEST_COVER = 10.0  # seconds for which the flow may follow something that lies over the table
_SPOTS = np.array([[0.7, 0], [-0.7, 0], [0, 0.7], [0, -0.7]])


def pair_up(tracks: Sequence[Track], sightings: Sequence[Sighting], epoch: int) -> dict[Sighting, Track]:
    """The closest pairs first, but a lead comes after all that have been accepted."""
    if not tracks:
        return {}
    places, pairs = (
        np.array([[centre_of(pose) for pose in (each.pose, each.resting, each.sighting.pose)] for each in tracks]),
        [],
    )
    for sighting in sightings:
        distances = np.abs(places - centre_of(sighting.pose)).min(1) / radius_of(sighting.pose)
        for track in (tracks[row] for row in np.flatnonzero(distances < FURTHEST_DRIFT).tolist()):
            cost = min(_cost(track, pose, sighting, track.epoch < epoch) for pose in track.poses())
            if cost < math.inf and not _is_replaced(track, sighting):
                pairs.append(((not sighting.accepted, not track.best_weight, cost), sighting, track))
    paired: dict[Sighting, Track] = {}
    for _, sighting, track in sorted(pairs, key=lambda pair: pair[0]):
        if sighting not in paired and track not in paired.values():
            paired[sighting] = track
    return paired


def _cost(track: Track, pose: np.ndarray, sighting: Sighting, table_lost: bool) -> float:
    radius = radius_of(sighting.pose)
    distance = abs(centre_of(pose) - centre_of(sighting.pose)) / radius
    if pose[2, 2] <= 0 or ratio_of(radius_of(pose), radius) > ALIKE_IN_SIZE:
        return math.inf
    named = not set(track.names).isdisjoint(sighting.names)
    alike = named and (sighting.view != track.sighting.view or _same_turn(pose, sighting))
    if pose is track.sighting.pose and pose is not track.pose:
        # On a belt the next piece may come to that very place, and then its own track comes first.
        return (
            FURTHEST_DRIFT if alike and distance < EXACTLY and sighting.time - track.seen < LONGEST_COVER else math.inf
        )
    if sighting.time - track.missing_since > SHOWN_HIDDEN:  # it may have been taken away, and another put there
        reach = min(UNTOUCHED + track.doubt / radius, SAME_PLACE) * alike
    elif not sighting.accepted:
        reach = SAME_PLACE * named
    else:
        reach = NEARBY + track.doubt / radius if alike else SAME_PLACE * (named or not table_lost)
    return distance + (not alike) * SAME_PLACE + (not named) * SAME_PLACE if distance < reach else math.inf


def has_stayed(track: Track, sighting: Sighting) -> bool:
    """Whether a piece that was hidden lies in the frame just where it did, although the table seemed to move."""
    centre, radius = centre_of(sighting.pose), radius_of(sighting.pose)
    from_before, from_expected = (
        abs(centre_of(pose) - centre) / radius for pose in (track.sighting.pose, track.resting)
    )
    return track.covered and from_before < EXACTLY and from_expected > NEARBY


def _is_replaced(track: Track, sighting: Sighting) -> bool:
    """Another name in its place is a second opinion, unless the piece was clearly seen and a hand has come between."""
    if not (track.disturbed and track.best_weight > CLEAR) or not set(track.names).isdisjoint(sighting.names):
        return False
    former = track.sighting
    rim = project(track.resting @ np.linalg.inv(former.pose), former.detection.outline.rings[0])
    hulls = [cv2.convexHull(each.astype(np.float32)) for each in (rim, sighting.detection.outline.rings[0])]
    shared = cv2.intersectConvexConvex(hulls[0], hulls[1])[0]
    return shared < min(SAME_RIM, 1 - RIM_SLACK / radius_of(sighting.pose)) * (
        sum(map(cv2.contourArea, hulls)) - shared
    )


def ratio_of(one: float, other: float) -> float:
    return max(one, other) / max(min(one, other), 1e-9)


def _same_turn(pose: np.ndarray, sighting: Sighting) -> bool:
    detection = sighting.detection
    return not detection.angle_known or turn_between(pose, sighting.pose, detection.symmetry) < SAME_TURN


def drift_of(poses: Sequence[tuple[np.ndarray, np.ndarray]]) -> np.ndarray | None:
    """The motion that takes pieces from where they were expected to where they were seen, if they agree on one."""
    if len(poses) < 2:
        return None
    # A symmetric part may have been read at another turn, and then only its centre tells.
    turns_agree = np.array([turn_between(*pair, 1) < SAME_TURN for pair in poses])
    before, after = (
        np.array([project(pair[side], _SPOTS * agree) for pair, agree in zip(poses, turns_agree, strict=True)])
        for side in (0, 1)
    )
    radii = np.array([radius_of(seen) for _, seen in poses])

    def error(motion: np.ndarray) -> float:
        return float((np.abs(project(motion, before) - after).max((1, 2)) / radii).max())

    drift = fit_similarities(before.reshape(1, -1, 2), after.reshape(1, -1, 2))[0]
    if error(drift) > EXACTLY and turns_agree.sum() > 1:
        free = cv2.findHomography(before.reshape(-1, 2), after.reshape(-1, 2))[0]
        drift = free if free is not None and error(free) < EXACTLY else drift
    return drift if error(drift) < SAME_PLACE else None


def moved_piece(young: Track, tracks: Sequence[Track]) -> Track | None:
    """A piece that vanished from the view just before this one appeared near by, as when a hand pushes it."""
    centre, radius = centre_of(young.pose), radius_of(young.pose)
    lost = [
        (abs(centre_of(each.pose) - centre), each.id, each)
        for each in tracks
        if each.piece
        and each.names == young.names
        and each.seen < young.born <= each.missing_since + MOVED_WITHIN < math.inf
    ]
    return min(lost)[2] if lost and min(lost)[0] < MOVED_UP_TO * radius else None
