"""Which objects of a photo are meant, and roughly where they end. The printed markers are none."""

from collections.abc import Sequence

import cv2
import numpy as np
import shapely

from recognition.errors import InputError
from recognition.geometry.outlines import Outline
from recognition.geometry.scales import Scale
from recognition.geometry.transforms import project, similarity
from recognition.measuring.calibration import sheets
from recognition.measuring.calibration.printing import Print
from recognition.measuring.probing import fill
from recognition.reading.images import Picture
from recognition.reading.options import ImportOptions, Point
from recognition.reading.pictures import find_objects

_PAPER_RIM = 4.0  # mm of a sheet's edge, which may curl
_BLEED = 2.0  # mm round the print
_LONGEST_SIDE = 2400  # pixels of the sheet as seen from above
_FIELD = (60, 42)  # cells in which the light on the paper is measured
_PAPER_LEVEL, _DEEPEST_SHADE = 220, 0.7
_ON_THE_PRINT = "it lies on the markers or over the sheet's edge, and is cut off there; use loose markers round it"


def rough_outlines(
    pixels: np.ndarray, scale: Scale, bar: float, picks: Sequence[Point], every_object: bool
) -> tuple[list[Outline], list[str]]:
    """In the scene's pixels, with the reasons to doubt them."""
    if scale.sheet in sheets.SHEETS:
        page, places = sheets.SHEETS[scale.sheet], scale.to_mm(np.reshape(picks, (-1, 2))) * sheets.BAR / bar
        if ((places > 0) & (places < page.size)).all():
            return _on_the_sheet(pixels, scale, page, bar / sheets.BAR, picks, every_object)
    printed = Print(scale, bar)
    if not printed.areas or picks:
        return _objects(pixels, ImportOptions(every_object=every_object, picks=tuple(picks)))
    outlines, warnings = _objects(pixels, ImportOptions(every_object=True))
    outlines = [outline for outline in outlines if not printed.explains(outline)]
    if not outlines:
        raise InputError("no object stands out from the ground between the markers; click it")
    return outlines if every_object else outlines[:1], warnings


def _objects(pixels: np.ndarray, options: ImportOptions) -> tuple[list[Outline], list[str]]:
    contents = find_objects(Picture(pixels), options)
    if contents.problem:
        raise InputError("no object stands out from the ground; click it, or lay it on a ground of another colour")
    # A model's page has a brush to correct an outline with, and a copy's has none.
    return [shape.outline for shape in contents.parts], [
        text.removesuffix(" and correct it") for text in contents.warnings
    ]


def _on_the_sheet(
    pixels: np.ndarray, scale: Scale, page: sheets.Page, enlarged: float, picks: Sequence[Point], every_object: bool
) -> tuple[list[Outline], list[str]]:
    """The sheet is looked at from above, with its print rubbed out, so that it is all the ground there is."""
    density = min(scale.px_per_mm * enlarged, _LONGEST_SIDE / page.size[0])
    view_from_page = similarity(density, 0, (-density * _PAPER_RIM,) * 2)
    mm_from_view = similarity(enlarged) @ np.linalg.inv(view_from_page)
    view = _from_above(pixels, scale, mm_from_view, np.rint(density * np.subtract(page.size, 2 * _PAPER_RIM)))
    areas = shapely.polygons([page.label_area, *map(page.corners, page.places)])
    printed = shapely.buffer(areas, _BLEED, join_style="mitre")
    is_print = np.zeros(view.shape[:2], np.uint8)
    for area in printed:
        fill(is_print, [project(view_from_page, shapely.get_coordinates(area))], 1)
    view = _evenly_lit(view, is_print)
    in_view = project(np.linalg.inv(mm_from_view), scale.to_mm(np.reshape(picks, (-1, 2))))
    outlines, warnings = _objects(view, ImportOptions(every_object=every_object, picks=tuple(map(tuple, in_view))))
    on_page = [outline.transformed(np.linalg.inv(view_from_page)).polygon for outline in outlines]
    if shapely.dwithin(shapely.multipolygons(printed), on_page, 0.3).any():
        warnings.append(_ON_THE_PRINT)
    return [Outline(tuple(map(scale.to_scene, each.transformed(mm_from_view).rings))) for each in outlines], warnings


def _from_above(pixels: np.ndarray, scale: Scale, mm_from_view: np.ndarray, size: np.ndarray) -> np.ndarray:
    (width, height), cell = size.astype(int).tolist(), 8
    grid = np.mgrid[: height // cell + 1, : width // cell + 1].transpose(1, 2, 0)[..., ::-1] * cell + (cell - 1) / 2
    coarse = scale.to_scene(project(mm_from_view, grid.reshape(-1, 2))).reshape(grid.shape).astype(np.float32)
    places = cv2.resize(coarse, None, fx=cell, fy=cell)[:height, :width]
    return cv2.remap(pixels, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _evenly_lit(view: np.ndarray, is_print: np.ndarray) -> np.ndarray:
    """Flat-field correction, by a robust fit of a polynomial to the paper. The print becomes paper."""
    small = np.atleast_3d(cv2.resize(view, _FIELD, interpolation=cv2.INTER_AREA))
    is_bare = cv2.resize(255 * is_print, _FIELD, interpolation=cv2.INTER_AREA) == 0
    across, down = np.meshgrid(*(np.linspace(-1, 1, side) for side in _FIELD))
    terms = np.polynomial.legendre.legvander2d(across, down, (4, 4))
    damping = np.diag(0.02 * np.add.outer(range(5), range(5)).ravel() ** 2 + 1e-6)
    is_paper = is_bare & (np.maximum(abs(across), abs(down)) > 0.7)  # objects lie in the middle
    for slack in (0.2, 0.1, 0.06, 0.04):
        known = terms[is_paper]
        light = terms @ np.linalg.solve(known.T @ known + damping, known.T @ small[is_paper])
        is_paper = is_bare & (abs(small - light) < slack * light).all(2)
    gains = cv2.resize((_PAPER_LEVEL / light.clip(20)).astype(np.float32), view.shape[1::-1])
    even = cv2.convertScaleAbs(view * gains.reshape(view.shape))
    return cv2.copyTo(_paper(even, is_print), is_print, even)


def _paper(even: np.ndarray, is_print: np.ndarray) -> np.ndarray:
    """The paper's colour at each place, with its shadows, but without an object that lies beside the print."""
    small = cv2.resize(even, None, fx=1 / 8, fy=1 / 8, interpolation=cv2.INTER_AREA)
    is_other = (np.atleast_3d(small) < _DEEPEST_SHADE * _PAPER_LEVEL).any(2)
    hidden = cv2.dilate(np.maximum(cv2.resize(is_print, small.shape[1::-1]), is_other), np.ones((3, 3), np.uint8))
    return cv2.resize(cv2.medianBlur(cv2.inpaint(small, hidden, 2, cv2.INPAINT_NS), 5), even.shape[1::-1])
