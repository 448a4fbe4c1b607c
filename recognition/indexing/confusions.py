"""Training's warnings: the parts that a scene cannot tell apart, or only by their sizes or their faces."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from recognition.indexing.appearances import Appearances
from recognition.indexing.shapes import Shapes

SAME_SHAPE = "These parts have the same shape, so a scene cannot tell them apart."
SAME_BUT_FOR_SIZE = "These parts have the same shape, so only a scene with a scale can tell them apart."
SAME_BUT_FOR_FACES = "Only their faces tell these parts apart, so they must lie face up and be lit from the front."
SAME_PATTERN = "These patterns are the same picture, so a scene cannot tell them apart."
OTHER_SIZE = 1.03


def confusions(
    names: Sequence[str], shapes: Shapes, appearances: Appearances, twins: np.ndarray
) -> list[dict[str, Any]]:
    """`twins` holds each view's shape and chirality."""
    patterns = _grouped(shapes.views_with("pattern"), lambda view: _picture(shapes, view))
    messages = {}
    for views, message in (*_of_outlines(shapes, appearances, twins), *((each, SAME_PATTERN) for each in patterns)):
        if len(parts := tuple(dict.fromkeys(names[owner] for owner in shapes.owners[views]))) > 1:
            messages[parts] = message
    return [{"parts": list(parts), "message": message} for parts, message in messages.items()]


def _of_outlines(shapes: Shapes, appearances: Appearances, twins: np.ndarray) -> Iterator[tuple[np.ndarray, str]]:
    telling = {*appearances.printed.tolist(), *appearances.marked.tolist()}
    for views in _grouped(np.flatnonzero(appearances.plainness), appearances.plainness.item):
        yield views, SAME_BUT_FOR_FACES
    for views in _of_one_shape(shapes, twins):
        by_face = _grouped(views, lambda view: _picture(shapes, view) if view in telling else None)
        if len(by_face) > 1 and not appearances.plainness[views].all():
            yield views, SAME_BUT_FOR_FACES
        for some in by_face:
            radii = np.sort(shapes.radii_mm[some])
            yield (
                some,
                SAME_BUT_FOR_SIZE if radii[0] > 0 and (radii[1:] > OTHER_SIZE * radii[:-1]).all() else SAME_SHAPE,
            )


def _of_one_shape(shapes: Shapes, twins: np.ndarray) -> Iterator[np.ndarray]:
    """Mirror images are told apart only if none of them may lie turned over."""
    for views in _grouped(np.flatnonzero(np.bincount(twins[:, 0])[twins[:, 0]] > 1), lambda view: twins[view, 0]):
        chiralities = twins[views, 1] * shapes.upright[views]
        together = shapes.reversible[views].any() or not chiralities.all()
        yield from [views] if together else filter(len, (views[chiralities > 0], views[chiralities < 0]))


def _picture(shapes: Shapes, view: int) -> bytes | None:
    return face.image if (face := shapes.face(view)) else None


def _grouped(views: Iterable[int], key: Callable[[int], Hashable]) -> list[np.ndarray]:
    groups = defaultdict(list)
    for view in map(int, views):
        groups[key(view)].append(view)
    return [np.array(each) for each in groups.values()]
