"""What training learns of the views' faces, and the faces as the verifier asks for them."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from recognition.appearance.keypoints import keypoints_of
from recognition.appearance.plainness import Plainness, plainness_of
from recognition.appearance.signatures import SHAPE, Frame
from recognition.appearance.templates import BOLD, JUDGED_LEVEL, LEVELS, Appearance
from recognition.geometry.outlines import Outline
from recognition.geometry.rings import resample
from recognition.geometry.transforms import project
from recognition.indexing.artefacts import Artefact
from recognition.indexing.deltas import views_by_layer
from recognition.indexing.keypoints import tabulate_keypoints
from recognition.indexing.shapes import Shapes
from recognition.progress import Progress

# Grain, scratches and highlights belong to one piece or one photo. Print, relief and components are told from them by
# being bold, and by lying well inside a broad face that was photographed large enough to show them.
FEWEST_PIXELS_ACROSS = 100
BROAD = 0.5  # the share of the face that lies well inside
# Bold edges cover so much of a printed face, and more where a branching outline has folds and ribs to show.
PRINTED, RICHLY_PRINTED, COMPACT = 0.03, 0.2, 0.85
FEWEST_MARKS = 12  # cells
RIM_POINTS = 200
KEPT_APPEARANCES = 256


def is_printed(appearance: Appearance) -> bool:
    (grid, strength), cells = appearance.bold, LEVELS[JUDGED_LEVEL][0] ** 2
    compact = appearance.side**2 > COMPACT * cv2.contourArea(cv2.convexHull(appearance.rings[0]))
    least = PRINTED if compact else RICHLY_PRINTED
    return bool(grid.mask.sum() > BROAD * cells and np.count_nonzero(strength > BOLD) > least * cells)


def _plainness(rings: Sequence[np.ndarray]) -> Plainness:
    points = np.concatenate([resample(np.ascontiguousarray(ring, float), True, RIM_POINTS) for ring in rings])
    return plainness_of(points, RIM_POINTS * np.arange(len(rings) + 1), np.ones(len(points), bool))


def tabulate_appearances(outlines: Sequence[Outline], placing: np.ndarray, progress: Progress) -> dict[str, np.ndarray]:
    """Signatures of the faces that are printed or marked, and keypoints of those that are printed."""
    signatures, keypoints, plainness = {}, {}, {}
    for row, outline in enumerate(outlines):
        if outline.face is None or outline.is_pattern:
            continue
        progress("faces", 0.8 + 0.15 * row / len(outlines))
        x, y, length = placing[row]
        unit_from_model = np.array([[1, 0, -x], [0, 1, -y], [0, 0, length]]) / length
        rings = [project(unit_from_model, ring) for ring in outline.rings]
        appearance = Appearance(outline.face, rings, outline.zones, unit_from_model)
        drawn = outline.face.kind == "marks"
        if not drawn and appearance.pixels_across < FEWEST_PIXELS_ACROSS:
            continue
        if not drawn and is_printed(appearance):
            keypoints[row] = keypoints_of(appearance)
            plainness[row] = _plainness(rings)
        if row in keypoints or len(appearance.marks) >= (1 if drawn else FEWEST_MARKS):
            signatures[row] = Frame(appearance.rings, appearance.zones).signature(*appearance.picture)
    if not signatures:
        return {}
    stored = np.ascontiguousarray(list(signatures.values())).view(np.float32)
    rows = {"telling_faces": np.array(list(signatures)), "printed_faces": np.isin(list(signatures), list(keypoints))}
    rows["face_plainness"] = np.array([plainness.get(row, Plainness.TELLING) for row in signatures], np.int8)
    return rows | {"face_signatures": stored} | tabulate_keypoints(keypoints)


class _Rows(NamedTuple):
    views: np.ndarray
    printed: np.ndarray
    plainness: np.ndarray
    signatures: np.ndarray


class Appearances:
    """The faces that are printed or marked. Any other counts as blank."""

    def __init__(self, artefact: Artefact, shapes: Shapes) -> None:
        self.artefact, self._shapes = artefact, shapes
        self._kept: dict[int, Appearance] = {}

    def __bool__(self) -> bool:
        return any("telling_faces" in layer.arrays for layer in self.artefact.layers)

    @cached_property
    def _gathered(self) -> _Rows:
        """From all layers: the printed faces in the order of their views, and then the marked ones."""
        pieces = [_Rows(np.zeros(0, int), np.zeros(0, bool), np.zeros(0, np.int8), np.zeros((0, *SHAPE), np.complex64))]
        for arrays, views in views_by_layer(self.artefact, np.arange(len(self._shapes.owners))):
            if "telling_faces" in arrays:
                signatures = arrays["face_signatures"].view(np.complex64)
                pieces.append(
                    _Rows(views[arrays["telling_faces"]], arrays["printed_faces"], arrays["face_plainness"], signatures)
                )
        rows = _Rows(*map(np.concatenate, zip(*pieces, strict=True)))
        order = np.lexsort((rows.views, ~rows.printed))
        return _Rows(*(each[order[rows.views[order] >= 0]] for each in rows))

    @cached_property
    def _signatures(self) -> np.ndarray:
        return np.ascontiguousarray(self._gathered.signatures.swapaxes(0, 1))

    @cached_property
    def plainness(self) -> np.ndarray:
        """For each view. It is TELLING, or 0, for all but the printed ones whose outlines say nothing."""
        plainness = np.zeros(len(self._shapes.owners), np.int8)
        plainness[self._gathered.views] = self._gathered.plainness
        return plainness

    @cached_property
    def printed(self) -> np.ndarray:
        return self._gathered.views[self._gathered.printed]

    @cached_property
    def marked(self) -> np.ndarray:
        return self._gathered.views[~self._gathered.printed]

    @property
    def printed_signatures(self) -> np.ndarray:
        """As `correlations` takes them."""
        return self._signatures[:, : len(self.printed)]

    def marked_signatures(self, views: np.ndarray) -> np.ndarray:
        return self._signatures[:, len(self.printed) + self.marked.searchsorted(views)]

    def of(self, view: int) -> Appearance:
        if (appearance := self._kept.get(view)) is None:
            shapes, face = self._shapes, self._shapes.face(view)
            assert face is not None
            placed = shapes.outline(view).rings, shapes.zones(view), shapes.unit_from_model(view)
            if len(self._kept) >= KEPT_APPEARANCES:
                self._kept = {}
            appearance = self._kept[view] = Appearance(face, *placed, view in self.marked)
        return appearance
