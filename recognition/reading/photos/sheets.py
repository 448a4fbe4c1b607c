"""A sheet under the part: a second ground, which lies on the first."""

import cv2
import numpy as np

from recognition.reading.photos.edges import HUE_WEIGHT, LEAST_SHARPNESS, sharpness_of, steepness_of
from recognition.reading.photos.ground import log_colours
from recognition.reading.photos.regions import filled, frame_band, grown, hull, label, opened, regions, shrunk

_LEAST_SHEET = 0.15  # of the photo
_LEAST_PART = 0.001  # of the sheet
_MOST_COVERED = 0.5
_CONVEX = 0.96  # of its hull's area; paper curls a little
_ROUNDED = 0.011  # of its size: corners that fall this far short were cut round, as a card's or a plate's are
_PAPER_HUE = 0.2  # in log ratios of colour, under a lamp that the camera has not quite allowed for
_TABLE_COLOUR = 0.15  # a spot this near to the table's colour may be a hole


def find_sheet(pixels: np.ndarray) -> np.ndarray | None:
    """The mask of a plain, light sheet with straight sides, if something lies on it. It may run out of the photo."""
    colours = cv2.GaussianBlur(log_colours(pixels), (0, 0), 0.8)
    steepness = steepness_of(colours)
    plain = (sharpness_of(colours, steepness) < LEAST_SHARPNESS) & (steepness < 3 * LEAST_SHARPNESS)
    numbers, facts = label(shrunk(plain, 2))
    for number in 1 + np.flatnonzero(facts[1:, 4] > (1 - _MOST_COVERED) * _LEAST_SHEET * plain.size):
        bare = cv2.dilate((numbers == number).view(np.uint8), np.ones((5, 5), np.uint8)) > 0
        if is_sheet(bare, colours):
            return hull(bare)
    return None


def is_sheet(bare: np.ndarray, colours: np.ndarray) -> bool:
    """Whether a plain region is what shows of a sheet that something lies on."""
    sheet = filled(bare)
    table = ~grown(sheet, 4)
    if sheet.mean() < _LEAST_SHEET or table.mean() < 0.02 or bare.sum() < (1 - _MOST_COVERED) * sheet.sum():
        return False
    paper, around = (np.median(colours[each][::7], axis=0) for each in (bare, table))
    is_paper = paper[0] > around[0] - 0.1 and np.abs(paper[1:]).max() < _PAPER_HUE
    # A part of another colour is not photographed with three of its sides cut off.
    runs_out = sum(side.any() for side in (sheet[0], sheet[-1], sheet[:, 0], sheet[:, -1])) >= 3
    may_be_sheet = is_paper or runs_out or _bears_one_intricate_thing(sheet, bare)
    return may_be_sheet and _is_cut_straight(sheet) and _bears_a_part(sheet, bare, colours, around)


def _bears_one_intricate_thing(sheet: np.ndarray, bare: np.ndarray) -> bool:
    """Then coloured card is a sheet too. A plate's label or hole is convex, and its print is in many pieces."""
    spots = [spot for _, spot in regions(opened(sheet & ~bare, 2), _LEAST_PART * sheet.sum())]
    return len(spots) == 1 and spots[0].sum() < 0.85 * hull(spots[0]).sum()


def _is_cut_straight(sheet: np.ndarray) -> bool:
    """Convex, and if it is wholly in view, with four pointed corners."""
    if sheet.sum() < _CONVEX * hull(sheet).sum():
        return False
    if (sheet & frame_band(sheet.shape, 1)).any():
        return True
    points = cv2.convexHull(cv2.findNonZero(sheet.view(np.uint8))).astype(np.float32)
    corners = cv2.approxPolyN(points, 4).reshape(-1, 2)
    gaps = [-cv2.pointPolygonTest(points, corner.tolist(), True) for corner in corners]
    is_pointed = sorted(gaps)[1] < 1 + _ROUNDED * np.sqrt(sheet.sum())
    return bool(is_pointed and cv2.contourArea(points) > _CONVEX * cv2.contourArea(corners))


def _bears_a_part(sheet: np.ndarray, bare: np.ndarray, colours: np.ndarray, table: np.ndarray) -> bool:
    """Whether the largest thing on it is no hole. A hole is convex and shows the table, perhaps in shadow."""
    spots = list(regions(opened(sheet & ~bare, 2), _LEAST_PART * sheet.sum()))
    if not spots:
        return False
    window, spot = max(spots, key=lambda each: each[1].sum())
    middle = shrunk(spot, 3) if shrunk(spot, 3).any() else spot
    offsets = (colours[window][middle] - table) * HUE_WEIGHT
    offsets[:, 0] -= offsets[:, 0].clip(-0.8, 0)
    shows_table = np.mean(np.linalg.norm(offsets, axis=1) < _TABLE_COLOUR) > 0.8
    return not shows_table or (len(spots) == 1 and spot.sum() < 0.85 * hull(spot).sum())
