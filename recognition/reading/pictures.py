"""The parts in a silhouette or a photo, with the user's corrections."""

from dataclasses import replace

import cv2
import numpy as np
import shapely

from recognition.geometry.outlines import Outline
from recognition.geometry.transforms import similarity
from recognition.reading.contents import Contents, Shape
from recognition.reading.drawings.nesting import materials, nest
from recognition.reading.images import Picture
from recognition.reading.options import ImportOptions
from recognition.reading.photos.segmenting import segment
from recognition.reading.photos.snapping import snap_ring
from recognition.tracing.silhouettes import trace_coverage, two_tone_coverage, valid_outline

_SEGMENTING_SIDE = 640  # pixels; enough to tell part from ground in a fraction of a second
_SNAPPING_SIDE = 2000  # a phone's photo has no finer detail than this
_REACH = 2.5  # how far the rough outline may be off, in the pixels that it was found in
_MOST_RAGGED = 0.12  # of an outline, before the user is asked to check it
_BOX_MARGIN = 0.06  # of the box's size: the ground is learnt from around it
_LEAST_SHARE = 0.01  # of the largest object's area; less is dirt
_RIVAL_SHARE = 0.2  # an object this large may be the one that was meant
_CUT_OFF_WEIGHT = 0.15
_MOST_OBJECTS = 200
_MOST_LOOPS = 2000
_WIDEST_LINE = 6  # pixels


def find_objects(picture: Picture, options: ImportOptions) -> Contents:
    height, width = picture.pixels.shape[:2]
    contents = Contents("image", (-0.5, -0.5, width - 0.5, height - 0.5), ())
    left, top, right, bottom = _window(options, width, height)
    if min(right - left, bottom - top) < 8:
        what = "the box holds too little of the image; draw it" if options.box else "the image is too small; crop it"
        return replace(contents, problem=f"{what} around the whole part")
    window, corner = np.s_[top:bottom, left:right], np.array([left, top])
    pixels = picture.pixels[window]
    coverage = two_tone_coverage(pixels) if picture.opacity is None else picture.opacity[window]
    # Each outline, with the share of it that is ragged, as a cut edge seldom is.
    ragged = _from_photo(pixels, corner, options) if coverage is None else _from_coverage(coverage, corner, options)
    outlines = list(ragged)
    if not outlines:
        problem = (
            "no part stands out from the ground; mark it with a box or the brush, or use a ground of another colour"
        )
        return replace(contents, problem=problem)

    def is_cut_off(outline: Outline) -> bool:
        ring = outline.rings[0]
        return coverage is None and bool((ring < 1.5).any() or (ring > (width - 2.5, height - 2.5)).any())

    # What reaches in from the frame is more often a hand or the table's edge than the part.
    outlines.sort(key=lambda outline: -outline.polygon.area * (_CUT_OFF_WEIGHT if is_cut_off(outline) else 1))
    shapes = _choose(outlines, [not is_cut_off(each) and _is_in_box(each, options) for each in outlines], options)
    contents = replace(contents, shapes=tuple(shapes))
    if not contents.parts:
        return replace(contents, problem="every object is dropped; choose one")
    warnings = []
    chosen = options.every_object or options.picks or options.keep or options.drop
    if not chosen and len(outlines) > 1 and outlines[1].polygon.area > _RIVAL_SHARE * outlines[0].polygon.area:
        warnings.append("the image shows several objects and one was taken; choose another, or all")
    if any(ragged[each] > _MOST_RAGGED for each, shape in zip(outlines, shapes, strict=True) if not shape.dropped):
        warnings.append("the outline is ragged and may follow print or the ground; check it and correct it")
    if any(is_cut_off(shape.outline) for shape in contents.parts):
        warnings.append("the part touches the edge of the photo and may be cut off; check the outline")
    return replace(contents, warnings=tuple(warnings))


def _window(options: ImportOptions, width: int, height: int) -> list[int]:
    """Left, top, right and bottom of the pixels to look at."""
    if options.box is None:
        return [0, 0, width, height]
    box = np.array(options.box)
    margin = max(3, _BOX_MARGIN * (box[2:] - box[:2]).max())
    return (box + margin * np.array([-1, -1, 1, 1])).clip(0, [width, height] * 2).astype(int).tolist()


