"""Where a PDF page's pictures leave the paper white. CAD programs export a shaded view as a picture."""

import cv2
import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw
import shapely

_SIDE = 2400  # pixels along the page; 200 to the inch on A4
_PAPER = 240  # the darkest value that counts as white, allowing for JPEG
_MOST_PIXELS = 30_000_000  # in a page's pictures; more are scans, and slow to unpack
_MOST_CONTOURS = 3000  # more are a photo or a dither


def shaded_areas(page: pdfium.PdfPage, paper: shapely.Polygon) -> list[shapely.Polygon]:
    """`paper` is the upright page in the drawing. All but the pictures are switched off on the page for good."""
    pixels = 0
    for each in page.get_objects():
        if isinstance(each, pdfium.PdfImage):
            pixels += int(np.prod(each.get_px_size()))
        elif each.type != raw.FPDF_PAGEOBJ_FORM:
            raw.FPDFPageObj_SetIsActive(each, False)
    if pixels > _MOST_PIXELS:
        return []
    bitmap = page.render(_SIDE / max(page.get_size()), draw_annots=False, may_draw_forms=False)
    shaded = cv2.bitwise_not(cv2.inRange(bitmap.to_numpy()[..., :3], np.full(3, _PAPER), np.full(3, 255)))
    contours, family = cv2.findContours(shaded, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    if not 0 < len(contours) <= _MOST_CONTOURS:
        return []
    left, low, right, high = paper.bounds
    steps = np.array([right - left, low - high]) / shaded.shape[::-1]
    rings: dict[int, list[np.ndarray]] = {}  # an outer contour comes before its holes
    for number, (contour, parent) in enumerate(zip(contours, family[0, :, 3], strict=True)):
        if len(contour) > 3 and (parent < 0 or parent in rings):
            rings.setdefault(number if parent < 0 else parent, []).append((contour[:, 0] + 0.5) * steps + (left, high))
    areas = [shapely.Polygon(edge, holes) for edge, *holes in rings.values()]
    return list(
        shapely.get_parts(shapely.make_valid(np.array(areas, object), method="structure", keep_collapsed=False))
    )
