"""Edges along given lines of a photo, to a small fraction of a pixel, with the colours on both sides."""

from typing import NamedTuple

import cv2
import numpy as np

from recognition.compiled.kernels import kernel

SIDE_STEPS = 3  # from an edge to where its colours are read
LEAST_CONTRAST = 10.0  # levels
# The colour inside an edge is the face's if it differs from it by less than this share of the edge's contrast.
LIKE_FACE = 0.35
OWN_BLUR = 1.0  # in steps: that of interpolation and of the derivative below


class Crossings(NamedTuple):
    offsets: np.ndarray  # (n,) pixels along each normal, or NaN where there is no edge
    slopes: np.ndarray  # levels per pixel
    inside: np.ndarray  # (n, channels)
    outside: np.ndarray

    @property
    def contrast(self) -> np.ndarray:
        return np.linalg.norm(self.outside - self.inside, axis=1)


def with_channels(pixels: np.ndarray) -> np.ndarray:
    return np.require(pixels.reshape(*pixels.shape[:2], -1), requirements=["C", "W"])


def colours_at(pixels: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(n, channels), of the nearest pixels."""
    x, y = np.clip(np.rint(points), 0, [pixels.shape[1] - 1, pixels.shape[0] - 1]).astype(int).T
    return pixels[y, x].astype(float)


def fill(mask: np.ndarray, rings: list[np.ndarray], value: int) -> None:
    cv2.fillPoly(mask, [np.rint(16 * ring).astype(np.int32) for ring in rings], (value,), shift=4)


def probe(
    pixels: np.ndarray,
    points: np.ndarray,
    normals: np.ndarray,
    search_radius: float,
    step: float = 1.0,
    least: float = LEAST_CONTRAST,
    faces: np.ndarray | None = None,
    brightness: float = 1.0,
) -> Crossings:
    """The best edge near each point. A row of `faces` that is not NaN is the colour that must end there.

    `brightness` is the weight of a change of brightness in placing the edge, beside 1 for a change of hue.
    """
    faces = np.empty((0, pixels.shape[2])) if faces is None else faces
    lines = np.ascontiguousarray(np.hstack([points, normals * step]), float)
    found = _scan(
        pixels,
        lines,
        int(np.ceil(search_radius / step)),
        float(least),
        float(brightness),
        np.ascontiguousarray(faces, float),
    )
    return Crossings(found[:, 0] * step, found[:, 1] / step, *np.split(found[:, 2:], 2, axis=1))


def profiles(pixels: np.ndarray, points: np.ndarray, normals: np.ndarray, steps: int, step: float) -> np.ndarray:
    """(n, 2 steps + 1, channels): the colours along each normal, with the point in the middle."""
    return _profiles(pixels, np.ascontiguousarray(np.hstack([points, normals * step]), float), steps)


@kernel
def _profiles(pixels: np.ndarray, lines: np.ndarray, steps: int) -> np.ndarray:
    """Each is the mean of three lines side by side, so that a faint edge stands out of the noise."""
    found = np.zeros((len(lines), 2 * steps + 1, pixels.shape[2]), np.float32)
    profile, line = np.zeros((2 * steps + 1, pixels.shape[2])), np.empty(4)
    for row in range(len(lines)):
        x, y, line[2], line[3] = lines[row]
        for aside in range(-1, 2):
            line[0], line[1] = x - aside * line[3], y + aside * line[2]
            first, end = _read_line(pixels, line, profile)
            for at in range(len(profile) if first < end else 0):
                for channel in range(pixels.shape[2]):
                    found[row, at, channel] += profile[min(max(at, first), end - 1), channel] / 3
    return found


@kernel
def _read_line(pixels: np.ndarray, line: np.ndarray, profile: np.ndarray) -> tuple[int, int]:
    """Fill the profile, whose middle is the line's point, and return the range of it that lies in the picture."""
    first, end = len(profile), 0
    for place in range(len(profile)):
        x, y = line[0] + (place - len(profile) // 2) * line[2], line[1] + (place - len(profile) // 2) * line[3]
        if 0 <= x < pixels.shape[1] - 1 and 0 <= y < pixels.shape[0] - 1:
            first, end, column, row = min(first, place), place + 1, int(x), int(y)
            u, v = x - column, y - row
            for channel in range(pixels.shape[2]):
                upper = (1 - u) * pixels[row, column, channel] + u * pixels[row, column + 1, channel]
                lower = (1 - u) * pixels[row + 1, column, channel] + u * pixels[row + 1, column + 1, channel]
                profile[place, channel] = (1 - v) * upper + v * lower
    return first, end


@kernel
def _apart(one: np.ndarray, other: np.ndarray) -> float:
    total = 0.0
    for channel in range(len(one)):
        total += (one[channel] - other[channel]) ** 2
    return np.sqrt(total)


@kernel
def _scan(
    pixels: np.ndarray, lines: np.ndarray, search_radius: int, least: float, brightness: float, faces: np.ndarray
) -> np.ndarray:
    """Rows of offset and slope, both in steps, and the colours inside and outside."""
    channels, middle = pixels.shape[2], search_radius + SIDE_STEPS
    profile, slopes = np.empty((2 * middle + 1, channels)), np.empty(2 * middle + 1)
    found = np.full((len(lines), 2 + 2 * channels), np.nan)
    for row in range(len(lines)):
        first, end = _read_line(pixels, lines[row], profile)
        for at in range(first + 2, end - 2):
            squares = total = 0.0
            for channel in range(channels):
                near = profile[at + 1, channel] - profile[at - 1, channel]
                change = 2 * near + profile[at + 2, channel] - profile[at - 2, channel]
                squares, total = squares + change**2, total + change
            slopes[at] = np.sqrt(max(squares - (1 - brightness**2) * total**2 / channels, 0)) / 8
        best = 0.0
        for at in range(first + SIDE_STEPS, end - SIDE_STEPS):
            before, here, after = slopes[at - 1], slopes[at], slopes[at + 1]
            merit = here / (1 + ((at - middle) / 4) ** 2)
            if here <= before or here < after or merit <= best:
                continue
            inside, outside = profile[at - SIDE_STEPS], profile[at + SIDE_STEPS]
            contrast = _apart(inside, outside)
            if contrast < least or (len(faces) > 0 and _apart(inside, faces[row]) > LIKE_FACE * contrast + 4):
                continue
            best = merit
            found[row, 0], found[row, 1] = at - middle + 0.5 * (after - before) / (2 * here - before - after), here
            for channel in range(channels):
                found[row, 2 + channel], found[row, 2 + channels + channel] = inside[channel], outside[channel]
    return found
