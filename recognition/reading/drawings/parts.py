"""From a drawing's strokes, fills and texts to its parts. `_Assembly.contents` lists the steps."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from recognition.errors import InputError
from recognition.geometry.outlines import Outline
from recognition.reading.contents import Contents, Gap, Kind, Line, Shape
from recognition.reading.drawings import strays, views
from recognition.reading.drawings.common_lines import split_networks
from recognition.reading.drawings.counterbores import drill_through
from recognition.reading.drawings.dimensions import find_dimensions
from recognition.reading.drawings.doubts import Doubts
from recognition.reading.drawings.fills import painted_areas
from recognition.reading.drawings.frames import Unframed, drawing_frames, take_off_frames
from recognition.reading.drawings.loops import Traced, close_loops
from recognition.reading.drawings.marks import Mark, Uncut, find_marks, marks_on
from recognition.reading.drawings.nesting import materials, nest
from recognition.reading.drawings.openings import (
    OpenLoop,
    describe,
    gaps_of,
    held_by_joints,
    loose_ends,
    open_loops,
    sort_out,
)
from recognition.reading.drawings.roles import Roles
from recognition.reading.drawings.scales import Scales, dimensions_by_shape, settle_unit, unit_name
from recognition.reading.drawings.shading import Shading
from recognition.reading.drawings.shapes import key_of, shapes_of
from recognition.reading.drawings.strokes import Box, Drawing, Stroke
from recognition.reading.drawings.surroundings import Surroundings, as_lines, middles
from recognition.reading.drawings.toolpaths import drop_closed_leads, drop_offset_paths
from recognition.reading.drawings.wording import names_scale
from recognition.reading.options import MM_PER_UNIT, ImportOptions, Role
from recognition.reading.sizes import NO_UNIT, believed_unit

_TINY_GAP_MM = 0.2  # about a laser's kerf: the cut would close it
_TINY_GAP_SHARES = (5e-5, 3e-3)  # its bounds as shares of the drawing's extent, since units are often wrong
_BORE = "bore of a counterbore"
_LEFT_OUT = {
    strays.SPECK: "a speck {} was left out; keep it if it is a part",
    strays.SCALE_BAR: "a strip {} that is labelled with its length was left out as a scale bar; keep it if need be",
    strays.LONE_HOLE: "a shape {} is drawn like a hole but lies outside every part, and was left out; check it",
    strays.TABLE: "a rectangle among much text {} was taken for a table and left out; keep it if it is a part",
    strays.TEXT_BOX: "a rectangle {} was taken for a box round a text and left out; keep it if it is a part",
    views.SIDE_VIEW: "a shape {} was taken for a side view and left out; keep it if it is a part",
    views.OTHER_VIEW: "a shape {} was taken for another view or a symbol and left out; keep it if it is a part",
}


def find_parts(drawing: Drawing, kind: Kind, options: ImportOptions) -> Contents:
    assembly = _Assembly(drawing, kind, options)
    try:
        return assembly.contents()
    except InputError as error:  # the layers can still be shown, and ignoring one may be the remedy
        return assembly.described([], " ".join([str(error), *(f"({each})" for each in drawing.warnings)]), [])


class _Assembly:
    def __init__(self, drawing: Drawing, kind: Kind, options: ImportOptions) -> None:
        self.drawing, self.kind, self.options = drawing, kind, options
        self.edges = [
            [
                Stroke(shapely.get_coordinates(ring), *fill[1:])
                for ring in shapely.get_rings(shapely.get_parts(fill.area))
            ]
            for fill in drawing.fills
        ]
        self.strokes = drawing.strokes + [edge for edges in self.edges for edge in edges]
        self.roles = Roles(self.strokes, drawing.hidden_layers, options)
        self.annotation: set[int] = set()  # the ids of strokes
        self.doubts, self.shading = Doubts(drawing.warnings), Shading(drawing.shading)
        self.unit = MM_PER_UNIT[options.unit] if options.unit else drawing.mm_per_unit

    def contents(self) -> Contents:
        self.measure()
        self.take_out_dimensions()
        traced = self.trace()
        areas, broken = self.enclose(traced)
        unframed, pieces, bores = self.cut_out(areas, traced, Doubts())
        open_holes, open_outlines = sort_out(broken, pieces, traced.loose, self.strokes_that("mark"))
        unframed, pieces, bores = self.cut_out(areas + [hole.area for hole in open_holes], traced, self.doubts)
        shapes = self.judge(pieces, bores, unframed, traced)
        return self.described(shapes, *self.gaps(shapes, open_holes, open_outlines, traced))

    def role_of(self, stroke: Stroke) -> Role:
        role = self.roles.of(stroke)
        return "mark" if role == "cut" and id(stroke) in self.annotation else role

    def strokes_that(self, role: Role) -> Surroundings:
        strokes = [stroke for stroke in self.drawing.strokes if self.role_of(stroke) == role]
        return Surroundings(strokes, self.drawing.labels, self.tiny)

    def measure(self) -> None:
        cuts = [stroke for stroke in self.strokes if self.roles.of(stroke) == "cut"]
        if self.strokes and not cuts:
            raise InputError("no lines are set to cut; set the outline's layer and colour to cut")
        self.extent = _extent(cuts)
        # By the file's own unit, so that changing the unit never changes the outline.
        tiny = _TINY_GAP_MM / (self.drawing.mm_per_unit or 1)
        self.tiny = float(np.clip(tiny, *np.multiply(_TINY_GAP_SHARES, self.extent)))

    def take_out_dimensions(self) -> None:
        drawing = self.drawing
        shown = [stroke for stroke in drawing.strokes if stroke.layer not in drawing.hidden_layers]
        self.around = Surroundings(shown, drawing.labels, self.tiny)
        exploded = find_dimensions(replace(drawing, strokes=shown), self.around, self.extent)
        self.annotation = {id(shown[at]) for at in exploded.strokes}
        self.annotation |= {id(edge) for at in exploded.fills for edge in self.edges[at]}
        if edges := self.strokes[len(drawing.strokes) :]:
            self.around = Surroundings(shown + edges, drawing.labels, self.tiny)
        self.drawing = replace(
            drawing, dimensions=drawing.dimensions + exploded.dimensions, has_unread_dimensions=exploded.has_unread
        )
        if self.kind == "dxf" and not self.options.unit:
            self.unit, warning = settle_unit(self.drawing, self.extent)
            self.doubts.warnings += [warning] * bool(warning)

    def trace(self) -> Traced:
        self.drawn = self.strokes_that("cut")
        traced = close_loops(self.drawn, self.extent)
        self.titled = drawing_frames(traced.areas, self.drawing, self.around)
        painted = [fill.area for fill, edges in zip(self.drawing.fills, self.edges, strict=True) if self.are_cut(edges)]
        outlined = self.unframed(traced.areas) + list(
            shapely.polygons(shapely.get_rings(shapely.get_parts(painted or []))) if painted else []
        )
        if self.roles.yield_to_geometry(outlined, self.tiny, self.extent, self.annotation, self.doubts):
            self.drawn = self.strokes_that("cut")
            traced = close_loops(self.drawn, self.extent)
            self.titled = drawing_frames(traced.areas, self.drawing, self.around)
        self.is_sheet = bool(self.titled) or any(names_scale(label.text) for label in self.drawing.labels)
        self.is_sheet |= bool(self.drawing.pages and self.drawing.dimensions)
        return traced

    def are_cut(self, edges: list[Stroke]) -> bool:
        return bool(edges) and self.role_of(edges[0]) == "cut"

    def unframed(self, areas: list[shapely.Polygon]) -> list[shapely.Polygon]:
        frames = set(map(id, self.titled))
        return [area for area in areas if id(area) not in frames]

    def enclose(self, traced: Traced) -> tuple[list[shapely.Polygon], list[OpenLoop]]:
        """All closed areas, and the loops that stay open."""
        frames = set(map(id, self.titled))
        ruled = [each for each in traced.networks if id(each.outline) in frames]
        rest = replace(traced, networks=[each for each in traced.networks if id(each.outline) not in frames])
        shows_views = self.is_sheet or bool(self.drawing.dimensions)
        areas = split_networks(rest, self.drawn, shows_views, self.options.common_lines, self.doubts)
        areas += [area for each in ruled for area in (each.outline, *each.windows)]
        fills = [fill for fill, edges in zip(self.drawing.fills, self.edges, strict=True) if self.are_cut(edges)]
        painted, self.engraving = painted_areas(fills, self.unframed(areas), self.drawn, self.is_sheet, self.doubts)
        areas += painted
        self.doubts.add("lines that cross at their corners {} were taken for an outline; check it", traced.overrun)
        broken, widest = open_loops(traced.loose, self.tiny), self.options.close_gaps
        areas += [loop.area for loop in broken if loop.widest.width <= widest]
        broken = [loop for loop in broken if loop.widest.width > widest]
        jointed = {id(loop): loop for loop in ([] if shows_views else held_by_joints(broken, self.tiny))}
        joints = [shapely.LineString([gap.start, gap.end]) for loop in jointed.values() for gap in loop.gaps]
        self.doubts.add("gaps of one width {} were taken for micro-joints and bridged; check the outline", joints)
        return areas + [loop.area for loop in jointed.values()], [loop for loop in broken if id(loop) not in jointed]

    def cut_out(
        self, areas: list[shapely.Polygon], traced: Traced, doubts: Doubts
    ) -> tuple[Unframed, list[shapely.Polygon], list[shapely.Polygon]]:
        """The frames, the pieces of material with the largest first, and the bores that may be parts."""
        options = self.options
        outermost, leads = drop_closed_leads(nest(areas), traced.loose, self.tiny)
        doubts.add(
            "a small circle {} was taken for a lead or its pierce, and left out; check that it is no hole", leads
        )
        paths = drop_offset_paths(outermost, self.around)
        unframed = take_off_frames(outermost, self.titled, self.drawing, self.around, traced.loose, options.frame)
        paths += drop_offset_paths(unframed.inside, self.around) if unframed.stock else []
        self.shading.close_pockets(unframed.inside)
        kept = options.keep + options.only
        steps, bores = drill_through(unframed.inside, bool(unframed.stock), lambda area: key_of(area) in kept)
        doubts.add("a line {} runs close beside a contour, and was left out as its toolpath; check the size", paths)
        doubts.add("a loop round a hole {} was taken for a counterbore, so only the inner one goes through", steps)
        doubts.add(
            "the outermost outline {} was taken for the edge of the sheet; keep it if it is a part", unframed.guessed
        )
        doubts.add(
            "an outline that crosses a part's edge {} was cut out of it; if it is a mark, set its layer so",
            [child.area for loop in unframed.inside for child in loop.children if child.crosses_parent],
        )
        furniture = shapely.STRtree([frame.exterior for frame in unframed.frames])  # such as a logo
        joints = [joint for joint in traced.joints if not len(furniture.query(joint, "dwithin", self.tiny))]
        doubts.add("a gap in a toolpath {} was taken for a micro-joint and bridged", joints)
        lost: list[shapely.Polygon] = []
        pieces = sorted(materials(unframed.inside, lost), key=lambda piece: -piece.area)
        doubts.add("a shape {} would make its part fall apart, and was left out; check the outline", lost)
        return unframed, pieces, bores

    def judge(
        self, pieces: list[shapely.Polygon], bores: list[shapely.Polygon], unframed: Unframed, traced: Traced
    ) -> list[Shape]:
        """Which pieces are parts, and how large they really are."""
        drawing, options = self.drawing, self.options
        measured = dimensions_by_shape(pieces, drawing.dimensions)
        reasons, suspects = self.sift(pieces, set(measured), unframed, traced)
        scales = Scales(drawing, self.titled, self.unit, self.kind == "dxf")
        found = [
            (options.scale, "") if options.scale else scales.of(each, measured.get(at, []))
            for at, each in enumerate(pieces)
        ]
        units = [self.unit and believed_unit(self.unit * scale) for scale, _ in found]
        reasons, units = reasons + [_BORE] * len(bores), units + units[:1] * len(bores)
        marks = marks_on(pieces + bores, self.marks(traced), self.tiny)
        shapes = shapes_of(pieces + bores, reasons, units, marks, options, drawing.y_up)

        keys = {shape.key.split("-h")[0] for shape in shapes if not shape.dropped}
        kept = {at: piece for at, piece in enumerate(pieces) if key_of(piece).split("-h")[0] in keys}
        self.doubts.warnings += dict.fromkeys(text for at in kept if (text := found[at][1]))
        if not any(shape.key in options.only for shape in shapes):
            self.name_the_left_out(shapes)
            for warning, numbers in suspects.items() if len(keys) > 1 else ():
                self.doubts.add(
                    warning, [kept[at] for at in numbers if at in kept and key_of(kept[at]) not in options.keep]
                )
        if kept:
            self.question(list(kept.values()))
        if not unframed.stock and strays.look_like_a_hole_pattern(pieces):
            self.doubts.add("there are only circles {}, which may be the holes of a missing outline; check it", pieces)
        for reason, frames in (("frame", unframed.frames), ("sheet", unframed.stock)):
            shapes += [
                Shape("frame", Outline.from_polygon(each, drawing.y_up, self.unit), (), reason) for each in frames
            ]
        return shapes

    def marks(self, traced: Traced) -> list[Mark]:
        if not self.options.face:
            return []
        drawing, annotation = self.drawing, self.annotation
        strokes = [stroke for stroke in drawing.strokes if id(stroke) not in annotation]
        fills = [
            fill for fill, edges in zip(drawing.fills, self.edges, strict=True) if annotation.isdisjoint(map(id, edges))
        ]
        is_annotated = self.is_sheet or drawing.dimensions or annotation
        uncut = None if is_annotated else Uncut(traced.loose, self.engraving)
        return find_marks(strokes, fills, drawing.labels, self.roles, uncut)

    def sift(
        self, pieces: list[shapely.Polygon], measured: set[int], unframed: Unframed, traced: Traced
    ) -> tuple[list[str], dict[str, list[int]]]:
        """Why each piece is no part, if it is none; and by warning, those that are kept in doubt."""
        drawing = self.drawing
        hidden = as_lines([stroke for stroke in self.around.strokes if stroke.dashed])
        inner_lines = np.concatenate([hidden, *(each.chords for each in traced.networks)])
        as_views, unclear = views.view_reasons(pieces, measured, inner_lines, self.around, self.is_sheet)
        as_strays = strays.stray_reasons(pieces, self.drawn, self.unit)
        reasons = [stray or view for view, stray in zip(as_views, as_strays, strict=True)]
        texts = sum(bool(label.text) for label in drawing.labels)
        if drawing.pages and not (self.is_sheet or measured) and strays.look_like_tables(pieces, texts):
            reasons = [strays.TABLE] * len(pieces)
        boxes = [at for at in strays.text_boxes(pieces, self.around) if not reasons[at]]
        for at in boxes if drawing.dimensions else ():  # in a cut file they may be name tags
            reasons[at] = strays.TEXT_BOX
        islands = [] if unframed.stock or drawing.fills else strays.plain_islands(pieces)
        return reasons, {
            "a shape {} may be another view of the same part; choose the view to use": unclear,
            "a rectangle {} may be only a box round a text; if so, drop it": boxes,
            "a shape in a hole {} was taken for a part that is nested there; check that it is no hole": islands,
        }

    def name_the_left_out(self, shapes: list[Shape]) -> None:
        for reason, warning in _LEFT_OUT.items():
            left_out = [each for each in shapes if each.dropped == reason]
            self.doubts.add(warning, [each.polygon for shape in left_out for each in (shape.outline, *shape.copies)])

    def question(self, parts: list[shapely.Polygon]) -> None:
        """Name what speaks against the parts as they were read."""
        drawing, doubts = self.drawing, self.doubts
        doubts.add("two outlines overlap {}; if they are one part, unite them", strays.overlaps(parts, self.tiny))
        if self.kind != "dxf" and not self.options.colours:
            doubts.add(
                "a hole {} has a colour of its own; if it is engraved, set that colour to mark",
                strays.holes_like_engraving(parts, self.drawn),
            )
        if drawing.pages and self.is_sheet:
            longest = 2 * shapely.minimum_bounding_radius(np.array(parts, object)).max()
            doubts.add(
                "a dimension {} is longer than the part, so its main view may be a picture or open; check the outline",
                [shapely.LineString(each[:2]) for each in drawing.dimensions if each.drawn > 1.05 * longest],
            )
        self.shading.question(parts, drawing.dimensions, doubts)

    def gaps(
        self, shapes: list[Shape], open_holes: list[OpenLoop], open_outlines: list[OpenLoop], traced: Traced
    ) -> tuple[str, list[Gap]]:
        """Why the file is refused, if it is, and the gaps to show."""
        parts = [each.polygon for shape in shapes if not shape.dropped for each in (shape.outline, *shape.copies)]
        closed = [each.polygon for shape in shapes if shape.key != "frame" for each in (shape.outline, *shape.copies)]
        if self.is_sheet and parts:  # symbols and slanting views are open, and matter only if they outweigh the part
            open_outlines = [loop for loop in open_outlines if loop.area.area > parts[0].area]
        elif self.is_sheet and self.drawing.pages:
            longest = max((each.drawn for each in self.drawing.dimensions), default=0)
            open_outlines = [loop for loop in open_outlines if loop.area.length > longest]
        if gaps := gaps_of(open_outlines) or ([] if closed or self.titled else loose_ends(traced.loose)):
            return "the outline is open near {}; close the {}".format(*describe(gaps, self.extent, self.unit)), gaps
        if not closed and self.titled and self.drawing.pages:
            raise InputError("no view on the sheet is drawn with closed lines; export it with edges, not as a picture")
        if not closed:
            raise InputError("no lines join up to a closed outline; export the part's outline")
        if not self.is_sheet:
            long = traced.loose[shapely.length(traced.loose) > 0.15 * self.extent]
            outside = np.delete(
                long,
                shapely.STRtree([shapely.Polygon(each.exterior) for each in closed]).query(
                    middles(long), "dwithin", self.tiny
                )[0],
            )
            self.doubts.add(
                "an open line {} lies outside every part and was left out; check that none is missing", outside
            )
        if gaps := gaps_of(open_holes):
            bridged = "a hole is open near {}; the {} had to be bridged"
            self.doubts.warnings.append(bridged.format(*describe(gaps, self.extent, self.unit)))
        return "" if parts else "every shape is dropped; keep one", gaps

    def described(self, shapes: list[Shape], problem: str, gaps: list[Gap]) -> Contents:
        layers, colours = self.roles.groups(self.drawing.labels)
        return Contents(
            self.kind,
            _bounds(self.strokes),
            tuple(shapes),
            problem,
            warnings=(*self.doubts.warnings, *[NO_UNIT] * (self.unit is None)),
            y_up=self.drawing.y_up,
            unit=unit_name(self.unit) if self.unit else None,
            layers=layers,
            colours=colours,
            lines=tuple(Line(*stroke[:3], self.role_of(stroke)) for stroke in self.strokes),
            gaps=tuple(gaps),
            doubts=tuple(self.doubts.lines),
        )


def _bounds(strokes: Sequence[Stroke]) -> Box:
    points = np.concatenate([stroke.points for stroke in strokes]) if strokes else np.zeros((1, 2))
    (left, low), (right, high) = points.min(0).tolist(), points.max(0).tolist()
    return left, low, right, high


def _extent(strokes: Sequence[Stroke]) -> float:
    """The size of the drawing, not counting the way to something that was forgotten far off."""
    left, low, right, high = _bounds(strokes)
    longest = max((np.hypot(*(each.points[len(each.points) // 2] - each.points[0])) for each in strokes), default=0)
    extent = min(max(right - left, high - low), 20 * longest * len(strokes) ** 0.5 or np.inf)
    if extent < 1e-9:
        raise InputError("the drawing has no lines in it; export the part's outline")
    return float(extent)
