"""A descriptor index: entries of one kind, each with its view and frame. A look-up gives poses, and ranks them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from recognition.compiled.kernels import inner_kernel, kernel
from recognition.fragments.describing import AXIS_SIGNS, FORM_SIGNS
from recognition.fragments.frames import Frames, decode_frame, encode_frames
from recognition.geometry.poses import apply, compose_into
from recognition.indexing.kd_tree import (
    NEIGHBOUR,
    RIVAL_FACTOR,
    RIVAL_MARGIN,
    UNIT,
    Tree,
    build_tree,
    find_nearest,
    make_scratch,
)

FEW_VIEWS = 50  # an index of no more is under a megabyte or two, and has bytes to spare
FAR_ODDS = 5.0  # what a hit at the edge of the search radius loses, in log odds
CROWDING = 0.8  # how much it counts against a hit that others lie as near


class Layer(NamedTuple):
    """The entries of a whole artefact, or those of a delta."""

    tree: Tree
    frames: Frames  # placed_from_standard
    rows: np.ndarray  # of each entry's view

    @classmethod
    def build(cls, descriptors: np.ndarray, frames: np.ndarray, rows: np.ndarray) -> "Layer":
        """The frames are those of an outline about the origin, with a diameter of 1."""
        tree, order = build_tree(np.rint(descriptors.clip(-1, 1) * UNIT).astype(np.int16))
        last = int(rows.max(initial=0))
        narrowest = np.promote_types(np.uint16, np.min_scalar_type(last))
        return cls(
            tree, encode_frames(frames.take(order, axis=0), last < FEW_VIEWS), rows.astype(narrowest).take(order)
        )

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], name: str) -> "Layer":
        tree, frames = ([arrays[f"{name}.{field}"] for field in kind._fields] for kind in (Tree, Frames))
        return cls(Tree(*tree), Frames(*frames), arrays[f"{name}.rows"])

    def to_arrays(self, name: str) -> dict[str, np.ndarray]:
        arrays = self.tree._asdict() | self.frames._asdict() | {"rows": self.rows}
        return {f"{name}.{field}": array for field, array in arrays.items()}


class DescriptorIndex(NamedTuple):
    layers: tuple[Layer, Layer]  # the second is empty where there is no delta
    views: np.ndarray  # for each row, or -1 if it has left the catalogue
    placing: np.ndarray  # (rows, 3): the origin and the unit length of its frames, in the model's coordinates

    @classmethod
    def of(cls, layers: Sequence[Layer], views: np.ndarray, placing: np.ndarray) -> "DescriptorIndex":
        widest = np.result_type(*(layer.rows for layer in layers))
        layers = [layer._replace(rows=layer.rows.astype(widest, copy=False)) for layer in layers]
        empty = layers[0]._replace(rows=layers[0].rows[:0])  # so that one compiled kernel serves both cases
        return cls((layers[0], layers[1] if layers[1:] else empty), views, placing)


@kernel
def look_up(
    index: DescriptorIndex, descriptors: np.ndarray, frames: np.ndarray, forms: int, radius: float, most: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """For up to `most` neighbours of each query: the view, `scene_from_model`, the query's row and the distance."""
    capacity = len(descriptors) * most
    views, poses = np.empty(capacity, np.int32), np.empty((capacity, 3, 3))
    queries, distances = np.empty(capacity, np.int64), np.empty(capacity)
    best, query = np.empty(most, NEIGHBOUR), np.empty((forms, descriptors.shape[1]), np.int16)
    count = _look_up_each(
        index, descriptors, frames, radius, (best, query, make_scratch()), (views, poses, queries, distances)
    )
    return views[:count], poses[:count], queries[:count], distances[:count]


