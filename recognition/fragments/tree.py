"""A k-d tree that is nothing but arrays, so that it is stored without pickling and opens by memory mapping.

The points are kept in the tree's order. Node 1 holds them all, and node i is halved into nodes 2i and 2i + 1.
"""

import numpy as np

from recognition.compiling import kernel

LEAF_SIZE = 32
# Bounds the cost of a query in a crowded index. The nearest leaves come first, so little is lost.
MOST_LEAVES = 24


@kernel
def build_tree(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The order of the points, and each node's bounding box (nodes, 2, dimensions)."""
    leaves = 1
    while leaves * LEAF_SIZE < len(points):
        leaves *= 2
    order, boxes = np.arange(len(points)), np.empty((2 * leaves, 2, points.shape[1]), np.float32)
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
            for axis in range(points.shape[1]):
                boxes[leaves + leaf, 0, axis] = min(boxes[leaves + leaf, 0, axis], points[order[row], axis])
                boxes[leaves + leaf, 1, axis] = max(boxes[leaves + leaf, 1, axis], points[order[row], axis])
    for node in range(leaves - 1, 0, -1):
        for axis in range(points.shape[1]):
            boxes[node, 0, axis] = min(boxes[2 * node, 0, axis], boxes[2 * node + 1, 0, axis])
            boxes[node, 1, axis] = max(boxes[2 * node, 1, axis], boxes[2 * node + 1, 1, axis])
    return order, boxes


@kernel
def _widest_axis(points: np.ndarray, rows: np.ndarray) -> int:
    """Judged by the variance of a sample."""
    sample, widest, most = range(0, len(rows), 1 + len(rows) // 48), 0, -1.0
    for axis in range(points.shape[1]):
        total = squares = 0.0
        for index in sample:
            total, squares = total + points[rows[index], axis], squares + points[rows[index], axis] ** 2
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
def find_nearest(
    points: np.ndarray, boxes: np.ndarray, query: np.ndarray, tag: int, best: np.ndarray, stack: np.ndarray
) -> None:
    """Merge nearer points into `best`, whose rows are (squared distance, point, tag), nearest first.

    Its last distance bounds the search. `stack` is room to work in, (64, 2).
    """
    leaves, last, visited = len(boxes) // 2, len(best) - 1, 0
    stack[0, 0], stack[0, 1], depth = 1, _box_distance(boxes, 1, query), 1
    while depth and visited < MOST_LEAVES:
        depth -= 1
        node = int(stack[depth, 0])
        if stack[depth, 1] >= best[last, 0]:
            continue
        if node < leaves:
            left, right = _box_distance(boxes, 2 * node, query), _box_distance(boxes, 2 * node + 1, query)
            stack[depth, 0], stack[depth, 1] = 2 * node + (left < right), max(left, right)
            stack[depth + 1, 0], stack[depth + 1, 1] = 2 * node + (left >= right), min(left, right)
            depth += 2
            continue
        visited += 1
        for row in range((node - leaves) * len(points) // leaves, (node - leaves + 1) * len(points) // leaves):
            distance = np.float32(0)
            for axis in range(len(query)):
                distance += (points[np.uint64(row), axis] - query[axis]) ** 2
            if distance < best[last, 0]:
                slot = last
                while slot and best[slot - 1, 0] > distance:
                    for column in range(3):
                        best[slot, column] = best[slot - 1, column]
                    slot -= 1
                best[slot, 0], best[slot, 1], best[slot, 2] = distance, row, tag


@kernel
def _box_distance(boxes: np.ndarray, node: int, query: np.ndarray) -> np.float32:
    distance = np.float32(0)
    for axis in range(len(query)):
        outside = max(max(boxes[node, 0, axis] - query[axis], query[axis] - boxes[node, 1, axis]), np.float32(0))
        distance += outside * outside
    return distance
