"""Surfaces: each maker takes (rng, width, height) and gives RGB pixels."""

from collections.abc import Callable

import cv2
import numpy as np

from recognition.synthetic.drafting import Rng, on_circle
from recognition.synthetic.photographs import photograph

Ground = Callable[[Rng, int, int], np.ndarray]


def waves(rng: Rng, width: int, height: int, grain: float, stretch: float = 1) -> np.ndarray:
    """Smooth float32 noise of about unit spread, with features `grain` pixels high and `stretch` times as wide."""
    knots = rng.standard_normal((int(height / grain) + 2, int(width / grain / stretch) + 2), np.float32)
    return cv2.resize(knots, (width, height), interpolation=cv2.INTER_CUBIC)


def clouds(rng: Rng, width: int, height: int, grain: float, roughness: float = 0.55) -> np.ndarray:
    """Noise with detail at every scale from `grain` down to a few pixels."""
    if grain < 5:
        return waves(rng, width, height, grain) * np.float32(1 - roughness**2) ** 0.5
    coarse = clouds(rng, width // 2 + 1, height // 2 + 1, grain / 2, roughness)
    weight = roughness ** np.log2(grain / 3)
    return cv2.scaleAdd(waves(rng, width, height, 3), weight, cv2.resize(coarse, (width, height)))


def colour(rng: Rng, low: float = 20, high: float = 235) -> np.ndarray:
    """An everyday colour: mostly muted, sometimes strong."""
    return (rng.uniform(low, high) + rng.normal(0, rng.choice([6, 18, 45]), 3)).clip(5, 250)


def _tint(rng: Rng, field: np.ndarray, tones: int = 2) -> np.ndarray:
    """Colour a field that runs from -1 to 1, from dark to light."""
    stops = [colour(rng, 15, 100), *(colour(rng) for _ in range(tones - 2)), colour(rng, 150, 230)]
    ramp = cv2.resize(np.array([stops], np.float32), (256, 1)).astype(np.uint8)
    return cv2.applyColorMap(cv2.addWeighted(field, 127, field, 0, 128, dtype=cv2.CV_8U), ramp.reshape(256, 1, 3))


def _weather(rng: Rng, pixels: np.ndarray, amount: float) -> np.ndarray:
    gain = 1 + amount * clouds(rng, pixels.shape[1], pixels.shape[0], rng.uniform(8, 90), rng.uniform(0.7, 0.92))
    return cv2.multiply(pixels, cv2.merge([gain] * 3), dtype=cv2.CV_8U)


def _axes(rng: Rng, width: int, height: int, period: float, wobble: float) -> tuple[np.ndarray, np.ndarray]:
    """Coordinates in periods, turned at random and bent like cloth."""
    cos, sin = (on_circle(np.array(rng.uniform(0, np.pi)), 1 / period)).astype(np.float32)
    x, y = np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32)[:, None]
    bend = waves(rng, width, height, rng.uniform(60, 250)) * np.float32(wobble / period)
    return x * cos + y * sin + bend, y * cos - x * sin - bend


def _swing(phase: np.ndarray) -> np.ndarray:
    return np.sin(np.float32(2 * np.pi) * phase)


def paper(rng: Rng, width: int, height: int) -> np.ndarray:
    return _weather(rng, np.full((height, width, 3), rng.uniform(170, 225) + rng.uniform(-8, 8, 3), np.uint8), 0.012)


