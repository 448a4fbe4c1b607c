"""SVG files to strokes, in the file's user units (those of its viewBox)."""

import io
import math
import re
from collections.abc import Iterator
from itertools import pairwise
from xml.etree import ElementTree
from xml.parsers import expat

import numpy as np
import svgelements as svg

from recognition.errors import InputError
from recognition.reading.drawings.strokes import (
    MAX_ENTITIES,
    Drawing,
    Label,
    Stroke,
    check_entity_count,
    check_finite,
    check_nesting,
    check_point_count,
    shares,
    steps_per_turn,
)
from recognition.reading.options import MM_PER_UNIT
from recognition.reading.sizes import believed_unit

_INKSCAPE = "{http://www.inkscape.org/namespaces/inkscape}"
_LAYER = "data-webrec-layer"  # svgelements hands attributes down from groups to their shapes
_NEVER_DRAWN = ("symbol", "marker", "mask", "style", "metadata")


def read_svg(data: bytes) -> Drawing:
    root = _parse(data)
    fineness = steps_per_turn(_count(root, {each.get("id", ""): each for each in root.iter()}, {}, 0))
    try:
        stated = _take_viewport(root)
        drawing = Drawing(mm_per_unit=min(filter(None, map(believed_unit, stated)), default=None))
        if not all(map(believed_unit, stated)):
            drawing.warnings.append("the page's width or height is no real size and was passed over; check the unit")
        _prepare(root)
        points = 0
        for element in svg.SVG.parse(io.BytesIO(ElementTree.tostring(root)), reify=False, on_error="raise").elements():
            if isinstance(element, svg.Text) and element.text:
                x, y = element.transform.point_in_matrix_space((element.x, element.y))
                drawing.labels.append(Label(x, y, element.text))
            elif isinstance(element, svg.Shape):
                for stroke in _strokes(element, fineness):
                    check_point_count(points := points + len(stroke.points))
                    drawing.strokes.append(stroke)
    except InputError:
        raise
    except (ValueError, ArithmeticError, LookupError, TypeError, AttributeError) as error:
        raise InputError("the SVG holds a malformed path, length or transform; export it again") from error
    return drawing


def _parse(data: bytes) -> ElementTree.Element:
    elements = 0

    def declare_entity(name: str, is_parameter: bool, value: str | None, *_: object) -> None:
        # Illustrator abbreviates its namespaces with entities, and those can neither grow nor fetch anything.
        if is_parameter or not re.fullmatch(r"http://[\w./-]{1,80}", value or ""):
            raise InputError("the SVG declares XML entities, which are not safe to expand; save it as plain SVG")

    def start_element(*_: object) -> None:
        nonlocal elements
        check_entity_count(elements := elements + 1)

    scanner = expat.ParserCreate()
    scanner.EntityDeclHandler, scanner.StartElementHandler = declare_entity, start_element
    try:
        scanner.Parse(data.lstrip(), True)
        root = ElementTree.fromstring(data.lstrip())
    except InputError:
        raise
    except (expat.ExpatError, ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"the SVG is not well-formed XML ({error}); export it again") from error
    if _tag(root) != "svg":
        raise InputError("this is XML but not SVG; export the drawing as SVG or DXF")
    return root


