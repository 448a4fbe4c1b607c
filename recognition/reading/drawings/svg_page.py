"""The real size of an SVG's user unit."""

import re

import numpy as np

from recognition.reading.drawings.painting import affine
from recognition.reading.drawings.strokes import Drawing
from recognition.reading.drawings.svg_document import Node
from recognition.reading.drawings.svg_geometry import MM_PER_REAL_UNIT, Viewport, quantity, view_box
from recognition.reading.sizes import believed_unit

INKSCAPE = "{http://www.inkscape.org/namespaces/inkscape}"

_OLD_INKSCAPE = re.compile(r"0\.([0-8]|9[01])")  # before 0.92 it had 90 pixels to the inch


def set_up_page(root: Node, drawing: Drawing) -> tuple[np.ndarray, Viewport]:
    """Set the drawing's unit. Returns the transform that makes user units square, and the viewport."""
    values = root.values
    is_old = bool(_OLD_INKSCAPE.match(values.get(f"{INKSCAPE}version", "")))
    dpi = 90 if is_old else 96
    box, screen = view_box(values, dpi), Viewport(0, 0, 300, 150, dpi)
    sides = []  # of those that are stated: the millimetres to a user unit, and whether that is a real size
    for side in ("width", "height"):
        amount, unit = quantity(values.get(side, "")) or (0, "%")
        if unit != "%" and amount > 0:
            mm = amount * MM_PER_REAL_UNIT.get(unit, 25.4 / dpi) / getattr(box, side) if box else 25.4 / dpi
            sides.append((believed_unit(mm), unit in MM_PER_REAL_UNIT or is_old))
    if (None, True) in sides:
        drawing.warnings.append("the page's width or height is no real size and was passed over; check the unit")
    aspect, stretch = values.get("preserveAspectRatio", ""), 1.0
    scales, stated = [mm for mm, _ in sides if mm], [mm for mm, is_real in sides if mm and is_real]
    drawing.mm_per_unit = (max if "slice" in aspect else min)(stated, default=None)
    if "none" in aspect and len(scales) == 2:
        stretch, drawing.mm_per_unit = scales[1] / scales[0], scales[0] if stated else None
    if is_old and stated and not (box and re.search("[mnct]$", values.get("width", ""))):
        drawing.warnings.append(
            "it comes from Inkscape before 0.92, so it was read at 90 pixels to the inch; check the size"
        )
    return affine(1, 0, 0, stretch, 0, 0), box or screen.rectangle(values)._replace(x=0, y=0)
