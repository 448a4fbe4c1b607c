"""What an SVG element inherits, and the paint that its properties come to."""

import re
from functools import lru_cache

from tinycss2.color4 import parse_color

from recognition.errors import InputError
from recognition.reading.drawings.painting import PATTERNED
from recognition.reading.drawings.svg_document import Document, Node
from recognition.reading.drawings.svg_geometry import Values, quantity

_INHERITED = {
    "color": "black",
    "fill": "black",
    "fill-opacity": "1",
    "fill-rule": "nonzero",
    "clip-rule": "nonzero",
    "stroke": "none",
    "stroke-opacity": "1",
    "stroke-width": "1",
    "stroke-dasharray": "none",
    "visibility": "visible",
    "font-size": "16",
    "text-anchor": "start",
    "dominant-baseline": "auto",
}
_VARIABLE = re.compile(r"var\(\s*(--[\w-]+)\s*(?:,((?:[^()]|\([^()]*\))*))?\)")
_GEOMETRY = {"x", "y", "width", "height", "cx", "cy", "r", "rx", "ry", "transform", "transform-origin"}
_ARITHMETIC = re.compile(r"\b(calc|min|max|clamp)\(", re.IGNORECASE)
_LONGEST_VALUE = 1000  # variables that refer to each other could grow without end


def computed(node: Node, parent: Values) -> dict[str, str]:
    """The element's values, with those that it inherits."""
    values = _INHERITED | {name: value for name, value in parent.items() if name in _INHERITED or name[:2] == "--"}
    for name, value in sorted(node.values.items()):  # variables come first
        if "var(" in value:
            value = _VARIABLE.sub(lambda use: values.get(use[1], use[2] or "unset"), value)[:_LONGEST_VALUE]
        value = value.strip()
        if name in _GEOMETRY and node.parent and _ARITHMETIC.search(value):
            raise InputError(f"the SVG computes a shape's {name} with CSS, which is not read; save it as plain SVG")
        if value == "inherit" and name in parent:
            values[name] = parent[name]
        elif value == "initial" and name in _INHERITED:
            values[name] = _INHERITED[name]
        elif name in ("id", "href") or value not in ("inherit", "unset", "initial", ""):
            values[name] = value
    return values


def computed_in_place(node: Node | None) -> dict[str, str]:
    """For a clip path or a mask, which inherits from where it stands and not from what uses it."""
    return computed(node, computed_in_place(node.parent)) if node else {}


def opacity(values: Values, name: str = "opacity") -> float:
    amount, unit = quantity(values.get(name, "")) or (1, "")
    return min(max(amount / 100 if unit == "%" else amount, 0), 1)


def paint_of(values: Values, name: str, document: Document) -> tuple[str, float]:
    """The colour and the opacity of "fill" or "stroke". With no paint the opacity is 0."""
    paint, strength = values[name], opacity(values, f"{name}-opacity")
    if paint.startswith("url("):
        server = document.target(paint)
        if server is None:
            paint = paint.partition(")")[2].strip() or "none"
        elif stop := _only_stop(server, document):  # Inkscape's swatches
            paint, strength = stop.get("stop-color", "black"), strength * opacity(stop, "stop-opacity")
        else:
            return PATTERNED, strength
    colour, alpha = _colour(values["color"] if paint.lower() == "currentcolor" else paint, _INHERITED[name])
    return colour, alpha * strength


def _only_stop(gradient: Node, document: Document) -> Values | None:
    stops = gradient.children or (document.target(gradient.values["href"]) or gradient).children
    return stops[0].values if [stop.tag for stop in stops] == ["stop"] else None


@lru_cache(1024)
def _colour(text: str, default: str) -> tuple[str, float]:
    if text.lower() == "none":
        return "#000000", 0
    colour = parse_color(re.sub(r"\s(icc-color|device-cmyk)\(.*", "", text))
    if colour is None or isinstance(colour, str):
        return _colour(default, default)
    if colour.space not in ("srgb", "hsl", "hwb"):
        return PATTERNED, colour.alpha
    channels = colour.to("srgb").coordinates
    return "#" + "".join(f"{round(255 * min(max(each or 0, 0), 1)):02x}" for each in channels), colour.alpha
