"""What training learns of the views' faces, and the faces as the verifier asks for them."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np

from recognition.appearance.keypoints import keypoints_of
from recognition.appearance.signatures import SHAPE, Frame
from recognition.appearance.templates import Appearance
from recognition.geometry.outlines import Outline
from recognition.geometry.transforms import project
from recognition.indexing.artefacts import Artefact
from recognition.indexing.deltas import locate
from recognition.indexing.keypoints import tabulate_keypoints
from recognition.indexing.shapes import Shapes
from recognition.progress import Progress

# Grain, scratches and highlights belong to one piece or one photo. Print, relief and components are told from them by
# being bold, and by lying well inside a broad face that was photographed large enough to show them.
BOLD, BOLD_SHARE = 7.0, 0.03  # grey levels a pixel, and of the face
DEEP, BROAD = 5, 0.5  # cells from any edge, and the share of the face that lies so deep
FEWEST_PIXELS_ACROSS = 100
JUDGED_LEVEL = 3
KEPT_APPEARANCES = 256


def is_printed(appearance: Appearance) -> bool:
    template = appearance.template(JUDGED_LEVEL)
    deep = appearance.grid(template.grid.unit_from_cells, template.strength.shape, DEEP).mask > 0
    cells = (appearance.side / template.cell) ** 2
    bold = np.count_nonzero(template.strength[deep] > BOLD)
    return appearance.pixels_across > FEWEST_PIXELS_ACROSS and deep.sum() > BROAD * cells and bold > BOLD_SHARE * cells


def tabulate_appearances(outlines: Sequence[Outline], placing: np.ndarray, progress: Progress) -> dict[str, np.ndarray]:
    """Signatures of the faces that are printed or marked, and keypoints of those that are printed."""
    signatures, keypoints = {}, {}
    for row, outline in enumerate(outlines):
        if outline.face is None or outline.is_pattern:
            continue
        progress("faces", 0.8 + 0.15 * row / len(outlines))
        x, y, length = placing[row]
        unit_from_model = np.array([[1, 0, -x], [0, 1, -y], [0, 0, length]]) / length
        rings = [project(unit_from_model, ring) for ring in outline.rings]
        appearance = Appearance(outline.face, rings, outline.zones, unit_from_model)
        if outline.face.kind == "photo" and is_printed(appearance):
            keypoints[row] = keypoints_of(appearance)
        if outline.face.kind == "marks" or row in keypoints:
            signatures[row] = Frame(appearance).signature(*appearance.picture)
    if not signatures:
        return {}
    stored = np.ascontiguousarray(np.stack(list(signatures.values()), 1)).view(np.float32)
    return {"telling_faces": np.array(list(signatures)), "face_signatures": stored} | tabulate_keypoints(keypoints)


class Appearances:
    """A face is telling if it is printed or marked. Any other counts as blank."""

    def __init__(self, artefact: Artefact, shapes: Shapes) -> None:
        self.artefact, self._shapes = artefact, shapes
        self.of = lru_cache(KEPT_APPEARANCES)(self._appearance)

    @cached_property
    def _stored(self) -> tuple[np.ndarray, np.ndarray]:
        """The views with telling faces, and their signatures as `correlations` takes them."""
        layers = [layer.arrays for layer in self.artefact.layers]
        view_of_row, first = np.full(sum(len(each["fingerprints"]) for each in layers), -1), 0
        view_of_row[self.artefact.arrays["rows"]] = np.arange(len(self._shapes.owners))
        views, signatures = [np.zeros(0, int)], [np.zeros((SHAPE[0], 0, SHAPE[1]), np.complex64)]
        for arrays in layers:
            if "telling_faces" in arrays:
                own = view_of_row[first + arrays["telling_faces"]]
                views.append(own[own >= 0])
                signatures.append(arrays["face_signatures"].view(np.complex64)[:, own >= 0])
            first += len(arrays["fingerprints"])
        return np.concatenate(views), np.ascontiguousarray(np.concatenate(signatures, 1))

    @property
    def telling(self) -> np.ndarray:
        return self._stored[0]

    @property
    def signatures(self) -> np.ndarray:
        return self._stored[1]

    @cached_property
    def printed(self) -> np.ndarray:
        return np.intersect1d(self.telling, self._shapes.views_with("photo"))

    def _appearance(self, view: int) -> Appearance:
        shapes, (arrays, row) = self._shapes, locate(self.artefact, view)
        face = shapes.face(view) if row in arrays.get("telling_faces", ()) else None
        return Appearance(face, shapes.outline(view).rings, shapes.zones(view), shapes.unit_from_model(view))