def leaves(rng: Rng, width: int, height: int) -> np.ndarray:
    """Blobs, boards and twigs of all sizes that hide each other, as the things in a cluttered photo do."""
    palette = np.array([colour(rng) for _ in range(rng.integers(3, 12))])
    pixels = np.full((height, width, 3), palette[0], np.uint8)
    count = int(width * height / rng.uniform(400, 2500)) + 3
    radii = np.sort(np.minimum(rng.uniform(6, 14) / rng.random(count) ** 0.6, 260))[::-1]
    turns = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    lobes = sum(rng.normal(0, 0.25 / k, (count, 1)) * np.cos(k * turns + rng.uniform(0, 7)) for k in range(2, 8))
    blobs = np.exp(1j * turns) * (1 + lobes * rng.choice([0, 1, 1], (count, 1)))
    blobs = blobs.real + 1j * blobs.imag * rng.choice([1, 1, 0.6, 0.35, 0.08], (count, 1))
    blobs *= (radii * np.exp(7j * rng.random(count)))[:, None]
    points = np.rint(16 * (np.dstack([blobs.real, blobs.imag]) + rng.random((count, 1, 2)) * (width, height)))
    tones = (rng.choice(palette, count) * rng.uniform(0.6, 1.25, (count, 1))).tolist()
    for blob, tone, step in zip(points.astype(np.int32), tones, rng.choice([1, 1, 1, 8, 12], count), strict=True):
        cv2.fillPoly(pixels, [np.ascontiguousarray(blob[step // 2 :: step])], tone, cv2.LINE_AA, 4)
    return _weather(rng, pixels, rng.uniform(0.04, 0.2))


def stripes(rng: Rng, width: int, height: int) -> np.ndarray:
    across, _ = _axes(rng, width, height, rng.uniform(14, 120), rng.choice([0, 3, 20]))
    field = (_swing(across) + 0.6 * _swing(across * rng.uniform(0.3, 2.5))) * rng.uniform(1, 8)
    return _weather(rng, _tint(rng, field, int(rng.integers(2, 4))), 0.06)


def weave(rng: Rng, width: int, height: int) -> np.ndarray:
    u, v = _axes(rng, width, height, rng.uniform(12, 90), rng.uniform(1, 8))
    on_top, strands = _swing(u / 2) * _swing(v / 2), int(rng.integers(1, 4))
    field = np.where(on_top > 0, np.abs(_swing(u * strands / 2)), np.abs(_swing(v * strands / 2)))
    return _weather(rng, _tint(rng, 2 * np.sqrt(field * np.abs(on_top)) - 1), 0.15)


def chequers(rng: Rng, width: int, height: int) -> np.ndarray:
    period = rng.uniform(30, 220)
    u, v = ((_swing(axis) * period / 8).clip(-1, 1) for axis in _axes(rng, width, height, period, rng.choice([0, 8])))
    return _weather(rng, _tint(rng, u * v if rng.random() < 0.6 else (u + v) / 2), 0.06)


def cracks(rng: Rng, width: int, height: int) -> np.ndarray:
    """Dried mud or crazy paving: ragged cells with dark seams."""
    seeds = np.ones((height, width), np.uint8)
    count = int(width * height / rng.uniform(30, 130) ** 2) + 3
    seeds[rng.integers(height, size=count), rng.integers(width, size=count)] = 0
    _, cells = cv2.distanceTransformWithLabels(seeds, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)
    tones: np.ndarray = rng.normal(0.5, rng.uniform(0.05, 0.4), count + 1).astype(np.float32)[cells.astype(int)]
    seam = np.ones((rng.integers(2, 7),) * 2, np.uint8)
    tones[cv2.morphologyEx(tones, cv2.MORPH_GRADIENT, seam) > 0] = -1
    ragged = clouds(rng, width, height, 50) * np.float32(rng.uniform(2, 7))
    y, x = np.indices((height, width), np.float32)
    tones = cv2.remap(tones, x + ragged, y + ragged[::-1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    return _weather(rng, _tint(rng, tones), 0.1)


def bubbles(rng: Rng, width: int, height: int) -> np.ndarray:
    field = np.full((height, width), 128, np.uint8)
    least = rng.uniform(5, 22)
    count = int(width * height / least**2 / rng.uniform(10, 40)) + 2
    radii = np.minimum(least / rng.random(count) ** 0.45, 170).astype(int).tolist()
    for (x, y), radius in zip(rng.integers((width, height), size=(count, 2)).tolist(), radii, strict=True):
        cv2.circle(field, (x, y), radius, int(rng.integers(90, 200)), -1)
        cv2.circle(field, (x, y), radius, int(rng.choice([10, 40, 240])), 1 + radius // 14, cv2.LINE_AA)
        cv2.circle(field, (x - radius // 3, y - radius // 3), radius // 5, 255, -1, cv2.LINE_AA)
    return _weather(rng, _tint(rng, field.astype(np.float32) / 128 - 1), 0.08)


def wood(rng: Rng, width: int, height: int) -> np.ndarray:
    rows = np.arange(height, dtype=np.float32)[:, None]
    planks, within = np.divmod(rows, np.float32(rng.uniform(110, 400)))
    rings = rows / rng.uniform(9, 30) + 1.5 * waves(rng, width, height, 70, 6) * np.cos(2 * planks)
    shade = 1 + 0.09 * _swing(rings) + 0.06 * waves(rng, width, height, 2, 25) + 0.12 * np.sin(5 * planks)
    shade = shade * np.where(within < 3, np.float32(0.45), np.float32(1))
    tone = np.array([200, 150, 100]) * rng.uniform(0.4, 1.05) + rng.normal(0, 6, 3)
    return cv2.merge([cv2.convertScaleAbs(shade, alpha=level) for level in tone])


def tiles(rng: Rng, width: int, height: int) -> np.ndarray:
    period = rng.uniform(50, 300)
    u, v = _axes(rng, width, height, period, 0)
    u = u / float(rng.choice([1, 2])) + np.floor(v) * float(rng.choice([0, 0.5]))
    grout = (np.minimum(np.abs(u - np.rint(u)), np.abs(v - np.rint(v))) * period - rng.uniform(1, 4)).clip(0, 1)
    glaze = 0.5 + 0.3 * np.sin(np.floor(u) * 12.9 + np.floor(v) * 7.3)
    return _weather(rng, _tint(rng, grout * (glaze + 1) - 1), 0.05)


def stone(rng: Rng, width: int, height: int) -> np.ndarray:
    """Blotches, marble, gravel or foliage, by the size and hardness of the grain."""
    field = clouds(rng, width, height, rng.uniform(10, 160), rng.uniform(0.45, 0.8)) * rng.uniform(0.5, 3)
    return _weather(rng, _tint(rng, np.sin(field) if rng.random() < 0.3 else field, int(rng.integers(2, 5))), 0.08)


def linen(rng: Rng, width: int, height: int) -> np.ndarray:
    """Threads or grit only a few pixels wide, which put an edge of some direction almost everywhere."""
    grain, stretch = rng.uniform(1.5, 4), rng.choice([1, 4, 20])
    field = waves(rng, width, height, grain, stretch) + waves(rng, height, width, grain, stretch).T
    return _weather(rng, _tint(rng, field * rng.uniform(0.2, 0.6)), 0.05)


def mat(rng: Rng, width: int, height: int) -> np.ndarray:
    """Bare and of any colour, from black rubber to a green screen."""
    tone = colour(rng, 12, 235) if rng.random() < 0.8 else rng.uniform(20, 230, 3)
    return _weather(rng, np.full((height, width, 3), tone, np.uint8), rng.uniform(0.004, 0.03))


def worktop(rng: Rng, width: int, height: int) -> np.ndarray:
    """Chipboard, concrete or steel, with specks and scratches."""
    pixels = np.full((height, width, 3), colour(rng, 60, 200), np.uint8)
    for _ in range(rng.integers(10, 200)):
        start = rng.integers((width, height))
        end = start + rng.normal(0, rng.choice([1, 1, 2, 3, 60]), 2).astype(int)
        tone = (pixels[0, 0] * rng.uniform(0.65, 1.3)).tolist()
        cv2.line(pixels, start.tolist(), end.tolist(), tone, int(rng.choice([1, 1, 2])), cv2.LINE_AA)
    return _weather(rng, pixels, rng.uniform(0.015, 0.1))


def cloth(rng: Rng, width: int, height: int) -> np.ndarray:
    """A fine weave with folds, each lit on one side and dark on the other."""
    u, v = _axes(rng, width, height, rng.uniform(3, 9), 3)
    shade = 1 + rng.uniform(0.03, 0.5) * (_swing(u) * _swing(v) + 0.4 * waves(rng, width, height, 2))
    for _ in range(rng.integers(1, 4)):
        breadth = rng.uniform(3, 25)
        across = _axes(rng, width, height, breadth, rng.uniform(2, 25))[0]
        across -= across[rng.integers(height), rng.integers(width)]
        shade *= 1 + (rng.uniform(0.1, 0.6) * across - rng.uniform(0, 0.5)) / (1 + across * across)
    return cv2.merge([cv2.convertScaleAbs(shade, alpha=level) for level in colour(rng, 50, 200)])


def page(rng: Rng, width: int, height: int) -> np.ndarray:
    """A printed form: lines of text, rules and boxes."""
    pixels, ink, pitch = paper(rng, width, height), colour(rng, 10, 90).tolist(), int(rng.integers(14, 70))
    for y in range(pitch, height, pitch):
        left, right = np.sort(rng.integers(width, size=2)).tolist()
        if rng.random() < 0.55:
            words = "".join(rng.choice(list("aeinorstlhdHILTOE0147    "), (right - left) * 2 // pitch + 1))
            cv2.putText(pixels, words, (left, y), 0, pitch / 45, ink, 1 + pitch // 30, cv2.LINE_AA)
        elif rng.random() < 0.6:
            cv2.rectangle(pixels, (left, y), (right, y + pitch * int(rng.choice([0, 0, 1, 3]))), ink, 1 + pitch // 40)
    return pixels


def slats(rng: Rng, width: int, height: int) -> np.ndarray:
    """The dark bed of a cutting machine."""
    period = rng.uniform(50, 160)
    across = _axes(rng, width, height, period, 0)[0] % 1
    shade = rng.uniform(5, 30) * (1 + across) + rng.uniform(20, 90) * (
        rng.uniform(2, 5) - abs(across - 0.5) * period
    ).clip(0, 1)
    return cv2.merge([cv2.convertScaleAbs(shade, alpha=level) for level in (1, 0.85, 0.75)])


_PATTERNS = (leaves, stripes, weave, chequers, cracks, bubbles, wood, tiles, stone, linen)
GROUNDS: dict[str, Ground] = {
    ground.__name__: ground for ground in (paper, *_PATTERNS, mat, worktop, cloth, page, slats, photograph)
}
# Clutter is the most varied, so it comes up most often.
TEXTURES = (*(ground.__name__ for ground in _PATTERNS), "leaves", "leaves", "stone")
TABLES = ("paper", "mat", "mat", "worktop", "worktop", "wood", "cloth", "page")  # what people really lay parts on
