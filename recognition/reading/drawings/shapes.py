"""Pieces of material to the shapes that a user sees: copies are merged and counted, and the user's choices applied."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from recognition.geometry.outlines import Outline
from recognition.reading.contents import Shape
from recognition.reading.drawings.congruence import group_identical
from recognition.reading.drawings.faces import face_of
from recognition.reading.drawings.marks import Mark
from recognition.reading.drawings.variants import variants
from recognition.reading.options import ImportOptions

BY_CHOICE = "dropped by choice"

_SIMPLIFICATION = 2e-5  # of a part's size


def key_of(piece: shapely.Polygon) -> str:
    return f"a{piece.area:.4g}-p{piece.length:.4g}-h{len(piece.interiors)}".replace("e+0", "e")


def shapes_of(
    pieces: Sequence[shapely.Polygon],
    reasons: list[str],
    units: list[float | None],
    marks: list[list[Mark]],
    options: ImportOptions,
    y_up: bool,
) -> list[Shape]:
    """Each piece comes with the reason why it is no part, if there is one, its millimetres per unit and its marks."""

    def outline(number: int) -> Outline:
        rings = shapely.get_rings(pieces[number])[: None if options.holes else 1]
        slack = np.minimum(_SIMPLIFICATION * pieces[number].envelope.length / 4, 1e-3 * shapely.length(rings))
        simple = shapely.simplify(rings, slack, preserve_topology=False)
        simple = np.where(shapely.get_num_points(simple) > 3, simple, rings)  # a sliver collapses
        return Outline(tuple(shapely.get_coordinates(ring)[:-1] for ring in simple), y_up, units[number])

    shapes: list[Shape] = []
    seen: Counter[str] = Counter()
    for group, own_marks, reversible in _groups(pieces, units, marks, options.hands_apart):
        seen[key := key_of(pieces[group[0]])] += 1
        key += f"-{seen[key]}" if seen[key] > 1 else ""
        reason = "" if key in options.keep + options.only else min(reasons[number] for number in group)
        first, *copies = map(outline, group)
        first = replace(first, face=None if reason else face_of(first, own_marks))
        shapes.append(
            Shape(key, first, tuple(copies), BY_CHOICE if key in options.drop else reason, reversible=reversible)
        )
    chosen = [shape.key in options.only for shape in shapes]
    if any(chosen):  # the keys of a whole upload need not be in this file
        spared = options.only + options.keep
        shapes = [each if each.key in spared else replace(each, dropped=each.dropped or BY_CHOICE) for each in shapes]
    return shapes


def _groups(
    pieces: Sequence[shapely.Polygon], units: list[float | None], marks: list[list[Mark]], hands_apart: bool
) -> list[tuple[list[int], list[Mark], bool]]:
    """The numbers of identical pieces, their marks, and whether they may be turned over without becoming others."""
    groups = []
    for alike in group_identical(pieces) if len(pieces) > 1 else [[0]] * len(pieces):
        for unit in dict.fromkeys(units[number] for number in alike):
            group = [number for number in alike if units[number] == unit]
            hands = group_identical([pieces[number] for number in group], False) if hands_apart else [range(len(group))]
            for hand in hands:
                groups += [(*each, len(hands) == 1) for each in variants([group[at] for at in hand], pieces, marks)]
    return groups
