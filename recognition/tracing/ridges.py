"""Thin dark lines, as Steger finds ridges: the kerf round a part that still lies in its sheet.

A line that is narrower than the blur has two edges that are faint and in the wrong place. Its middle is neither.
"""

from typing import NamedTuple

import cv2
import numpy as np

from recognition.compiled.kernels import kernel
from recognition.tracing.chains import link_edges, walk_chains
from recognition.tracing.edges import NX, NY, STRENGTH, Edges, X, Y
from recognition.tracing.salience import Salient, keep_runs

SIGMA = 0.9  # pixels
SIDE = 2.5  # pixels from a ridge's middle to the ground beside it
LEAST_DEPTH = 1.5  # grey levels
MOST_STEP = 2.5  # of its depth, from one side to the other. With more, it is the shadow along an ordinary edge
SHORTEST = 8  # points
FLANK = 2.4  # pixels, within which a parallel edge is the ridge's own
SALIENT_PER_MEGAPIXEL = 9000


class Ridges(NamedTuple):
    table: np.ndarray  # as of edges, chain after chain, with the depth for strength. Normals keep to a chain's one side
    starts: np.ndarray  # of the chains


def find_ridges(luma: np.ndarray) -> Ridges:
    table, ridge_at = _ridge_points(cv2.GaussianBlur(luma.astype(np.float32), (5, 5), SIGMA))
    return Ridges(*_long_chains(table, *walk_chains(link_edges(table, ridge_at))))


def salient_ridges(ridges: Ridges, edges: Edges, megapixels: float) -> Salient:
    """The longest and deepest. Of the other `edges`, as `with_ridges` gives them, those as strong are flagged too."""
    depths, lengths = ridges.table[:, STRENGTH], np.diff(ridges.starts)
    weights = np.diff(np.append(0, depths.cumsum(dtype=float))[ridges.starts])
    order, kept = np.argsort(-weights, kind="stable"), np.zeros(len(lengths), bool)
    kept[order[lengths[order].cumsum() - lengths[order] < SALIENT_PER_MEGAPIXEL * max(megapixels, 1)]] = True
    numbers = np.arange(len(depths), dtype=np.int32)
    salient = Salient(*keep_runs(len(edges.table), numbers, ridges.starts, kept.repeat(lengths)))
    if len(salient.order):
        salient.flags[len(depths) :] = edges.strength[len(depths) :] > np.median(depths[salient.order])
    return salient


@kernel
def _ridge_points(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    height, width = image.shape
    table, ridge_at, count = np.empty((image.size // 2, 5), np.float32), np.full(image.shape, -1, np.int32), 0
    marks, columns = np.zeros(width, np.uint8), np.empty(width, np.int64)
    for y in range(4, height - 4):
        for x in columns[: _find_minima(image[y - 1], image[y], image[y + 1], marks, columns)]:
            here = image[y, x]
            xx, yy = image[y, x - 1] + image[y, x + 1] - 2 * here, image[y - 1, x] + image[y + 1, x] - 2 * here
            dx, dy = int(xx > yy), int(xx <= yy)
            before, after = image[y - dy, x - dx], image[y + dy, x + dx]
            shear = (image[y + 1, x + 1] + image[y - 1, x - 1] - image[y + 1, x - 1] - image[y - 1, x + 1]) / 2
            major = abs(xx - yy) + np.sqrt((xx - yy) ** 2 + shear**2) + 1e-6
            normal = complex(major, shear) if dx else complex(shear, major)
            normal *= 1 / np.sqrt(major**2 + shear**2)
            shift = 0.499 * (before - after) / max(xx, yy)
            middle = complex(x + shift * dx, y + shift * dy)
            left, right = _level(image, middle + SIDE * normal), _level(image, middle - SIDE * normal)
            depth = min(left, right) - here
            if depth > LEAST_DEPTH and abs(left - right) < MOST_STEP * depth:
                table[count, X], table[count, Y], table[count, STRENGTH] = middle.real, middle.imag, depth
                table[count, NX], table[count, NY], ridge_at[y, x] = normal.real, normal.imag, count
                count += 1
    return table[:count], ridge_at


@kernel
def _find_minima(above: np.ndarray, row: np.ndarray, below: np.ndarray, marks: np.ndarray, columns: np.ndarray) -> int:
    """List the pixels that are darkest along the axis that bends more. On texture, no branch could be predicted."""
    for x in range(len(row) - 8):
        here, left, right, upper, lower = row[x + 4], row[x + 3], row[x + 5], above[x + 4], below[x + 4]
        xx, yy = left + right - (here + here), upper + lower - (here + here)
        before, after = (left, right) if xx > yy else (upper, lower)
        marks[x] = (max(xx, yy) >= np.float32(0.15 * LEAST_DEPTH)) & (before > here) & (after >= here)
    count = 0
    for x in range(len(row) - 8):
        columns[count] = x + 4
        count += marks[x]
    return count


@kernel
def _level(image: np.ndarray, at: complex) -> float:
    return image[np.uint32(at.imag + 0.5), np.uint32(at.real + 0.5)]


@kernel
def _long_chains(table: np.ndarray, order: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    kept, kept_starts, filled, chains = np.empty((len(order), 5), np.float32), np.zeros_like(starts), 0, 0
    for chain in range(len(starts) - 1):
        if starts[chain + 1] - starts[chain] < SHORTEST:
            continue
        nx = ny = np.float32(0)
        for point in order[starts[chain] : starts[chain + 1]]:
            side = np.float32(-1 if nx * table[point, NX] + ny * table[point, NY] < 0 else 1)
            nx, ny = side * table[point, NX], side * table[point, NY]
            kept[filled, X], kept[filled, Y], kept[filled, NX], kept[filled, NY] = (
                table[point, X],
                table[point, Y],
                nx,
                ny,
            )
            kept[filled, STRENGTH], filled = table[point, STRENGTH], filled + 1
        chains += 1
        kept_starts[chains] = filled
    return kept[:filled], kept_starts[: chains + 1]


def with_ridges(edges: Edges, ridges: np.ndarray) -> Edges:
    """The ridges, and after them the edges that are not their flanks."""
    table = np.concatenate([ridges, edges.table[~_are_flanks(edges, ridges)]])
    edge_at, (columns, rows) = np.full_like(edges.edge_at, -1), (table[:, : Y + 1].T + 0.5).astype(np.int32)
    edge_at[rows, columns] = np.arange(len(table))
    return Edges(table, edge_at)


@kernel
def _are_flanks(edges: Edges, ridges: np.ndarray) -> np.ndarray:
    (table, edge_at), flanks = edges, np.zeros(len(edges.table), np.bool_)
    for x, y, nx, ny, _ in ridges:
        column, line = int(x + 0.5), int(y + 0.5)
        for row in range(line - 2, line + 3):
            for edge in edge_at[row, column - 2 : column + 3]:
                if edge >= 0:
                    dx, dy = table[edge, X] - x, table[edge, Y] - y
                    beside = abs(dx * nx + dy * ny) < FLANK and abs(dx * ny - dy * nx) < 1
                    parallel = abs(table[edge, NX] * nx + table[edge, NY] * ny) > 0.7
                    flanks[edge] |= (beside and parallel) or edge == edge_at[line, column]
    return flanks
