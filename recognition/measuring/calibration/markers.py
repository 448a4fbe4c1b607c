"""Finding webrec's markers in a scene, and the scale that they give. Most scenes have none, and pay only a glance."""

from functools import cache

import cv2
import numpy as np

from recognition.geometry.adjustment import Sighting, fit_motion, level, motion_matrix, motions
from recognition.geometry.lenses import Lens, Pairs, fit_lens, fit_plane, focal_length
from recognition.geometry.scales import Doubt, Scale
from recognition.geometry.transforms import project, similarity
from recognition.measuring.calibration import sheets
from recognition.measuring.calibration.sheets import CELLS, SQUARE
from recognition.measuring.limits import BAR
from recognition.measuring.probing import probe, with_channels

GLANCE_SIDE, READING_SIDE = 400, 1600  # pixels along the longer side, at least
SMALLEST_BLOB = 7  # pixels of the glance
LIKELIEST, MOST_OTHERS, SUSPECT_SIDE = 3, 12, 72
FEWEST_ON_A_SHEET, FEWEST_LOOSE = 4, 3
FEWEST_FOR_A_LENS = 10
WORST_FIT = 0.04  # of a marker's side. Beyond it the paper is bent, or the markers are not these
PRINTING_DOUBT = 0.0005

Markers = dict[int, np.ndarray]  # the four corners in the scene, by number
_OURS = {*sheets.LOOSE, *(number for page in sheets.SHEETS.values() for number in page.places)}


def scale_from_markers(pixels: np.ndarray, distance: float | None = None, bar: float = BAR) -> Scale | None:
    if not shows_a_marker(pixels):
        return None
    markers, size = read_markers(pixels), (pixels.shape[1], pixels.shape[0])
    view = sheet_view(markers, bar)
    lens = fit_lens([view[1]], size) if view and len(view[1][0]) >= 4 * FEWEST_FOR_A_LENS else Lens.perfect(size)
    scale = table_of(markers, lens, bar)
    return scale and scale.seen_from(focal_length([np.linalg.inv(scale.mm_from_ideal)], lens), distance)


