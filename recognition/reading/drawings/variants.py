"""Which pieces of one outline are different parts, because they are marked differently.

Nesting programs number the copies, and write a label level however its part is turned. Neither makes another part.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import shapely

from recognition.reading.drawings.marks import Mark
from recognition.reading.drawings.neighbours import linked_groups
from recognition.reading.drawings.wording import names_a_revision

_TOLERANCE = 2e-3  # of a part's size, in the lengths that are compared
_ROUNDING = 5e-4  # of those lengths themselves
_MOST_UNIQUE = 4  # more pieces that all differ in their lines, or in text that may be a note, are only being counted
_MOST_LINKED = 1000  # more lines are artwork, and count as one word
_LAST_NUMBER = re.compile(r"(.*?)(\d{1,15})((?: ?(?:/|of) ?\d+)?\D*)")  # but the 3 of "3/12"
_LONGEST = 100  # characters that are looked at

Variant = tuple[list[int], list[Mark]]  # the numbers of its pieces, and the marks that the first has for all of them


def variants(group: list[int], pieces: Sequence[shapely.Polygon], marks: Sequence[list[Mark]]) -> list[Variant]:
    """A group of identical pieces, divided by their marks."""
    own = {number: marks[number] for number in group}
    if len(group) == 1 or not any(own.values()):
        return [(group, own[group[0]])]
    is_guessed = not any(mark.declared for each in own.values() for mark in each)
    if is_guessed and not all(own.values()):
        return [(group, [])]  # one copy carries a note for all
    own = _without_running_numbers(own, len(pieces))
    by_words: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for number in group:
        by_words[tuple(sorted(" ".join(mark.text.split()) for mark in own[number] if mark.text))].append(number)
    if is_guessed and len(by_words) == len(group) > _MOST_UNIQUE:
        return [(group, [])]
    found: list[Variant] = []
    for numbers in by_words.values():
        kinds = _by_artwork({number: _Artwork(pieces[number], own[number]) for number in numbers})
        if len(kinds) == len(numbers) > _MOST_UNIQUE:
            found.append((numbers, [mark for mark in own[numbers[0]] if mark.text]))
        else:
            found += [(kind, own[kind[0]]) for kind in kinds]
    return sorted(found, key=lambda variant: variant[0][0])


def _without_running_numbers(own: dict[int, list[Mark]], pieces_on_sheet: int) -> dict[int, list[Mark]]:
    """A number runs if texts differ in it alone, none recurs, and the steps are no larger than a count's would be."""
    uses = Counter(mark.text for marks in own.values() for mark in marks)
    series: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)  # by what stands before and after the number
    for text in (text for text, count in uses.items() if count == 1):
        if (found := _LAST_NUMBER.fullmatch(text[:_LONGEST])) and not names_a_revision(found[1]):
            series[found[1], found[3]][text] = int(found[2])
    running = {
        text
        for texts in series.values()
        if len(texts) > 1 and np.median(np.diff(sorted(texts.values()))) <= pieces_on_sheet
        for text in texts
    }
    return {number: [mark for mark in marks if mark.text not in running] for number, marks in own.items()}


class _Artwork:
    """The marks on a piece that are not text, by measures that no turn of the piece or of a word changes."""

    def __init__(self, piece: shapely.Polygon, marks: Sequence[Mark]) -> None:
        self.piece, self.slack = piece, _TOLERANCE * piece.area**0.5
        places = np.array([mark.place for mark in marks if not mark.text], object)
        shapely.prepare(piece)
        overhang = ~shapely.covers(piece, places)
        places[overhang] = shapely.intersection(places[overhang], piece)
        places = shapely.get_parts(places)
        lines = np.concatenate([shapely.get_rings(places), places[shapely.get_dimensions(places) == 1]])
        self.lines = lines[shapely.length(lines) > 0]
        self.length = float(shapely.length(self.lines).sum())

    @cached_property
    def spread(self) -> float:
        """The sum over its words of their length times their radius of gyration, over the whole length."""
        words = _words(self.lines)
        points, owners = shapely.get_coordinates(self.lines, return_index=True)
        places, is_side = (points - points[0]) @ (1, 1j), owners[1:] == owners[:-1]
        middles, lengths = ((places[1:] + places[:-1]) / 2)[is_side], np.abs(np.diff(places))[is_side]
        sums = (1, middles.real, middles.imag, np.abs(middles) ** 2 + lengths**2 / 12)
        length, x, y, squares = (np.bincount(words[owners[1:][is_side]], lengths * each) for each in sums)
        return float(np.sqrt(np.maximum(length * squares - x * x - y * y, 0)).sum() / self.length)

    @cached_property
    def place(self) -> np.ndarray:
        """How far its middle is from the piece's, and from the piece's edge."""
        middle = shapely.geometrycollections(self.lines).centroid
        return shapely.distance(middle, [self.piece.centroid, self.piece.exterior])

    def matches(self, other: "_Artwork") -> bool:
        if abs(self.length - other.length) > self.slack + _ROUNDING * self.length:
            return False
        if not (self.length and other.length):
            return True
        # A label that is turned about its start moves by up to its own length.
        is_near = np.abs(self.place - other.place).max() < self.slack + 2 * self.spread
        return bool(is_near and abs(self.spread - other.spread) < self.slack / 4 + _ROUNDING * self.spread)


def _words(lines: np.ndarray) -> np.ndarray:
    """A number for each line, shared by those that are nearer to each other than either is long."""
    if len(lines) > _MOST_LINKED:
        return np.zeros(len(lines), int)
    sizes = 1.9 * shapely.minimum_bounding_radius(lines)  # not 2, since letters are often just that far apart
    one, other = shapely.STRtree(lines).query(lines, "dwithin", sizes)
    mutual = np.isin(one * len(lines) + other, other * len(lines) + one)
    return linked_groups(len(lines), zip(one[mutual].tolist(), other[mutual].tolist(), strict=True))


def _by_artwork(artworks: dict[int, _Artwork]) -> list[list[int]]:
    kinds: list[list[int]] = []
    for number, artwork in artworks.items():
        if kind := next((kind for kind in kinds if artwork.matches(artworks[kind[0]])), None):
            kind.append(number)
        else:
            kinds.append([number])
    return kinds
