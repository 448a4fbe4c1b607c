"""The texts and dimensions of a DXF, each as a few points in space so that blocks can move them."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from ezdxf.math import Vec3

from recognition.reading.drawings.strokes import LETTER_WIDTH, check_finite
from recognition.reading.drawings.wording import stated_length

TEXT_TYPES = frozenset({"TEXT", "ATTRIB", "ATTDEF", "MTEXT"})

_LINEAR, _ALIGNED, _DIAMETER, _RADIUS = 0, 1, 3, 4
_LINE_SPACING = 5 / 3
_SHARE_LEFT_OF_ANCHOR = {1: 0.5, 2: 1.0, 4: 0.5}  # by a TEXT's alignment
_SHARE_BELOW_ANCHOR = {1: -0.3, 2: 0.5, 3: 1.0}  # of its height, by its vertical alignment
_MIDDLE, _BETWEEN_TWO_POINTS = 4, (3, 5)


def text_lines(entity: Any) -> Iterator[tuple[np.ndarray, str, tuple[float, bool] | None]]:
    """For each line, five points, its text, and the `share_before` and `fitted` of its `Lettering` if it shows.

    The points are the rough start of its baseline and one text height along that; then its lettering's anchor, and the
    ends of `along` and `up`.
    """
    dxf, lines = entity.dxf, entity.plain_text().splitlines()
    if entity.dxftype() == "MTEXT":
        along, anchor = entity.get_text_direction().normalize(dxf.char_height or 1), dxf.insert
        row, column = divmod(dxf.attachment_point - 1, 3)
        left, drop = column / 2, 1 - row / 2 * (1 + _LINE_SPACING * (len(lines) - 1))
        up = dxf.extrusion.normalize().cross(along)
        origin, forward, upward, setting = anchor - up * drop, along, up, (left, False)
    else:
        axes, left, drop = entity.ocs(), _SHARE_LEFT_OF_ANCHOR.get(dxf.halign, 0), 0.0
        along = axes.to_wcs(Vec3.from_deg_angle(dxf.rotation, dxf.height or 1))
        anchor = axes.to_wcs(dxf.get("align_point", dxf.insert) if left else dxf.insert)
        up = dxf.extrusion.normalize().cross(along)
        origin, forward, upward, is_fitted = _set_text(entity, along, up)
        setting = left, is_fitted
    # A block's ATTDEF only stands for the ATTRIB that each use of it has.
    is_hidden = entity.dxftype()[:3] == "ATT" and (
        entity.is_invisible or (entity.dxftype() == "ATTDEF" and not entity.is_const)
    )
    for number, line in enumerate(lines):
        start = anchor - along * (left * LETTER_WIDTH * len(line)) - up * (drop + number * _LINE_SPACING)
        base = origin - up * (number * _LINE_SPACING)
        check_finite(
            points := np.array([each.xyz for each in (start, start + along, base, base + forward, base + upward)])
        )
        yield points, line, None if is_hidden else setting


def _set_text(entity: Any, along: Vec3, up: Vec3) -> tuple[Vec3, Vec3, Vec3, bool]:
    """A TEXT's anchor, `along`, `up` and `fitted`."""
    dxf = entity.dxf
    start, end = (entity.ocs().to_wcs(point) for point in (dxf.insert, dxf.get("align_point", dxf.insert)))
    if dxf.halign in _BETWEEN_TWO_POINTS and start != end:
        return start, end - start, dxf.extrusion.cross(end - start).normalize(up.magnitude), True
    forward = along * (dxf.width or 1) * (-1 if entity.is_backward else 1)
    upward = (up + along * math.tan(math.radians(dxf.oblique))) * (-1 if entity.is_upside_down else 1)
    drop = 0.5 if dxf.halign == _MIDDLE else _SHARE_BELOW_ANCHOR.get(dxf.valign, 0)
    return (end if dxf.halign or dxf.valign else start) - upward * drop, forward, upward, False


def dimension_of(entity: Any) -> tuple[np.ndarray, tuple[float, float | None]] | None:
    """Its two ends and a point as far from the first as it measures; then the number that it shows, and its unit."""
    dxf = entity.dxf
    if entity.dimtype in (_LINEAR, _ALIGNED):
        start, end = dxf.defpoint2, dxf.defpoint3
    elif entity.dimtype in (_DIAMETER, _RADIUS):
        start, end = dxf.defpoint, dxf.defpoint4
    else:
        return None
    span = end - start
    if entity.dimtype == _LINEAR:
        span = entity.ocs().to_wcs(Vec3.from_deg_angle(dxf.angle)).project(span)
    # Its block holds the text as it was shown. Only a file without one leaves that to be worked out.
    shown = [each.plain_text() for each in entity.get_geometry_block() or () if each.dxftype() in TEXT_TYPES]
    if not shown:
        measured = span.magnitude * abs(entity.override().get("dimlfac", 1))
        shown = [(dxf.text or "<>").replace("<>", f"{measured:.4f}")]
    stated = stated_length(shown[0])
    points = np.array([start.xyz, end.xyz, (start + span).xyz])
    return (points, stated) if stated and span.magnitude and np.isfinite(points).all() else None
