"""The keypoints of printed faces in a k-d tree, with their descriptors cut down to their principal components."""

from collections.abc import Iterator, Mapping

import numpy as np

from recognition.appearance.keypoints import Keypoints
from recognition.compiled.kernels import kernel
from recognition.indexing.artefacts import Artefact
from recognition.indexing.deltas import views_by_layer
from recognition.indexing.kd_tree import NEIGHBOUR, UNIT, Tree, build_tree, find_nearest, make_scratch

COMPONENTS = 32
NEIGHBOURS = 3
FARTHEST = 0.4  # between two descriptors of one spot
_PREFIX = "keypoints."


def tabulate_keypoints(by_row: Mapping[int, Keypoints]) -> dict[str, np.ndarray]:
    if not any(len(each.frames) for each in by_row.values()):
        return {}
    sample = np.concatenate([each.descriptors[:: 1 + len(by_row) // 30] for each in by_row.values()])
    mean = sample.mean(0)
    basis = np.linalg.eigh((sample - mean).T @ (sample - mean))[1][:, : -COMPONENTS - 1 : -1].copy()
    tree, order = build_tree(np.concatenate([_reduced(each.descriptors, mean, basis) for each in by_row.values()]))
    frames = np.concatenate([each.frames[:, :2] for each in by_row.values()], dtype=np.float16)
    rows = np.repeat(np.array(list(by_row), np.int32), [len(each.frames) for each in by_row.values()])
    arrays = tree._asdict() | {"mean": mean, "basis": basis, "frames": frames[order], "rows": rows[order]}
    return {_PREFIX + name: array for name, array in arrays.items()}


def _reduced(descriptors: np.ndarray, mean: np.ndarray, basis: np.ndarray) -> np.ndarray:
    return np.rint(((descriptors - mean) @ basis).clip(-1, 1) * UNIT).astype(np.int16)


def look_up(
    artefact: Artefact, searched: np.ndarray, descriptors: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For each layer's hits among the `searched` views: the descriptors' numbers, the views, and `unit_from_patch`."""
    for stored, own in views_by_layer(artefact, searched):
        arrays = {name.removeprefix(_PREFIX): array for name, array in stored.items() if name.startswith(_PREFIX)}
        if arrays:
            tree = Tree(*(arrays[name] for name in Tree._fields))
            slots = _nearest(tree, arrays["rows"], own, _reduced(descriptors, arrays["mean"], arrays["basis"]))
            hits = slots[slots >= 0]
            frames = np.tile(np.eye(3), (len(hits), 1, 1))
            frames[:, :2] = arrays["frames"][hits]
            yield np.nonzero(slots >= 0)[0], own[arrays["rows"][hits]], frames


@kernel
def _nearest(tree: Tree, rows: np.ndarray, views: np.ndarray, queries: np.ndarray) -> np.ndarray:
    slots, best, scratch = (
        np.empty((len(queries), NEIGHBOURS), np.int64),
        np.empty(NEIGHBOURS, NEIGHBOUR),
        make_scratch(),
    )
    for number in range(len(queries)):
        for rank in range(NEIGHBOURS):
            best[rank].square, best[rank].slot = (FARTHEST * UNIT) ** 2, -1
        find_nearest(tree, rows, views, queries[number : number + 1], 0, best, scratch)
        for rank in range(NEIGHBOURS):
            slots[number, rank] = best[rank].slot
    return slots