def shows_a_marker(pixels: np.ndarray) -> bool:
    """Look for dark four-sided blobs with light in them among a few of the pixels, and read the likeliest."""
    stride = max(max(pixels.shape) // GLANCE_SIDE, 1)
    glance = np.ascontiguousarray(pixels[::stride, ::stride, 1] if pixels.ndim == 3 else pixels[::stride, ::stride])
    if min(glance.shape) < 4 * SMALLEST_BLOB:
        return False
    dark = cv2.compare(glance, cv2.convertScaleAbs(cv2.blur(glance, (25, 25)), alpha=0.75), cv2.CMP_LT)
    suspects = []
    for contour in cv2.findContours(dark, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        if 3 * SMALLEST_BLOB < len(contour) < GLANCE_SIDE and (likeness := _likeness(contour, glance)):
            suspects.append((likeness, cv2.boundingRect(contour)))
    # Dark plates with holes may look likelier than any marker, so the others are sampled too.
    suspects.sort(reverse=True)
    for _, (x, y, width, height) in suspects[:LIKELIEST] + suspects[LIKELIEST :: len(suspects) // MOST_OTHERS + 2]:
        pad = max(width, height) // 4 + 1
        crop = pixels[max(y - pad, 0) * stride : (y + height + pad) * stride, max(x - pad, 0) * stride :]
        crop = crop[:, : (width + 2 * pad) * stride]
        if _detect(cv2.resize(crop, (SUSPECT_SIDE, SUSPECT_SIDE), interpolation=cv2.INTER_AREA), 23):
            return True
    return False


def _likeness(contour: np.ndarray, glance: np.ndarray) -> float:
    """0 unless the contour is the outside of a compact quadrilateral; else the contrast of what is in it."""
    area = -cv2.contourArea(contour, oriented=True)
    if area < len(contour) ** 2 / 26:
        return 0
    corners = cv2.approxPolyDP(contour, 0.05 * len(contour), True)
    if len(corners) != 4 or not 0.8 < cv2.contourArea(corners) / area < 1.15:
        return 0
    x, y, width, height = cv2.boundingRect(contour)
    mean, spread = cv2.meanStdDev(glance[y + height // 4 : y + height * 3 // 4, x + width // 4 : x + width * 3 // 4])
    contrast = float(spread[0, 0] / (mean[0, 0] + 1))
    return contrast if contrast > 0.25 else 0


@cache
def _detector(widest_window: int) -> cv2.aruco.ArucoDetector:
    options = cv2.aruco.DetectorParameters()
    options.adaptiveThreshWinSizeMin, options.adaptiveThreshWinSizeMax = 23, widest_window
    options.adaptiveThreshWinSizeStep = 40
    return cv2.aruco.ArucoDetector(sheets.DICTIONARY, options)


def _detect(picture: np.ndarray, widest_window: int) -> Markers:
    """Front cameras and webcams often mirror the picture, and a mirrored marker can read as another."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) if picture.ndim == 3 else picture
    if len(upright := _decode(grey, widest_window)) >= FEWEST_ON_A_SHEET:
        return upright
    mirrored = _decode(cv2.flip(grey, 1), widest_window)
    flipped_back = {number: corners * (-1, 1) + (grey.shape[1] - 1, 0) for number, corners in mirrored.items()}
    return max(upright, flipped_back, key=len)


def _decode(grey: np.ndarray, widest_window: int) -> Markers:
    corners, numbers, _ = _detector(widest_window).detectMarkers(grey)
    read = [] if numbers is None else [int(number) for number in numbers.flat]
    # A number that shows twice is on two copies of a page, and cannot say which is which.
    kept = (row for row, number in enumerate(read) if number in _OURS and read.count(number) == 1)
    return {read[row]: corners[row].reshape(4, 2).astype(float) for row in kept}


def read_markers(pixels: np.ndarray) -> Markers:
    factor = max(min(round(max(pixels.shape) / READING_SIDE), *pixels.shape[:2]), 1)
    height, width = pixels.shape[0] // factor, pixels.shape[1] // factor
    small = cv2.resize(pixels[: height * factor, : width * factor], (width, height), interpolation=cv2.INTER_AREA)
    planes, rough = with_channels(pixels), _detect(small, 63)
    return {n: _refined(planes, n, (corners + 0.5) * factor - 0.5) for n, corners in sorted(rough.items())}


@cache
def _cell_edges(number: int) -> tuple[np.ndarray, np.ndarray]:
    """Points between black and white cells, with normals towards the white, for a marker that spans -1 to 1."""
    cells = np.pad(sheets.cells_of(number) > 0, 1, constant_values=True).astype(int)
    points, normals = [], []
    for order, grid in ((slice(None), cells), (slice(None, None, -1), cells.T)):
        steps = np.diff(grid, axis=1)
        for row, column in np.argwhere(steps):
            points += [(column, row - 1 + along)[order] for along in (0.3, 0.43, 0.57, 0.7)]
            normals += [(steps[row, column], 0)[order]] * 4
    return np.array(points) * 2 / CELLS - 1, np.array(normals, float)


def _refined(pixels: np.ndarray, number: int, corners: np.ndarray) -> np.ndarray:
    """Fit all the marker's edges. Ink and glare move black and white edges opposite ways, so that cancels."""
    points, normals = _cell_edges(number)
    pose = cv2.getPerspectiveTransform((2 * SQUARE - 1).astype(np.float32), corners.astype(np.float32))
    for _ in range(2):
        here = project(pose, points)
        across = (project(pose, points + 1e-4 * normals) - here) / 1e-4
        lengths = np.linalg.norm(across, axis=1, keepdims=True)
        cell = 2 * float(lengths.min()) / CELLS
        offsets = probe(pixels, here, across / lengths, 0.3 * cell, np.clip(cell / 8, 0.5, 2)).offsets
        pose = pose @ motion_matrix(fit_motion(motions(points, normals) * lengths, offsets)[0])
    return project(pose, 2 * SQUARE - 1)


def sheet_view(markers: Markers, bar: float = BAR) -> tuple[str, Pairs] | None:
    """The sheet of which most markers show, and the corners of those that agree on where it lies."""
    name = max(sheets.SHEETS, key=lambda name: len(markers.keys() & sheets.SHEETS[name].places))
    page = sheets.SHEETS[name]
    numbers = [number for number in markers if number in page.places]
    while len(numbers) >= FEWEST_ON_A_SHEET:
        mm = np.concatenate([page.corners(number) for number in numbers]) * bar / BAR
        seen = np.concatenate([markers[number] for number in numbers])
        errors = np.linalg.norm(fit_plane((mm, seen), Lens())[1], axis=1).reshape(-1, 4).max(1)
        if errors.max() < max(4 * np.median(errors), 1):
            return name, (mm, seen)
        del numbers[errors.argmax()]
    return None


def table_of(markers: Markers, lens: Lens, bar: float = BAR) -> Scale | None:
    """From loose markers if there are enough, since they span more of the table, and else from a sheet."""
    loose = [corners for number, corners in markers.items() if number in sheets.LOOSE]
    if len(loose) >= FEWEST_LOOSE:
        return _table_of_loose(loose, lens, sheets.LOOSE_SIDE * bar / BAR)
    if (view := sheet_view(markers, bar)) is None:
        return None
    name, (mm, seen) = view
    mm_from_ideal = np.linalg.inv(fit_plane((mm, seen), lens)[0])
    error = _rms(project(mm_from_ideal, lens.ideal(seen)) - mm)
    if error > WORST_FIT * sheets.SIDE:
        return None
    # A row of markers says little across itself.
    doubt = Doubt.among(seen, PRINTING_DOUBT + error / np.ptp(mm, axis=0).min())
    return Scale("markers", mm_from_ideal, lens, doubt, sheet=name, markers=tuple(seen.reshape(-1, 4, 2)))


def _table_of_loose(markers: list[np.ndarray], lens: Lens, side: float) -> Scale | None:
    """The origin is the top left corner of the first marker, and x runs along its top."""
    ideal = lens.ideal(np.array(markers))
    both_ways = np.tile(side * SQUARE, (2, 1)), np.eye(2).repeat(4, axis=0)
    mirrored = bool(np.linalg.det(ideal[0, [1, 3]] - ideal[0, 0]) < 0)
    plane, growth = level([Sighting(*both_ways, np.tile(corners, (2, 1)), mirrored) for corners in ideal], True)
    plane = np.diag([-1 if mirrored else 1, 1, 1]) @ plane
    flat = project(plane, ideal)
    error = _rms(np.linalg.norm(flat - np.roll(flat, 1, axis=1), axis=2).reshape(-1, 1) - side)
    if not error < WORST_FIT * side:
        return None
    x, y = flat[0, 1] - flat[0, 0]
    upright = np.linalg.inv(similarity(1, np.degrees(np.arctan2(y, x)), tuple(flat[0, 0])))
    doubt = Doubt(PRINTING_DOUBT + error / side, ideal.mean((0, 1)), growth)
    return Scale("markers", upright @ plane, lens, doubt, sheet="loose", markers=tuple(markers))


def _rms(errors: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.sum(errors**2, axis=1))))
