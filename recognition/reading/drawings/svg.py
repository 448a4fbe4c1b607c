"""SVG files to strokes and fills, in the file's user units (those of its viewBox)."""

import math
import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np
import shapely

from recognition.errors import InputError
from recognition.reading.drawings import svg_geometry as geometry
from recognition.reading.drawings.painting import (
    FAINTEST,
    OUTLINED_TEXT,
    PATTERNED,
    WHITE,
    Path,
    Pen,
    affine,
    enclosed,
    magnification,
    moved,
    paint,
    within,
)
from recognition.reading.drawings.strokes import (
    CAP_HEIGHT,
    Drawing,
    Label,
    Lettering,
    check_entity_count,
    check_finite,
    check_nesting,
    check_point_count,
    steps_per_turn,
)
from recognition.reading.drawings.svg_document import Document, Node
from recognition.reading.drawings.svg_geometry import Values, Viewport
from recognition.reading.drawings.svg_page import INKSCAPE, set_up_page
from recognition.reading.drawings.svg_styles import computed, computed_in_place, opacity, paint_of

_CONTAINERS = ("g", "a", "switch", "svg", "symbol", "use")
_LUMINANCE = (0.2125, 0.7154, 0.0721)
_PALE = 0.9  # a tint of the paper
_SHARE_BELOW_ANCHOR = {"middle": 0.36, "central": 0.5, "hanging": 1.0, "text-before-edge": 1.25}  # of the capitals


