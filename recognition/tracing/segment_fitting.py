"""Refine detected segments against the image at full size. Pixels are uint8 (H, W, channels)."""

import math

import numpy as np

from recognition.compiled.kernels import kernel
from recognition.geometry.lines import (
    Line,
    add_point,
    fitted_line,
    line_along,
    offset_from,
    place_along,
    position_along,
    span_along,
)

_SEARCH_RADIUS = 2  # pixels searched on either side of a segment for its edge
_MOST_STATIONS = 32
_FLANK = 2.5  # pixels from an edge, where its blur has faded
_NOISE = 5.0  # levels by which pixels of one even surface differ
_MOST_UNEVENNESS = 14.0  # levels; a flank that varies more is texture, and cannot be followed
_FADED = 0.25  # the share of its contrast below which an edge is not seen to go on
_PATIENCE = 8.0  # how far the evidence may fall below its best before a walk ends


@kernel
def refine_on_edges(pixels: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Move each segment onto the steepest colour change beside it. Returns the mean size of that change."""
    contrast, moments, slopes = np.zeros(len(ends)), np.empty(6), np.empty(2 * _SEARCH_RADIUS + 3)
    peaks = np.empty((_MOST_STATIONS, 3))
    for segment in range(len(ends)):
        x0, y0, x1, y1 = ends[segment, 0, 0], ends[segment, 0, 1], ends[segment, 1, 0], ends[segment, 1, 1]
        # Looking along a row or a column needs no interpolation.
        step_x, step_y = (0, 1) if abs(x1 - x0) > abs(y1 - y0) else (1, 0)
        stations = min(int(math.hypot(x1 - x0, y1 - y0) / 2) + 2, _MOST_STATIONS)
        count = 0
        for station in range(stations):
            share = 0.06 + 0.88 * (station + 0.5) / stations  # corners bend the edge at the very ends
            x, y = round(x0 + share * (x1 - x0)), round(y0 + share * (y1 - y0))
            shift, slope = _steepest_across(pixels, x, y, step_x, step_y, slopes)
            if slope > 0:
                peaks[count, 0], peaks[count, 1], peaks[count, 2] = x + shift * step_x, y + shift * step_y, slope
                contrast[segment] += slope / stations
                count += 1
        if count >= 3 and 2 * count > stations:
            line = _robust_line(peaks[:count], line_along(ends[segment]), moments)
            if max(abs(offset_from(line, x0, y0)), abs(offset_from(line, x1, y1))) < _SEARCH_RADIUS:
                low, high = span_along(line, ends[segment])
                place_along(line, low, high, ends[segment])
    return contrast


@kernel
def _robust_line(peaks: np.ndarray, line: Line, moments: np.ndarray) -> Line:
    """Fit to rows of x, y and slope, heeding less and less those that belong to some other edge."""
    for sigma in (1.5, 0.6, 0.3):
        moments[:] = 0
        for peak in range(len(peaks)):
            x, y = peaks[peak, 0], peaks[peak, 1]
            add_point(moments, x, y, math.sqrt(peaks[peak, 2]) / (sigma**2 + offset_from(line, x, y) ** 2))
        line = fitted_line(moments)
    return line


@kernel
def _steepest_across(
    pixels: np.ndarray, x: int, y: int, step_x: int, step_y: int, slopes: np.ndarray
) -> tuple[float, float]:
    """The sub-pixel offset and the height of the highest peak of colour slope near a pixel, or zeros."""
    margin_x, margin_y = (_SEARCH_RADIUS + 2) * step_x, (_SEARCH_RADIUS + 2) * step_y
    if not (margin_x <= x < pixels.shape[1] - margin_x and margin_y <= y < pixels.shape[0] - margin_y):
        return 0.0, 0.0
    for place in range(len(slopes)):
        column, row = x + (place - _SEARCH_RADIUS - 1) * step_x, y + (place - _SEARCH_RADIUS - 1) * step_y
        squares = 0.0
        for channel in range(pixels.shape[2]):
            ahead = pixels[row + step_y, column + step_x, channel]
            behind = pixels[row - step_y, column - step_x, channel]
            squares += (np.float64(ahead) - np.float64(behind)) ** 2
        slopes[place] = math.sqrt(squares)
    shift = steepest = 0.0
    for place in range(1, len(slopes) - 1):
        before, here, after = slopes[place - 1], slopes[place], slopes[place + 1]
        if here > max(before, steepest) and here >= after:
            shift, steepest = place - _SEARCH_RADIUS - 1 + 0.5 * (before - after) / (before - 2 * here + after), here
    return shift, steepest


@kernel
def flank_colours(pixels: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean colour (n, 2, channels) to the left and right of each segment, and its standard deviation (n, 2)."""
    colours, unevenness = np.zeros((len(ends), 2, pixels.shape[2])), np.zeros((len(ends), 2))
    for segment in range(len(ends)):
        line = line_along(ends[segment])
        length = position_along(line, ends[segment, 1, 0], ends[segment, 1, 1])
        stations = min(int(length / 2) + 2, _MOST_STATIONS)
        for flank in range(2):
            squares = 0.0
            for station in range(stations):
                along = length * (0.15 + 0.7 * (station + 0.5) / stations)
                row, column = _pixel_beside(pixels, line, along, (2 * flank - 1) * _FLANK)
                for channel in range(pixels.shape[2]):
                    value = np.float64(pixels[row, column, channel])
                    colours[segment, flank, channel] += value / stations
                    squares += value * value / stations
            for channel in range(pixels.shape[2]):
                squares -= colours[segment, flank, channel] ** 2
            unevenness[segment, flank] = math.sqrt(max(squares, 0.0) / pixels.shape[2])
    return colours, unevenness


@kernel
def extend_along_flanks(pixels: np.ndarray, ends: np.ndarray, colours: np.ndarray, unevenness: np.ndarray) -> None:
    """Lengthen each segment as far as its more even flank goes on and differs from what lies across the line.

    Over a texture the contrast of a side comes and goes, and the detector breaks off at each change.
    """
    for segment in range(len(ends)):
        flank = int(unevenness[segment, 1] < unevenness[segment, 0])
        if unevenness[segment, flank] > _MOST_UNEVENNESS:
            continue
        line, colour = line_along(ends[segment]), colours[segment, flank]
        length = position_along(line, ends[segment, 1, 0], ends[segment, 1, 1])
        offset, tolerance = (2 * flank - 1) * _FLANK, _NOISE + 2 * unevenness[segment, flank]
        step = np.abs(colours[segment, 1] - colours[segment, 0]).mean()
        limits = tolerance, max(tolerance, _FADED * step)
        start = _walk(pixels, line, 0.0, -length, offset, colour, limits)
        place_along(line, start, _walk(pixels, line, length, length, offset, colour, limits), ends[segment])


@kernel
def _walk(
    pixels: np.ndarray,
    line: Line,
    start: float,
    furthest: float,
    offset: float,
    colour: np.ndarray,
    limits: tuple[float, float],
) -> float:
    """The position, up to `furthest` from `start`, at which the evidence for the edge going on is greatest.

    The flank at `offset` must stay within the first limit of its colour, and the other side beyond the second.
    """
    evidence = most = 0.0
    end = start
    for step in range(1, int(abs(furthest))):
        along = start + math.copysign(step, furthest)
        x, y = line[0] + along * line[2], line[1] + along * line[3]
        if not (0 <= x <= pixels.shape[1] - 1 and 0 <= y <= pixels.shape[0] - 1):
            break
        if _colour_distance(pixels, line, along, offset, colour) > limits[0]:
            evidence -= 1.5
        else:
            evidence += 1.0 if _colour_distance(pixels, line, along, -offset, colour) > limits[1] else -0.7
        if evidence > most:
            most, end = evidence, along
        elif evidence < most - _PATIENCE:
            break
    return end


@kernel
def _colour_distance(pixels: np.ndarray, line: Line, along: float, offset: float, colour: np.ndarray) -> float:
    row, column = _pixel_beside(pixels, line, along, offset)
    squares = 0.0
    for channel in range(len(colour)):
        squares += (pixels[row, column, channel] - colour[channel]) ** 2
    return math.sqrt(squares / len(colour))


@kernel
def _pixel_beside(pixels: np.ndarray, line: Line, along: float, offset: float) -> tuple[int, int]:
    x, y = line[0] + along * line[2] - offset * line[3], line[1] + along * line[3] + offset * line[2]
    return min(max(int(y + 0.5), 0), pixels.shape[0] - 1), min(max(int(x + 0.5), 0), pixels.shape[1] - 1)
