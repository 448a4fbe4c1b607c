"""The parts in a silhouette or a photo, with the user's corrections."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import shapely

from recognition.geometry.outlines import Outline
from recognition.geometry.transforms import similarity
from recognition.reading.contents import Contents, Shape
from recognition.reading.drawings.nesting import materials, nest
from recognition.reading.faces import with_face
from recognition.reading.images import Picture
from recognition.reading.options import ImportOptions
from recognition.reading.patterns import TAKEN_AS_PATTERN, is_crop, read_pattern
from recognition.reading.photos.edges import WELL_SUPPORTED
from recognition.reading.photos.marks import marks_of
from recognition.reading.photos.objects import LEAST_SHARE, LEAST_SUPPORT, MOST_OBJECTS, Found, Sighting
from recognition.reading.photos.outlining import outline_photo
from recognition.reading.photos.regions import shrunk
from recognition.reading.photos.remembering import outline_photo_once
from recognition.tracing.silhouettes import trace_coverage, two_tone_coverage, valid_outline

_MOST_RAGGED = 0.12  # of an outline, before the user is asked to check it
_MOST_UNSURE = 0.1
_LEAST_HOLE_SUPPORT = 0.7  # a hole is often in shadow, so less is asked than of the outline
_BOX_MARGIN = 0.06  # of the box's size: the ground is learnt from around it
_RIVAL_SHARE = 0.2  # an object this large may be the one that was meant
_THIRD_TONE = 0.15  # of the contrast between the other two
_MOST_LOOPS = 2000
_WIDEST_LINE = 6  # pixels
_DARK = 25  # grey levels
_MARGIN, _EVEN = 16, 0.2  # pixels of ground, and how much it may vary as a share of the image's contrast
_TOO_DARK = "the photo is nearly black; take it again with more light"
_NO_EDGE = "what stands out from the ground has no sharp edge; take the photo again in focus, or brush the part"
_SEVERAL = "the image shows several objects and one was taken; choose another, or all"
_OFF_EDGES = "some of the outline lies on no edge and may follow a shadow or glare; check it and correct it"
_NO_PART = "no part stands out from the ground; click it, draw a box round it, or use a ground of another colour"


def find_objects(picture: Picture, options: ImportOptions, remember: bool = False) -> Contents:
    if options.pattern:
        return read_pattern(picture, options)
    if _has_ground_all_round(picture.pixels):
        return _outlined(picture, options, remember)
    contents = _outlined(picture, options, remember)
    in_doubt = bool(contents.problem or {_SEVERAL, _OFF_EDGES}.intersection(contents.warnings))
    outlines = [shape.outline for shape in contents.parts]
    if is_crop(picture, options, outlines, in_doubt) and not (pattern := read_pattern(picture, options)).problem:
        return replace(pattern, warnings=(TAKEN_AS_PATTERN,))
    return contents


def _has_ground_all_round(pixels: np.ndarray) -> bool:
    """Then it is a photo of parts and no crop, however many they are and however far they reach."""
    if min(pixels.shape[:2]) <= 2 * _MARGIN:
        return False
    sides = pixels[:_MARGIN], pixels[-_MARGIN:], pixels[:, :_MARGIN], pixels[:, -_MARGIN:]
    return bool(max(np.ptp(side, axis=(0, 1)).max() for side in sides) < _EVEN * np.ptp(pixels, axis=(0, 1)).max())


def _outlined(picture: Picture, options: ImportOptions, remember: bool) -> Contents:
    height, width = picture.pixels.shape[:2]
    contents = Contents("image", (-0.5, -0.5, width - 0.5, height - 0.5), ())
    left, top, right, bottom = _window(options, width, height)
    if min(right - left, bottom - top) < 8:
        what = "the box holds too little of the image; draw it" if options.box else "the image is too small; crop it"
        return replace(contents, problem=f"{what} around the whole part")
    window = np.s_[top:bottom, left:right]
    coverage = _silhouette(picture.pixels[window]) if picture.opacity is None else picture.opacity[window]
    if coverage is None:
        trace = outline_photo_once if remember else outline_photo
        sighting = trace(picture.pixels, (left, top, right, bottom), options)
    else:
        sighting = Sighting(_from_coverage(coverage, np.array([left, top]), options))
    if not any(options.brushes or each.support > LEAST_SUPPORT for each in sighting.objects):
        is_dark = coverage is None and np.quantile(picture.pixels[window][::8, ::8], 0.999) < _DARK
        return replace(contents, problem=_TOO_DARK if is_dark else _NO_EDGE if sighting.objects else _NO_PART)
    found, dropped = sighting.by_key(), sighting.dropped(options)
    shapes = []
    for key, each in found.items():
        outline = each.outline if options.holes else Outline(each.outline.rings[:1])
        has_face = options.face and not dropped[key]
        shapes.append(Shape(key, with_face(outline, picture.pixels) if has_face else outline, (), dropped[key]))
    contents = replace(contents, shapes=tuple(shapes))
    taken = [each for key, each in found.items() if not dropped[key]]
    if not taken:
        return replace(contents, problem="every object is dropped; choose one")
    return replace(contents, warnings=tuple(_warnings(sighting, taken, options)))


def _warnings(sighting: Sighting, taken: list[Found], options: ImportOptions) -> Iterator[str]:
    chosen = options.every_object or options.picks or options.keep or options.drop
    weights = [each.weight for each in sighting.objects]
    if not chosen and max(weights[1:], default=0) > _RIVAL_SHARE * weights[0]:
        yield _SEVERAL
    if any(each.support < WELL_SUPPORTED for each in taken):
        yield _OFF_EDGES
    elif any(each.ragged > _MOST_RAGGED for each in taken):
        yield "the outline is ragged and may follow print or the ground; check it and correct it"
    elif any(each.unsure > _MOST_UNSURE for each in taken):
        yield "the part is hard to tell from its shadow or its ground; check the outline and correct it"
    if options.holes and any(each.hole_support < _LEAST_HOLE_SUPPORT for each in taken):
        yield "the rim of a hole lies partly on no edge; it may be print or a shadow, so check it and correct it"
    if any(each.is_cut_off for each in taken):
        yield "the part touches the edge of the photo and may be cut off; check the outline"
    if sighting.lacks_segmenter:
        yield "the segmenter could not be downloaded, so a shadow or glare may have misled the outline; check it"


def _window(options: ImportOptions, width: int, height: int) -> list[int]:
    """Left, top, right and bottom of the pixels to look at."""
    if options.box is None:
        return [0, 0, width, height]
    box = np.array(options.box)
    margin = max(3, _BOX_MARGIN * (box[2:] - box[:2]).max())
    return (box + margin * np.array([-1, -1, 1, 1])).clip(0, [width, height] * 2).astype(int).tolist()


def _silhouette(pixels: np.ndarray) -> np.ndarray | None:
    """The coverage, if there are just two tones. A clean photo has a third, broader than any edge: the shadow."""
    coverage = two_tone_coverage(pixels)
    if coverage is None:
        return None
    step = max(2, max(coverage.shape) // 200)
    channels = np.ascontiguousarray(np.atleast_3d(pixels[::step, ::step]).transpose(2, 0, 1), np.float32)
    covered = coverage[::step, ::step] > 127
    if covered.all() or not covered.any():
        return coverage
    ground, part = (np.median([one[each][::7] for one in channels], axis=1) for each in (~covered, covered))
    off_both = np.minimum(*(np.abs(channels - tone[:, None, None]).max(axis=0) for tone in (ground, part)))
    third = (off_both > _THIRD_TONE * np.abs(part - ground).max()) & (coverage[::step, ::step] > 0)
    return None if shrunk(third, 2).sum() > 0.005 * covered.sum() else coverage


def _from_coverage(coverage: np.ndarray, corner: np.ndarray, options: ImportOptions) -> list[Found]:
    if options.box or options.brushes:
        is_part, is_ground, beyond = marks_of(coverage.shape, corner, 1, options)
        coverage = np.where(is_part, np.uint8(255), coverage * ~(is_ground | beyond))
    outlines = trace_coverage(coverage, LEAST_SHARE, MOST_OBJECTS)
    if outlines and _is_drawn_line(outlines[0]):
        loops = nest(
            [shapely.Polygon(each.rings[0]) for each in trace_coverage(coverage, 0, _MOST_LOOPS) if each.rings[1:]]
        )
        pieces = sorted(materials(loops), key=lambda piece: -piece.area)
        width = 2 * outlines[0].polygon.area / outlines[0].polygon.length
        outlines = [_between_lines(piece, width) for piece in pieces]
    return [Found(each.transformed(similarity(shift=tuple(corner))) if corner.any() else each) for each in outlines]


def _is_drawn_line(outline: Outline) -> bool:
    """Whether it is a pen's line round a part, as in a screenshot of a drawing, and not a thin ring."""
    width = 2 * outline.polygon.area / outline.polygon.length
    return len(outline.rings) > 1 and width < min(_WIDEST_LINE, 0.01 * np.ptp(outline.rings[0], axis=0).max())


def _between_lines(piece: shapely.Polygon, width: float) -> Outline:
    """From the outer side of each line to its middle."""
    rings = (shapely.Polygon(ring).buffer(-width / 2, join_style="mitre") for ring in shapely.get_rings(piece))
    middles = [max(shapely.get_parts(ring), key=lambda each: each.area) for ring in rings if not ring.is_empty]
    return valid_outline([shapely.get_coordinates(middle.exterior)[:-1] for middle in middles or [piece]])
