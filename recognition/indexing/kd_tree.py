"""A k-d tree that is nothing but arrays, so that it is stored without pickling and opens by memory mapping.

In a large catalogue a search waits for memory, not for arithmetic. So five levels of halving make one node, and a
node's 32 boxes, like a leaf's 32 points, lie side by side and are measured at once in vector registers.

Each leaf lays a grid over its own points and stores only their places on it. So a point takes 5 or 8 bits an axis, and
is the more exact the closer its neighbours lie.
"""

from typing import NamedTuple

import numpy as np

from recognition.compiled.kernels import inner_kernel, kernel

WIDTH = 32  # points in a leaf, and children of a node
BOX_AXES = 8  # the leading terms, which hold most of the variance. Only these are split
UNIT = 8000  # coordinates lie within 1, and are stored in steps of one over this
# Once a near neighbour is known, those much further are chance likenesses.
RIVAL_FACTOR, RIVAL_MARGIN = 2.0, 0.025
# These bound the cost of a query in a crowded index. The nearest come first, so little is lost.
MOST_LEAVES, MOST_NODES = 12, 24
NEIGHBOUR = np.dtype([(name, np.int32) for name in ("square", "slot", "form", "layer")])  # the first is its distance
_NARROWLY_PACKED = 12  # axes that take 5 bits each: a fragment's. Those of any other point take 8
_LOWEST, _START_UNIT, _STEP_UNIT = -8192, 64, 3  # so that a grid's start and step each fit a byte
_FAR = 3 * UNIT  # where spare boxes lie on the first axis. Its square still fits 32 bits
_TAKEN, _PLACE = 2**31 - 1, WIDTH - 1
# The scratch has a row for each opened node, then these. A key is a squared distance with a place in its low bits.
_POINTS, _QUEUE, _NEAREST_CHILD, _FIRST_CHILD, _FORM = range(MOST_NODES, MOST_NODES + 5)


class Tree(NamedTuple):
    leaves: np.ndarray  # (leaves, words, WIDTH) uint16. Each holds two or three axes, the first in its lowest bits
    grids: np.ndarray  # (leaves, dimensions, 2) uint8: the start and the step along each axis
    boxes: np.ndarray  # (nodes, 2, BOX_AXES, WIDTH) int16: the least and greatest coordinates under each child
    children: np.ndarray  # each node's first child. Leaves are numbered first, then nodes, and the root is the last


def build_tree(points: np.ndarray) -> tuple[Tree, np.ndarray]:
    """The tree of int16 points, and which point is in each slot. Only the last leaf has spare slots."""
    order = _sort_into_cells(points)
    leaves = _side_by_side(points.take(order, axis=0), np.zeros(points.shape[1], np.int16))
    level = _bounds(leaves, leaves, len(points))
    packed, level = _on_grids(leaves, level), level[:, :, :BOX_AXES]
    spare_box = np.zeros((2, BOX_AXES), np.int16)
    spare_box[:, 0] = _FAR
    boxes: list[np.ndarray] = []
    children, first = [], 0
    while not boxes or len(level) > 1:
        boxes.append(nodes := _side_by_side(level, spare_box))
        children.append(first + WIDTH * np.arange(len(nodes)))
        first, level = first + len(level), _bounds(nodes[:, 0], nodes[:, 1], len(level))
    return Tree(*packed, np.concatenate(boxes), np.concatenate(children)), order


