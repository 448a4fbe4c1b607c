"""A PDF page's letters, gathered into runs of text."""

import cmath
import ctypes
from collections.abc import Iterator, Mapping
from contextlib import closing
from typing import NamedTuple

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw
import shapely

from recognition.reading.drawings.painting import Path, magnification, moved
from recognition.reading.drawings.strokes import CAP_HEIGHT, Label, Lettering, check_entity_count

_WIDEST_SPACE, _NARROWEST_SPACE = 0.9, 0.2  # of the font's size


class _Letter(NamedTuple):
    text: str
    origin: complex
    direction: complex  # of the baseline, of length 1
    size: float
    advance: float
    number: int  # on its page
    up: complex  # as long as its size


def labels_of(
    page: pdfium.PdfPage, drawing_from_page: np.ndarray, pens: Mapping[bytes, tuple[str, str]]
) -> Iterator[Label]:
    """`pens` has the layer and colour of each text object that shows, by its address."""
    scale = magnification(drawing_from_page)
    with closing(page.get_textpage()) as text_page:
        for letters, text in _runs(text_page):
            first, last = letters[0], letters[-1]
            ends = [first.origin, last.origin + last.advance * last.direction, first.origin + CAP_HEIGHT * first.up]
            start, end, top = moved(ends, drawing_from_page)
            along, pen = complex(*(end - start)), pens.get(bytes(raw.FPDFText_GetTextObject(text_page, first.number)))
            lettering = Lettering(start, end - start, top - start, *pen, fitted=True) if pen else None
            yield Label(
                float(start[0]), float(start[1]), text, first.size * scale, cmath.phase(along), abs(along), lettering
            )


def take_lettering(paths: list[Path], lettering: list[tuple[str, shapely.Polygon]]) -> tuple[list[Path], list[Label]]:
    """The paths without the lines that make up these words, and the words as labels."""
    if not lettering:
        return paths, []
    labels, boxes = [], shapely.STRtree([box.buffer(0.01 * box.length, join_style="mitre") for _, box in lettering])
    for words, box in lettering:
        left, low, right, high = box.bounds
        if len(words) > 1 and high - low > 1.3 * (right - left):
            labels.append(Label(right, low, words, right - left, np.pi / 2, high - low))
        else:
            labels.append(Label(left, low, words, high - low, 0, right - left))
    left_over = (
        path._replace(runs=[run for run in path.runs if not len(boxes.query(shapely.linestrings(run), "within"))])
        for path in paths
    )
    return [path for path in left_over if path.runs], labels


def _runs(page: pdfium.PdfTextPage) -> Iterator[tuple[list[_Letter], str]]:
    run: list[_Letter] = []
    text = ""
    for letter in _letters(page):
        if run:
            last = run[-1]
            step = ((letter.origin - last.origin) / last.direction - last.advance) / last.size
            goes_on = -0.5 < step.real < _WIDEST_SPACE and abs(step.imag) < 0.2
            if not goes_on or abs(letter.direction - last.direction) > 0.05:
                yield run, text
                run, text = [], ""
            elif step.real > _NARROWEST_SPACE:
                text += " "
        run.append(letter)
        text += letter.text
    if run:
        yield run, text


def _letters(text: pdfium.PdfTextPage) -> Iterator[_Letter]:
    x, y, matrix, box = ctypes.c_double(), ctypes.c_double(), raw.FS_MATRIX(), raw.FS_RECTF()
    check_entity_count(count := text.count_chars())
    for number in range(count):
        code = raw.FPDFText_GetUnicode(text, number)
        if code > 0x10FFFF or chr(code).isspace() or not chr(code).isprintable():
            continue
        raw.FPDFText_GetCharOrigin(text, number, x, y)
        raw.FPDFText_GetMatrix(text, number, matrix)
        raw.FPDFText_GetLooseCharBox(text, number, box)
        baseline, origin = complex(matrix.a, matrix.b), complex(x.value, y.value)
        size = abs(up := raw.FPDFText_GetFontSize(text, number) * complex(matrix.c, matrix.d))
        if baseline and size:
            direction = baseline / abs(baseline)
            middle = complex(box.left + box.right, box.top + box.bottom) / 2
            advance = max(2 * ((middle - origin) / direction).real, 0.1 * size)
            yield _Letter(chr(code), origin, direction, size, advance, number, up)
