"""Matching two photos, from how their pieces lie.

Pieces whose neighbours lie alike seed a map from one photo to the other, which grows outwards piece by piece. The map
is believed if enough pieces agree with it, and few of those that it puts in both frames lack a partner.
"""

import math
from collections.abc import Callable
from functools import cached_property
from itertools import islice

import cv2
import numpy as np

from recognition.geometry.transforms import project
from recognition.orders.layouts import SHAPE_SLACK, Layout, as_complex, as_points

MOST_PAIRS = 10_000  # of like pieces, from which seeds are drawn
SEEDS_SHAPED, SEEDS_GROWN, ROUNDS = 100, 8, 12
# In a piece's frame, a place may be off by a slack and by a share of the way to the nearest pair, up to a limit.
PLACE_SLACK, DRIFT, MOST_DRIFT = 0.25, 0.12, 2.0
SIZE_SLACK = 0.15
SETTLED_PLACE, SETTLED_SIZE = 0.2, 0.05  # the same, once the map has been fitted to the pair
SEEN_IN_BOTH = 0.65  # of the pieces that lie in both frames; the rest may have been missed, or moved
STEADY_TURNS = np.exp(1j * np.radians([0, -5, 5, -10, 10, -15, 15]))  # of a camera that is moved along a table
STEADY_ZOOM = 0.25
_CROSS = np.array([1, 1j, -1, -1j])

Pairs = tuple[tuple[int, int], ...]
Seeds = tuple[np.ndarray, np.ndarray, np.ndarray]  # pieces, their partners, and the turns between their frames