def read_svg(data: bytes) -> Drawing:
    drawing = Drawing()
    try:
        document = Document(data)
        page = _Place(*set_up_page(document.root, drawing), {})
        painter = _Painter(document, drawing, moved(page.port.corners(), page.matrix))
        with np.errstate(all="ignore"):  # numbers that are not finite are refused where they end up
            paths = painter.paths(document.root, page)
    except InputError:
        raise
    except (ValueError, ArithmeticError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError("the SVG holds a malformed path, length or transform; export it again") from error
    if document.lacks_styles:
        painter.warn("a style sheet in another file was not read; embed it if lines are missing")
    # Viewers do not show a line of no width, but some programs write their hairlines so.
    seen = [path for path in paths if path.pen is None or path.pen.width]
    if not any(path.pen or path.fill != WHITE for path in seen):
        seen = paths
    elif len(seen) < len(paths):
        painter.warn("lines of no width, which viewers do not show, were left out; give them a width if they are cut")
    if not seen and painter.has_pictures:
        raise InputError("the SVG holds a picture and no lines; trace it, or upload the picture itself")
    if painter.has_pictures:
        painter.warn("a picture in the SVG was left out; check that no part is missing")
    paint(seen, drawing)
    return drawing


class _Place(NamedTuple):
    """What an element is handed by the one that holds or uses it."""

    matrix: np.ndarray
    port: Viewport
    values: Values
    layer: str = ""
    opacity: float = 1.0
    role: str = "paint"  # or "mask"; or "clip" and "bounds", for which shapes count whatever their paint
    depth: int = 0


class _Painter:
    """Walks the elements as a renderer does."""

    def __init__(self, document: Document, drawing: Drawing, page: np.ndarray) -> None:
        self.document, self.drawing, self.page, self.has_pictures = document, drawing, page, False
        self._fineness, self._elements, self._points = steps_per_turn(document.entities), 0, 0
        self._regions: dict[tuple[Node, bytes, Viewport | None], shapely.Geometry] = {}

    def warn(self, warning: str) -> None:
        if warning not in self.drawing.warnings:
            self.drawing.warnings.append(warning)

    def paths(self, node: Node, outer: _Place, user: Values | None = None) -> list[Path]:
        """What an element paints. `user` is the `use` that refers to it."""
        is_drawn = node.tag in (*geometry.SHAPES, *_CONTAINERS, "text", "image") and (node.tag != "symbol" or user)
        if not is_drawn or not _applies(node):
            return []
        values = computed(node, outer.values)
        if values.get("display") == "none" and node.tag != "symbol":
            return []
        check_nesting(outer.depth)
        self._elements += 1
        check_entity_count(self._elements)
        layer, strength = _layer(node) or outer.layer, outer.opacity * opacity(values)
        place = outer._replace(values=values, layer=layer, opacity=strength, depth=outer.depth + 1)
        if "transform" in values:
            is_own = values.get("transform-box") in ("fill-box", "content-box", "stroke-box", "border-box")
            box = self._bounds(node, place, user) if is_own else place.port._replace(x=0, y=0)
            place = place._replace(matrix=place.matrix @ geometry.transform(values, box, np.array(box[:2])))
        if node.tag == "use":
            x, y, *_ = place.port.rectangle(values)
            place = place._replace(matrix=place.matrix @ geometry.shift(x, y))
        paths = self._content(node, place, user)
        for name in ("clip-path", "mask") if paths and place.role != "bounds" else ():
            if (region := self._region(name, values, node, place, user)) is not None:
                paths = _clipped(paths, region)
        return paths

    def _content(self, node: Node, place: _Place, user: Values | None) -> list[Path]:
        is_visible = place.values["visibility"] not in ("hidden", "collapse")
        if node.tag in geometry.SHAPES:
            return self._shape(node, place) if is_visible or place.role == "bounds" else []
        if node.tag == "use":
            if used := self.document.target(place.values["href"]):
                return self.paths(used, place, place.values)
            if place.values["href"]:
                self.warn("a `use` refers to something that is not in the file, and was left out; embed it")
        elif node.tag in ("svg", "symbol") and node.parent:
            return self._viewport(node, place, user or {})
        elif node.tag in _CONTAINERS:
            children = [child for child in node.children if _applies(child)][: 1 if node.tag == "switch" else None]
            return [path for child in children for path in self.paths(child, place)]
        elif place.role in ("clip", "mask"):
            self.warn("text or a picture in a clip or mask was passed over; convert it to paths")
        elif place.role == "paint" and is_visible and place.opacity >= FAINTEST:
            self.has_pictures |= node.tag == "image"
            self.drawing.labels += _labels(node, place, self.document)
            line, fill = (paint_of(place.values, name, self.document)[1] for name in ("stroke", "fill"))
            if node.text.strip() and line >= FAINTEST > fill:
                self.warn(OUTLINED_TEXT)
        return []

    def _viewport(self, node: Node, place: _Place, user: Values) -> list[Path]:
        sizes = {side: user[side] for side in ("width", "height") if geometry.quantity(user.get(side, ""))}
        port = place.port.rectangle({**place.values, **sizes})
        if min(port.width, port.height) <= 0:
            return []
        box = geometry.view_box(place.values, port.dpi) or port._replace(x=0, y=0)
        inner = place._replace(matrix=place.matrix @ geometry.fitted(box, port, place.values), port=box)
        paths = [path for child in node.children for path in self.paths(child, inner)]
        if place.values.get("overflow") in ("visible", "auto"):
            return paths
        return _clipped(paths, enclosed([moved(port.corners(), place.matrix)], even_odd=True))

    def _shape(self, node: Node, place: _Place) -> list[Path]:
        values = place.values
        outline = geometry.outline(node.tag, values, place.port, self._fineness)
        runs = [moved(run, place.matrix) for run in outline if len(run) > 1]
        for run in runs:
            check_finite(run)
            self._points += len(run)
        check_point_count(self._points)
        if not runs or not magnification(place.matrix):
            return []
        if place.role in ("clip", "bounds"):
            return [Path(runs, fill=PATTERNED, even_odd=values["clip-rule"] == "evenodd")]
        (line, line_alpha), (fill, fill_alpha) = (paint_of(values, name, self.document) for name in ("stroke", "fill"))
        is_filled = node.tag != "line" and fill_alpha * place.opacity >= FAINTEST
        width, pen = place.port.length(values["stroke-width"], default=1) * magnification(place.matrix), None
        if line_alpha * place.opacity >= FAINTEST and (width > 0 or not is_filled):
            pen = Pen(line, max(width, 0), any((geometry.numbers(values["stroke-dasharray"]) * 2)[1::2]))
        is_page = node.tag == "rect" and (
            values.get("width") == values.get("height") == "100%"
            or (fill != WHITE and _luminance(fill) > _PALE and _covers(runs[0], self.page))
        )
        if pen is None and not is_filled:
            return []
        if pen is None and is_page and place.role == "paint" and _is_backdrop(node):
            if fill != WHITE:
                self.warn("a rectangle that fills the page was taken for the background; check that it is no part")
            return []
        strength = place.opacity * (fill_alpha if is_filled else line_alpha)
        return [
            Path(runs, place.layer, pen, fill if is_filled else None, values["fill-rule"] == "evenodd", None, strength)
        ]

    def _bounds(self, node: Node, place: _Place, user: Values | None) -> Viewport:
        """The element's bounding box in its own coordinates."""
        paths = self._content(node, place._replace(matrix=np.eye(3), role="bounds"), user)
        points = np.concatenate([run for path in paths for run in path.runs] or [np.zeros((1, 2))])
        (x, y), (width, height) = points.min(0), np.ptp(points, axis=0)
        return Viewport(x, y, width, height, place.port.dpi)

    def _region(
        self, name: str, values: Values, node: Node, place: _Place, user: Values | None
    ) -> shapely.Geometry | None:
        """Where the "clip-path" or "mask" among the values lets the element show."""
        reference = values.get(name, "none")
        source = self.document.target(reference)
        if source is None or source.tag != {"clip-path": "clipPath", "mask": "mask"}[name]:
            if reference != "none":
                self.warn(
                    "a clip or mask is missing from the file or is a CSS shape, and was passed over; check the outline"
                )
            return None
        own = computed_in_place(source)
        is_relative = "objectBoundingBox" in (own.get("clipPathUnits"), own.get("maskContentUnits"))
        box = self._bounds(node, place, user) if is_relative or name == "mask" or "clip-path" in own else None
        if (key := (source, place.matrix.tobytes(), box)) not in self._regions:
            in_box = place.matrix @ affine(box.width, 0, 0, box.height, box.x, box.y) if box else place.matrix
            matrix = in_box if is_relative else place.matrix
            if name == "clip-path":
                matrix = matrix @ geometry.transform(own, place.port, np.zeros(2))
            inner = _Place(
                matrix, place.port, own, role="clip" if name == "clip-path" else "mask", depth=place.depth + 1
            )
            paths = [path for child in source.children for path in self.paths(child, inner)]
            region = self._lit(paths, own.get("mask-type") == "alpha" or name == "clip-path")
            if name == "mask":
                is_absolute = own.get("maskUnits") == "userSpaceOnUse"
                window = (place.port if is_absolute else Viewport(0, 0, 1, 1, 1)).rectangle(own, "-10%", "120%")
                region = within(
                    region, enclosed([moved(window.corners(), place.matrix if is_absolute else in_box)], True)
                )
            check_nesting(inner.depth)
            self._regions[key] = within(region, self._region(name, own, node, place._replace(depth=inner.depth), user))
        return self._regions[key]

    def _lit(self, paths: list[Path], by_opacity: bool) -> shapely.Geometry:
        """Where the paths of a mask leave it more light than dark, or with `by_opacity`, where they paint at all."""
        region = shapely.Polygon()
        coats = [coat for path in paths if path.opacity >= 0.5 for coat in _coats(path)]
        if not by_opacity and any(colour == PATTERNED for colour, _ in coats):
            self.warn("a mask fades gradually, and all of it was taken to show; check the outline")
        for is_light, run in groupby(coats, lambda coat: by_opacity or _luminance(coat[0]) >= 0.5):
            area = shapely.union_all([area for _, area in run])
            region = region.union(area) if is_light else region.difference(area)
        return region


def _coats(path: Path) -> Iterator[tuple[str, shapely.Geometry]]:
    """The colours and areas of its fill and its line."""
    if path.fill:
        yield path.fill, within(enclosed(path.runs, path.even_odd), path.clip)
    if path.pen:
        lines = shapely.MultiLineString(path.runs)
        yield path.pen.colour, within(lines.buffer(path.pen.width / 2, cap_style="flat", join_style="mitre"), path.clip)


def _luminance(colour: str) -> float:
    return float(np.dot(list(bytes.fromhex(colour[1:])), _LUMINANCE)) / 255


def _clipped(paths: list[Path], region: shapely.Geometry) -> list[Path]:
    clips = {id(path.clip): path.clip for path in paths}
    narrowed = {key: within(region, clip) for key, clip in clips.items()}
    return [path._replace(clip=narrowed[id(path.clip)]) for path in paths]


def _covers(corners: np.ndarray, page: np.ndarray) -> bool:
    slack = 0.01 * np.ptp(page, axis=0)
    return bool((corners.min(0) < page.min(0) + slack).all() and (corners.max(0) > page.max(0) - slack).all())


def _is_backdrop(node: Node) -> bool:
    """Whether other things are drawn after it."""
    while node.parent:
        if node.parent.children[-1] is not node:
            return True
        node = node.parent
    return False


def _applies(node: Node) -> bool:
    """Whether a viewer with no extensions, set to English, would consider it."""
    is_english = re.search(r"\ben\b", node.values.get("systemLanguage", "en"))
    is_content = node.tag not in ("title", "desc", "metadata") and not node.tag.startswith("{")
    return is_content and "requiredExtensions" not in node.values and bool(is_english)


def _layer(node: Node) -> str:
    values = node.values
    if values.get(f"{INKSCAPE}groupmode") == "layer":
        return values.get(f"{INKSCAPE}label", values.get("id", ""))
    # Other programs write layers as named groups; numbered ones are just groups.
    is_top_group = node.tag == "g" and node.parent and not node.parent.parent
    if is_top_group and not re.fullmatch(r"((g|p|group|path)[-_]?\d+)?", values.get("id", "")):
        return values.get("data-name", values["id"])
    return ""


def _labels(text: Node, place: _Place, document: Document) -> Iterator[Label]:
    """One for each line. Fonts are not opened, so a line's width is estimated."""
    lines = [(child, computed(child, place.values)) for child in text.children if "y" in child.values]
    for node, values in lines or [(text, dict(place.values))]:
        if words := " ".join(node.text.split()):
            x, y, *_ = place.port.rectangle({**place.values, **values})
            size = place.port.length(values["font-size"], default=16)
            width = 0.55 * size * len(words)
            share_before = {"middle": 0.5, "end": 1}.get(values["text-anchor"], 0)
            lettering = _lettering(complex(x, y), size, share_before, place._replace(values=values), document)
            x -= width * share_before
            start, end = moved([complex(x, y), complex(x + width, y)], place.matrix)
            check_finite(start)
            across, down = end - start
            height = size * magnification(place.matrix)
            angle, length = math.atan2(down, across), math.hypot(across, down)
            yield Label(float(start[0]), float(start[1]), words, height, angle, length, lettering)


def _lettering(
    anchor: complex, size: float, share_before: float, place: _Place, document: Document
) -> Lettering | None:
    paints = (paint_of(place.values, name, document) for name in ("fill", "stroke"))
    colour = next((colour for colour, alpha in paints if alpha * place.opacity >= FAINTEST), None)
    height = CAP_HEIGHT * size
    anchor += 1j * height * _SHARE_BELOW_ANCHOR.get(place.values["dominant-baseline"], 0)
    origin, along, up = points = moved([anchor, anchor + height, anchor - 1j * height], place.matrix)
    if colour is None or not (np.abs(points) < 1e12).all():
        return None
    return Lettering(origin, along - origin, up - origin, place.layer, colour, share_before)
