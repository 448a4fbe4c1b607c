"""What the parts found so far take up: the edges that they explain and the ground that they cover."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

import cv2
import numpy as np

from recognition.compiling import kernel
from recognition.tracing.edges import X, Y
from recognition.tracing.scenes import TracedScene
from recognition.verification.matches import Match
from recognition.verification.states import CORNER, COVER_CELL

NOBODY = 0


class Occupancy:
    def __init__(self, scene: TracedScene) -> None:
        self._number_at = scene.edges.number_at
        self.matches: dict[int, Match] = {}
        self._by_place: defaultdict[tuple[int, int, int], set[int]] = defaultdict(set)
        self._footprints: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        self.owners = np.full(len(scene.edges.table), NOBODY, np.int32)  # for each edge, a key of `matches`
        self._unpainted: set[int] = set()
        self._cover = np.zeros((scene.size[1] // COVER_CELL + 1, scene.size[0] // COVER_CELL + 1), np.uint8)

    def add(self, key: int, match: Match) -> None:
        """Give a match its ground, and the free edges along its supported outline."""
        self.matches[key] = match
        self._by_place[_place_of(match)].add(key)
        hand_over(self.owners, NOBODY, key, match.pairs, match.states, reach_of(match), self._number_at)
        self._unpainted.add(key)

    def remove(self, key: int) -> None:
        match = self.matches.pop(key)
        hand_over(self.owners, key, NOBODY, match.pairs, match.states, reach_of(match), self._number_at)
        if key in self._unpainted:
            self._unpainted.remove(key)
        else:
            window, mask = self._footprints[key]
            window -= mask

    @property
    def cover(self) -> np.ndarray:
        """How many matches lie on each cell. Where parts lie apart nobody asks, so it is painted only now."""
        while self._unpainted:
            if (key := self._unpainted.pop()) not in self._footprints:
                self._footprints[key] = self._footprint(self.matches[key])
            window, mask = self._footprints[key]
            window += mask
        return self._cover

    def near(self, match: Match) -> Iterator[Match]:
        """The matches that it may overlap, and a few more."""
        own_octave = _place_of(match)[0]
        for octave in (own_octave - 1, own_octave, own_octave + 1):
            x, y = (value / 2**octave for value in match.centre)
            for column, row in product((int(x - 0.5), int(x + 0.5)), (int(y - 0.5), int(y + 0.5))):
                for key in self._by_place.get((octave, column, row), ()):
                    if key in self.matches:
                        yield self.matches[key]

    def _footprint(self, match: Match) -> tuple[np.ndarray, np.ndarray]:
        rings = [(ring[:: 1 + (len(ring) > 60)] / COVER_CELL).astype(np.int32) for ring in match.outline.rings]
        x, y, width, height = cv2.boundingRect(rings[0])
        left, top = max(x, 0), max(y, 0)
        window = self._cover[top : max(y + height, 0), left : max(x + width, 0)]
        mask = np.zeros_like(window)
        return window, cv2.fillPoly(mask, rings, 1, offset=(-left, -top)) if mask.size else mask


def _place_of(match: Match) -> tuple[int, int, int]:
    """The octave of its size, and its cell in a grid of that size."""
    octave = int(match.radius).bit_length()
    return octave, int(match.centre[0] / 2**octave), int(match.centre[1] / 2**octave)


def reach_of(match: Match) -> int:
    _, swell, spread, spacing = match.fit
    return round(max(abs(swell) + min(3 * spread, 4), spacing / 2) + 0.51)


@kernel
def hand_over(
    owners: np.ndarray, former: int, new: int, pairs: np.ndarray, states: np.ndarray, reach: int, number_at: np.ndarray
) -> np.ndarray:
    """Give the edges near a supported outline a new owner, and return their numbers."""
    (height, width), moved, count = number_at.shape, np.empty(len(pairs) * (2 * reach + 1) ** 2, np.int64), 0
    for row in range(len(pairs)):
        if states[row] <= CORNER:
            x, y = int(pairs[row, X] + 0.5), int(pairs[row, Y] + 0.5)
            for line in range(max(y - reach, 0), min(y + reach + 1, height)):
                for column in range(max(x - reach, 0), min(x + reach + 1, width)):
                    edge = number_at[np.uint64(line), np.uint64(column)]
                    if edge >= 0 and owners[np.uint32(edge)] == former:
                        owners[np.uint32(edge)], moved[count] = new, edge
                        count += 1
    return moved[:count]
