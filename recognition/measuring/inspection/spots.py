"""Whether a face is seen to have no hole but the drawing's: nothing on it may be nearly as strong as the faintest hole.

A hole shows the ground, perhaps in shadow. In a thick part a small hole or nick shows mostly its own wall.
"""

import cv2
import numpy as np

from recognition.measuring.inspection.backdrops import Backdrop
from recognition.measuring.inspection.thick import ThickGauge
from recognition.measuring.probing import fill

SHADED_GROUND = 0.7  # of the contrast with the ground, that is left in a hole
INNER_SIGMA, OUTER_SIGMA = 0.35, 1.2  # of the difference of Gaussians, in diameters of the hole
NEARLY = 0.6  # of the response to the faintest hole. Stains and scratches on metal mostly stay below it
MOST_RESPONSE = 0.5  # of that filter, to a hole of contrast 1
BRIGHTEST_WALL = 0.6  # of the face's light, in a small hole
DEEP_SHADE = 0.6  # of the ground's light, in a hole as deep as it is wide
DARK_HOLE = 0.55  # of the face's light, that the wall of such a hole lacks
FILLED_NICK = 1.5  # of its depth, that the foot of a wall must lie from its top
BOUNCED_LIGHT, GAMMA = 0.08, 2.2  # the first is the share that reaches the floor of the deepest hole
LIT_FROM_BELOW = 1.8  # a ground that is this much brighter than the face may be a light table
FAINTEST_SPOT = 1.5  # levels. JPEG may leave nothing of less


def doubt_about_face(backdrop: Backdrop, offsets: np.ndarray, smallest: float) -> str:
    """Empty if the face has no hole of `smallest` pixels across or more. Its edges lie at `offsets` from the track."""
    sigmas = smallest * np.array([INNER_SIGMA, OUTER_SIGMA])
    inner, outer = 1 - np.exp(-(smallest**2) / (8 * (backdrop.gauge.blur**2 + sigmas**2)))
    spots, surroundings = _difference_of_gaussians(backdrop, offsets, sigmas)

    if isinstance(gauge := backdrop.gauge, ThickGauge):
        faintest: np.ndarray | float = _faintest_deep_hole(gauge, backdrop, smallest, sigmas)
        # Seen along the outline, a nick is filled by its own wall.
        filled = gauge.sinking > FILLED_NICK * smallest and np.linalg.norm(gauge.wall - backdrop.face) < gauge.spread
        if filled or NEARLY * faintest < np.median(np.maximum(2 * spots, FAINTEST_SPOT)):
            return (
                "its walls look like its face and could hide a small hole or nick; take the photo from straight above"
            )
    else:
        # Glare may give the face the ground's colour in places, and a shadow or pattern may give the ground the face's.
        contrast = SHADED_GROUND * np.linalg.norm(surroundings - backdrop.ground, axis=1)
        in_shadow = np.linalg.norm(
            DEEP_SHADE * backdrop.ground - backdrop.face
        )  # the part may be thicker than it looks
        contrast = np.minimum(contrast, max(in_shadow, DARK_HOLE * np.linalg.norm(backdrop.face)))
        if len(backdrop.palette):
            nearest = np.quantile(np.linalg.norm(backdrop.palette - backdrop.face, axis=1), 0.05)
            contrast = np.minimum(contrast, nearest)
        faintest = contrast * min(inner - outer, MOST_RESPONSE)
    plain = (np.maximum(spots, FAINTEST_SPOT) < NEARLY * faintest).all()
    return "" if plain else "its face has marks or glare that could hide a hole"


def _faintest_deep_hole(gauge: ThickGauge, backdrop: Backdrop, smallest: float, sigmas: np.ndarray) -> float:
    """The filter's least response to holes that are drawn as the camera would see them, in shadow or lit.

    Blur can mix a dark wall and a bright ground into just the face's colour.
    """
    face, ground, responses = backdrop.face, backdrop.ground, []
    wall, depth = np.minimum(gauge.wall, BRIGHTEST_WALL * face), gauge.thickness * gauge.radius
    x, y = np.meshgrid(*[np.linspace(-2.5, 2.5, 41) * smallest] * 2)
    inner, outer = (np.hypot(sigmas, gauge.blur) * 8 / smallest).tolist()
    for radius in smallest * np.array([0.5, 0.7, 1.0]):
        hole = np.hypot(x, y) < radius
        floor = hole & (np.hypot(x - gauge.sinking, y) < radius)
        on_wall, on_floor = (
            (cv2.GaussianBlur(each, (0, 0), inner) - cv2.GaussianBlur(each, (0, 0), outer)).reshape(-1, 1)
            for each in np.array([hole & ~floor, floor], np.float32)
        )
        sky = (BOUNCED_LIGHT + radius**2 / (radius**2 + depth**2)) ** (1 / GAMMA)
        for light in [min(sky, 1), *[1] * bool(ground.sum() > LIT_FROM_BELOW * face.sum())]:
            responses.append(np.linalg.norm(on_wall * (wall - face) + on_floor * (light * ground - face), axis=1).max())
    return float(min(responses))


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
    face &= backdrop.heeded
    weighted = np.dstack([crop * face[..., None], face]).astype(np.float32)
    inner, outer = (cv2.GaussianBlur(weighted, (0, 0), sigma)[face > 0] for sigma in sigmas.tolist())
    surroundings = outer[:, :-1] / outer[:, -1:]
    # A hole that is wider than the filter shows only by its edge, so look once more, a step coarser.
    wide = cv2.blur(weighted, (2 * round(6 * sigmas[1]) + 1,) * 2)[face > 0]
    pairs = ((inner, surroundings), (outer, wide[:, :-1] / wide[:, -1:]))
    responses = [np.linalg.norm(near[:, :-1] - near[:, -1:] * far, axis=1) for near, far in pairs]
    return np.maximum(*responses), surroundings
