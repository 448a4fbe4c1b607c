"""A shelf: descriptors of one kind, each with its view and frame. Looking one up gives poses."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from recognition.compiling import kernel
from recognition.fragments.describing import AXIS_SIGNS, FORM_SIGNS
from recognition.fragments.tree import LEAF_SIZE, RIVAL_FACTOR, RIVAL_MARGIN, build_tree, find_nearest, pack_leaves


class Shelf(NamedTuple):
    blocks: np.ndarray
    frames: np.ndarray  # (slots, 2, 3) model_from_standard
    views: np.ndarray
    boxes: np.ndarray

    @classmethod
    def build(cls, descriptors: np.ndarray, frames: np.ndarray, views: np.ndarray) -> "Shelf":
        order, boxes = build_tree(descriptors)
        blocks, places = pack_leaves(descriptors.take(order, axis=0), len(boxes) // 2)
        rows = np.zeros(len(blocks) * blocks.shape[2], np.int64)
        rows[places] = order
        if not len(order):
            return cls(blocks, np.zeros((0, 2, 3), np.float32), np.zeros(0, np.int32), boxes)
        return cls(blocks, frames.take(rows, axis=0), views[rows].astype(np.int32), boxes)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], name: str) -> "Shelf":
        return cls(*(arrays[f"{name}.{field}"] for field in cls._fields))

    def to_arrays(self, name: str) -> dict[str, np.ndarray]:
        return {f"{name}.{field}": array for field, array in self._asdict().items()}


@kernel
def look_up(
    shelf: Shelf, descriptors: np.ndarray, frames: np.ndarray, forms: int, radius: float, most: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """For up to `most` neighbours of each query: the view, `scene_from_model`, the query's row and the distance."""
    room = len(descriptors) * most
    views, poses = np.empty(room, np.int32), np.zeros((room, 3, 3))
    queries, distances = np.empty(room, np.int64), np.empty(room)
    best, stack, query = np.empty((most, 3)), np.empty((256, 2)), np.empty(descriptors.shape[1], np.float32)
    sums, count = np.empty(LEAF_SIZE, np.float32), 0
    for row in range(len(descriptors)):
        best[:, 0], best[:, 1] = radius**2, -1
        for form in range(forms):
            for term in range(len(query)):
                query[term] = descriptors[row, term] * FORM_SIGNS[form, term]
            find_nearest(shelf.blocks, shelf.boxes, query, form, best, stack, sums)
        for slot in range(most):
            distance, hit = np.sqrt(best[slot, 0]), int(best[slot, 1])
            if hit < 0 or distance > RIVAL_FACTOR * np.sqrt(best[0, 0]) + RIVAL_MARGIN:
                break
            _compose(frames[row], int(best[slot, 2]), shelf.frames[hit], poses[count])
            views[count], queries[count], distances[count] = shelf.views[hit], row, distance
            count += 1
    return views[:count], poses[:count], queries[:count], distances[:count]


@kernel
def _compose(scene_frame: np.ndarray, form: int, model_frame: np.ndarray, pose: np.ndarray) -> None:
    """scene_from_standard, the form's change of signs, and the inverse of model_from_standard."""
    determinant = float(model_frame[0, 0]) * model_frame[1, 1] - float(model_frame[0, 1]) * model_frame[1, 0]
    for axis in range(2):
        x = scene_frame[axis, 0] * AXIS_SIGNS[form, 0] / determinant
        y = scene_frame[axis, 1] * AXIS_SIGNS[form, 1] / determinant
        pose[axis, 0] = x * model_frame[1, 1] - y * model_frame[1, 0]
        pose[axis, 1] = y * model_frame[0, 0] - x * model_frame[0, 1]
        pose[axis, 2] = scene_frame[axis, 2] - pose[axis, 0] * model_frame[0, 2] - pose[axis, 1] * model_frame[1, 2]
    pose[2, 2] = 1
