"""Closed outlines that are not parts: frames, title blocks, scale bars, specks."""

import re
from collections.abc import Sequence

import numpy as np
import shapely

from recognition.reading.drawings.nesting import Loop, through_hole
from recognition.reading.drawings.strokes import Label, Stroke

_LENGTH = re.compile(r'\s*\d+([.,]\d+)?\s*(mm|cm|in\b|inch|")')
_SPECK = 0.004  # of the largest part's size


def is_rectangle(area: shapely.Polygon) -> bool:
    return area.area > 0.9999 * area.envelope.area


class Surroundings:
    """The text and the open lines of a drawing, which tell furniture from parts."""

    def __init__(self, labels: Sequence[Label], loose: np.ndarray) -> None:
        self.labels, self.loose, self.lines = labels, loose, shapely.STRtree(loose)
        self.places = shapely.STRtree(shapely.points(np.array([label[:2] for label in labels], float).reshape(-1, 2)))

    def texts_in(self, area: shapely.Geometry) -> list[str]:
        return [self.labels[number].text for number in self.places.query(area, "covers")]

    def is_title_block(self, box: shapely.Geometry, frame: Loop) -> bool:
        """A box of text in a corner of the frame."""
        distances = np.abs(np.subtract(box.bounds, frame.area.bounds)).reshape(2, 2).min(0)
        in_corner = (distances < 0.004 * frame.area.length).all()
        return bool(in_corner and box.area < 0.4 * frame.area.area and len(self.texts_in(box)) >= 2)

    def is_frame(self, loop: Loop) -> bool:
        """A rectangle with a title block, or one whose "holes" mostly have holes of their own."""
        if not is_rectangle(loop.area) or not loop.children:
            return False
        with_holes = sum(child.area.area for child in loop.children if through_hole(child, loop).children)
        if with_holes > 0.5 * sum(child.area.area for child in loop.children) and not _are_nested_windows(loop):
            return True
        boxes = [child.area for child in loop.children if is_rectangle(child.area)]
        if len(self.loose):
            ruled = self.loose[shapely.dwithin(self.loose, loop.area.exterior, 1e-4 * loop.area.length)]
            boxes += list(shapely.envelope(ruled))
        return any(self.is_title_block(box, loop) for box in boxes)

    def is_arrowhead(self, area: shapely.Polygon, extent: float) -> bool:
        """A small, slender triangle on an open line, as an exploded dimension leaves."""
        if shapely.get_num_coordinates(area) != 4 or area.length > 0.15 * extent or area.length**2 < 28 * area.area:
            return False
        return len(self.lines.query(area, "dwithin", 0.01 * area.length)) > 0

    def is_scale_bar(self, shape: shapely.Polygon) -> bool:
        """A plain strip that is labelled with a length and nothing before it."""
        if shape.interiors or shape.area < 0.99 * shape.envelope.area or shape.length**2 < 25 * shape.area:
            return False
        return any(_LENGTH.match(text) for text in self.texts_in(shape))


def _are_nested_windows(loop: Loop) -> bool:
    """Whether the third level down holds whole parts again, as when parts are nested in a plate's window."""
    islands = [island for child in loop.children if not _is_border(child, loop) for island in child.children]
    return sum(island.area.area for island in islands if through_hole(island, loop).children) > 0.5 * sum(
        island.area.area for island in islands
    )


def _is_border(inner: Loop, outer: Loop) -> bool:
    return is_rectangle(inner.area) and inner.area.area > 0.75 * outer.area.area


def take_off_frame(outermost: list[Loop], around: Surroundings, wanted: bool | None) -> tuple[list[Loop], list[Loop]]:
    """The loops that are left, and those of the frame and its title block. `wanted` overrules the guess."""
    if wanted is False or not outermost:
        return outermost, []
    frame, *others = outermost
    borders = [frame]
    while frame.children and _is_border(frame.children[0], frame) and frame.children[0].children:
        frame = frame.children[0]
        borders.append(frame)
    alone = sum(other.area.area for other in others) < 0.1 * frame.area.area
    if not (wanted or (alone and (len(borders) > 1 or around.is_frame(frame)))) or not frame.children:
        return outermost, []
    blocks = [child.area for child in frame.children if around.is_title_block(child.area, frame)]
    furniture = [
        child
        for child in frame.children
        if child.area in blocks
        or (
            blocks
            and is_rectangle(child.area)
            and around.texts_in(child.area)
            and any(block.dwithin(child.area, 1e-4 * frame.area.length) for block in blocks)
        )
    ]
    inside = [child for child in frame.children if child not in furniture]
    return (inside + others, borders + furniture) if inside else (outermost, [])


def stray_reasons(shapes: Sequence[shapely.Polygon], cuts: Sequence[Stroke], around: Surroundings) -> list[str]:
    """For each shape, largest first, why it is not a part; empty if it is one."""
    if len(shapes) < 2:
        return [""] * len(shapes)
    lone_holes = _drawn_like_holes(shapes, cuts)
    size = shapes[0].envelope.length
    reasons = [
        "speck"
        if shape.envelope.length < _SPECK * size
        else "scale bar"
        if around.is_scale_bar(shape)
        else "hole outside any part"
        if is_lone_hole
        else ""
        for shape, is_lone_hole in zip(shapes, lone_holes, strict=True)
    ]
    return reasons if "" in reasons else [""] * len(shapes)


def _drawn_like_holes(shapes: Sequence[shapely.Polygon], cuts: Sequence[Stroke]) -> list[bool]:
    """Which shapes are in a layer and colour that the drawing otherwise keeps for holes."""
    if len({(stroke.layer, stroke.colour) for stroke in cuts}) < 2:
        return [False] * len(shapes)
    lines = shapely.STRtree([shapely.linestrings(stroke.points) for stroke in cuts])

    def style(ring: shapely.LinearRing) -> tuple[str, str]:
        stroke = cuts[lines.nearest(shapely.get_point(ring, 0))]
        return stroke.layer, stroke.colour

    pierced = [shape for shape in shapes if shape.interiors]
    for_holes = {style(hole) for shape in pierced for hole in shape.interiors[:20]}
    for_holes -= {style(shape.exterior) for shape in pierced}
    largest_hole = max((shapely.Polygon(hole).area for shape in pierced for hole in shape.interiors), default=0)
    return [
        not each.interiors and each.area < 2 * largest_hole and style(each.exterior) in for_holes for each in shapes
    ]
