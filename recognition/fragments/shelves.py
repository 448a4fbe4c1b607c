"""A shelf: descriptors of one kind, each with its view and frame. Looking one up gives poses."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from recognition.compiling import inner_kernel, kernel
from recognition.fragments.describing import AXIS_SIGNS, FORM_SIGNS
from recognition.fragments.tree import (
    FORM,
    RIVAL_FACTOR,
    RIVAL_MARGIN,
    SLOT,
    SQUARE,
    TAG,
    UNIT,
    Tree,
    build_tree,
    find_nearest,
    make_room,
)

FRAME_UNIT = 6000  # frames are stored in steps of a part's diameter over this; a slanted one may reach five diameters
_STORED = (*Tree._fields, "frames", "rows")


class Layer(NamedTuple):
    """The entries of a whole artefact, or those of a delta."""

    tree: Tree
    frames: np.ndarray  # (entries, 2, 3) int16: placed_from_standard
    rows: np.ndarray  # of each entry's view

    @classmethod
    def build(cls, descriptors: np.ndarray, frames: np.ndarray, rows: np.ndarray) -> "Layer":
        """From descriptors and frames as `quantised` gives them."""
        tree, order = build_tree(descriptors)
        return cls(tree, frames.take(order, axis=0), rows.astype(np.int32).take(order))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], name: str) -> "Layer":
        *tree, frames, rows = (arrays[f"{name}.{field}"] for field in _STORED)
        return cls(Tree(*tree), frames, rows)

    def to_arrays(self, name: str) -> dict[str, np.ndarray]:
        arrays = (*self.tree, self.frames, self.rows)
        return {f"{name}.{field}": array for field, array in zip(_STORED, arrays, strict=True)}


class Shelf(NamedTuple):
    layers: tuple[Layer, Layer]  # the second is empty where there is no delta
    views: np.ndarray  # for each row, or -1 if it has left the catalogue
    placing: np.ndarray  # (rows, 3): the origin and the unit length of its frames, in the model's coordinates

    @classmethod
    def of(cls, layers: Sequence[Layer], views: np.ndarray, placing: np.ndarray) -> "Shelf":
        empty = layers[0]._replace(rows=layers[0].rows[:0])  # so that one compiled kernel serves both cases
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
    best, query = np.empty((most, 4), np.int32), np.empty((forms, descriptors.shape[1]), np.int16)
    count = _look_up_each(
        shelf, descriptors, frames, radius, (best, query, make_room()), (views, poses, queries, distances)
    )
    return views[:count], poses[:count], queries[:count], distances[:count]


@inner_kernel
def _look_up_each(
    shelf: Shelf, descriptors: np.ndarray, frames: np.ndarray, radius: float, room: tuple, hits: tuple
) -> int:
    (best, query, scratch), (views, poses, queries, distances), count = room, hits, 0
    for row in range(len(descriptors)):
        for rank in range(len(best)):
            best[rank, SQUARE], best[rank, SLOT] = (radius * UNIT) ** 2, -1
        for form in range(len(query)):
            for term in range(query.shape[1]):
                value = descriptors[row, term] * FORM_SIGNS[form, term]
                # The tree's integers would overflow on what a degenerate curve can give.
                query[form, term] = np.rint(value * UNIT) if abs(value) < 1.01 else UNIT
        for number, layer in enumerate(shelf.layers):
            if len(layer.rows):
                find_nearest(layer.tree, layer.rows, shelf.views, query, number, best, scratch)
        for rank in range(len(best)):
            distance, hit = np.sqrt(best[rank, SQUARE]) / UNIT, best[rank, SLOT]
            if hit < 0 or distance > RIVAL_FACTOR * np.sqrt(best[0, SQUARE]) / UNIT + RIVAL_MARGIN:
                break
            layer = shelf.layers[best[rank, TAG]]
            _compose(frames[row], best[rank, FORM], layer.frames[hit], shelf.placing[layer.rows[hit]], poses[count])
            views[count], queries[count], distances[count] = shelf.views[layer.rows[hit]], row, distance
            count += 1
    return count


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
