"""Rectangles that are not parts: the frames of drawing sheets with their tables, and the stock of a nest."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import shapely

from recognition.reading.drawings.counterbores import bore_of
from recognition.reading.drawings.neighbours import ends_of, near_pairs
from recognition.reading.drawings.nesting import Loop, is_circle, is_convex, is_rectangle
from recognition.reading.drawings.roles import names_a_sheet
from recognition.reading.drawings.strokes import Drawing
from recognition.reading.drawings.surroundings import Surroundings, middles
from recognition.reading.drawings.wording import names_scale

_NEAR = 1e-3  # of a frame's perimeter
_SMALLEST_FRAME_MM = 600  # the way round, on A5
_STOCK_MM = [(2000, 1000), (2500, 1250), (3000, 1500), (4000, 2000), (2440, 1220), (2438, 1219), (3048, 1524)]


@dataclass
class Unframed:
    inside: list[Loop] = field(default_factory=list)  # the loops that are now outermost
    frames: list[shapely.Polygon] = field(default_factory=list)  # with their title blocks and tables
    stock: list[shapely.Polygon] = field(default_factory=list)
    guessed: list[shapely.Polygon] = field(default_factory=list)  # stock that could well be a plate


def drawing_frames(areas: Sequence[shapely.Polygon], drawing: Drawing, around: Surroundings) -> list[shapely.Polygon]:
    """The rectangles that have a title block, or hold a note of the scale, or fill a page round dimensions."""
    if not (drawing.labels or drawing.dimensions):
        return []
    tree = shapely.STRtree(areas)
    feet = shapely.STRtree([shapely.multipoints([each.start, each.end]) for each in drawing.dimensions])
    paper = min((shapely.box(*page).area for page in drawing.pages), default=np.inf)
    frames = []
    rectangles = shapely.STRtree(list(filter(is_rectangle, areas)))
    for area in rectangles.geometries:
        texts, held = around.texts_in(area), feet.query(area, "contains")
        within = tree.geometries[tree.query(area, "contains_properly")] if texts or len(held) else ()
        fills_page = area.area > 0.4 * paper and (len(held) > 0 or _has_table_beside(area, rectangles, around))
        if not (len(within) or fills_page):
            continue
        measured = len(feet.query(area.exterior, "dwithin", 5 * _NEAR * area.length)) > 0
        is_large = bool(drawing.pages) or area.length * (drawing.mm_per_unit or 25.4) > _SMALLEST_FRAME_MM
        noted = is_large and any(map(names_scale, texts)) and not all(map(is_circle, within))
        if title_blocks(area, around) or (not measured and (noted or fills_page)):
            frames.append(area)
    return frames


def _has_table_beside(frame: shapely.Polygon, rectangles: shapely.STRtree, around: Surroundings) -> bool:
    """A title block may stand apart, above or below, and is then just as wide."""
    near = rectangles.geometries[rectangles.query(frame, "dwithin", 20 * _NEAR * frame.length)]
    is_flush = (np.abs(shapely.bounds(near) - frame.bounds)[:, ::2] < _NEAR * frame.length).all(1)
    return any(len(around.texts_in(table)) > 3 for table in near[is_flush] if table.disjoint(frame))


def title_blocks(frame: shapely.Polygon, around: Surroundings) -> list[shapely.Polygon]:
    """The ruled boxes of text in its corners. Nested parts have gaps between them, and labels that recur."""
    if (texts := Counter(around.texts_in(frame))).total() < 2:
        return []
    near, corners = 4 * _NEAR * frame.length, np.reshape(frame.bounds, (2, 2))
    ruled = around.lines.geometries[around.lines.query(frame.exterior, "dwithin", near)]
    boxes = []
    for bounds in np.unique(shapely.bounds(ruled), axis=0).reshape(-1, 2, 2):
        side = (bounds.mean(0) > corners.mean(0)).astype(int)
        own, far = corners[side, [0, 1]], bounds[1 - side, [0, 1]]
        box = shapely.box(*own, *far)
        if not (np.abs(far - own).min() > near and box.area < 0.4 * frame.area):
            continue
        sides = shapely.linestrings([[far, (own[0], far[1])], [far, (far[0], own[1])]])
        probes = shapely.line_interpolate_point(sides[:, None], np.linspace(0.2, 0.7, 24), normalized=True).ravel()
        spans_frame = np.isclose(np.abs(far - own), np.ptp(corners, axis=0), rtol=0.01).any()  # as a flange does
        own_texts = sum(
            count for text, count in Counter(around.texts_in(box)).items() if count == texts[text] or not text
        )
        if own_texts >= 2 + 2 * spans_frame and around.strokes_through(probes).all():
            boxes.append(box)
    return boxes


def take_off_frames(
    outermost: list[Loop],
    titled: list[shapely.Polygon],
    drawing: Drawing,
    around: Surroundings,
    loose: np.ndarray,
    wanted: bool | None,
) -> Unframed:
    """`wanted` overrules the guess."""
    if wanted is False or not outermost:
        return Unframed(list(outermost))
    found, rest, frames = Unframed(), [], set(map(id, titled))
    papers = shapely.STRtree([shapely.box(*page) for page in drawing.pages])
    edges = [loop for loop in outermost if _is_edge_of_paper(loop, papers, frames)]
    found.frames += [edge.area for edge in edges]
    for loop in (each for outer in outermost for each in (outer.children if outer in edges else [outer])):
        borders = [loop]
        while (inner := _inner_border(borders[-1])) and (id(inner.area) in frames or _holds_parts(inner)):
            borders.append(inner)
        if len(borders) > 1 and frames.isdisjoint(id(each.area) for each in borders) and loop is not outermost[0]:
            borders = [loop]  # a gasket among other parts
        if len(borders) > 1 or id(loop.area) in frames:
            _empty_frame(borders, around, found)
        else:
            rest.append(loop)
    if found.frames and drawing.pages and titled:  # on paper, logos and title blocks also stand beside the frame
        pages = [page for box in drawing.pages if shapely.intersects(page := shapely.box(*box), titled).any()]
        beside = {id(loop) for loop in rest if shapely.intersects(loop.area, pages).any()}
        found.frames += [loop.area for loop in rest if id(loop) in beside]
        rest = [loop for loop in rest if id(loop) not in beside]
    if not (drawing.dimensions or drawing.pages):  # a nest may have a title block too
        rest, found.inside = sorted(rest + found.inside, key=lambda loop: -loop.area.area), []
    _take_off_stock(rest, _Stock(around, loose, drawing.mm_per_unit), bool(wanted and not found.frames), found)
    is_bare_sheet = bool(drawing.pages and titled and (drawing.dimensions or drawing.shading))  # its views are pictures
    return found if found.inside or is_bare_sheet else Unframed(list(outermost))


def _is_edge_of_paper(loop: Loop, papers: shapely.STRtree, frames: set[int]) -> bool:
    """Some programs draw it round the frame."""
    fills_page = (loop.area.area > 0.95 * shapely.area(papers.geometries[papers.query(loop.area)])).any()
    return bool(fills_page) and is_rectangle(loop.area) and any(id(child.area) in frames for child in loop.children)


def _inner_border(outer: Loop) -> Loop | None:
    inner = outer.children[0] if outer.children and is_rectangle(outer.area) else None
    return inner if inner and is_rectangle(inner.area) and inner.area.area > 0.75 * outer.area.area else None


def _empty_frame(borders: list[Loop], around: Surroundings, found: Unframed) -> None:
    frame = borders[-1]
    near = 4 * _NEAR * frame.area.length
    blocks = shapely.union_all(title_blocks(frame.area, around)).buffer(near)
    found.frames += [border.area for border in borders]
    for child in frame.children:
        is_table = is_rectangle(child.area) and bool(texts := around.texts_in(child.area))
        is_table &= not any(is_circle(each.area) for each in child.children) or blocks.intersects(child.area)
        is_attached = blocks.intersects(child.area) or frame.area.exterior.dwithin(child.area, near)
        if blocks.covers(child.area) or (is_table and (is_attached or any(map(names_scale, texts)))):
            found.frames.append(child.area)
        else:
            found.inside.append(child)


def _take_off_stock(loops: list[Loop], signs: "_Stock", wanted: bool, found: Unframed) -> None:
    evidence = [signs.count(loop) if loop.children else 0 for loop in loops]
    if wanted and loops and loops[0].children:
        evidence[0] = 2
    sheets = [loop.area for loop, count in zip(loops, evidence, strict=True) if count]
    others = sum(
        loop.area.area for loop, count in zip(loops, evidence, strict=True) if not (count or is_rectangle(loop.area))
    )
    alone = (
        others < 0.1 * sum(sheet.area for sheet in sheets)
        and len(sheets) > 0
        and bool(evidence[0] or max(evidence) > 1)
    )
    sure = {_sides(loop.area) for loop, count in zip(loops, evidence, strict=True) if count > 1}
    for loop, count in zip(loops, evidence, strict=True):
        is_sure = count > 1 or (is_rectangle(loop.area) and _sides(loop.area) in sure)
        if is_sure or (count and alone):
            found.stock.append(loop.area)
            found.guessed += [] if is_sure else [loop.area]
            found.inside += loop.children
        else:
            found.inside.append(loop)


def _sides(area: shapely.Polygon) -> tuple[str, str]:
    return f"{area.area:.4g}", f"{area.length:.4g}"


def _pierced(loop: Loop) -> list[Loop]:
    """The children that have holes of their own. Rings count only if they are packed, as counterbores are not."""
    rings = [child for child in loop.children if (bore := bore_of(child)) and (not bore.children or bore_of(bore))]
    if len(rings) > 2 and not _are_centred(rings, loop):
        areas = np.array([ring.area for ring in rings], object)
        one, other = near_pairs(areas, areas, 0.4 * np.sqrt(shapely.area(areas)))
        rings = [] if len(set(one[one != other])) > 0.7 * len(rings) else rings
    stepped = set(map(id, rings))
    return [child for child in loop.children if child.children and id(child) not in stepped]


def _holds_parts(loop: Loop) -> bool:
    """Whether its "holes" mostly have holes of their own, and those are not whole parts again, nested in windows."""
    pierced = _pierced(loop)
    if sum(child.area.area for child in pierced) <= 0.5 * sum(child.area.area for child in loop.children):
        return False
    islands = [island for child in pierced for island in child.children]
    with_holes = sum(island.area.area for island in islands if _is_whole_part(island))
    return with_holes <= 0.5 * sum(island.area.area for island in islands)


def _is_whole_part(loop: Loop) -> bool:
    return bool(loop.children) and not bore_of(loop) and not _pierced(loop)


def _are_centred(loops: list[Loop], plate: Loop) -> bool:
    """A pattern of holes often is, and a nest starts from a corner."""
    inset = shapely.total_bounds([loop.area for loop in loops]) - plate.area.bounds
    return bool(np.abs(inset[:2] + inset[2:]).max() < 1e-4 * plate.area.length)


def _may_be_pockets(pierced: list[Loop], plate: Loop) -> bool:
    is_sparse = sum(each.area.area for each in pierced) < 0.1 * plate.area.area
    is_pattern = len(pierced) <= 4 and _are_centred(pierced, plate)
    return (is_sparse or is_pattern) and all(len(each.children) == 1 and is_convex(each.area) for each in pierced)


class _Stock:
    """The signs that a rectangle is a sheet with parts on it, not a plate with windows. Two make it sure."""

    def __init__(self, around: Surroundings, loose: np.ndarray, mm_per_unit: float | None) -> None:
        self.around, self.mm_per_unit = around, mm_per_unit or 1
        self.loose = shapely.STRtree(loose)

    def count(self, loop: Loop) -> int:
        if not is_rectangle(loop.area):  # a remnant, or a large part with small ones in its windows
            return int(
                len(pierced := _pierced(loop)) > max(1, 0.7 * len(loop.children))
                and _holds_parts(loop)
                and not _may_be_pockets(pierced, loop)
            )
        areas, pierced = np.array([child.area for child in loop.children], object), _pierced(loop)
        sizes = shapely.area(areas)
        has_bolt_holes = sum(is_circle(area) and area.area < 0.1 * sizes.max() for area in areas) > max(1, len(pierced))
        signs = 0
        if _holds_parts(loop) and not (has_bolt_holes and len(pierced) < 2):
            signs += 1 if _may_be_pockets(pierced, loop) else min(2, len(pierced))
        elif len(areas) > 2 and not any(map(is_circle, areas)):  # most parts may have no holes
            signs += any(
                len(each.children) > 1 and all(is_circle(hole.area) for hole in each.children) for each in pierced
            )
        left, low, right, high = np.multiply(loop.area.bounds, self.mm_per_unit)
        is_stock_size = (np.abs(np.subtract(_STOCK_MM, sorted([right - left, high - low])[::-1])).max(1) < 1).any()
        (layer, *_), *pens = self.around.pens([loop.area.exterior, *shapely.get_exterior_ring(areas[:20])])
        is_named = names_a_sheet(layer) and all(layer != pen[0] for pen in pens)
        are_parts = bool(pierced) or (sizes.sum() > 0.1 * loop.area.area and not has_bolt_holes)
        is_packed = len(areas) > 2 and self.touch(areas) and sizes.sum() > 0.2 * loop.area.area
        signs += are_parts and is_stock_size
        signs += is_named and (signs > 0 or (are_parts and len(areas) > 1 and not all(map(is_circle, areas))))
        is_drilled = not are_parts and all(map(is_circle, areas))  # lines that end on such holes are leaders
        return int(signs + 2 * is_packed + 2 * (not is_drilled and self.are_led_into_from_outside(areas)))

    def touch(self, areas: np.ndarray) -> bool:
        """Most of them share a cut with another, which windows cannot."""
        one, other = near_pairs(areas, areas, self.around.tolerance)
        one, other = one[one != other], other[one != other]
        abut = shapely.area(shapely.intersection(areas[one], areas[other])) < 0.01 * shapely.area(areas[one])
        return len(set(one[abut])) > 0.5 * len(areas)

    def are_led_into_from_outside(self, areas: np.ndarray) -> bool:
        """A cut begins in the scrap, so these are not holes."""
        area, line = self.loose.query(areas, "dwithin", self.around.tolerance)
        lines = self.loose.geometries[line]
        ends_on = (
            shapely.dwithin(
                shapely.get_exterior_ring(areas[area, None]), shapely.points(ends_of(lines)), self.around.tolerance
            ).sum(1)
            == 1
        )
        is_lead = ends_on & (shapely.length(lines) < 0.1 * shapely.length(areas[area]))
        return len(set(area[is_lead & ~shapely.intersects(areas[area], middles(lines))])) > 0.7 * len(areas)