@inner_kernel
def _look_up_each(
    index: DescriptorIndex, descriptors: np.ndarray, frames: np.ndarray, radius: float, buffers: tuple, hits: tuple
) -> int:
    (best, query, scratch), (views, poses, queries, distances), count = buffers, hits, 0
    for row in range(len(descriptors)):
        for rank in range(len(best)):
            best[rank].square, best[rank].slot = (radius * UNIT) ** 2, -1
        for form in range(len(query)):
            for term in range(query.shape[1]):
                value = descriptors[row, term] * FORM_SIGNS[form, term]
                # The tree's integers would overflow on what a degenerate curve can give.
                query[form, term] = np.rint(value * UNIT) if abs(value) < 1.01 else UNIT
        for number, layer in enumerate(index.layers):
            if len(layer.rows):
                find_nearest(layer.tree, layer.rows, index.views, query, number, best, scratch)
        for rank in range(len(best)):
            distance, hit = np.sqrt(best[rank].square) / UNIT, best[rank].slot
            if hit < 0 or distance > RIVAL_FACTOR * np.sqrt(best[0].square) / UNIT + RIVAL_MARGIN:
                break
            layer = index.layers[best[rank].layer]
            stored = decode_frame(layer.frames, hit)
            _compose(frames[row], best[rank].form, stored, index.placing[layer.rows[hit]], poses[count])
            views[count], queries[count], distances[count] = index.views[layer.rows[hit]], row, distance
            count += 1
    return count


@inner_kernel
def _compose(scene_frame: np.ndarray, form: int, stored: tuple, placing: np.ndarray, pose: np.ndarray) -> None:
    """scene_from_standard, the form's change of signs, and the inverse of model_from_standard."""
    (x_axis, y_axis, origin), length = stored, placing[2]
    a, b, left = x_axis.real * length, y_axis.real * length, origin.real * length + placing[0]
    c, d, top = x_axis.imag * length, y_axis.imag * length, origin.imag * length + placing[1]
    for axis in range(2):
        x = scene_frame[axis, 0] * AXIS_SIGNS[form, 0] / (a * d - b * c)
        y = scene_frame[axis, 1] * AXIS_SIGNS[form, 1] / (a * d - b * c)
        pose[axis, 0], pose[axis, 1] = x * d - y * c, y * a - x * b
        pose[axis, 2] = scene_frame[axis, 2] - pose[axis, 0] * left - pose[axis, 1] * top
    pose[2, 0], pose[2, 1], pose[2, 2] = 0, 0, 1


@kernel
def rank_hits(queries: np.ndarray, distances: np.ndarray, odds: np.ndarray, radius: float, most: int) -> np.ndarray:
    """The cost of each hit, roughly minus its log odds. `most` hits for one query mean that there are more."""
    costs, first = np.empty(len(queries)), 0
    while first < len(queries):
        end = first + 1
        while end < len(queries) and queries[end] == queries[first]:
            end += 1
        rivals = end - first if end - first < most else most * (radius / (distances[end - 1] + 0.15 * radius) + 0.2)
        for hit in range(first, end):
            costs[hit] = FAR_ODDS * distances[hit] / radius - odds[queries[hit]] + np.log(1 + hit - first)
            costs[hit] += CROWDING * np.log(rivals)
        first = end
    return costs


@kernel
def place_hits(
    order: np.ndarray,
    views: np.ndarray,
    poses: np.ndarray,
    queries: np.ndarray,
    frames: np.ndarray,
    scene_from_table: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The views, poses and anchors of some hits, in the scene."""
    placed, anchors = np.empty((len(order), 3, 3)), np.empty((len(order), 3))
    for row, hit in enumerate(order):
        query, size = queries[hit], 0.0
        compose_into(scene_from_table, poses[hit], placed[row])
        centre = apply(scene_from_table, frames[query, 0, 2], frames[query, 1, 2])
        for axis in range(2):
            size += frames[query, axis, 0] ** 2 + frames[query, axis, 1] ** 2
        anchors[row, 0], anchors[row, 1], anchors[row, 2] = centre.real, centre.imag, np.sqrt(size)
    return views[order], placed, anchors
