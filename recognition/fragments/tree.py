"""A k-d tree that is nothing but arrays, so that it is stored without pickling and opens by memory mapping.

The points are kept in the tree's order. Node 1 holds them all, and node i is halved into nodes 2i and 2i + 1.
"""

import numpy as np

from recognition.compiling import kernel

LEAF_SIZE = 64
BOX_AXES = 8  # only these are split
UNIT = 8000  # coordinates lie within 1, and are stored in steps of one over this
# Once a near neighbour is known, those much further are chance likenesses.
RIVAL_FACTOR, RIVAL_MARGIN = 2.0, 0.025
# Bounds the cost of a query in a crowded index. The nearest leaves come first, so little is lost.
MOST_LEAVES = 12


@kernel
def build_tree(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The order of the points, and each node's bounding box (nodes, 2, BOX_AXES)."""
    leaves = 1
    while leaves * LEAF_SIZE < len(points):
        leaves *= 2
    order, boxes = np.arange(len(points)), np.empty((2 * leaves, 2, BOX_AXES), np.float32)
    boxes[:, 0], boxes[:, 1] = 1e9, -1e9
    keys, width = np.empty(len(points), np.float32), 1
    while width < leaves:
        for place in range(width):
            begin, end = place * len(points) // width, (place + 1) * len(points) // width
            axis = _widest_axis(points, order[begin:end])
            for row in range(begin, end):
                keys[row] = points[order[row], axis]
            _partition(keys, order, begin, (2 * place + 1) * len(points) // (2 * width), end - 1)
        width *= 2
    for leaf in range(leaves):
        for row in range(leaf * len(points) // leaves, (leaf + 1) * len(points) // leaves):
            for axis in range(BOX_AXES):
                boxes[leaves + leaf, 0, axis] = min(boxes[leaves + leaf, 0, axis], points[order[row], axis])
                boxes[leaves + leaf, 1, axis] = max(boxes[leaves + leaf, 1, axis], points[order[row], axis])
    for node in range(leaves - 1, 0, -1):
        for axis in range(BOX_AXES):
            boxes[node, 0, axis] = min(boxes[2 * node, 0, axis], boxes[2 * node + 1, 0, axis])
            boxes[node, 1, axis] = max(boxes[2 * node, 1, axis], boxes[2 * node + 1, 1, axis])
    return order, boxes * np.float32(1 / UNIT)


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
def pack_leaves(points: np.ndarray, order: np.ndarray, leaves: int) -> tuple[np.ndarray, np.ndarray]:
    """The points as blocks (leaves, dimensions, slots), and the point in each slot.

    A whole leaf is then measured at once in vector registers. Spare slots lie far from any query.
    """
    slots = max((len(points) + 8 * leaves - 1) // (8 * leaves), 1) * 8
    blocks, sources = np.full((leaves, points.shape[1], slots), 32767, np.int16), np.zeros(leaves * slots, np.int64)
    for leaf in range(leaves):
        begin = leaf * len(points) // leaves
        for slot in range((leaf + 1) * len(points) // leaves - begin):
            sources[leaf * slots + slot] = order[begin + slot]
            for axis in range(points.shape[1]):
                blocks[leaf, axis, slot] = points[order[begin + slot], axis]
    return blocks, sources


@kernel
def find_nearest(
    blocks: np.ndarray,
    boxes: np.ndarray,
    rows: np.ndarray,
    views: np.ndarray,
    query: np.ndarray,
    tag: int,
    best: np.ndarray,
    stack: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Merge nearer points into `best`, whose rows are (squared distance, slot, tag), nearest first.

    Its last distance bounds the search, and so does RIVAL_FACTOR. `stack` (n, 2) and `sums` are room to work in.
    """
    leaves, slots, last, visited = len(blocks), blocks.shape[2], len(best) - 1, 0
    bound = _bound(best)
    stack[0, 0], stack[0, 1], waiting = 1, _box_distance(boxes, 1, query), 1
    while waiting and visited < MOST_LEAVES:
        nearest = 0
        for entry in range(1, waiting):
            nearest = entry if stack[entry, 1] < stack[nearest, 1] else nearest
        node, distance, waiting = int(stack[nearest, 0]), stack[nearest, 1], waiting - 1
        if distance >= bound:
            break
        stack[nearest, 0], stack[nearest, 1] = stack[waiting, 0], stack[waiting, 1]
        while node < leaves and distance < bound:
            left, right = float(_box_distance(boxes, 2 * node, query)), float(_box_distance(boxes, 2 * node + 1, query))
            stack[waiting, 0], stack[waiting, 1] = 2 * node + (left < right), max(left, right)
            waiting += max(left, right) < bound and waiting + 1 < len(stack)
            node, distance = 2 * node + (left >= right), min(left, right)
        if distance >= bound:
            continue
        visited, leaf = visited + 1, np.uint64(node - leaves)
        for slot in range(slots):
            sums[slot] = 0
        for axis in range(0, len(query), 4):
            a, b, c, d, scale = query[axis], query[axis + 1], query[axis + 2], query[axis + 3], np.float32(1 / UNIT)
            for slot in range(slots):
                da, db = (
                    np.float32(blocks[leaf, axis, slot]) * scale - a,
                    np.float32(blocks[leaf, axis + 1, slot]) * scale - b,
                )
                dc, dd = (
                    np.float32(blocks[leaf, axis + 2, slot]) * scale - c,
                    np.float32(blocks[leaf, axis + 3, slot]) * scale - d,
                )
                sums[slot] += da * da + db * db + dc * dc + dd * dd
        for slot in range(slots):
            if sums[slot] < bound and views[rows[(node - leaves) * slots + slot]] >= 0:
                rank = last
                while rank and best[rank - 1, 0] > sums[slot]:
                    for column in range(3):
                        best[rank, column] = best[rank - 1, column]
                    rank -= 1
                best[rank, 0], best[rank, 1], best[rank, 2] = sums[slot], (node - leaves) * slots + slot, tag
                bound = _bound(best)


@kernel
def _bound(best: np.ndarray) -> float:
    return min(best[-1, 0], (RIVAL_FACTOR * np.sqrt(best[0, 0]) + RIVAL_MARGIN) ** 2)


@kernel
def _box_distance(boxes: np.ndarray, node: int, query: np.ndarray) -> np.float32:
    """By the leading terms alone, which hold most of the variance."""
    distance, row = np.float32(0), np.uint64(node)
    for axis in range(BOX_AXES):
        outside = max(max(boxes[row, 0, axis] - query[axis], query[axis] - boxes[row, 1, axis]), np.float32(0))
        distance += outside * outside
    return distance
