"""Vector PDF files to strokes, in points with y up. The pages stand upright and side by side."""

import ctypes
import io
import threading
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw
import shapely
from pypdf.errors import PyPdfError
from pypdf.generic import create_string_object

from recognition.errors import InputError
from recognition.reading.drawings.painting import (
    FAINTEST,
    OUTLINED_TEXT,
    PATTERNED,
    Path,
    Pen,
    affine,
    bezier,
    enclosed,
    magnification,
    moved,
    paint,
    within,
)
from recognition.reading.drawings.pdf_pictures import shaded_areas
from recognition.reading.drawings.pdf_survey import Content, survey
from recognition.reading.drawings.pdf_text import labels_of, take_lettering
from recognition.reading.drawings.strokes import Drawing, check_finite, check_point_count, steps_per_turn
from recognition.reading.options import MM_PER_UNIT

MAX_PAGES = 100

_PAGE_GAP = 0.05  # of a page's width
_LOGO, _SCAN = 0.2, 0.5  # a picture's share of its page: at most, and at least
_DAMAGED = "the PDF is damaged or cut short, or is no PDF; export or copy it again"
_PDFIUM = threading.Lock()  # it is not thread-safe, even with separate documents


def read_pdf(data: bytes) -> Drawing:
    drawing = Drawing(y_up=True, mm_per_unit=MM_PER_UNIT["pt"])
    try:
        with _PDFIUM, closing(_open(data)) as document:
            pages = _read_pages(document, drawing)
    except InputError:
        raise
    except (pdfium.PdfiumError, PyPdfError, ValueError, TypeError, ArithmeticError, NotImplementedError) as error:
        raise InputError(_DAMAGED) from error
    paths = [path for page in pages for path in page.paths]
    if not paths and any(page.pictures for page in pages):
        raise InputError("the PDF is a scan or a picture, with no lines in it; ask for a vector PDF or a DXF")
    if not paths:
        raise InputError("the PDF has no lines in it; export the part's outline")
    if pictured := [str(number + 1) for number, page in enumerate(pages) if page.may_picture_a_part()]:
        where = f"page{'s' * (len(pictured) > 1)} {', '.join(pictured)}"
        drawing.warnings.append(f"a scan or picture on {where} was left out; check that no part is missing")
    drawing.warnings += [OUTLINED_TEXT] * any(page.has_outlined_text for page in pages)
    paint(paths, drawing)
    return drawing


def _open(data: bytes) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise InputError("the PDF needs a password; save it again without one") from error
        raise


def _read_pages(document: pdfium.PdfDocument, drawing: Drawing) -> list["_Page"]:
    if len(document) > MAX_PAGES:
        raise InputError(f"the PDF has {len(document):,} pages, over the limit of {MAX_PAGES}; split it")
    # PDFium's copy is repaired and decrypted, so that both libraries see the same file.
    document.save(copy := io.BytesIO(), flags=raw.FPDF_REMOVE_SECURITY)
    whole, drawing.hidden_layers = survey(copy.getvalue())
    if whole.is_masked:
        drawing.warnings.append("a soft mask was passed over, so that what it hides was read too; check the outline")
    if whole.is_marked_up:
        drawing.warnings.append("shapes that were added as comments were left out; if they are cut, flatten the PDF")
    pages, points = [], 0
    for number, content in zip(range(len(document)), whole.forms, strict=True):
        with closing(document[number]) as page:
            drawing_from_page = _place(page, content.points_per_unit, drawing)
            pages.append(found := _Page(shapely.box(*drawing.pages[-1]), steps_per_turn(whole.entities), points))
            objects = [raw.FPDFPage_GetObject(page, each) for each in range(raw.FPDFPage_CountObjects(page))]
            found.read(objects, content, drawing_from_page, "", found.paper)
            lettering = [
                (words, shapely.box(*moved([complex(*box[:2]), complex(*box[2:])], drawing_from_page).flat))
                for words, box in content.lettering
            ]
            found.paths, drawn_labels = take_lettering(found.paths, lettering)
            drawing.labels += [*labels_of(page, drawing_from_page, found.text_pens), *drawn_labels]
            drawing.shading += shaded_areas(page, found.paper) if found.pictures and found.paths else []
            points = found.points
    return pages


