"""Compile the kernels, or load them from disk, before anyone is waiting.

`python -m recognition.warming PARENT FUNCTION` runs one strand for `compiling`, for as long as that process lives.
"""

import gc
import os
import signal
import sys
import threading
from contextlib import suppress

import cv2
import numpy as np
import psutil

from recognition.geometry.outlines import Outline, Part
from recognition.geometry.transforms import similarity
from recognition.index import SHAPES, Index, train_artefact
from recognition.indexing.catalogue import Catalogue
from recognition.measuring.settings import Measuring, Spec
from recognition.methods import AUTO, PROPOSERS
from recognition.reading.faces import with_face
from recognition.reading.images import Picture
from recognition.reading.options import ImportOptions
from recognition.reading.photos.flooding import flood
from recognition.reading.photos.views import Photo
from recognition.reading.pictures import find_objects
from recognition.searching import recognize
from recognition.tracing.scenes import TracedScene
from recognition.tracing.silhouettes import trace_silhouette
from recognition.verification.examining import Examiner
from recognition.verification.icp import refine
from recognition.verification.matches import Origin
from recognition.verification.reporting import detection_of
from recognition.verification.rulings import is_ruled
from recognition.verification.selection import select_matches
from recognition.verification.unknowns import off_the_ground
from recognition.verification.verifier import Verifier
from recognition.verification.walls import fit_wall, vanishing_point


def warm_up(method: str = "auto") -> None:
    """Take every path of a real job."""
    recognise_plainly(method)
    use_features(method)


def recognise_plainly(method: str = "auto") -> None:
    """Recognise lookalikes beside a stranger, on plain and busy ground and at a slant."""
    index = Index.train(_parts(), method)
    for picture in (_scene(), _busy_scene(), cv2.resize(_scene(), (360, 300))):
        recognize(index, cv2.GaussianBlur(picture, (0, 0), 1), method)


class _Screener(Verifier):
    def consider(self, *_: object, **__: object) -> None:
        """Examines nothing."""


def propose() -> None:
    """One half of `recognise_plainly` first: training, proposing, the cascade and walls."""
    index, scene = Index.train(_parts()), TracedScene(cv2.GaussianBlur(_busy_scene(), (0, 0), 1))
    _Screener(Examiner(index.catalogue, scene), None, False).run(index.proposers("auto"))
    off_the_ground(scene)
    _fit_a_wall(index.catalogue, scene)
    recognise_plainly()


def verify() -> None:
    """The other half first: finding edges, fitting, weighing, selecting and reporting."""
    scene = TracedScene(cv2.GaussianBlur(_scene(), (0, 0), 1))
    assert scene.orientation_maps.any()  # meanwhile the other half compiles what the catalogue needs
    catalogue = Catalogue(train_artefact(SHAPES, _parts()))
    verifier = Verifier(Examiner(catalogue, scene), None, False)
    verifier.consider(0, _pose_of_first(catalogue), Origin(""))
    for fate in select_matches(verifier):
        detection_of(fate.match, catalogue)
    recognise_plainly()


def use_features(method: str = "auto") -> None:
    """Measuring, model photos, patterns, faces and zones."""
    index, plain = Index.train(parts := _parts(), method), _scene()
    recognize(index, plain, method, measuring=Measuring(px_per_mm=1, distance=400, spec=Spec(4, tolerance=2)))
    _read_models(plain[:120, :150])
    _compare_rims(index, plain)
    _fit_a_wall(index.catalogue, TracedScene(plain))
    _find_patterns(cv2.GaussianBlur(plain, (0, 0), 1), method)
    _weigh_faces(method)
    zoned = Outline(parts[0].views[0].rings, zones=(np.array([[110.0, 10], [140, 10], [140, 60], [110, 60]]),))
    recognize(index.updated([Part("zoned", (zoned,))]), plain, method)


def use_methods() -> None:
    for method in PROPOSERS:
        if method not in AUTO:
            recognise_plainly(method)


def _silhouette() -> np.ndarray:
    corners = np.array([[20, 20], [130, 20], [130, 50], [90, 50], [90, 75], [60, 60], [50, 100], [20, 100]])
    return cv2.fillPoly(np.full((360, 360), 230, np.uint8), [corners], 20)