def _tag(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


def _target(use: ElementTree.Element) -> str | None:
    return use.get("href", use.get("{http://www.w3.org/1999/xlink}href", "#"))[1:] or None


def _count(
    element: ElementTree.Element, by_id: dict[str, ElementTree.Element], known: dict[int, int], depth: int
) -> int:
    """The number of elements with every `use` expanded, found without expanding them."""
    check_nesting(depth)
    if id(element) not in known:
        children = list(element)
        if _tag(element) == "use" and (target := _target(element)) in by_id:
            children.append(by_id[target])
        # A path counts for more as it grows, or one long path could be used without end.
        weight = 1 + len(element.get("d", "") + element.get("points", "")) * MAX_ENTITIES // 100_000_000
        known[id(element)] = weight + sum(_count(child, by_id, known, depth + 1) for child in children)
        check_entity_count(known[id(element)])
    return known[id(element)]


def _take_viewport(root: ElementTree.Element) -> list[float]:
    """Millimetres per user unit, by each side that has a real size. The viewBox is removed, to keep user units."""
    box = svg.Viewbox(root.attrib.pop("viewBox", None))
    scales = []
    for side, extent in (("width", box.width), ("height", box.height)):
        length = svg.Length(root.get(side, "100%"))
        if length.units in MM_PER_UNIT and length.units != "px" and length.amount > 0:
            scales.append(length.amount * MM_PER_UNIT[length.units] / extent if extent else MM_PER_UNIT["px"])
        if extent:
            root.set(side, str(extent))
    return scales


def _prepare(root: ElementTree.Element) -> None:
    """Name the layers, and make up for what svgelements lacks: it draws symbols and markers where they are defined."""
    definitions = ElementTree.Element("defs")
    for parent in list(root.iter()):
        undrawn = [child for child in parent if _tag(child) in _NEVER_DRAWN]
        if undrawn:
            definitions.extend(undrawn)
            parent[:] = [child for child in parent if _tag(child) not in _NEVER_DRAWN]
        if parent.get(f"{_INKSCAPE}groupmode") == "layer":
            parent.set(_LAYER, parent.get(f"{_INKSCAPE}label", parent.get("id", "")))
    groups = [child for child in root if _tag(child) == "g" and child.get("id") and _LAYER not in child.attrib]
    for group in groups:  # other programs write layers as named groups; numbered ones are just groups
        if not re.fullmatch(r"(g|p|group|path)[-_]?\d+", group.attrib["id"]):
            group.set(_LAYER, group.get("data-name", group.attrib["id"]))
    root.insert(0, definitions)
    boxes = {each.get("id"): svg.Viewbox(each.get("viewBox")) for each in definitions if each.get("viewBox")}
    for use in root.iter():
        if _tag(use) == "use" and (box := boxes.get(_target(use))) and use.get("width") and use.get("height"):
            x, y, width, height = (
                svg.Length(use.attrib.pop(key, 0)).value(ppi=96) for key in ("x", "y", "width", "height")
            )
            fit = svg.Viewbox.viewbox_transform(x, y, width, height, box.x, box.y, box.width, box.height, None)
            use.set("transform", f"{use.get('transform', '')} {fit}")


def _strokes(shape: svg.Shape, fineness: int) -> Iterator[Stroke]:
    line, fill = (
        paint if paint is not None and paint.value is not None and paint.alpha else None
        for paint in (shape.stroke, shape.fill)
    )
    values = shape.values
    paint = line if line is not None else fill
    if paint is None or values.get("visibility") in ("hidden", "collapse") or values.get("opacity") == "0":
        return
    if line is None and isinstance(shape, svg.Rect) and values.get("width") == "100%":
        return  # the page's background
    dashed = line is not None and bool(re.search("[1-9]", values.get("stroke-dasharray", "")))
    matrix = shape.transform
    for run in _subpaths(shape.segments(transformed=False), fineness):
        points = np.vstack([run, run[:1]]) if line is None else run
        with np.errstate(all="ignore"):
            points = points @ [[matrix.a, matrix.b], [matrix.c, matrix.d]] + [matrix.e, matrix.f]
        check_finite(points)
        yield Stroke(points, values.get(_LAYER, ""), paint.hexrgb, dashed, filled=line is None)


def _subpaths(segments: list[svg.PathSegment], fineness: int) -> Iterator[np.ndarray]:
    run: list[np.ndarray] = []
    for segment in (*segments, None):
        if segment is None or isinstance(segment, svg.Move):
            if len(run) > 1:
                yield np.concatenate(run)
            run = []
        elif segment.start is not None and segment.end is not None:
            run = run or [np.array([(segment.start.x, segment.start.y)], float)]
            if isinstance(segment, svg.Curve):
                turn = segment.sweep if isinstance(segment, svg.Arc) else _turn(segment)
                run.append(np.asarray(segment.npoint(shares(turn, fineness)[1:-1]), float).reshape(-1, 2))
            run.append(np.array([(segment.end.x, segment.end.y)], float))


def _turn(curve: svg.Curve) -> float:
    """How far a Bézier curve's control polygon turns, which is at least as far as the curve does."""
    points = [complex(point.x, point.y) for point in (curve[number] for number in range(len(curve)))]
    sides = [after - before for before, after in pairwise(points) if after != before]
    bends = [after / before for before, after in pairwise(sides)]
    return sum(abs(math.atan2(bend.imag, bend.real)) for bend in bends)
