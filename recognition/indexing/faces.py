"""The views' faces and ignored zones, as an artefact's arrays. A layer in which no view has either holds none."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from recognition.geometry.faces import FACE_KINDS, Face, FaceKind
from recognition.geometry.outlines import Outline
from recognition.indexing.artefacts import Artefact
from recognition.indexing.deltas import locate


def tabulate_faces(outlines: Sequence[Outline]) -> dict[str, np.ndarray]:
    arrays = {}
    faces, zones = [outline.face for outline in outlines], [zone for outline in outlines for zone in outline.zones]
    if any(faces):
        images = [face.image if face else b"" for face in faces]
        arrays["face_kinds"] = np.array([FACE_KINDS.index(face.kind) if face else -1 for face in faces], np.int8)
        arrays["face_boxes"] = np.array([face.box if face else (0, 0, 0, 0) for face in faces], float)
        arrays["face_starts"] = np.cumsum([0, *map(len, images)])
        arrays["face_images"] = np.frombuffer(b"".join(images), np.uint8)
    if zones:
        arrays["first_zones"] = np.cumsum([0, *(len(outline.zones) for outline in outlines)])
        arrays["zone_starts"] = np.cumsum([0, *map(len, zones)])
        arrays["zone_points"] = np.concatenate(zones, dtype=float)
    return arrays


def views_with(artefact: Artefact, *kinds: FaceKind) -> np.ndarray:
    """The numbers of the views whose faces are of these kinds."""
    layers = (each.arrays for each in artefact.layers)
    stored = np.concatenate([each.get("face_kinds", np.full(len(each["fingerprints"]), -1)) for each in layers])
    return np.flatnonzero(np.isin(stored[artefact.arrays["rows"]], [FACE_KINDS.index(kind) for kind in kinds]))


def views_with_zones(artefact: Artefact) -> np.ndarray:
    layers = (each.arrays for each in artefact.layers)
    counts = [np.diff(each.get("first_zones", np.zeros(len(each["fingerprints"]) + 1))) for each in layers]
    return np.flatnonzero(np.concatenate(counts)[artefact.arrays["rows"]])


def stored_face(artefact: Artefact, view: int) -> Face | None:
    arrays, row = locate(artefact, view)
    if "face_kinds" not in arrays or arrays["face_kinds"][row] < 0:
        return None
    image = arrays["face_images"][arrays["face_starts"][row] : arrays["face_starts"][row + 1]].tobytes()
    return Face(FACE_KINDS[arrays["face_kinds"][row]], image, tuple(arrays["face_boxes"][row].tolist()))


def stored_zones(artefact: Artefact, view: int) -> tuple[np.ndarray, ...]:
    """In the view's own coordinates."""
    arrays, row = locate(artefact, view)
    if "first_zones" not in arrays:
        return ()
    starts = arrays["zone_starts"][arrays["first_zones"][row] : arrays["first_zones"][row + 1] + 1]
    return tuple(np.array(arrays["zone_points"][start:end]) for start, end in pairwise(starts.tolist()))
