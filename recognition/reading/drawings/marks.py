"""What a drawing shows on its parts: engraved lines, filled engraving and lettering."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np
import shapely

from recognition.reading.drawings.lettering import drawing_from_text
from recognition.reading.drawings.painting import WHITE
from recognition.reading.drawings.roles import Roles
from recognition.reading.drawings.strokes import Fill, Label, Stroke
from recognition.reading.drawings.surroundings import as_lines
from recognition.reading.drawings.wording import reads_as_a_note

_BEND_SPAN = 0.5  # of a square's side, or of twice a strip's width. A longer straight line is a bend or an axis
_TEXT_BOX = np.array([[0, 0, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1]])


class Mark(NamedTuple):
    place: shapely.Geometry  # a line, an area, or the box of a text
    declared: bool  # by its layer or colour. Otherwise it is a mark only because it lies on a part and cuts nothing
    filled: bool = False  # a closed line with paint inside
    rubs_out: bool = False  # white paint
    text: str = ""
    drawing_from_text: np.ndarray | None = None


@dataclass(frozen=True)
class Uncut:
    """What is set to cut, and yet encloses nothing."""

    lines: np.ndarray
    paint: Sequence[shapely.Polygon]


def find_marks(
    strokes: Sequence[Stroke], fills: Sequence[Fill], labels: Sequence[Label], roles: Roles, uncut: Uncut | None
) -> list[Mark]:
    """Anywhere in the drawing. Without `uncut`, as on a drawing sheet, only what is declared counts."""
    engraved = [each for each in strokes if not each.dashed and roles.engraves(each.layer, each.colour)]
    marks = [Mark(line, True, each.filled) for each, line in zip(engraved, as_lines(engraved), strict=True)]
    painted = [each for each in fills if roles.engraves(each.layer, each.colour)]
    has_ink = any(each.colour != WHITE for each in painted)
    marks += [Mark(each.area, True, rubs_out=has_ink and each.colour == WHITE) for each in painted]
    for label in labels:
        if not (lettering := label.lettering) or not label.text.strip():
            continue
        declared = roles.engraves(lettering.layer, lettering.colour)
        is_uncut = uncut is not None and roles.of_pen(lettering.layer, lettering.colour) == "cut"
        if declared or (is_uncut and not reads_as_a_note(label.text)):
            matrix = drawing_from_text(label.text, lettering)
            if (box := shapely.Polygon(_TEXT_BOX @ matrix.T)).area > 0:
                marks.append(Mark(box, declared, text=label.text, drawing_from_text=matrix))
    return marks + ([Mark(each, False) for each in (*uncut.lines, *uncut.paint)] if uncut else [])


def marks_on(pieces: Sequence[shapely.Polygon], marks: Sequence[Mark], tolerance: float) -> list[list[Mark]]:
    """Those on each piece's material, in the order of painting."""
    found: list[list[Mark]] = [[] for _ in pieces]
    if not (marks and pieces):
        return found
    tree = shapely.STRtree([mark.place for mark in marks])
    # A nest's leads touch every part, and are not worth a closer look.
    relation = "intersects" if any(mark.declared for mark in marks) else "contains_properly"
    for number in np.unique(tree.query(pieces, relation)[0]):
        piece = pieces[number]
        near = [marks[at] for at in np.sort(tree.query(piece, "intersects"))]
        shapely.prepare(edge := piece.boundary)
        on_edge = shapely.dwithin(edge, [mark.place for mark in near], tolerance)
        # Bends end on the edge, centre lines cross the holes, and notes take no heed of either.
        kept = np.array([mark.declared or not _spans(mark.place, piece) for mark in near]) & ~on_edge
        if overhanging := [at for at in np.flatnonzero(on_edge) if near[at].declared]:
            shapely.prepare(core := piece.buffer(-tolerance, quad_segs=2))  # slow for an intricate piece
            kept[overhanging] = shapely.intersects(core, [near[at].place for at in overhanging])
        found[number] = list(compress(near, kept))
    return found


def _spans(line: shapely.Geometry, piece: shapely.Polygon) -> bool:
    is_long = line.length > _BEND_SPAN * 4 * piece.area / piece.exterior.length
    return bool(is_long and line.convex_hull.area < 1e-4 * line.length**2)