def _on_grids(leaves: np.ndarray, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A Tree's `leaves` and `grids`, from the points (leaves, dimensions, WIDTH) and their boxes."""
    bits = 5 if leaves.shape[1] == _NARROWLY_PACKED else 8
    starts, last = (boxes[:, 0] - _LOWEST) // _START_UNIT, (1 << bits) - 1
    lows = starts * _START_UNIT + _LOWEST
    steps = (boxes[:, 1] - lows) // (last * _STEP_UNIT) + 1
    spacing = _STEP_UNIT * steps[..., None]
    codes = ((leaves - lows[..., None] + spacing // 2) // spacing).clip(0, last).astype(np.uint16)
    words = sum(codes[:, number :: 16 // bits] << bits * number for number in range(16 // bits))
    return np.asarray(words), np.stack([starts, steps], axis=2).astype(np.uint8)


def _side_by_side(items: np.ndarray, spare: np.ndarray) -> np.ndarray:
    """(n, ...) as (groups, ..., WIDTH)."""
    padded = np.concatenate([items, np.broadcast_to(spare, (-len(items) % WIDTH, *spare.shape))])
    return np.ascontiguousarray(np.moveaxis(padded.reshape(-1, WIDTH, *spare.shape), 1, -1))


def _bounds(lows: np.ndarray, highs: np.ndarray, count: int) -> np.ndarray:
    """The box (groups, 2, axes) of each group, leaving out the spare slots after the first `count`."""
    boxes = np.stack([lows.min(2), highs.max(2)], axis=1)
    if used := count % WIDTH:
        boxes[-1] = lows[-1, :, :used].min(1), highs[-1, :, :used].max(1)
    return boxes


@kernel
def _sort_into_cells(points: np.ndarray) -> np.ndarray:
    """An order in which every aligned run of WIDTH points, or of any power of two more, is a cell."""
    order, keys, half = np.arange(len(points)), np.empty(len(points), np.int16), WIDTH
    while 2 * half < len(points):
        half *= 2
    while half >= WIDTH:
        for begin in range(0, len(points) - half, 2 * half):
            end = min(begin + 2 * half, len(points))
            axis = _widest_axis(points, order[begin:end])
            for row in range(begin, end):
                keys[row] = points[order[row], axis]
            _partition(keys, order, begin, begin + half, end - 1)
        half //= 2
    return order


@kernel
def _widest_axis(points: np.ndarray, rows: np.ndarray) -> int:
    """Judged by the variance of a sample."""
    sample, widest, most = range(0, len(rows), 1 + len(rows) // 48), 0, -1.0
    for axis in range(BOX_AXES):
        total = squares = 0.0
        for index in sample:
            total, squares = total + points[rows[index], axis], squares + float(points[rows[index], axis]) ** 2
        if squares - total * total / len(sample) > most:
            widest, most = axis, squares - total * total / len(sample)
    return widest


@kernel
def _partition(keys: np.ndarray, order: np.ndarray, first: int, middle: int, last: int) -> None:
    """Quickselect: afterwards no key before `middle` exceeds one from there on."""
    while first < last:
        pivot, low, high = keys[middle], first, last
        while low <= high:
            while keys[low] < pivot:
                low += 1
            while keys[high] > pivot:
                high -= 1
            if low <= high:
                keys[low], keys[high], order[low], order[high] = keys[high], keys[low], order[high], order[low]
                low, high = low + 1, high - 1
        first, last = (low if high < middle else first), (high if middle < low else last)


@kernel
def make_scratch() -> np.ndarray:
    """For `find_nearest`."""
    return np.empty((_FORM + 1, WIDTH), np.int32)


@inner_kernel
def find_nearest(
    tree: Tree,
    rows: np.ndarray,
    views: np.ndarray,
    forms: np.ndarray,
    layer: int,
    best: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """Merge the points nearest to any of a query's `forms` into `best`, the neighbours so far, nearest first.

    Its last distance bounds the search, and so does RIVAL_FACTOR. A point counts only if its row has a view.
    """
    leaves, grids, boxes, children = tree
    bound, opened, visited = _bound(best), 0, 0
    for place in range(WIDTH):
        scratch[_QUEUE, place] = _TAKEN
    for form in range(len(forms)):
        scratch[_FIRST_CHILD, opened], scratch[_FORM, opened] = children[-1], form
        _measure_boxes(boxes, len(boxes) - 1, forms, form, scratch, opened)
        opened += _enqueue(scratch, opened) < bound
    while visited < MOST_LEAVES:
        key = _least(scratch, _QUEUE)
        if key >= bound:
            break
        parent = key & _PLACE
        place, form = scratch[_NEAREST_CHILD, parent], scratch[_FORM, parent]
        child, scratch[parent, place] = scratch[_FIRST_CHILD, parent] + place, _TAKEN
        if child < len(leaves):
            visited += 1
            _measure_points(leaves, grids, child, forms, form, scratch)
            for _ in range(WIDTH):
                key = _least(scratch, _POINTS)
                if key >= bound:
                    break
                slot, scratch[_POINTS, key & _PLACE] = child * WIDTH + (key & _PLACE), _TAKEN
                if slot < len(rows) and views[rows[slot]] >= 0:
                    bound = _insert(best, key & -WIDTH, slot, form, layer)
        elif opened < MOST_NODES:
            scratch[_FIRST_CHILD, opened], scratch[_FORM, opened] = children[child - len(leaves)], form
            _measure_boxes(boxes, child - len(leaves), forms, form, scratch, opened)
            opened += _enqueue(scratch, opened) < bound
        _enqueue(scratch, parent)


@inner_kernel
def _enqueue(scratch: np.ndarray, node: int) -> int:
    """Queue an opened node by its nearest child that has not been taken, and give that child's key."""
    key = _least(scratch, node)
    scratch[_NEAREST_CHILD, node], scratch[_QUEUE, node] = key & _PLACE, key & -WIDTH | node
    return key


@inner_kernel
def _insert(best: np.ndarray, square: int, slot: int, form: int, layer: int) -> int:
    """Put a neighbour in its rank, and give the new bound."""
    rank = len(best) - 1
    while rank and best[rank - 1].square > square:
        best[rank] = best[rank - 1]
        rank -= 1
    best[rank].square, best[rank].slot, best[rank].form, best[rank].layer = square, slot, form, layer
    return _bound(best)


@inner_kernel
def _bound(best: np.ndarray) -> int:
    return min(best[-1].square, int((RIVAL_FACTOR * np.sqrt(best[0].square) + RIVAL_MARGIN * UNIT) ** 2))


@inner_kernel
def _least(scratch: np.ndarray, row: int) -> int:
    least = np.int32(_TAKEN)
    for place in range(scratch.shape[1]):
        least = min(least, scratch[np.uint64(row), place])
    return int(least)


@inner_kernel
def _measure_boxes(boxes: np.ndarray, node: int, forms: np.ndarray, form: int, scratch: np.ndarray, row: int) -> None:
    """Fill a row with the keys of the children's boxes."""
    at, into, which = np.uint64(node), np.uint64(row), np.uint64(form)
    for place in range(boxes.shape[3]):
        square = np.int32(0)
        for axis in range(BOX_AXES):
            below = np.int16(boxes[at, 0, axis, place] - forms[which, axis])
            above = np.int16(forms[which, axis] - boxes[at, 1, axis, place])
            outside = np.int32(max(below, above, np.int16(0)))
            square = np.int32(square + outside * outside)
        scratch[into, place] = square & -WIDTH | place


@inner_kernel
def _measure_points(
    leaves: np.ndarray, grids: np.ndarray, leaf: int, forms: np.ndarray, form: int, scratch: np.ndarray
) -> None:
    """Fill the row _POINTS with the keys of a leaf's points."""
    at, which = np.uint64(leaf), np.uint64(form)
    # Each packing has its own loop, since only constant shifts keep the words narrow in vector registers.
    if grids.shape[1] == _NARROWLY_PACKED:
        for word in range(leaves.shape[1]):
            for place in range(leaves.shape[2]):
                square = np.int32(scratch[_POINTS, place] & -WIDTH if word else 0)
                for step in range(3):
                    code, axis = leaves[at, np.uint64(word), place] >> 5 * step & 31, np.uint64(3 * word + step)
                    term = _square(code, grids[at, axis, 0], grids[at, axis, 1], forms[which, axis])
                    square = np.int32(square + term)
                scratch[_POINTS, place] = square & -WIDTH | place
    else:
        for word in range(leaves.shape[1]):
            for place in range(leaves.shape[2]):
                square = np.int32(scratch[_POINTS, place] & -WIDTH if word else 0)
                for step in range(2):
                    code, axis = leaves[at, np.uint64(word), place] >> 8 * step & 255, np.uint64(2 * word + step)
                    term = _square(code, grids[at, axis, 0], grids[at, axis, 1], forms[which, axis])
                    square = np.int32(square + term)
                scratch[_POINTS, place] = square & -WIDTH | place


@inner_kernel
def _square(code: int, start: int, step: int, coordinate: int) -> np.int32:
    """Of the distance along one axis, from a place on a grid to a coordinate."""
    offset = np.int16(start * _START_UNIT + _LOWEST - coordinate)
    difference = np.int32(np.int16(offset + np.int16(code) * np.int16(step * _STEP_UNIT)))
    return np.int32(difference * difference)
