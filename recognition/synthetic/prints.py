"""Parts of one outline that only their faces tell apart: printed cards as from photos, and etched drawings."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count as counting, islice
from string import ascii_lowercase, ascii_uppercase

import cv2
import numpy as np
import shapely

from recognition.geometry.outlines import Outline, Part
from recognition.geometry.transforms import project, similarity
from recognition.reading.drawings.faces import face_of
from recognition.reading.drawings.lettering import drawing_from_text, write
from recognition.reading.drawings.marks import Mark
from recognition.reading.drawings.strokes import Lettering
from recognition.reading.faces import with_face
from recognition.synthetic import shapes
from recognition.synthetic.drafting import Rng, bar, disc, on_circle, rounded
from recognition.synthetic.grounds import colour
from recognition.synthetic.raster import coverage, model_image, oriented_rings, winding_coverage

CARD = shapes.standard(rounded(shapely.box(0, 0, 85.6, 54), 3.2))  # ISO/IEC 7810 ID-1
# The same at half a turn, and turned over.
LINK = shapes.standard(bar((-1, 0), (1, 0), 0.55).difference(disc((-1.05, 0), 0.2)).difference(disc((1.05, 0), 0.2)))
FAMILY = 5  # prints that share a design
_PHOTO_SIDE = 440
_TABLE = 70  # the grey round a part in its model photo
_LEGIBLE = 90  # grey levels between ink and what it is printed on


def _star(points: int, waist: float) -> shapely.Polygon:
    return shapely.Polygon(on_circle(np.arange(2 * points) * np.pi / points - np.pi / 2, np.tile([1, waist], points)))


SYMBOLS = (  # each within the unit circle
    disc((0, 0), 0.9),
    disc((0, 0), 0.95).difference(disc((0, 0), 0.55)),
    disc((0, 0), 0.95).difference(disc((0.45, -0.1), 0.75)),
    shapely.box(-0.7, -0.7, 0.7, 0.7),
    shapely.box(-0.9, -0.25, 0.9, 0.25).union(shapely.box(-0.25, -0.9, 0.25, 0.9)),
    shapely.box(-0.9, -0.25, 0.1, 0.25).union(shapely.Polygon([(0, -0.75), (1, 0), (0, 0.75)])),
    _star(2, 0.6),
    _star(3, 0.5),
    _star(5, 0.42),
)


def printed_parts(count: int, rng: Rng, outline: Outline = CARD) -> list[Part]:
    """Parts named like "print-0012-3": the design, and which of its family.

    The designs take turns: one that stands alone, a family that differs in a number of three digits, often in just
    one of them, and a family that differs in one symbol. A longer list from the same seed starts with the shorter.
    """
    pixels, photo_from_model = model_image(outline, _PHOTO_SIDE)
    traced = outline.transformed(photo_from_model)
    covered = coverage(traced.rings, pixels.shape[::-1])

    def photographed(design: np.ndarray) -> Outline:
        return with_face(traced, cv2.blendLinear(design, np.full_like(design, _TABLE), covered, 1 - covered))

    prints = (
        Part(f"print-{design:04}-{member}", (photographed(picture),))
        for design in counting()
        for member, picture in enumerate(_family(rng, traced, design % 3))
    )
    return list(islice(prints, count))


def etched_revisions(rng: Rng, outline: Outline | None = None, name: str = "plate") -> list[Part]:
    """Drawings of one outline: blank, with "A" or "B" after one number, and with an engraved or a filled symbol."""
    drawn = replace(outline or _roomy_plate(rng), y_up=True)
    middle, room = _roomiest(drawn.polygon)
    number, (one, other) = rng.integers(10, 100), rng.choice(len(SYMBOLS), 2, replace=False)

    def lettered(letter: str) -> Mark:
        placing = _text_box(f"{number}{letter}", middle - (0, 0.33 * room), 0.66 * room, 0.5)
        return Mark(shapely.Point(middle), True, text=f"{number}{letter}", drawing_from_text=placing)

    engraved = shapely.get_rings(_placed(SYMBOLS[one], middle, 0.7 * room))
    marks = {
        "blank": [],
        "A": [lettered("A")],
        "B": [lettered("B")],
        "engraved": [Mark(shapely.LineString(ring), True) for ring in engraved],
        "filled": [Mark(_placed(SYMBOLS[other], middle, 0.7 * room), True)],
    }
    return [Part(f"{name}-{key}", (replace(drawn, face=face_of(drawn, each)),)) for key, each in marks.items()]


def marked_link(rng: Rng, name: str = "link") -> Part:
    """The drawing of a symmetric part, with a symbol towards one end that tells which way round it lies."""
    drawn = replace(LINK, y_up=True)
    symbol = _placed(SYMBOLS[rng.integers(len(SYMBOLS))], rng.uniform((11, -4), (15, 4)), rng.uniform(7, 9))
    return Part(name, (replace(drawn, face=face_of(drawn, [Mark(symbol, True)])),))


def _roomy_plate(rng: Rng) -> Outline:
    while _roomiest((plate := shapes.plate(rng)).polygon)[1] < 0.12 * shapes.DIAMETER:
        pass
    return plate


def _roomiest(shape: shapely.Polygon) -> tuple[np.ndarray, float]:
    """The centre and radius of the largest circle on the material."""
    radius = shapely.maximum_inscribed_circle(shape)
    return shapely.get_coordinates(radius)[0], radius.length


def _placed(shape: shapely.Geometry, centre: np.ndarray, radius: float) -> shapely.Geometry:
    return shapely.transform(shape, lambda points: points * radius + centre)


def _text_box(text: str, anchor: np.ndarray, height: float, share_before: float = 0) -> np.ndarray:
    """Where `write` is to lay the text. With a negative height it stands upright where y runs down."""
    along, up = np.diag([abs(height), height])
    return drawing_from_text(text, Lettering(anchor, along, up, "", "", share_before))


def _family(rng: Rng, outline: Outline, kind: int) -> Iterator[np.ndarray]:
    low, high = outline.rings[0].min(0), outline.rings[0].max(0)
    design = _design(rng, low, high)
    size = rng.uniform(0.1, 0.135) * (high - low).max()  # the radius of a field that holds the number or the symbol
    middle, room = _roomiest(outline.polygon)
    size, spots = min(size, 0.8 * room), rng.uniform(low, high, (20, 2))
    field = next((spot for spot in spots if outline.polygon.contains(disc(spot, 1.25 * size))), middle)
    tone = colour(rng)
    _fill(design, _placed(rounded(shapely.box(-1, -0.75, 1, 0.75), 0.2), field, size), tone)
    ink = _ink_on(tone, rng)
    numbers = rng.integers(10, 98) * 10 + rng.choice(20, FAMILY, replace=False)
    for number, symbol in islice(zip(numbers, rng.permutation(len(SYMBOLS)), strict=False), FAMILY if kind else 1):
        picture = design.copy()
        if kind == 1:
            _letter(picture, str(number), field + np.array([0, 0.33 * size]), 0.66 * size, ink, 0.5)
        else:
            _fill(picture, _placed(SYMBOLS[symbol], field, 0.6 * size), ink)
        yield picture


def _design(rng: Rng, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Paper with patches of colour, a logo, symbols and lines of lettering."""
    paper, span = colour(rng, 170, 240) if rng.random() < 0.7 else colour(rng), high - low
    picture = np.full((_PHOTO_SIDE, _PHOTO_SIDE, 3), paper, np.uint8)

    def ink_at(spot: np.ndarray) -> np.ndarray:
        return _ink_on(picture[int(spot[1]), int(spot[0])], rng)

    for _ in range(rng.integers(1, 4)):
        centre, (across, down) = rng.uniform(low, high), rng.uniform(0.08, 0.4, 2) * span
        patch = shapely.box(-across, -down, across, down) if rng.random() < 0.7 else disc((0, 0), down)
        _fill(picture, _placed(patch, centre, 1), colour(rng))
    for emblem in (_logo(rng), *(SYMBOLS[each] for each in rng.integers(len(SYMBOLS), size=rng.integers(0, 4)))):
        centre = low + rng.uniform(0.15, 0.85, 2) * span
        _fill(picture, _placed(emblem, centre, rng.uniform(0.08, 0.2) * span.min()), ink_at(centre))
    for line in rng.choice(5, rng.integers(2, 5), replace=False):
        start = low + np.array([rng.uniform(0.05, 0.45), 0.2 + 0.175 * line]) * span
        letters = list(ascii_uppercase if rng.random() < 0.5 else ascii_lowercase)
        words = " ".join("".join(rng.choice(letters, rng.integers(2, 7))) for _ in range(rng.integers(1, 3)))
        _letter(picture, words, start, rng.uniform(0.06, 0.125) * span.min(), ink_at(start))
    return picture


