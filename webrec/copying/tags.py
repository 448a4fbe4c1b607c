"""Copied objects on the pages."""

from typing import Any

from django import template

from webrec.web import svg

register = template.Library()


@register.filter
def sketched(drawn: dict[str, Any]) -> dict[str, str]:
    """For an SVG, whose y runs down."""
    from recognition.copying import Contour

    contours, (length, width) = [Contour.from_json(each) for each in drawn["contours"]], drawn["size"]
    joints = [segment.start for contour in contours if not contour.is_circle for segment in contour.segments]
    return {
        "box": f"0 {-width} {length} {width}",
        "lettering": f"{max(length, 1.3 * width) / 28:.3g}",
        "path": svg.rings(contour.ring() * (1, -1) for contour in contours),
        "joints": svg.polylines([(point.real, -point.imag)] * 2 for point in joints),
    }


@register.filter
def point_on(rings: list[Any]) -> tuple[float, float]:
    from recognition.geometry import as_outline

    return as_outline(rings).polygon.point_on_surface().coords[0]
