"""The markers that webrec supplies: where they lie on each page, and the pages themselves."""

import io
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from recognition.errors import InputError
from recognition.measuring.limits import BAR

DICTIONARY = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_250)
CELLS = 6  # along a marker's side, with its black border
DOTS_PER_MM = 20  # every edge of a marker falls between two dots
MARGIN, SIDE, CLEARANCE = 10.0, 21.0, 3.5  # printers leave the margin blank; a marker needs white round it
LOOSE_SIDE = 150.0
SQUARE = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]])  # the order in which OpenCV gives corners


@dataclass(frozen=True, eq=False)
class Page:
    size: tuple[float, float]
    side: float  # of a marker
    places: dict[int, tuple[float, float]]  # each marker's top left corner, by its number
    label: tuple[float, float]  # the left end of the bar

    def corners(self, number: int) -> np.ndarray:
        return self.places[number] + self.side * SQUARE

    @property
    def label_area(self) -> np.ndarray:
        return np.add(self.label, (-4, -4)) + SQUARE * (BAR + 8, 18)

    @property
    def free_area(self) -> np.ndarray:
        """The corners of a sheet's blank middle."""
        inset = MARGIN + SIDE + CLEARANCE
        return inset + SQUARE * (np.array(self.size) - 2 * inset)


def _sheet(width: float, height: float, first_number: int) -> Page:
    """A frame of markers, but for three at the bottom that make room for the bar."""
    xs, ys = (np.round(np.linspace(MARGIN, end - MARGIN - SIDE, n), 1) for end, n in ((width, 7), (height, 5)))
    frame = [(x, ys[0]) for x in xs] + [(x, y) for y in ys[1:-1] for x in xs[[0, -1]]]
    frame += [(x, ys[-1]) for x in xs[[0, 1, -2, -1]]]
    places = {first_number + n: (float(x), float(y)) for n, (x, y) in enumerate(frame)}
    return Page((width, height), SIDE, places, (round((width - BAR) / 2), round(ys[-1]) + 6))


# Other programs' boards start at number 0. The loose pages fit both A4 and Letter.
SHEETS = {"a4": _sheet(297, 210, 150), "letter": _sheet(279.4, 215.9, 180)}
LOOSE = {number: Page((210, 279), LOOSE_SIDE, {number: (30, 40)}, (55, 230)) for number in range(230, 238)}
PAGE_KINDS = (*SHEETS, "loose")


@cache
def cells_of(number: int) -> np.ndarray:
    """(CELLS, CELLS): 0 for black and 255 for white."""
    return cv2.aruco.generateImageMarker(DICTIONARY, number, CELLS)


def draw_page(page: Page) -> np.ndarray:
    """Grey levels, at DOTS_PER_MM."""

    def dots(*lengths: float) -> list[int]:
        return [round(DOTS_PER_MM * length) for length in lengths]

    picture = np.full(dots(*page.size)[::-1], 255, np.uint8)
    for number, place in page.places.items():
        x, y, side = dots(*place, page.side)
        picture[y : y + side, x : x + side] = cells_of(number).repeat(side // CELLS, 0).repeat(side // CELLS, 1)
    x, y, length, half_width, tick = dots(*page.label, BAR, 0.15, 1.5)
    picture[y - half_width : y + half_width, x : x + length] = 0
    for mark in range(x, x + length + 1, length // 10):
        picture[y - tick : y + tick, mark - half_width : mark + half_width] = 0
    lines = (f"webrec markers. Print at actual size: the line must measure {BAR:g} mm.", "Keep the paper flat.")
    for row, text in enumerate(lines):
        cv2.putText(picture, text, (x, y + dots(6.5 + 4.5 * row)[0]), (0,), cv2.FontFace("sans"), dots(2.9)[0])
    return picture


@cache
def markers_pdf(kind: str) -> bytes:
    from PIL import Image
    from pypdf import PdfWriter
    from pypdf.generic import NameObject

    if kind not in PAGE_KINDS:
        raise InputError(f"there are no markers named {kind!r}; choose from {', '.join(PAGE_KINDS)}")
    pages = [SHEETS[kind]] if kind in SHEETS else LOOSE.values()
    first, *rest = (Image.fromarray(draw_page(page) > 127) for page in pages)
    file = io.BytesIO()
    first.save(file, "PDF", resolution=25.4 * DOTS_PER_MM, append_images=rest, save_all=True, title="webrec markers")
    writer = PdfWriter(clone_from=file)
    # Without this, a viewer shrinks the page to the printer's margins.
    writer.create_viewer_preferences()[NameObject("/PrintScaling")] = NameObject("/None")
    writer.write(unscaled := io.BytesIO())
    return unscaled.getvalue()
