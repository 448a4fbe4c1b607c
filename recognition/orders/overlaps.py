"""Noticing which photos show some of the same pieces."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from recognition.geometry.places import pair_places
from recognition.orders import shortlists
from recognition.orders.layouts import Layout
from recognition.orders.matching import Pairs, best_match
from recognition.orders.photos import Photo

MISSES = 3  # after so many photos of its shortlist that do not match it, the rest are not tried

Place = tuple[int, int]  # of a photo in its list, and of a sighting in that photo
Memo = dict[str, Any]  # JSON


@dataclass(frozen=True)
class Overlap:
    first: int  # the photos' places in their list
    second: int
    pairs: Pairs  # the sightings that are one piece, by their places in those photos
    sure: bool  # if not, so few pieces are shared that it could be chance
    lone: tuple[Place, ...] = ()  # finds in both frames that only one photo shows: missed, false or moved


def find_overlaps(
    photos: Sequence[Photo], memo: Memo | None = None, suspected: Collection[tuple[int, int]] = ()
) -> list[Overlap]:
    """Sure overlaps between any two photos, and possible ones where there is reason to suspect one.

    That is so for each photo and the next, for two that look like one view, and for the `suspected` pairs.
    With the `memo` of an earlier call, only the photos that are new or changed are matched. It is brought up to date.
    """
    memo = {} if memo is None else memo
    earlier, found = dict(memo), dict[tuple[int, int], Overlap | None]()
    layouts = {n: Layout(photo) for n, photo in enumerate(photos) if any(each.likeness for each in photo.sightings)}
    suspects = {*pairwise(layouts), *shortlists.same_views(layouts), *suspected}
    memo.clear()

    def compare(first: int, second: int) -> Overlap | None:
        if (first, second) not in found:
            key = f"{photos[first].digest} {photos[second].digest} {(suspect := (first, second) in suspects):d}"
            if key not in earlier:
                match = best_match(layouts[first], layouts[second], suspect)
                earlier[key] = match and [match.all_pairs, match.sure, match.lone]
            memo[key] = earlier[key]
            found[first, second] = memo[key] and _overlap(first, second, *memo[key])
        return found[first, second]

    for pair in suspects:
        if layouts.keys() >= set(pair):
            compare(*pair)
    for one, others in shortlists.likely_partners(layouts).items():
        misses = 0
        for other in others:
            if (misses := misses + (compare(min(one, other), max(one, other)) is None)) == MISSES:
                break
    return [overlap for _, overlap in sorted(found.items()) if overlap]


def _overlap(first: int, second: int, pairs: Pairs, sure: bool, lone: list[list[int]]) -> Overlap:
    places = ((photo, number) for photo, numbers in zip((first, second), lone, strict=True) for number in numbers)
    return Overlap(first, second, tuple((one, other) for one, other in pairs), sure, tuple(places))


def with_copies(photos: Sequence[Photo], overlaps: Sequence[Overlap]) -> list[Overlap]:
    """A file that is there twice shows the same pieces, whatever anyone says."""
    originals: dict[str, int] = {}
    copies = {}
    for number, photo in enumerate(photos):
        if (first := originals.setdefault(photo.file or photo.digest, number)) != number and photo.sightings:
            ones, others = ([each.outline.rings for each in photos[n].sightings] for n in (first, number))
            copies[first, number] = Overlap(first, number, tuple(sorted(pair_places(ones, others).items())), True)
    return [*(each for each in overlaps if (each.first, each.second) not in copies), *copies.values()]
