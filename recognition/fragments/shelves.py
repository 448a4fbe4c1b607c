"""A shelf: descriptors of one kind, each with its view and frame. Looking one up gives poses."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from recognition.compiling import kernel
from recognition.fragments.describing import AXIS_SIGNS, FORM_SIGNS
from recognition.fragments.tree import (
    LEAF_SIZE,
    RIVAL_FACTOR,
    RIVAL_MARGIN,
    UNIT,
    build_tree,
    find_nearest,
    pack_leaves,
)

FRAME_UNIT = 6000  # frames are stored in steps of a part's diameter over this; a slanted one may reach five diameters


class Layer(NamedTuple):
    """The entries of a whole artefact, or those of a delta."""

    blocks: np.ndarray
    frames: np.ndarray  # (slots, 2, 3) int16: placed_from_standard
    rows: np.ndarray  # of each entry's view
    boxes: np.ndarray

    @classmethod
    def build(cls, descriptors: np.ndarray, frames: np.ndarray, rows: np.ndarray) -> "Layer":
        """From descriptors and frames as `quantised` gives them."""
        order, boxes = build_tree(descriptors)
        blocks, sources = pack_leaves(descriptors, order, len(boxes) // 2)
        sources = sources[: len(sources) if len(order) else 0]
        return cls(blocks, frames.take(sources, axis=0), rows.astype(np.int32).take(sources), boxes)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], name: str) -> "Layer":
        return cls(*(arrays[f"{name}.{field}"] for field in cls._fields))

    def to_arrays(self, name: str) -> dict[str, np.ndarray]:
        return {f"{name}.{field}": array for field, array in self._asdict().items()}


class Shelf(NamedTuple):
    layers: tuple[Layer, Layer]  # the second is empty where there is no delta
    views: np.ndarray  # for each row, or -1 if it has left the catalogue
    placing: np.ndarray  # (rows, 3): the origin and the unit length of its frames, in the model's coordinates

    @classmethod
    def of(cls, layers: Sequence[Layer], views: np.ndarray, placing: np.ndarray) -> "Shelf":
        empty = Layer(*(array[:0] for array in layers[0]))  # so that one compiled kernel serves both cases
        return cls((layers[0], layers[1] if layers[1:] else empty), views, placing)


def quantised(descriptors: np.ndarray, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Entries as they are stored. The frames are those of an outline about the origin, with a diameter of 1."""
    return np.rint(descriptors * UNIT).astype(np.int16), np.rint(frames.clip(-5, 5) * FRAME_UNIT).astype(np.int16)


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
            for number in range(2):
                layer = shelf.layers[number]
                if len(layer.rows):
                    find_nearest(
                        layer.blocks, layer.boxes, layer.rows, shelf.views, query, 2 * form + number, best, stack, sums
                    )
        for slot in range(most):
            distance, hit = np.sqrt(best[slot, 0]), int(best[slot, 1])
            if hit < 0 or distance > RIVAL_FACTOR * np.sqrt(best[0, 0]) + RIVAL_MARGIN:
                break
            form, layer = int(best[slot, 2]) // 2, shelf.layers[int(best[slot, 2]) % 2]
            _compose(frames[row], form, layer.frames[hit], shelf.placing[layer.rows[hit]], poses[count])
            views[count], queries[count], distances[count] = shelf.views[layer.rows[hit]], row, distance
            count += 1
    return views[:count], poses[:count], queries[:count], distances[:count]


@kernel
def _compose(scene_frame: np.ndarray, form: int, stored: np.ndarray, placing: np.ndarray, pose: np.ndarray) -> None:
    """scene_from_standard, the form's change of signs, and the inverse of model_from_standard."""
    step = placing[2] / FRAME_UNIT
    a, b, left = stored[0, 0] * step, stored[0, 1] * step, stored[0, 2] * step + placing[0]
    c, d, top = stored[1, 0] * step, stored[1, 1] * step, stored[1, 2] * step + placing[1]
    for axis in range(2):
        x = scene_frame[axis, 0] * AXIS_SIGNS[form, 0] / (a * d - b * c)
        y = scene_frame[axis, 1] * AXIS_SIGNS[form, 1] / (a * d - b * c)
        pose[axis, 0], pose[axis, 1] = x * d - y * c, y * a - x * b
        pose[axis, 2] = scene_frame[axis, 2] - pose[axis, 0] * left - pose[axis, 1] * top
    pose[2, 2] = 1