def _marks(shape: tuple[int, ...], corner: np.ndarray, scale: float, options: ImportOptions) -> list[np.ndarray]:
    """Masks of a scaled window: brushed as part, brushed as ground, beyond the box. Later strokes cover earlier."""
    part, ground, beyond = 1, 2, 3
    marks = np.zeros(shape[:2], np.uint8)

    def placed(points: object) -> np.ndarray:
        return np.rint((np.reshape(np.array(points), (-1, 2)) - corner + 0.5) * scale - 0.5).astype(np.int32)

    if options.box is not None:
        marks[:] = beyond
        start, end = placed(options.box).tolist()
        cv2.rectangle(marks, start, end, 0, cv2.FILLED)
    for brush in options.brushes:
        thickness = int(np.clip(2 * brush.radius * scale, 1, max(shape)))
        points = placed([brush.points[0], *brush.points])
        cv2.polylines(marks, [points], False, part if brush.paints == "part" else ground, thickness)
    return [marks == kind for kind in (part, ground, beyond)]


def _from_coverage(coverage: np.ndarray, corner: np.ndarray, options: ImportOptions) -> dict[Outline, float]:
    if options.box or options.brushes:
        is_part, is_ground, beyond = _marks(coverage.shape, corner, 1, options)
        coverage = np.where(is_part, np.uint8(255), coverage * ~(is_ground | beyond))
    outlines = trace_coverage(coverage, _LEAST_SHARE, _MOST_OBJECTS)
    if outlines and _is_drawn_line(outlines[0]):
        loops = nest(
            [shapely.Polygon(each.rings[0]) for each in trace_coverage(coverage, 0, _MOST_LOOPS) if each.rings[1:]]
        )
        pieces = sorted(materials(loops), key=lambda piece: -piece.area)
        width = 2 * outlines[0].polygon.area / outlines[0].polygon.length
        outlines = [_between_lines(piece, width) for piece in pieces]
    return {each.transformed(similarity(shift=tuple(corner))) if corner.any() else each: 0 for each in outlines}


def _is_drawn_line(outline: Outline) -> bool:
    """Whether it is a pen's line round a part, as in a screenshot of a drawing, and not a thin ring."""
    width = 2 * outline.polygon.area / outline.polygon.length
    return len(outline.rings) > 1 and width < min(_WIDEST_LINE, 0.01 * np.ptp(outline.rings[0], axis=0).max())


def _between_lines(piece: shapely.Polygon, width: float) -> Outline:
    """From the outer side of each line to its middle."""
    rings = (shapely.Polygon(ring).buffer(-width / 2, join_style="mitre") for ring in shapely.get_rings(piece))
    middles = [max(shapely.get_parts(ring), key=lambda each: each.area) for ring in rings if not ring.is_empty]
    return valid_outline([shapely.get_coordinates(middle.exterior)[:-1] for middle in middles or [piece]])


def _reduced(pixels: np.ndarray, side: int) -> tuple[np.ndarray, float]:
    scale = min(1, side / max(pixels.shape[:2]))
    scale = max(scale, 8 / min(pixels.shape[:2]))
    return cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), scale


def _from_photo(pixels: np.ndarray, corner: np.ndarray, options: ImportOptions) -> dict[Outline, float]:
    fine, fine_scale = _reduced(pixels, _SNAPPING_SIDE)
    coarse, scale = _reduced(fine, _SEGMENTING_SIDE)
    mask = segment(coarse, *_marks(coarse.shape, corner, scale * fine_scale, options))
    colours = cv2.GaussianBlur(fine.astype(np.float32), (0, 0), max(0.8, 0.45 / scale))
    outlines = {}
    for rough in trace_coverage(255 * mask.view(np.uint8), _LEAST_SHARE, _MOST_OBJECTS):
        snapped = [snap_ring((ring + 0.5) / scale - 0.5, colours, _REACH / scale) for ring in rough.rings]
        outline = valid_outline([(ring + 0.5) / fine_scale - 0.5 + corner for ring, _ in snapped])
        outlines[outline] = snapped[0][1]
    return outlines


def _is_in_box(outline: Outline, options: ImportOptions) -> bool:
    return options.box is None or shapely.box(*options.box).buffer(-1).contains(outline.polygon)


def _choose(outlines: list[Outline], whole: list[bool], options: ImportOptions) -> list[Shape]:
    wanted = set(np.flatnonzero(whole).tolist()) if options.every_object and any(whole) else {0}
    if options.picks:
        tree = shapely.STRtree([outline.polygon for outline in outlines])
        wanted = set(tree.nearest(shapely.points(options.picks)).tolist())
    shapes = []
    for number, outline in enumerate(outlines):
        key = f"object-{number + 1}"
        dropped = "" if number in wanted or key in options.keep else "another object" if whole[number] else "cut off"
        outline = outline if options.holes else Outline(outline.rings[:1])
        shapes.append(Shape(key, outline, (), "dropped by choice" if key in options.drop else dropped))
    return shapes
