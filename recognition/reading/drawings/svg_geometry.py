"""The lengths, transforms, viewports and shapes of SVG."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import svgelements

from recognition.reading.drawings.painting import affine, bezier
from recognition.reading.drawings.strokes import check_point_count, shares

SHAPES = ("path", "rect", "circle", "ellipse", "line", "polyline", "polygon")
MM_PER_REAL_UNIT = {"in": 25.4, "mm": 1, "cm": 10, "q": 0.25, "pt": 25.4 / 72, "pc": 25.4 / 6}

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_QUANTITY = re.compile(rf"({_NUMBER})([a-zA-Z%]*)")
_FONT_UNITS = {"em": 16, "rem": 16, "ex": 8}
_RADIANS_PER_UNIT = {"": math.tau / 360, "deg": math.tau / 360, "rad": 1, "grad": math.tau / 400, "turn": math.tau}
_PLACES = {"left": "0%", "top": "0%", "center": "50%", "right": "100%", "bottom": "100%"}

Values = Mapping[str, str]


def numbers(text: str) -> list[float]:
    return [float(each) for each in re.findall(_NUMBER, text)]


def quantity(text: str) -> tuple[float, str] | None:
    """The first number and its unit; None for a word such as `auto`."""
    found = _QUANTITY.match(text.strip())
    return (float(found[1]), found[2].lower()) if found else None


class Viewport(NamedTuple):
    """What lengths are relative to."""

    x: float
    y: float
    width: float
    height: float
    dpi: float

    def length(self, text: str | None, axis: str = "", default: float = 0.0) -> float:
        """A percentage is of the side along the axis, "x" or "y", and otherwise of the mean of both."""
        if not (found := quantity(text or "")):
            return default
        amount, unit = found
        if unit == "%":
            whole = {"x": self.width, "y": self.height, "": math.hypot(self.width, self.height) / 2**0.5}[axis]
            return amount * whole / 100
        if unit in MM_PER_REAL_UNIT:
            return amount * MM_PER_REAL_UNIT[unit] * self.dpi / 25.4
        return amount if unit in ("", "px") else amount * _FONT_UNITS[unit]

    def rectangle(self, values: Values, start: str = "0", size: str = "100%") -> "Viewport":
        """The one that `x`, `y`, `width` and `height` give, with these defaults."""
        x, y, width, height = (
            self.length(values.get(name), axis, self.length(default, axis))
            for name, axis, default in zip(
                ("x", "y", "width", "height"), "xyxy", (start, start, size, size), strict=True
            )
        )
        return Viewport(x, y, width, height, self.dpi)

    def corners(self) -> list[complex]:
        start = complex(self.x, self.y)
        return [start, start + self.width, start + complex(self.width, self.height), start + 1j * self.height, start]


def view_box(values: Values, dpi: float) -> Viewport | None:
    box = numbers(values.get("viewBox", ""))
    return Viewport(box[0], box[1], box[2], box[3], dpi) if len(box) == 4 and min(box[2:]) > 0 else None


def fitted(box: Viewport, port: Viewport, values: Values) -> np.ndarray:
    """The transform that puts a viewBox in its viewport."""
    aspect = values.get("preserveAspectRatio", "")
    scales = np.array([port.width / box.width, port.height / box.height])
    if "none" not in aspect:
        scales[:] = scales.max() if "slice" in aspect else scales.min()
    align = np.array([0 if f"{axis}Min" in aspect else 1 if f"{axis}Max" in aspect else 0.5 for axis in "xY"])
    x, y = np.array(port[:2]) - scales * box[:2] + align * (np.array(port[2:4]) - scales * box[2:4])
    return affine(scales[0], 0, 0, scales[1], x, y)


def shift(x: float, y: float) -> np.ndarray:
    return affine(1, 0, 0, 1, x, y)


def transform(values: Values, box: Viewport, box_corner: np.ndarray) -> np.ndarray:
    """The element's transform about its origin, which is measured from the corner of the reference box."""
    matrix = np.eye(3)
    for name, arguments in re.findall(r"(\w+)\s*\(([^)]*)\)", values.get("transform", "")):
        matrix = matrix @ _function(name.lower(), [found[0] for found in _QUANTITY.finditer(arguments)], box)
    words = [*values.get("transform-origin", "0 0").lower().split(), "center", "center"][:2]
    if words[0] in ("top", "bottom") or words[1] in ("left", "right"):
        words.reverse()
    x, y = (box.length(_PLACES.get(word, word), axis) for word, axis in zip(words, "xy", strict=True))
    x, y = box_corner + np.array([x, y])
    return shift(x, y) @ matrix @ shift(-x, -y)


