"""Know pieces again by how they lie to each other, once the table's motion was lost or has drifted far."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from recognition.geometry.transforms import project, similarity
from recognition.tracking.identities import ALIKE_IN_SIZE, NEARBY, SAME_TURN, drift_of, ratio_of
from recognition.tracking.sightings import centre_of, radius_of, turn_between
from recognition.tracking.tracks import Track

MOST_PAIRS, MOST_TRIES = 200, 40  # of pieces that may be the same, and of motions that two such pairs give
# A contrario: so good a fit must be expected less often than this among pieces that are all different.
MOST_FALSE_ALARMS = 0.005
ROOM = 4.0  # a piece has so many times the area of its circle to itself
LEAST_ERROR = 0.02  # of a size, a turn or a place, as a share of its range. A smaller one is luck


class Reunion(NamedTuple):
    motion: np.ndarray  # lays the old pieces on the new
    same: dict[Track, Track]  # for each new one


def known_again(young: Sequence[Track], adrift: Mapping[Track, float]) -> Reunion | None:
    """`adrift` gives the pixels by which each old piece may be off. It takes two, since any is like all of its part."""
    pairs = [
        (new, old)
        for old in sorted(adrift, key=lambda track: -track.seen)
        for new in young
        if old.seen < new.born
        and old.names[0] in new.names
        and abs(centre_of(old.pose) - centre_of(new.pose)) < adrift[old]
    ][:MOST_PAIRS]
    if len(pairs) < 2:
        return None
    after, before = (np.array([centre_of(pair[side].pose) for pair in pairs]) for side in (0, 1))
    new_radii, old_radii = (np.array([radius_of(pair[side].pose) for pair in pairs]) for side in (0, 1))
    own_turns = np.array([_turn_of(new, old) for new, old in pairs])

    def laid_by(motion: np.ndarray) -> dict[Track, Track]:
        places = project(motion, before.view(float).reshape(-1, 2)) @ (1, 1j)
        close = (pairs[row] for row in np.flatnonzero(np.abs(places - after) < NEARBY * new_radii).tolist())
        by_old = {old: new for new, old in close if _lies_as(motion @ old.pose, old, new)}
        return {new: old for old, new in by_old.items()}

    # Each two pairs give a similarity, as a complex factor. It must also take their pieces' sizes and turns along.
    with np.errstate(divide="ignore", invalid="ignore"):
        factors = (after - after[:, None]) / (before - before[:, None])
        fitting = np.abs(np.log(np.abs(factors) * old_radii / new_radii)) < math.log(ALIKE_IN_SIZE)
        fitting &= ~(np.abs(np.angle(factors * own_turns.conj(), deg=True)) > SAME_TURN)
    ones, others = np.nonzero(np.triu(fitting & fitting.T))
    shifts = after[ones] - (turns := factors[ones, others]) * before[ones]
    support = (np.abs(turns[:, None] * before + shifts[:, None] - after) < NEARBY * new_radii).sum(1)
    trials = np.count_nonzero(np.isfinite(factors) & (factors != 0)) / 2
    best, least = None, MOST_FALSE_ALARMS
    for row in np.argsort(-support, kind="stable")[:MOST_TRIES].tolist():
        motion = similarity(abs(turns[row]), np.angle(turns[row], deg=True), (shifts[row].real, shifts[row].imag))
        if len(same := laid_by(motion)) > 1 and (alarms := trials * _chance(motion, same)) < least:
            best, least = Reunion(motion, same), alarms
    if best is None:
        return None
    rest = drift_of([(best.motion @ old.pose, new.pose) for new, old in best.same.items()])
    return best if rest is None else Reunion(rest @ best.motion, best.same | _others(laid_by(rest @ best.motion), best))


def _others(same: dict[Track, Track], known: Reunion) -> dict[Track, Track]:
    return {new: old for new, old in same.items() if new not in known.same and old not in known.same.values()}


def _symmetry(old: Track, new: Track) -> int:
    """0 if their turns cannot be compared."""
    told = old.sighting.view == new.sighting.view and all(each.sighting.detection.angle_known for each in (old, new))
    return new.sighting.detection.symmetry * told


def _turn_of(new: Track, old: Track) -> complex:
    """From the old to the new, or NaN if more than one would do."""
    if _symmetry(old, new) != 1:
        return complex(math.nan)
    first, second = (project(each.pose, np.array([[-0.5, 0], [0.5, 0]])) @ (1, 1j) @ (-1, 1) for each in (old, new))
    return complex(second / first)


def _lies_as(pose: np.ndarray, old: Track, new: Track) -> bool:
    alike = ratio_of(radius_of(pose), radius_of(new.pose)) < ALIKE_IN_SIZE
    return alike and turn_between(pose, new.pose, _symmetry(old, new)) < SAME_TURN


def _chance(motion: np.ndarray, same: Mapping[Track, Track]) -> float:
    """That other pieces would fit so well. Two places are spent on the motion, and all sizes change together."""
    sizes, turns, places = [], [], []
    for new, old in same.items():
        pose, symmetry, radius = motion @ old.pose, _symmetry(old, new), radius_of(new.pose)
        sizes.append(max(math.log(ratio_of(radius_of(pose), radius)), LEAST_ERROR))
        turns.append(max(turn_between(pose, new.pose, symmetry) * symmetry / 180, LEAST_ERROR) if symmetry else 1)
        places.append(max(abs(centre_of(pose) - centre_of(new.pose)) / radius, LEAST_ERROR) ** 2 / ROOM)
    return max(sizes) * math.prod(turns) * math.prod(sorted(places)[2:])
