"""A drawing's unit and scale, where its header, its notes and its dimensions may disagree."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import shapely

from recognition.reading.drawings.strokes import Dimension, Drawing, Label
from recognition.reading.drawings.wording import denies_scale, names_scale, noted_unit, stated_scale
from recognition.reading.options import MM_PER_UNIT
from recognition.reading.sizes import believed_unit, scale_text

_INCH = MM_PER_UNIT["in"]
_REDUCTIONS = np.array([1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10, 15, 20, 25, 50])
_USUAL_SCALES = np.r_[_REDUCTIONS, 1 / _REDUCTIONS]
_AGREE = 0.02
_PAPERS_MM = [(297, 210), (420, 297), (594, 420), (841, 594), (1189, 841), (279, 216), (432, 279)]
_OF_ONE_VIEW = re.compile(r"detail|section|view|schnitt|ansicht|^[A-Z](-[A-Z])? ?\(", re.IGNORECASE)
_LARGE_MM, _SMALL_MM = 1000, 12  # a drawing beyond these is likelier to be in the rival unit


def unit_name(mm_per_unit: float) -> str:
    return next((unit for unit, mm in MM_PER_UNIT.items() if abs(mm / mm_per_unit - 1) < 1e-4), f"{mm_per_unit:.4g} mm")


def settle_unit(drawing: Drawing, extent: float) -> tuple[float | None, str]:
    """Millimetres per unit of a CAD file, and a warning if it contradicts itself."""
    unit, noted = drawing.mm_per_unit, _noted(drawing.labels)
    said = {each.mm_per_stated or noted for each in drawing.dimensions if _agree(each.stated, each.drawn)} - {None}
    if len(said) == 1 and (stated := said.pop()):
        if unit is None or _agree(stated, unit):
            return stated, ""
        conflict = f"the file's unit is {unit_name(unit)}, but its dimensions are in {unit_name(stated)}"
        return stated, f"{conflict}, which was taken; check the unit"
    if unit is None:
        return noted if not drawing.dimensions else None, ""
    if noted and not drawing.dimensions and not _agree(noted, unit):
        return unit, f"the file's unit is {unit_name(unit)}, but a note says {unit_name(noted)}; check the unit"
    conflict = f"the file's unit is {unit_name(unit)}, but its other settings are for {drawing.rival_unit}"
    if drawing.rival_unit == "mm" and extent * unit > _LARGE_MM:
        return 1.0, f"{conflict}, which was taken as the likelier; check the unit"
    # Many programs write millimetres into a template for inches, so that alone says little.
    if drawing.rival_unit == "mm" or (drawing.rival_unit and extent * unit < _SMALL_MM):
        return unit, f"{conflict}; check the unit"
    return unit, ""


def dimensions_by_shape(shapes: Sequence[shapely.Polygon], dimensions: list[Dimension]) -> dict[int, list[Dimension]]:
    """Each goes to the shape that is nearest to its ends."""
    found, tree = defaultdict(list), shapely.STRtree(shapes)
    for dimension in dimensions if shapes else ():
        feet = shapely.points([dimension.start, dimension.end])
        near = tree.nearest(feet)
        misses = shapely.distance(tree.geometries[near, None], feet).max(1)
        if misses.min() < 0.5 * dimension.drawn + 0.05 * shapes[near[misses.argmin()]].length:
            found[int(near[misses.argmin()])].append(dimension)
    return found


class Scales:
    """Real lengths over drawn ones."""

    def __init__(self, drawing: Drawing, frames: list[shapely.Polygon], unit: float | None, is_cad: bool) -> None:
        self.drawing, self.unit, self.is_cad = drawing, unit or 1, is_cad
        self.noted = _noted(drawing.labels)
        self.sheets = shapely.STRtree([shapely.box(*page) for page in drawing.pages] or frames)
        self.titles = _title_scales(drawing.labels, bool(frames))
        self.frames = shapely.STRtree(frames)
        self.by_sheet: dict[int, tuple[float, str]] = {}

    def of(self, shape: shapely.Polygon, own: list[Dimension]) -> tuple[float, str]:
        """With a warning, if it is in doubt. A view's own dimensions count first, and then those of its sheet."""
        number = int(self.sheets.query(shape, "intersects").min(initial=len(self.sheets)))
        sheet = self.sheets.geometries[number] if number < len(self.sheets) else None
        if number not in self.by_sheet:
            there = [each for each in self.drawing.dimensions if _holds(sheet, *each.start)]
            self.by_sheet[number] = self.judged(there, sheet)
        scale, warning = self.judged(own, sheet) if own else self.by_sheet[number]
        return scale, "" if self.drawing.pages and self.by_sheet[number] == (scale, "") else warning

    def judged(self, dimensions: list[Dimension], sheet: shapely.Polygon | None) -> tuple[float, str]:
        title = next((scale for label, scale in self.titles if _holds(sheet, label.x, label.y)), None)
        if not dimensions:
            scale, warning = self.by_title(title or 1, sheet)
            return scale, warning or ("" if self.is_cad else self.doubt_on_paper(title, sheet))
        scale, votes, usual = self.by_dimensions(dimensions, title)
        longest = max(dimensions, key=lambda each: each.stated)
        if not self.is_cad and self.by_dimensions([longest], title)[0] > 1.1 * scale:
            return scale, f"the length {longest.stated:g} is drawn too short, perhaps by a break; check the outline"
        disputed = votes <= len(dimensions) / 2
        if scale == 1:
            return 1, "its dimensions disagree with each other, so it was taken as drawn; check the size" * disputed
        said = f"by its dimensions it is drawn at {scale_text(scale)}"
        confirmed = title is not None and _agree(title, scale)
        is_lone = not (usual or self.drawing.pages or votes > 1)
        if not confirmed and (is_lone or not 1 / 60 < scale < 60 or (disputed and self.is_cad)):
            return 1, f"{said}, which is unlikely, so it was taken as drawn; check the size, or set the scale"
        if not self.is_cad and not disputed and (confirmed or (votes > 1 and usual and title is None)):
            return scale, ""
        return scale, f"{said}, and its size was set by that; check the size, or set the scale"

    def by_dimensions(self, dimensions: list[Dimension], title: float | None) -> tuple[float, int, bool]:
        """The scale that most of them give, how many those are, and whether it is a usual one."""
        default = self.noted or (self.unit if self.is_cad else 1)
        stated, drawn = np.array([(each.stated, each.drawn * self.unit) for each in dimensions]).T
        scales = stated / drawn * [each.mm_per_stated or default for each in dimensions]
        for unit in (self.unit if self.is_cad else 1, 1, _INCH):  # they may be in another unit than was thought
            expected = np.abs(stated * unit / drawn / np.array([[1], [title or 1]]) - 1).min(0) < _AGREE
            scales[expected] = (stated * unit / drawn)[expected]
        is_bare = not (self.is_cad or self.noted or title or any(each.mm_per_stated for each in dimensions))
        seem_inches = is_bare and any(_agree(np.median(scales) * _INCH, each) for each in (2, 3, 4))
        scales *= _INCH if seem_inches else 1
        ordered = np.sort(scales)
        votes = np.searchsorted(ordered, scales * (1 + _AGREE)) - np.searchsorted(ordered, scales / (1 + _AGREE))
        best = np.lexsort([drawn, votes])[-1]
        usual = _USUAL_SCALES[np.abs(_USUAL_SCALES / scales[best] - 1).argmin()]
        rounding = np.clip((0.55 if stated[best].is_integer() else 0.055) / stated[best], 0.005, 0.03)
        is_usual = abs(usual / scales[best] - 1) < rounding
        return float(usual if is_usual else scales[best]), int(votes[best]), bool(is_usual and not seem_inches)

    def doubt_on_paper(self, title: float | None, sheet: shapely.Polygon | None) -> str:
        """A cut file has its true size, but a sheet is drawn or printed to fit."""
        texts = [each.text.strip() for each in self.drawing.labels if _holds(sheet, each.x, each.y)]
        page = sheet if self.drawing.pages else None
        is_sheet = self.drawing.has_unread_dimensions or (page is not None and len(self.frames.query(page)) > 0)
        if any(map(denies_scale, texts)) or (is_sheet and title is None):
            return "no scale or dimension could be read, so it has its size on paper; check that, or set the scale"
        named = {int(text[1]) for text in texts if re.fullmatch("A[0-4]", text)}
        if page and title and len(named) == 1:
            size = named.pop()
            if abs(page.area * self.unit**2 * 2**size / 1e6 - 1) > 0.15:  # A0 is a square metre
                return f"the sheet is A{size} but the page is not, so its scale may be off; check the size"
        return ""

    def by_title(self, scale: float, sheet: shapely.Polygon | None) -> tuple[float, str]:
        """In CAD the part is usually drawn at its true size, and the frame is enlarged round it."""
        if scale == 1 or (self.drawing.pages and believed_unit(scale * self.unit)):
            return scale, ""
        said = f"a note gives the scale {scale_text(scale)}"
        sides = np.sort(np.ptp(shapely.get_coordinates(sheet), axis=0))[::-1] * self.unit if sheet else np.zeros(2)
        if _is_paper(sides) and (scale < 1 or not _is_paper(sides / scale)):
            return scale, f"{said}, and the size was set by that; check the size, or set the scale"
        return 1, f"{said}, but no dimension bears that out, so it was taken as drawn; check the size, or set the scale"


def _agree(one: float, other: float) -> bool:
    return abs(one / other - 1) < _AGREE


def _holds(sheet: shapely.Polygon | None, x: float, y: float) -> bool:
    return sheet is None or bool(shapely.intersects_xy(sheet, x, y))


def _is_paper(sides: np.ndarray) -> bool:
    margins = np.subtract(_PAPERS_MM, sides)
    return bool(((margins > -1) & (margins < 45)).all(1).any())


def _noted(labels: Sequence[Label]) -> float | None:
    return next(filter(None, (noted_unit(label.text) for label in labels)), None)


def _title_scales(labels: Sequence[Label], framed: bool) -> list[tuple[Label, float]]:
    """Those with the word "scale" first. In a title block that word often has a line of its own."""
    ratios = [
        (each, scale) for each in labels if (scale := stated_scale(each.text)) and not _OF_ONE_VIEW.search(each.text)
    ]
    bare = [(each, scale) for each, scale in ratios if re.fullmatch(r"1 ?: ?[\d.,]+|[\d.,]+ ?: ?1", each.text.strip())]
    is_named = framed or any(names_scale(each.text) for each in labels)
    return [(each, scale) for each, scale in ratios if names_scale(each.text)] + bare * is_named