def best_match(one: Layout, other: Layout, suspected: bool) -> "Match | None":
    """A sure match or, if the photos are `suspected` of overlapping, a possible one."""
    alike = one.alike(other)
    pieces, partners = np.nonzero(alike)
    if not len(pieces):
        return None
    kept = pieces % (1 + len(pieces) // MOST_PAIRS) == 0
    pieces, partners = pieces[kept], partners[kept]
    seeds = [_seeds_by_neighbours(one, other, alike, pieces, partners)]
    if suspected:
        seeds.append(_seeds_of_a_steady_camera(one, other, pieces, partners))
    matches: list[Match] = []
    for group in seeds:
        fitting = np.flatnonzero(one.misfit(group[0], group[2], other, group[1]) < SHAPE_SLACK)
        turns: dict[tuple[int, int], complex] = {}
        for piece, partner, turn in zip(*(column[fitting] for column in group), strict=True):
            turns.setdefault((piece, partner), turn)
        for (piece, partner), turn in islice(turns.items(), SEEDS_GROWN):
            if not any(match.believed and match.partner_of[piece] == partner for match in matches):
                matches.append(Match(one, other, piece, partner, turn, int(alike.sum())))
    believed = (match for match in matches if match.believed and (match.sure or (suspected and match.steady)))
    return max(believed, key=lambda match: (match.sure, match.agreements), default=None)


def _seeds_by_neighbours(
    one: Layout, other: Layout, alike: np.ndarray, pieces: np.ndarray, partners: np.ndarray
) -> Seeds:
    """Each neighbour that is as far away in both photos gives a turn. The best turn the most neighbours into place."""
    before, after = one.offsets[pieces, :, None], other.offsets[partners, None]
    comparable = alike[one.neighbours[pieces, :, None], other.neighbours[partners, None]]
    slack = PLACE_SLACK + DRIFT * np.abs(before)
    pairs, own, theirs = np.nonzero(comparable & (np.abs(np.abs(before) - np.abs(after)) < slack))
    turns = np.sign(after[pairs, 0, theirs] / before[pairs, own, 0])
    closeness = 1 - np.abs(before[pairs] * turns[:, None, None] - after[pairs]) / slack[pairs]
    best = np.argsort(-closeness.max(2, where=comparable[pairs], initial=0).sum(1), kind="stable")[:SEEDS_SHAPED]
    return pieces[pairs[best]], partners[pairs[best]], turns[best]


def _seeds_of_a_steady_camera(one: Layout, other: Layout, pieces: np.ndarray, partners: np.ndarray) -> Seeds:
    """For photos that share only their margins: like pieces that lie the same way, the slightest overlaps first."""
    shares = 1 - np.abs(as_points(other.centres[partners] - one.centres[pieces])) / one.photo.size
    steady = np.flatnonzero(np.abs(np.log(other.size[partners] / one.size[pieces])) < STEADY_ZOOM)
    best = steady[np.argsort(shares[steady].prod(1), kind="stable")][:SEEDS_SHAPED]
    misfits = [one.misfit(pieces[best], np.full(len(best), turn), other, partners[best]) for turn in STEADY_TURNS]
    return pieces[best], partners[best], STEADY_TURNS[np.round(misfits, 1).argmin(0)]


class Match:
    """A map from one photo to the other, grown from a seed, and the pieces that it pairs."""

    def __init__(self, one: Layout, other: Layout, piece: int, partner: int, turn: complex, chances: int) -> None:
        self.one, self.other, self.chances = one, other, chances
        self.partner_of, self.turns = np.full(len(one.every), -1), np.ones(len(one.every), complex)
        self.partner_of[piece], self.turns[piece] = partner, turn
        self.other_from_one: np.ndarray = np.eye(3)
        for _ in range(ROUNDS):
            if not (self._fit() and self._grow()):
                break
        offsets, linear = self._errors(self.paired, self.partner_of[self.paired])
        settled = (offsets < SETTLED_PLACE) & (np.abs(np.abs(linear) - 1) < SETTLED_SIZE)
        self.settled = self.paired[settled]

    @property
    def paired(self) -> np.ndarray:
        return np.flatnonzero(self.partner_of >= 0)

    def _fit(self) -> bool:
        pieces = self.paired
        before = self.one.from_frame(pieces, _CROSS)
        after = self.other.from_frame(self.partner_of[pieces], self.turns[pieces, None] * _CROSS)
        fitted, _ = cv2.findHomography(as_points(before.ravel()), as_points(after.ravel()))
        if fitted is None or not np.linalg.det(fitted):
            return False
        self.other_from_one = fitted
        return True

    def _errors(self, pieces: np.ndarray, partners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """In the partners' frames: how far off the map puts each piece, and how it turns and scales it."""
        crosses = self.other.to_frame(partners, _mapped(self.other_from_one, self.one.from_frame(pieces, _CROSS)))
        return np.abs(crosses.mean(1)), (crosses / _CROSS).mean(1)

    def _grow(self) -> bool:
        one, other, taken = self.one, self.other, self.partner_of[self.paired]
        self.turns[self.paired] = np.sign(self._errors(self.paired, taken)[1])
        pieces = np.flatnonzero(self.partner_of < 0)
        places = _mapped(self.other_from_one, one.centres[pieces])
        in_view = other.holds(places, -other.size.max())
        pieces, places = pieces[in_view], places[in_view]
        partners = np.abs(places[:, None] - other.centres).argmin(1)
        offsets, linear = self._errors(pieces, partners)
        reach = np.abs(other.to_frame(partners, other.centres[taken])).min(1)
        near = offsets < np.minimum(PLACE_SLACK + DRIFT * reach, MOST_DRIFT)
        new = np.flatnonzero(near & (np.abs(np.abs(linear) - 1) < SIZE_SLACK) & ~np.isin(partners, taken))
        new = new[one.misfit(pieces[new], np.sign(linear[new]), other, partners[new]) < SHAPE_SLACK]
        new = new[np.unique(partners[new], return_index=True)[1]]
        self.partner_of[pieces[new]], self.turns[pieces[new]] = partners[new], np.sign(linear[new])
        return bool(len(new))

    @cached_property
    def _sides(self) -> list[tuple[Layout, Layout, np.ndarray, np.ndarray]]:
        """For each photo: it, the other, its pieces without a partner, and their places in the other."""
        one_from_other, sides = np.linalg.inv(self.other_from_one), []
        for here, there, paired, there_from_here in (
            (self.one, self.other, self.paired, self.other_from_one),
            (self.other, self.one, self.partner_of[self.paired], one_from_other),
        ):
            lone = np.setdiff1d(here.every, paired)
            sides.append((here, there, lone, _mapped(there_from_here, here.centres[lone])))
        return sides

    def _in_both_frames(self, pairs: Pairs, margins: Callable[[Layout], np.ndarray]) -> list[list[int]]:
        """For each photo, those finds that are in no pair. Far from a few pairs, the map is too rough to tell."""
        answered, finds = np.array(pairs).T, []
        for (here, there, lone, places), own, theirs in zip(self._sides, answered, answered[::-1], strict=True):
            zoom = np.median(there.size[theirs] / here.size[own])
            roughness = 2 * DRIFT * np.abs(places[:, None] - there.centres[theirs]).min(1) / len(self.paired)
            in_both = there.holds(places, margins(here)[lone] * zoom + roughness)
            finds.append(lone[in_both & here.found[lone] & ~np.isin(lone, own)].tolist())
        return finds

    @cached_property
    def unanswered(self) -> int:
        """Finds that lie mostly in both frames, and have no partner of their shape."""
        return sum(map(len, self._in_both_frames(self._with_unknown, lambda layout: 1.5 * layout.size)))

    @property
    def lone(self) -> list[list[int]]:
        """For each photo, the finds that the other should show whole, but shows nothing in the place of."""
        return self._in_both_frames(self.all_pairs, lambda layout: layout.radii + layout.size / 2)

    @property
    def believed(self) -> bool:
        return len(self.settled) >= SEEN_IN_BOTH * (len(self.paired) + self.unanswered)

    @cached_property
    def agreements(self) -> int:
        """Each pair fixes two numbers, or three if it is not round. The camera's shift and turn take three of those."""
        return int(3 * len(self.settled) - self.one.are_round(self.settled).sum() - 3)

    @property
    def sure(self) -> bool:
        """The more like pieces there are, the more of them agree by chance."""
        return self.agreements - 2 * self.unanswered >= max(3, 1.5 * math.log10(self.chances) + 1)

    @property
    def steady(self) -> bool:
        pieces = self.paired
        zoom = np.log(self.other.size[self.partner_of[pieces]] / self.one.size[pieces]).mean()
        return bool(abs(zoom) < STEADY_ZOOM and self.turns[pieces].real.mean() > STEADY_TURNS.real.min() - 0.01)

    @cached_property
    def _with_unknown(self) -> Pairs:
        """With the objects that the engine did not name, such as those that the frame cuts, where they lie on one."""
        pairs = tuple(zip(self.paired.tolist(), self.partner_of[self.paired].tolist(), strict=True))
        return self._paired_by_place(pairs, found=False)

    @cached_property
    def all_pairs(self) -> Pairs:
        """Also with the finds that lie in one place but differ in shape: two names for a piece do not make it two."""
        return self._paired_by_place(self._with_unknown, found=True)

    def _paired_by_place(self, known: Pairs, found: bool) -> Pairs:
        options = []
        for here, there, lone, places in self._sides:
            chosen = here.found[lone] == found
            for spot, host in there.pieces_at(places[chosen]):
                piece, partner = (int(lone[chosen][spot]), int(host))[:: 1 if here is self.one else -1]
                options.append((abs(places[chosen][spot] - there.centres[host]), piece, partner))
        pairs, taken = dict(known), {partner for _, partner in known}
        for _, piece, partner in sorted(options):
            if piece not in pairs and partner not in taken:
                pairs[piece] = partner
                taken.add(partner)
        return tuple(sorted(pairs.items()))


def _mapped(matrix: np.ndarray, places: np.ndarray) -> np.ndarray:
    return as_complex(project(matrix, as_points(places)))
