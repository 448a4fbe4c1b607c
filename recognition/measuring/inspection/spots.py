"""Whether a face is seen to have no hole but the drawing's: nothing on it may be nearly as strong as the faintest hole.

A hole shows the ground, perhaps in shadow. In a thick part a small hole or nick shows mostly its own wall.
"""

import cv2
import numpy as np

from recognition.measuring.inspection.backdrops import LIKE_FACE, Backdrop
from recognition.measuring.probing import colours_at, fill

SHADED_GROUND = 0.7  # of the contrast with the ground, that is left in a hole
INNER_SIGMA, OUTER_SIGMA = 0.35, 1.2  # of the difference of Gaussians, in diameters of the hole
NEARLY = 0.6  # of the response to the faintest hole. Stains and scratches on metal mostly stay below it
MOST_RESPONSE = 0.5  # of that filter, to a hole of contrast 1
DARK_WALL = 0.7  # of the face's light, that a wall may lack
RESOLVED = 4  # sigmas of blur across a hole, from which its two sides show apart
FAINTEST_SPOT = 1.5  # levels. JPEG may leave nothing of less


def doubt_about_face(backdrop: Backdrop, offsets: np.ndarray, smallest: float) -> str:
    """Empty if the face has no hole of `smallest` pixels across or more. Its edges lie at `offsets` from the track."""
    sigmas = smallest * np.array([INNER_SIGMA, OUTER_SIGMA])
    inner, outer = 1 - np.exp(-(smallest**2) / (8 * (backdrop.gauge.blur**2 + sigmas**2)))
    spots, surroundings = _difference_of_gaussians(backdrop, offsets, sigmas)

    def hides_none(contrast: np.ndarray | float) -> bool:
        return bool((np.maximum(spots, FAINTEST_SPOT) < contrast * NEARLY * min(inner - outer, MOST_RESPONSE)).all())

    # Glare may give the face the ground's colour in places, and a shadow or pattern may give the ground the face's.
    contrast = SHADED_GROUND * np.linalg.norm(surroundings - backdrop.ground, axis=1)
    if len(backdrop.palette):
        nearest = np.quantile(np.linalg.norm(backdrop.palette - backdrop.face, axis=1), 0.05)
        contrast = np.minimum(contrast, nearest)
    if not hides_none(contrast):
        return "its face has marks or glare that could hide a hole"
    # Blur can mix a hole's dark wall and its bright ground into just the face's colour.
    groundwards = (backdrop.ground - backdrop.face) / (np.linalg.norm(backdrop.ground - backdrop.face) + 1e-9)
    walled = min(4 / np.pi * backdrop.track.walls.max() / smallest, 1)  # the share of the hole that shows its wall
    if not hides_none((1 - walled) * contrast - walled * DARK_WALL * max(backdrop.face @ groundwards, 0)):
        wall, resolved = _wall_contrast(backdrop), smallest > RESOLVED * backdrop.gauge.blur
        if not (resolved and wall > LIKE_FACE * backdrop.gauge.contrast and hides_none(wall)):
            return "at this slant its walls could hide a small hole or nick; take the photo from straight above"
    return ""


def _wall_contrast(backdrop: Backdrop) -> float:
    """Between the face and the widest walls, less all that the ground could have added by blur."""
    track, groundwards = backdrop.track, backdrop.ground - backdrop.face
    rows = np.flatnonzero(track.walls > 0.7 * track.walls.max())
    steps = track.walls[rows, None] * track.normals[rows]
    across = [colours_at(backdrop.gauge.pixels, track.points[rows] + share * steps) for share in (0.15, 0.3, 0.5)]
    changes = np.median(np.array(across) - backdrop.faces[rows], axis=1)
    if track.walls.max() < 5 * backdrop.gauge.blur:
        changes -= np.outer(np.maximum(changes @ groundwards, 0), groundwards) / (groundwards @ groundwards + 1e-9)
    return float(np.linalg.norm(changes, axis=1).max())


def _difference_of_gaussians(
    backdrop: Backdrop, offsets: np.ndarray, sigmas: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Its strength and the colour around, at each pixel of the face. Normalised convolution keeps the ground out."""
    track, crop = backdrop.track, backdrop.crop
    edges = track.points + np.minimum(np.nan_to_num(offsets), 0)[:, None] * track.normals - backdrop.origin
    rings = [edges[rows] for rows in track.rings if len(rows)]
    face = np.zeros(crop.shape[:2], np.uint8)
    fill(face, rings, 1)
    cv2.polylines(face, [np.rint(ring).astype(np.int32) for ring in rings], True, (0,), 2 * round(backdrop.side) + 1)
    weighted = np.dstack([crop * face[..., None], face]).astype(np.float32)
    inner, outer = (cv2.GaussianBlur(weighted, (0, 0), sigma)[face > 0] for sigma in sigmas.tolist())
    surroundings = outer[:, :-1] / outer[:, -1:]
    # A hole that is wider than the filter shows only by its edge, so look once more, a step coarser.
    wide = cv2.blur(weighted, (2 * round(6 * sigmas[1]) + 1,) * 2)[face > 0]
    pairs = ((inner, surroundings), (outer, wide[:, :-1] / wide[:, -1:]))
    responses = [np.linalg.norm(near[:, :-1] - near[:, -1:] * far, axis=1) for near, far in pairs]
    return np.maximum(*responses), surroundings