def _function(name: str, arguments: list[str], box: Viewport) -> np.ndarray:
    def amounts(units: Mapping[str, float]) -> list[float]:
        return [amount * units[unit] for amount, unit in filter(None, map(quantity, arguments))]

    match name.removesuffix("3d"), arguments:
        case "matrix", [_, _, _, _, _, _]:
            return affine(*map(float, arguments))
        case "translate" | "translatex", [x, *rest]:
            return shift(box.length(x, "x"), box.length([*rest, "0"][0], "y"))
        case "translatey", [y]:
            return shift(0, box.length(y, "y"))
        case "scale" | "scalex" | "scaley", [_, *_]:
            across, down = (amounts({"": 1, "%": 0.01}) * 2)[:2]
            return affine(1 if name == "scaley" else across, 0, 0, 1 if name == "scalex" else down, 0, 0)
        case "rotate" | "rotatez", [_] | [_, _, _]:
            angle, (x0, y0) = amounts(_RADIANS_PER_UNIT)[0], map(float, arguments[1:] or "00")
            cos, sin = math.cos(angle), math.sin(angle)
            return affine(cos, sin, -sin, cos, x0, y0) @ shift(-x0, -y0)
        case "skew" | "skewx" | "skewy", [_, *_]:
            slopes = [*map(math.tan, amounts(_RADIANS_PER_UNIT)), 0][:2]
            across, down = slopes[::-1] if name == "skewy" else slopes
            return affine(1, down, across, 1, 0, 0)
    raise ValueError(f"{name} is no transform")


def outline(tag: str, values: Values, port: Viewport, fineness: int) -> Iterator[list[complex]]:
    """A shape's subpaths as polylines."""

    def point(x: str, y: str) -> complex:
        return complex(port.length(values.get(x), "x"), port.length(values.get(y), "y"))

    def radii(x: str, y: str) -> tuple[float, float]:
        across, down = port.length(values.get(x), "x", -1), port.length(values.get(y), "y", -1)
        return max(0, down if across < 0 else across), max(0, across if down < 0 else down)

    if tag == "path":
        data = re.sub(r"""^\s*(none|path\(\s*["'](.*)["']\s*\))\s*$""", r"\2", values.get("d", ""), flags=re.DOTALL)
        yield from _subpaths(svgelements.Path(data), fineness)
    elif tag == "line":
        yield [point("x1", "y1"), point("x2", "y2")]
    elif tag in ("polyline", "polygon"):
        coordinates = numbers(values.get("points", ""))
        points = list(map(complex, coordinates[::2], coordinates[1::2]))
        yield points + points[:1] * (tag == "polygon")
    elif tag == "rect":
        box, (rx, ry) = port.rectangle(values, size="0"), radii("rx", "ry")
        if min(box.width, box.height) > 0:
            yield _rounded(box, min(rx, box.width / 2), min(ry, box.height / 2), fineness)
    else:
        rx, ry = radii("rx", "ry") if tag == "ellipse" else [port.length(values.get("r"))] * 2
        if min(rx, ry) > 0:
            corner = point("cx", "cy") - complex(rx, ry)
            yield _rounded(Viewport(corner.real, corner.imag, 2 * rx, 2 * ry, port.dpi), rx, ry, fineness)


def _rounded(box: Viewport, rx: float, ry: float, fineness: int) -> list[complex]:
    if not (rx and ry):
        return box.corners()
    quarter = np.exp(0.5j * np.pi * shares(np.pi / 2, fineness))
    points: list[complex] = []
    for corner, inward, start in zip(box.corners(), (1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j), (-1, -1j, 1, 1j), strict=False):
        arc = inward + start * quarter
        run = (corner + rx * arc.real + 1j * ry * arc.imag).tolist()
        points += run[1:] if points and abs(run[0] - points[-1]) < 1e-9 * (rx + ry) else run
    return [*(points[:-1] if abs(points[0] - points[-1]) < 1e-9 * (rx + ry) else points), points[0]]


def _subpaths(path: svgelements.Path, fineness: int) -> Iterator[list[complex]]:
    run: list[complex] = []
    for segment in path:
        if isinstance(segment, svgelements.Move) or not run:
            yield run
            run = [complex(segment.end)]
        elif isinstance(segment, svgelements.CubicBezier):
            run += bezier([complex(segment[number]) for number in range(4)], fineness).tolist()
        elif isinstance(segment, svgelements.QuadraticBezier):
            start, control, end = (complex(segment[number]) for number in range(3))
            run += bezier([start, (start + 2 * control) / 3, (end + 2 * control) / 3, end], fineness).tolist()
        else:
            if isinstance(segment, svgelements.Arc) and segment.sweep:
                between = np.asarray(segment.npoint(shares(segment.sweep, fineness)[1:-1]), float).reshape(-1, 2)
                run += (between @ [1, 1j]).tolist()
            run.append(complex(segment.end))
            if isinstance(segment, svgelements.Close):
                yield run
                run = run[:1]
        check_point_count(len(run))
    yield run
