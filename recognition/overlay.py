"""A result drawn on its scene."""

import colorsys
import math
import zlib
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

import cv2
import numpy as np

from recognition.geometry.outlines import Points
from recognition.geometry.points import PICK
from recognition.results import Detection, Inspection, Result

_SHIFT = 4  # OpenCV draws to a sixteenth of a pixel
_CAPTION_WIDTH = 70  # thin lines
_UNKNOWN_COLOUR, _CONTRADICTED_COLOUR = (170, 170, 170), (255, 40, 40)
_STRETCH_COLOURS = {"contradicted": _CONTRADICTED_COLOUR, "ignored": _UNKNOWN_COLOUR}
_BAND_COLOURS = {
    None: _UNKNOWN_COLOUR,
    -2: (40, 90, 255),
    -1: (110, 200, 255),
    0: (40, 200, 110),
    1: (255, 200, 60),
    2: (255, 40, 40),
}
_RESULT_COLOURS = {"pass": _BAND_COLOURS[0], "fail": _CONTRADICTED_COLOUR, "not-checkable": (255, 150, 30)}


def draw_overlay(pixels: np.ndarray, result: Result) -> np.ndarray:
    """An RGB copy with each part's outline, name and score. Stretches are thin if hidden, and red if contradicted."""
    picture, unit = _canvas(pixels)
    for unknown in result.unknown:
        for ring in unknown.outline.rings:
            _line(picture, np.concatenate([ring, ring[:1]]), _UNKNOWN_COLOUR, 2 * unit)
    for detection in result.detections:
        for stretch in detection.stretches:
            colour = _STRETCH_COLOURS.get(stretch.kind) or _colour_of(detection.part)
            _line(picture, stretch.points, colour, unit if stretch.kind in ("hidden", "ignored") else 2 * unit)
        for stretch in detection.face.stretches if detection.face else ():
            if stretch.kind == "supported":
                _line(picture, stretch.points, _colour_of(detection.part), unit)
        if detection.inspection:
            _draw_inspection(picture, detection.inspection, unit)
    for unknown in result.unknown:
        _label(picture, "unknown", unknown.outline.rings[0].mean(0), _UNKNOWN_COLOUR, unit)
    for detection in _captioned(result.detections, unit):
        x, y = detection.centre
        if detection.inspection or _is_pattern(detection):  # clear of the map, or of the mark
            y = detection.outline.rings[0][:, 1].max() + 16 * unit
        colour = _RESULT_COLOURS[detection.inspection.result] if detection.inspection else _colour_of(detection.part)
        points = _points_shown(detection)
        _label(picture, _caption(detection), _clear_of(points, x, y, unit), colour, unit)
        _draw_points(picture, points, unit)
    return picture


def _points_shown(detection: Detection) -> Points:
    """A cross at a pattern's centre would hide the mark, and say nothing new."""
    central = _is_pattern(detection) and math.dist(detection.points.get(PICK, (-1, -1)), detection.centre) < 1
    return {name: place for name, place in detection.points.items() if not (central and name == PICK)}


def _is_pattern(detection: Detection) -> bool:
    return detection.method == "patterns"


def _captioned(detections: Sequence[Detection], unit: int) -> Iterator[Detection]:
    """Captions would bury an array of small marks, so only the first of each has one. Its colour names the others."""
    named = set()
    for each in detections:
        if not (_is_pattern(each) and each.part in named and each.outline.diameter < _CAPTION_WIDTH * unit):
            named.add(each.part)
            yield each


def draw_outlines(
    pixels: np.ndarray, marks: Sequence[tuple[Any, str, str, str, Mapping[str, Sequence[float]]]], scene_width: int
) -> np.ndarray:
    """For a copy of a scene at any size.

    A mark is rings in the scene's pixels, a part's name or "", the result of its check or "", a caption and points.
    """
    picture, unit = _canvas(pixels)
    zoom, labels = picture.shape[1] / scene_width, []
    for outline, name, result, caption, points in marks:
        colour = _RESULT_COLOURS.get(result) or (_colour_of(name) if name else _UNKNOWN_COLOUR)
        rings = [(np.array([*ring, ring[0]]) + 0.5) * zoom - 0.5 for ring in outline]
        for ring in rings:
            _line(picture, ring, colour, 2 * unit)
        placed = {name: ((x + 0.5) * zoom - 0.5, (y + 0.5) * zoom - 0.5) for name, (x, y) in points.items()}
        labels.append((caption, rings[0].mean(0), colour, placed))
    for caption, (x, y), colour, placed in labels:
        _label(picture, caption, _clear_of(placed, x, y, unit), colour, unit)
        _draw_points(picture, placed, unit)
    return picture


