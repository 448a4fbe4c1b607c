"""Patterns, and grey scenes that show them at known poses."""

import math
from collections.abc import Callable, Sequence
from string import ascii_uppercase, digits

import cv2
import numpy as np

from recognition.geometry.faces import Face
from recognition.geometry.outlines import Outline, Part
from recognition.geometry.transforms import project, similarity
from recognition.synthetic.drafting import Rng
from recognition.synthetic.grounds import GROUNDS, clouds
from recognition.synthetic.prints import printed_parts

_FINE = 4  # samples along a pixel
_LENS = 0.6  # pixels of blur in a sharp photo
_CAMERA_DISTANCE = 900  # pixels


def pattern_part(name: str, pixels: np.ndarray, zones: Sequence[np.ndarray] = ()) -> Part:
    """Its coordinates are its pixels."""
    face = Face.of("pattern", pixels, (-0.5, -0.5, pixels.shape[1] - 0.5, pixels.shape[0] - 0.5))
    return Part(name, (Outline((face.corners,), face=face, zones=tuple(zones)),), reversible=False)


def lettering(rng: Rng, size: float, text: str = "") -> np.ndarray:
    """A laser mark of two lines, or of the given ones. A size is the side of a square of the same area."""
    lines = text.splitlines() or ["".join(rng.choice(list(ascii_uppercase + digits), 5)) for _ in range(2)]
    picture = np.full((30 + 110 * len(lines), 40 + 90 * max(map(len, lines))), 50, np.uint8)
    for row, line in enumerate(lines):
        for column, letter in enumerate(line):
            cv2.putText(picture, letter, (25 + 90 * column, 110 + 110 * row), cv2.FONT_HERSHEY_SIMPLEX, 3.6, 190, 9)
    return _photographed(picture, size)


def logo(rng: Rng, size: float) -> np.ndarray:
    picture = np.full((400, 520), 45, np.uint8)
    for _ in range(3):
        corners = rng.uniform(0.08, 0.92, (rng.integers(3, 5), 2)) * (520, 400)
        cv2.fillPoly(picture, [corners.astype(np.int32)], int(rng.integers(110, 230)))
        centre, radius = rng.integers((130, 120), (390, 280)).tolist(), int(rng.integers(30, 95))
        cv2.circle(picture, centre, radius, int(rng.integers(110, 230)), int(rng.choice([-1, 22])))
    return _photographed(picture, size)


def piece_of_print(rng: Rng, size: float) -> np.ndarray:
    """The middle of a card, cut through whatever is printed there."""
    face = printed_parts(1, rng)[0].views[0].face
    assert face
    height, width = (picture := face.pixels()).shape
    return _photographed(picture[height // 8 : -height // 8, width // 6 : -width // 6], size)


KINDS: tuple[Callable[[Rng, float], np.ndarray], ...] = (lettering, logo, piece_of_print)


def _photographed(picture: np.ndarray, size: float) -> np.ndarray:
    sides = [round(side * size / math.sqrt(picture.size)) for side in picture.shape[::-1]]
    return cv2.GaussianBlur(cv2.resize(picture, sides, interpolation=cv2.INTER_AREA), (0, 0), _LENS)


def pose_of(
    pattern: np.ndarray, centre: tuple[float, float], degrees: float, scale: float = 1, tilt: float = 0
) -> np.ndarray:
    """From its pixels to a scene's. `tilt` is in degrees, about the scene's y axis."""
    slant = np.array([[math.cos(math.radians(tilt)), 0, 0], [0, 1, 0], [math.sin(math.radians(tilt)), 0, 0]])
    slant[2] = slant[2] / _CAMERA_DISTANCE + (0, 0, 1)
    middle = similarity(shift=((1 - pattern.shape[1]) / 2, (1 - pattern.shape[0]) / 2))
    return similarity(shift=centre) @ slant @ similarity(scale, degrees) @ middle


def scattered(
    pattern: np.ndarray, size: tuple[int, int], scales: Sequence[float], rng: Rng, tilt: float = 0
) -> list[np.ndarray]:
    """Poses at any turn, clear of the frame and of each other. A copy for which there is no room is left out."""
    poses, taken = [], list[tuple[np.ndarray, float]]()
    for scale in scales:
        radius = min(scale * math.hypot(*pattern.shape[:2]), min(size)) / 2
        for centre in rng.uniform(radius, np.subtract(size, radius), (50, 2)):
            if all(math.dist(centre, other) > radius + reach for other, reach in taken):
                poses.append(pose_of(pattern, tuple(centre), rng.uniform(0, 360), scale, tilt))
                taken.append((centre, radius))
                break
    return poses


def grey_ground(name: str, size: tuple[int, int], rng: Rng) -> np.ndarray:
    return cv2.cvtColor(GROUNDS[name](rng, *size), cv2.COLOR_RGB2GRAY)


def laid_on(ground: np.ndarray, pattern: np.ndarray, poses: Sequence[np.ndarray]) -> np.ndarray:
    """Float32 grey levels. Each pixel is the mean over its area."""
    scene, picture, (height, width) = ground.astype(np.float32), pattern.astype(np.float32), pattern.shape
    for pose in poses:
        corners = project(pose, np.array([[-1, -1], [width, -1], [width, height], [-1, height]]))
        low, high = np.floor(corners.min(0)).clip(0).astype(int), np.ceil(corners.max(0)).astype(int) + 1
        window = scene[low[1] : high[1], low[0] : high[0]]
        fine = similarity(_FINE, 0, tuple((_FINE - 1) / 2 - _FINE * low)) @ pose
        sides = np.multiply(window.shape[::-1], _FINE).tolist()
        tones = cv2.warpPerspective(picture, fine, sides, None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
        cover = cv2.warpPerspective(np.ones(pattern.shape, np.float32), fine, sides, None, cv2.INTER_NEAREST)
        tones, cover = (
            cv2.resize(each, window.shape[::-1], None, 0, 0, cv2.INTER_AREA) for each in (tones * cover, cover)
        )
        window += tones - cover * window
    return scene


def taken(scene: np.ndarray, rng: Rng, condition: str = "clean") -> np.ndarray:
    """A scene as a camera gives it under one of the CONDITIONS."""
    light, noise = CONDITIONS[condition]
    return (light(scene, rng) + rng.normal(0, noise, scene.shape)).round().clip(0, 255).astype(np.uint8)


def _unevenly_lit(scene: np.ndarray, rng: Rng) -> np.ndarray:
    shade = clouds(rng, scene.shape[1], scene.shape[0], 150)
    return 255 * (scene.clip(0) / 255) ** rng.uniform(0.5, 2) * np.interp(shade, (shade.min(), shade.max()), (0.3, 1.3))


# What happens to the light, and then the noise in grey levels.
CONDITIONS: dict[str, tuple[Callable[[np.ndarray, Rng], np.ndarray], float]] = {
    "clean": (lambda scene, rng: scene, 1),
    "noisy": (lambda scene, rng: scene, 15),
    "dim": (lambda scene, rng: 8 + 0.1 * scene, 1.5),
    "blurred": (lambda scene, rng: cv2.GaussianBlur(scene, (0, 0), 2.5), 2),
    "inverted": (lambda scene, rng: 255 - scene, 3),
    "unevenly lit": (_unevenly_lit, 3),
}
