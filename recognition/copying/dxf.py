"""Copies as a DXF in millimetres."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import ezdxf
from ezdxf import units, zoom
from ezdxf.math import Vec2

_GAP = 10.0  # mm between objects


def dxf_of(objects: Sequence[Mapping[str, Any]]) -> bytes:
    """From the JSON of each `Copy`. Several lie side by side."""
    document = ezdxf.new("R2000", units=units.MM)
    document.header["$MEASUREMENT"] = 1
    space, left = document.modelspace(), 0.0
    entity: Any
    for copy in objects:
        for segment in (segment for contour in copy["contours"] for segment in contour):
            if segment["type"] == "line":
                entity = space.add_line(segment["start"], segment["end"])
            elif segment["type"] == "arc":
                first, last = (
                    (Vec2(segment[end]) - Vec2(segment["centre"])).angle_deg % 360 for end in ("start", "end")
                )
                entity = space.add_arc(segment["centre"], segment["radius"], first, last, segment["sweep"] > 0)
            else:
                entity = space.add_circle(segment["centre"], segment["radius"])
            entity.translate(left, 0, 0)
        left += copy["size"][0] + _GAP
    zoom.extents(space, 1.1)
    document.write(text := io.StringIO())
    return document.encode(text.getvalue())