def _clear_of(points: Points, x: float, y: float, unit: int) -> np.ndarray:
    """A place for a caption, moved down past the points that it would cover."""
    for down, across in sorted((down, across) for across, down in points.values()):
        if abs(down - y) < 24 * unit and abs(across - x) < 120 * unit:
            y = down + 24 * unit
    return np.array([x, y])


def _draw_points(picture: np.ndarray, points: Points, unit: int) -> None:
    """The pick point is a ringed cross, and the others are crosses with their names."""
    for name, (x, y) in points.items():
        if 0 <= x < picture.shape[1] and 0 <= y < picture.shape[0]:
            for colour, width in (((20, 20, 20), 3 * unit), ((255, 255, 255), unit)):
                cv2.drawMarker(picture, (round(x), round(y)), colour, cv2.MARKER_CROSS, 14 * unit, width)
                if name == PICK:
                    cv2.circle(picture, (round(x), round(y)), 7 * unit, colour, width, cv2.LINE_AA)
            if name != PICK:
                _label(picture, name, np.array([x, y - 22 * unit]), (255, 255, 255), unit)


def _canvas(pixels: np.ndarray) -> tuple[np.ndarray, int]:
    """An RGB copy, and the width of a thin line on it."""
    picture = cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB) if pixels.ndim == 2 else pixels.copy()
    return picture, max(1, round(max(picture.shape) / 1100))


def _caption(detection: Detection) -> str:
    names = " or ".join(candidate.part for candidate in detection.candidates) or detection.part
    check, size = detection.inspection, detection.millimetres
    note = check.result.replace("-", " ") if check else "deviates" * detection.deviating
    number = f"{size.length:.1f} mm" if size else f"{detection.score:.2f}"
    return f"{names} {number}" + f" ({note})" * bool(note)


def banded(inspection: dict[str, Any]) -> dict[int | None, list[list[list[float]]]]:
    """The outline of an inspection's JSON as runs of points, by the band of a colour map.

    Band 0 is within half the tolerance, 1 within it and 2 beyond it, negative for missing material. None is unseen.
    """
    bands: dict[int | None, list[list[list[float]]]] = {}

    def band(mm: float | None) -> int | None:
        if mm is None:
            return None
        share = abs(mm) / inspection["tolerance_mm"]
        return ((share > 0.5) + (share > 1)) * (1 if mm > 0 else -1)

    for ring in inspection["deviations"]:
        joints = [
            [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2] for a, b in zip([ring[-1], *ring], [*ring, ring[0]], strict=True)
        ]
        for level, group in groupby(range(len(ring)), [band(point[2]) for point in ring].__getitem__):
            rows = list(group)
            bands.setdefault(level, []).append(
                [joints[rows[0]], *(ring[row][:2] for row in rows), joints[rows[-1] + 1]]
            )
    return bands


def _draw_inspection(picture: np.ndarray, inspection: Inspection, unit: int) -> None:
    """Green is for parts that pass, so the sound stretches of the others are pale."""
    colours = _BAND_COLOURS | (
        {} if inspection.result == "pass" else {0: (255, 157, 150) if inspection.result == "fail" else (195, 201, 214)}
    )
    for level, runs in banded(inspection.to_json()).items():
        for run in runs:
            _line(picture, np.array(run), colours[level], unit if level is None else 2 * unit)
    for finding in inspection.findings:
        x, y = map(round, finding.place)
        cv2.circle(picture, (x, y), round(finding.radius) + 8 * unit, _CONTRADICTED_COLOUR, 2 * unit, cv2.LINE_AA)


def _colour_of(name: str) -> tuple[int, ...]:
    """The same for a part in every scene, and never near red."""
    hue = 0.1 + 0.75 * (zlib.crc32(name.encode(errors="replace")) % 97) / 97
    return tuple(round(255 * channel) for channel in colorsys.hsv_to_rgb(hue, 0.7, 1))


def _line(picture: np.ndarray, points: np.ndarray, colour: tuple[int, ...], thickness: int) -> None:
    cv2.polylines(
        picture, [np.round(points * 2**_SHIFT).astype(np.int32)], False, colour, thickness, cv2.LINE_AA, _SHIFT
    )


def _label(picture: np.ndarray, text: str, centre: np.ndarray, colour: tuple[int, ...], unit: int) -> None:
    font, size, margin = cv2.FontFace("uni"), 14 * unit, 3 * unit
    text = text.encode(errors="replace").decode()
    left, top, width, height = cv2.getTextSize((0, 0), text, (0, 0), font, size)
    x = int(max(min(centre[0] - width / 2, picture.shape[1] - width - margin), margin))
    y = int(max(min(centre[1] - height / 2, picture.shape[0] - height - margin), margin))
    cv2.rectangle(picture, (x - margin, y - margin), (x + width + margin, y + height + margin), (20, 20, 20), -1)
    paler = tuple((channel + 255) // 2 for channel in colour)  # blue on black cannot be read
    cv2.putText(picture, text, (x - left, y - top), paler, font, size)
