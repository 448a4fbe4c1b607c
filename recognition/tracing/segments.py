"""Straight line segments from a grey or colour image.

OpenCV's line segment detector runs on reduced channels of brightness, colour and roughness. Its pieces are
grouped where they continue one another and lengthened where the edge goes on. Each
segment is refined on the colour edge of the image at full size.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from recognition.compiled.kernels import kernel
from recognition.geometry.lines import (
    Line,
    SegmentGrid,
    add_moments,
    fitted_line,
    line_along,
    offset_from,
    place_along,
    segment_grid,
    segments_near,
    span_along,
)
from recognition.tracing.relevance import octave_bins, orientation_bins, relevance, significance
from recognition.tracing.segment_fitting import extend_along_flanks, flank_colours, refine_on_edges

# The detector's time follows the area. Images are reduced towards this many pixels, but at most to half their width.
_WORKING_PIXELS = 640 * 480
_COLOUR_GAIN = 3.0  # colour differences span less of the range than brightness does
_COLOUR_BIN = 32  # levels
_FLAT = 4  # levels; a channel that spans no more is skipped
_ROUGHNESS = (40 * np.log(np.arange(256) / 6 + 1)).astype(np.uint8)  # by local range; noise spans about 6 levels
# The next four are in pixels of the reduced image.
_SHORTEST_PIECE = 3.0
_OFF_LINE = 0.9  # how far the ends of a piece may lie from the line that it continues
_ECHO = 2.5  # how far a rough piece may lie from the edge that caused it
_SMALL_GAP = 3.0  # bridged however short the pieces are
# Gaps that are bridged besides, as shares of the shorter piece.
_BREAK = 0.1
WIDE_GAP = 0.8
_SAME_DIRECTION = math.sin(math.radians(12))
_EXTENSIONS = 2  # each may treble a segment's length


@dataclass(frozen=True, eq=False)
class Segments:
    ends: np.ndarray  # (n, 2, 2); a segment has no direction, since a part may be lighter or darker than its ground
    contrast: np.ndarray  # (n,) the step in colour across it
    flanks: np.ndarray  # (n, 2, channels) the colour to its left and to its right, going from its first end
    grain: float = 1.0  # the size of the pixels that it was detected on

    def __len__(self) -> int:
        return len(self.ends)

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.linalg.norm(self.ends[:, 1] - self.ends[:, 0], axis=1)

    @cached_property
    def relevance(self) -> np.ndarray:
        """Reliable by length and contrast; significant by a rare pairing of length and orientation, and a rare colour.

        Without the colour, the joints of a tiled floor would come before any part on it.
        """
        across, down = (self.ends[:, 1] - self.ends[:, 0]).T
        traits = [octave_bins(self.lengths, 2), orientation_bins(np.arctan2(down, across))]
        colours = self.flanks.reshape(-1, self.flanks.shape[2]) // _COLOUR_BIN
        rarer_flank = significance(list(colours.T)).reshape(-1, 2).max(1)
        return relevance([np.sqrt(self.lengths), np.sqrt(self.contrast)], traits) * rarer_flank


def grains(size: tuple[int, int]) -> tuple[float, float]:
    """The reductions worth detecting at, for an image of this size: a quick one, and one for sides half as long."""
    quick = min(max(math.sqrt(size[0] * size[1] / _WORKING_PIXELS), 1.0), 2.0)
    return quick, quick / 2


def find_segments(pixels: np.ndarray, grain: float = 1.0) -> Segments:
    """The segments of a uint8 image, (H, W) or (H, W, 3) in RGB, detected on a copy `grain` times smaller."""
    height, width = pixels.shape[:2]
    ends = group_collinear(_detect_pieces(pixels, grain), grain, _BREAK)
    layers = np.ascontiguousarray(pixels.reshape(height, width, -1))
    for _ in range(_EXTENSIONS):
        refine_on_edges(layers, ends)
        extend_along_flanks(layers, ends, *flank_colours(layers, ends))
    ends = group_collinear(ends, grain, _BREAK)
    # A wide gap may be a break or a notch, so the whole is kept as well as its pieces.
    ends = np.unique(np.concatenate([ends, group_collinear(ends, grain, WIDE_GAP)]), axis=0)
    contrast = refine_on_edges(layers, ends)
    return Segments(ends, contrast, flank_colours(layers, ends)[0], grain)


def _detect_pieces(pixels: np.ndarray, grain: float) -> np.ndarray:
    brightness, *colours = cv2.split(cv2.cvtColor(pixels, cv2.COLOR_RGB2YCrCb)) if pixels.ndim == 3 else [pixels]
    # Cameras keep colour at a lower resolution than brightness, and a grey image stored as RGB has none.
    coarse = [
        _detect_in(cv2.addWeighted(colour, _COLOUR_GAIN, colour, 0, 128 * (1 - _COLOUR_GAIN)), 1.5 * grain)
        for colour in colours
        if np.ptp(colour) > _FLAT
    ]
    pieces = _detect_in(brightness, grain)
    for rougher in [*coarse, _texture_borders(brightness, 2 * grain)]:
        pieces = np.concatenate([pieces, rougher[~_are_echoes(rougher, pieces, segment_grid(pieces), grain)]])
    return pieces


@kernel
def _are_echoes(rough: np.ndarray, pieces: np.ndarray, grid: SegmentGrid, grain: float) -> np.ndarray:
    """Which rough pieces run beside better placed ones for most of their length, and so would only rival them."""
    echoes, near = np.zeros(len(rough), np.bool_), np.empty(len(pieces), np.int64)
    for number, piece in enumerate(rough):
        line, beside = line_along(piece), 0.0
        _, length = span_along(line, piece)
        for other in near[
            : segments_near(grid, piece[0, 0], piece[0, 1], piece[1, 0], piece[1, 1], _ECHO * grain, near)
        ]:
            better = line_along(pieces[other])
            offsets = offset_from(better, piece[0, 0], piece[0, 1]), offset_from(better, piece[1, 0], piece[1, 1])
            if max(abs(offsets[0]), abs(offsets[1])) < _ECHO * grain:
                start, stop = span_along(line, pieces[other])
                beside += max(min(stop, length) - max(start, 0.0), 0.0)
        echoes[number] = beside > 0.5 * length
    return echoes


def _texture_borders(brightness: np.ndarray, grain: float) -> np.ndarray:
    """Where fine texture meets an even surface, which may be just as bright on average."""
    ranges = cv2.morphologyEx(brightness, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    pieces = _detect_in(cv2.LUT(ranges, _ROUGHNESS), grain)
    # A plain edge is a ridge of roughness, and would be found again on either side.
    _, unevenness = flank_colours(np.ascontiguousarray(brightness[..., None]), pieces)
    return pieces[unevenness.max(1) > 3 * unevenness.min(1) + _FLAT]


def _detect_in(channel: np.ndarray, grain: float) -> np.ndarray:
    size = np.array(channel.shape[::-1])
    working_size = np.maximum(np.round(size / grain).astype(int), 1)
    resized = cv2.resize(channel, working_size.tolist(), interpolation=cv2.INTER_AREA if grain > 1 else cv2.INTER_CUBIC)
    # Few bins make its sorting of the pixels quicker, and a higher floor spares it the faintest texture.
    found = cv2.createLineSegmentDetector(cv2.LSD_REFINE_STD, scale=1, quant=2.6, n_bins=32).detect(resized)[0]
    pieces = np.zeros((0, 2, 2)) if found is None else found.reshape(-1, 2, 2).astype(float)
    pieces = pieces[np.linalg.norm(pieces[:, 1] - pieces[:, 0], axis=1) >= _SHORTEST_PIECE]
    return (pieces + 0.5) * (size / working_size) - 0.5


def group_collinear(pieces: np.ndarray, grain: float, gap_share: float) -> np.ndarray:
    """Join pieces (n, 2, 2) that double or continue one another. The longest gather the others."""
    pieces = pieces[np.argsort(-np.linalg.norm(pieces[:, 1] - pieces[:, 0], axis=1), kind="stable")]
    return _group_collinear(pieces, segment_grid(pieces), grain, gap_share)


@kernel
def _group_collinear(pieces: np.ndarray, grid: SegmentGrid, grain: float, gap_share: float) -> np.ndarray:
    grouped, count = np.empty_like(pieces), 0
    taken, near, moments = np.zeros(len(pieces), np.bool_), np.empty(len(pieces), np.int64), np.empty(6)
    for first in range(len(pieces)):
        if taken[first]:
            continue
        whole = grouped[count]
        count += 1
        moments[:] = 0
        add_moments(moments, pieces[first])
        line = fitted_line(moments)
        low, high = span_along(line, pieces[first])
        for entry in range(4):
            whole[entry // 2, entry % 2] = pieces[first, entry // 2, entry % 2]
        taken[first] = growing = True
        while growing:
            growing = False
            margin = _SMALL_GAP * grain + gap_share * min(high - low, 40 * grain)
            for other in near[: segments_near(grid, whole[0, 0], whole[0, 1], whole[1, 0], whole[1, 1], margin, near)]:
                if taken[other] or not continues(line, low, high, pieces[other], grain, gap_share):
                    continue
                add_moments(moments, pieces[other])
                line = fitted_line(moments)
                (low, high), (start, stop) = span_along(line, whole), span_along(line, pieces[other])
                low, high = min(low, start), max(high, stop)
                place_along(line, low, high, whole)
                taken[other] = growing = True
    return grouped[:count]


@kernel
def continues(line: Line, low: float, high: float, piece: np.ndarray, grain: float, gap_share: float) -> bool:
    first, second = offset_from(line, piece[0, 0], piece[0, 1]), offset_from(line, piece[1, 0], piece[1, 1])
    start, stop = span_along(line, piece)
    # A line's direction is uncertain, so it may stray further the further it is carried.
    carried = max(stop - high, low - start, 0.0) / (high - low)
    return (
        max(abs(first), abs(second)) < _OFF_LINE * grain * (1 + 0.5 * carried)
        and abs(first - second) < _SAME_DIRECTION * (stop - start)
        and max(start - high, low - stop) < _SMALL_GAP * grain + gap_share * min(stop - start, high - low)
    )