def _parts() -> list[Part]:
    outline = trace_silhouette(cv2.GaussianBlur(_silhouette(), (0, 0), 1))
    drilled = Outline((*outline.rings, np.array([[30.0, 30], [40, 30], [40, 40], [30, 40]])))
    return [Part("plain", (outline,)), Part("twin", (outline,)), Part("drilled", (drilled,))]


def _scene() -> np.ndarray:
    scene = cv2.fillPoly(_silhouette(), [np.array([[200, 30], [320, 50], [300, 130], [250, 90], [210, 120]])], 20)
    return cv2.circle(scene, (75, 35), 7, 230, -1)


def _busy_scene() -> np.ndarray:
    busy = _scene()
    busy[150:] = np.random.default_rng(0).integers(0, 256, (21, 36)).repeat(10, 0).repeat(10, 1)
    return np.vstack([busy, np.random.default_rng(0).integers(0, 256, (260, 120), np.uint8).repeat(3, 0).repeat(3, 1)])


def _pose_of_first(catalogue: Catalogue) -> np.ndarray:
    x, y, radius = catalogue.shapes.placing[0].tolist()
    return similarity(radius, 0, (x, y))


def _fit_a_wall(catalogue: Catalogue, scene: TracedScene) -> None:
    """A recognition does so only where a match fits loosely."""
    samples, level = catalogue.samples(0, 0.03, 0.02)[0], np.eye(3)
    pose, fit = refine(samples, 2.0, _pose_of_first(catalogue), level, scene.edges)
    fit_wall(samples, pose, fit, vanishing_point(level, scene.size), scene.edges)


def _compare_rims(index: Index, picture: np.ndarray) -> None:
    """A recognition does so only where one match lies on another, or has the table's colour."""
    scene = TracedScene(picture)
    match = Examiner(index.catalogue, scene).examine(0, _pose_of_first(index.catalogue), Origin(""))
    match.share_along(match)
    match.evidence["face is table"] = 1
    is_ruled(match, scene)


def _find_patterns(picture: np.ndarray, method: str) -> None:
    [crop] = find_objects(Picture(picture[10:110, 10:140].copy()), ImportOptions(pattern=True)).parts
    recognize(Index.train([Part("crop", (crop.outline,))], method), cv2.resize(picture, (360, 320)), method)


def _weigh_faces(method: str) -> None:
    picture = cv2.rectangle(np.full((260, 340), 30, np.uint8), (40, 40), (300, 220), 220, -1)
    for line, text in enumerate(("AB 47", "K?3 Rg", "w & 52")):
        cv2.putText(picture, text, (65, 95 + 45 * line), cv2.FONT_HERSHEY_SIMPLEX, 1.3, 30, 3, cv2.LINE_AA)
    card = with_face(Outline((np.array([[40.0, 40], [300, 40], [300, 220], [40, 220]]),)), picture)
    index = Index.train([Part("card", (card,)), Part("twin", (card,))], method)
    # One is found by its outline, and the other by its keypoints.
    recognize(index, np.hstack([picture, np.pad(picture[45:215, 45:295], 45, "edge")]), method)


def _read_models(silhouette: np.ndarray) -> None:
    """A stepped silhouette and a photo take other kernels than a smooth silhouette does."""
    photo = silhouette[..., None] + np.random.default_rng(0).integers(0, 24, (*silhouette.shape, 3), np.uint8)
    find_objects(Picture(silhouette.copy()), ImportOptions())
    # The segmenter has no kernels, and must not be downloaded before a photo calls for it.
    whole = Photo(photo, (0, 0, photo.shape[1], photo.shape[0]))
    whole.snapped(flood(whole, ImportOptions(), seeks_sheet=True).objects[0])


def _exit_with(parent: int) -> None:
    with suppress(psutil.NoSuchProcess):
        psutil.Process(parent).wait()
    os._exit(1)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_exit_with, args=[int(sys.argv[1])], daemon=True).start()
    gc.set_threshold(200_000)  # the compiler makes millions of objects that stay
    globals()[sys.argv[2]]()
    os._exit(0)