def _place(page: pdfium.PdfPage, points_per_unit: float, drawing: Drawing) -> np.ndarray:
    """Add the page to the right of the others, and return the transform that takes it there."""
    turn = points_per_unit * (-1j) ** (page.get_rotation() // 90)
    left, low, right, high = page.get_bbox()
    corners = np.array([complex(left, low), complex(right, high)]) * turn
    size = complex(np.ptp(corners.real), np.ptp(corners.imag))
    start = complex(left, low) * points_per_unit
    if drawing.pages:
        start = complex(drawing.pages[-1][2] + _PAGE_GAP * size.real, drawing.pages[0][1])
    drawing.pages.append((start.real, start.imag, (start + size).real, (start + size).imag))
    shift = start - complex(corners.real.min(), corners.imag.min())
    return affine(turn.real, turn.imag, -turn.imag, turn.real, shift.real, shift.imag)


class _Page:
    """Gathers what a page paints."""

    def __init__(self, paper: shapely.Polygon, fineness: int, points: int) -> None:
        self.paper, self.fineness, self.points = paper, fineness, points
        self.paths: list[Path] = []
        self.has_outlined_text = False
        self.text_pens: dict[bytes, tuple[str, str]] = {}
        self.pictures: list[shapely.Geometry] = []
        self._clips: dict[tuple[int, bytes], tuple[shapely.Geometry, shapely.Geometry]] = {}

    def may_picture_a_part(self) -> bool:
        """Whether it has a picture that is neither small, as a logo is, nor the shading under lines."""
        if not self.pictures:
            return False
        starts = shapely.STRtree(
            shapely.points(np.reshape([run[0] for path in self.paths for run in path.runs], (-1, 2)))
        )
        pictures = shapely.get_parts(shapely.union_all(self.pictures))  # printer drivers cut a picture into strips
        shares = shapely.area(pictures) / self.paper.area
        return any(
            share > _SCAN or (share > _LOGO and not len(starts.query(picture)))
            for picture, share in zip(pictures, shares, strict=True)
        )

    def read(
        self, objects: list[Any], content: Content, matrix: np.ndarray, layer: str, clip: shapely.Geometry
    ) -> None:
        forms = iter(content.forms)
        for each in objects:
            kind = raw.FPDFPageObj_GetType(each)
            if kind == raw.FPDF_PAGEOBJ_TEXT:
                self._add_text(each, _layer(each) or layer)
                continue
            own_layer, own_clip = _layer(each) or layer, self._clip(each, matrix, clip)
            if kind == raw.FPDF_PAGEOBJ_PATH:
                self._add_path(each, matrix @ _matrix(each), own_layer, own_clip)
            elif kind == raw.FPDF_PAGEOBJ_IMAGE:
                corners = moved([0, 1, 1 + 1j, 1j], matrix @ _matrix(each))
                self.pictures.append(within(enclosed([corners], even_odd=True), own_clip))
            elif kind == raw.FPDF_PAGEOBJ_SHADING:  # it paints all of its clip
                rings = shapely.get_rings(shapely.get_parts(own_clip))
                self.paths.append(Path([*map(shapely.get_coordinates, rings)], own_layer, None, PATTERNED, True))
            elif kind == raw.FPDF_PAGEOBJ_FORM:
                form = next(forms, Content())
                inner = [raw.FPDFFormObj_GetObject(each, n) for n in range(raw.FPDFFormObj_CountObjects(each))]
                if _colour(raw.FPDFPageObj_GetFillColor, each):
                    self.read(inner, form, matrix @ _matrix(each), form.layer or own_layer, own_clip)

    def _add_text(self, text: Any, layer: str) -> None:
        mode = raw.FPDFTextObj_GetTextRenderMode(text)
        is_outlined = mode == raw.FPDF_TEXTRENDERMODE_STROKE
        self.has_outlined_text |= is_outlined
        colour = _colour(raw.FPDFPageObj_GetStrokeColor if is_outlined else raw.FPDFPageObj_GetFillColor, text)
        if colour and mode not in (raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP):
            self.text_pens[bytes(text)] = layer, colour

    def _add_path(self, path: Any, matrix: np.ndarray, layer: str, clip: shapely.Geometry) -> None:
        rule, is_stroked, width = ctypes.c_int(), ctypes.c_int(), ctypes.c_float()
        raw.FPDFPath_GetDrawMode(path, rule, is_stroked)
        pen = None
        if is_stroked and (colour := _colour(raw.FPDFPageObj_GetStrokeColor, path)):
            raw.FPDFPageObj_GetStrokeWidth(path, width)
            pen = Pen(colour, width.value * magnification(matrix), _is_dashed(path))
        fill = _colour(raw.FPDFPageObj_GetFillColor, path) if rule else None
        segments = (raw.FPDFPath_GetPathSegment(path, n) for n in range(raw.FPDFPath_CountSegments(path)))
        if (pen or fill) and (runs := self._runs(segments, matrix)):
            self.paths.append(Path(runs, layer, pen, fill, rule.value == raw.FPDF_FILLMODE_ALTERNATE, clip))

    def _clip(self, painted: Any, matrix: np.ndarray, outer: shapely.Geometry) -> shapely.Geometry:
        paths, clip = raw.FPDFPageObj_GetClipPath(painted), outer
        for path in range(raw.FPDFClipPath_CountPaths(paths)):
            count = raw.FPDFClipPath_CountPathSegments(paths, path)
            # Objects share a clip path's memory, so its address tells that it has been seen.
            key = id(clip), bytes(raw.FPDFClipPath_GetPathSegment(paths, path, 0)) + matrix.tobytes()
            if key not in self._clips:
                runs = self._runs((raw.FPDFClipPath_GetPathSegment(paths, path, n) for n in range(count)), matrix)
                # PDFium does not tell the rule. The two differ only where a clip overlaps itself.
                self._clips[key] = clip, within(enclosed(runs, even_odd=True), clip)
            clip = self._clips[key][1]
        return clip

    def _runs(self, segments: Iterator[Any], matrix: np.ndarray) -> list[np.ndarray]:
        x, y = ctypes.c_float(), ctypes.c_float()
        runs: list[list[complex]] = [[]]
        controls: list[complex] = []
        for segment in segments:
            raw.FPDFPathSegment_GetPoint(segment, x, y)
            kind, point, run = raw.FPDFPathSegment_GetType(segment), complex(x.value, y.value), runs[-1]
            if kind == raw.FPDF_SEGMENT_MOVETO or not run:
                runs.append([point])
                continue
            if kind == raw.FPDF_SEGMENT_LINETO:
                run.append(point)
            elif len(controls := [*controls, point]) == 3:
                run += bezier([run[-1], *controls], self.fineness).tolist()
                controls = []
                check_point_count(self.points + len(run))
            if raw.FPDFPathSegment_GetClose(segment):
                run += run[:1] * (run[0] != run[-1])
                runs.append(run[:1])
        placed = [moved(run, matrix) for run in runs if len(run) > 1]
        for points in placed:
            check_finite(points)
            self.points += len(points)
        check_point_count(self.points)
        return placed


def _matrix(painted: Any) -> np.ndarray:
    raw.FPDFPageObj_GetMatrix(painted, matrix := raw.FS_MATRIX())
    return affine(matrix.a, matrix.b, matrix.c, matrix.d, matrix.e, matrix.f)


def _colour(get: Callable[..., int], painted: Any) -> str | None:
    """None for paint that cannot be seen."""
    red, green, blue, alpha = channels = [ctypes.c_uint() for _ in range(4)]
    if not get(painted, *channels):
        return PATTERNED
    return f"#{red.value:02x}{green.value:02x}{blue.value:02x}" if alpha.value >= 255 * FAINTEST else None


def _is_dashed(path: Any) -> bool:
    if (count := raw.FPDFPageObj_GetDashCount(path)) <= 0:
        return False
    raw.FPDFPageObj_GetDashArray(path, lengths := (ctypes.c_float * count)(), count)
    return any((list(lengths) * 2)[1::2])  # some programs write a solid line as dashes with no gaps


def _layer(painted: Any) -> str:
    """The name of its innermost optional content group."""
    for number in reversed(range(raw.FPDFPageObj_CountMarks(painted))):
        mark, size, name = raw.FPDFPageObj_GetMark(painted, number), ctypes.c_ulong(), (ctypes.c_ubyte * 1024)()
        if raw.FPDFPageObjMark_GetParamBlobValue(mark, b"Name", name, len(name), size):
            return str(create_string_object(bytes(name)[: size.value]))
    return ""