def _logo(rng: Rng) -> shapely.Geometry:
    turned = similarity(2 / shapes.DIAMETER, rng.uniform(0, 360))
    return shapely.transform(
        (shapes.hook if rng.random() < 0.5 else shapes.tag)(rng).polygon, lambda at: project(turned, at)
    )


def _ink_on(tone: np.ndarray, rng: Rng) -> np.ndarray:
    inks = np.array([*(colour(rng) for _ in range(6)), (15, 15, 15), (245, 245, 245)])
    return inks[np.minimum(np.abs(inks.mean(1) - tone.mean()), _LEGIBLE).argmax()]


def _fill(picture: np.ndarray, shape: shapely.Geometry, ink: np.ndarray) -> None:
    _lay(picture, winding_coverage(oriented_rings(shape), picture.shape[1::-1], (0, 0)), ink)


def _letter(
    picture: np.ndarray, text: str, anchor: np.ndarray, height: float, ink: np.ndarray, share_before: float = 0
) -> None:
    written = np.zeros(picture.shape[:2], np.uint8)
    write(written, text, _text_box(text, anchor, -height, share_before))
    _lay(picture, written / np.float32(255), ink)


def _lay(picture: np.ndarray, share: np.ndarray, ink: np.ndarray) -> None:
    left, top, width, height = cv2.boundingRect((share > 0.002).view(np.uint8))
    box = np.s_[top : top + height, left : left + width]
    picture[box] = np.rint(picture[box] + share[box][..., None] * (ink.astype(np.float32) - picture[box]))
