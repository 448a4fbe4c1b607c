"""Every turn, size and shift of one outline around a point, scored on coarse orientation maps, as in LINE-MOD.

The scene is scaled to the outline and not the outline to the scene, so one pass serves all sizes at once.
"""

from typing import NamedTuple

import cv2
import numpy as np

from recognition.geometry.cores import Core
from recognition.geometry.outlines import Outline
from recognition.geometry.rings import sample_rings
from recognition.geometry.transforms import similarity
from recognition.snapping.windows import Windows

CELLS = 18  # to the outline's radius
SHIFTS = 22  # cells each way, since the point may be at the part's far end
TURNS, DIRECTIONS = 64, 12
PROBES = 72  # each scores up to 3, and their sum must fit a byte
SWEPT_RADIUS = 24  # pixels; finer copies show more texture, and no more of the outline than the grid can hold
MOST_EDGES = 5000  # the strongest around the point; with all of a texture's, any outline fits anywhere
GUESSES_A_SIZE = 5
_HALF_SIDE = SHIFTS + 2 * CELLS  # the origin is the centre of area, from which an outline may reach nearly two radii


class Guess(NamedTuple):
    view: int
    pose: np.ndarray  # scene_from_unit
    radius: float
    worth: float = 0
    visible: float = 0


def sweep(
    view: int,
    shape: Outline | Core,
    chiralities: tuple[int, ...],
    windows: Windows,
    radii: np.ndarray,
    slant: np.ndarray,
    centred: bool,
) -> list[Guess]:
    """The best few poses of each radius. They cover the point or, if `centred`, have their middle near it."""
    grids = np.stack([_grid(windows, radius, slant) for radius in radii], axis=-1)
    if isinstance(shape, Core):
        unit, samples = shape.outline, shape.samples(shape.length / (3 * PROBES), 0.5 / CELLS)[0]
    else:
        unit, samples = shape, sample_rings(*shape.packed, shape.polygon.length / (3 * PROBES), 0.5 / CELLS)[0]
    probes = samples[np.arange(PROBES) * len(samples) // PROBES]
    turns = [similarity(1, 360 * n / TURNS)[:2, :2] * [chirality, 1] for chirality in chiralities for n in range(TURNS)]
    scores = np.stack([_scores(grids, probes, turn) * _allowed(unit, turn, centred)[..., None] for turn in turns])
    best_by_turn = scores.reshape(len(turns), -1, len(radii)).max(1)
    guesses = []
    for size, radius in enumerate(radii):
        by_turn = best_by_turn[:, size].reshape(len(chiralities), TURNS).astype(int)
        peaks = by_turn * ((by_turn >= np.roll(by_turn, 1, 1)) & (by_turn >= np.roll(by_turn, -1, 1)))
        for turn in np.argsort(-peaks.ravel(), kind="stable")[:GUESSES_A_SIZE]:
            down, across = divmod(int(scores[turn, :, :, size].argmax()), 2 * SHIFTS + 1)
            pose = np.eye(3)
            pose[:2, :2] = radius * slant @ turns[turn]
            pose[:2, 2] = windows.point + slant @ [across - SHIFTS, down - SHIFTS] * radius / CELLS
            if peaks.flat[turn]:
                guesses.append(Guess(view, pose, radius))
    return guesses


def _directions(normals: np.ndarray) -> np.ndarray:
    return np.arctan2(normals[:, 1], normals[:, 0]) / np.pi * DIRECTIONS


def _grid(windows: Windows, radius: float, slant: np.ndarray) -> np.ndarray:
    """(direction, y, x): 3 in a cell that an edge of that direction crosses, and less in the cells around it."""
    points, normals = windows.showing(radius, SWEPT_RADIUS).free_edges
    cells = np.rint((points - windows.point) @ np.linalg.inv(slant).T * (CELLS / radius)).astype(int)
    near = np.flatnonzero((np.abs(cells) <= _HALF_SIDE).all(1))[:MOST_EDGES]
    side = 2 * _HALF_SIDE + 1
    crossed = np.zeros((DIRECTIONS, side, side), np.uint8)
    below = np.floor(_directions(normals[near] @ slant)).astype(int)
    for direction in (below, below + 1):
        crossed[direction % DIRECTIONS, cells[near, 1] + _HALF_SIDE, cells[near, 0] + _HALF_SIDE] = 1
    flat = crossed.reshape(-1, side)
    kernels = (cv2.getStructuringElement(shape, (3, 3)) for shape in (cv2.MORPH_CROSS, cv2.MORPH_RECT))
    return sum((cv2.dilate(flat, each) for each in kernels), flat).reshape(crossed.shape)


def _scores(grids: np.ndarray, probes: np.ndarray, turn: np.ndarray) -> np.ndarray:
    """(shift down, shift across, size)."""
    side = 2 * SHIFTS + 1
    corners = np.rint(probes[:, :2] @ turn.T * CELLS).astype(int) + 2 * CELLS
    directions = np.rint(_directions(probes[:, 2:] @ turn.T)).astype(int) % DIRECTIONS
    total = np.zeros((side, side, grids.shape[-1]), np.uint8)
    for (x, y), direction in zip(corners.tolist(), directions.tolist(), strict=True):
        total += grids[direction, y : y + side, x : x + side]
    return total


def _allowed(unit: Outline, turn: np.ndarray, centred: bool) -> np.ndarray:
    allowed = np.zeros((2 * SHIFTS + 1, 2 * SHIFTS + 1), np.uint8)
    if centred:
        return cv2.circle(allowed, (SHIFTS, SHIFTS), CELLS // 2, 1, -1)
    rim = [np.rint(SHIFTS - unit.rings[0] @ turn.T * CELLS).astype(np.int32)]
    return cv2.polylines(cv2.fillPoly(allowed, rim, 1), rim, True, 1, 4)  # a click may fall just beside the part
