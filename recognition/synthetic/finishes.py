"""What a part's face looks like: each maker takes (rng, width, height, tone) and gives float32 RGB pixels."""

from collections.abc import Callable

import cv2
import numpy as np

from recognition.synthetic.drafting import Rng
from recognition.synthetic.grounds import clouds, colour, leaves, waves


def plain(rng: Rng, width: int, height: int, tone: np.ndarray) -> np.ndarray:
    return (1 + 0.03 * waves(rng, width, height, max(width, height)))[..., None] * tone


def printed(rng: Rng, width: int, height: int, tone: np.ndarray) -> np.ndarray:
    """A part number, on a picture half of the time."""
    pixels: np.ndarray = np.full((height, width, 3), tone, np.uint8)
    if rng.random() < 0.5:
        pixels = cv2.addWeighted(pixels, 0.45, leaves(rng, width, height), 0.55, 0)
    ink = (tone + 128) % 256
    for line in rng.uniform(0.25, 0.8, 3):
        text = "".join(rng.choice(list("ABCEGKMORSX0234568-"), 7))
        cv2.putText(pixels, text, (width // 6, int(line * height)), 0, width / rng.uniform(200, 400), ink.tolist(), 2)
    return pixels.astype(np.float32)


def stained(rng: Rng, width: int, height: int, tone: np.ndarray) -> np.ndarray:
    """Patches of rust or scale."""
    stain = np.array([120, 65, 35]) if rng.random() < 0.6 else colour(rng)
    patches = clouds(rng, width, height, max(width, height) / rng.uniform(3, 9), 0.65)
    share = ((patches - rng.uniform(0, 0.8)) * rng.uniform(0.7, 4)).clip(0, 0.8)
    return tone + share[..., None] * (stain - tone).astype(np.float32)


def shiny(rng: Rng, width: int, height: int, tone: np.ndarray) -> np.ndarray:
    """Brushed metal with a glare that may burn out."""
    sheen = waves(rng, width, height, max(width, height) / rng.uniform(1, 3), 2)
    glare = rng.uniform(60, 170) * np.exp(-4 * (sheen - 0.6) ** 2)
    return (1 + 0.2 * sheen + 0.04 * waves(rng, width, height, 1.5, 30))[..., None] * tone + glare[..., None]


def brushed(rng: Rng, width: int, height: int, tone: np.ndarray) -> np.ndarray:
    """Rolled metal or plywood, with a grain along either axis."""
    grain, amount = rng.uniform(1.5, 5), rng.uniform(0.01, 0.06)
    lines = waves(rng, width, height, grain, 30) if rng.random() < 0.5 else waves(rng, height, width, grain, 30).T
    return (1 + amount * lines)[..., None] * tone


def mottled(rng: Rng, width: int, height: int, tone: np.ndarray) -> np.ndarray:
    """Mill scale, the spangle of zinc or the stamp of a coin."""
    patches = clouds(rng, width, height, rng.uniform(4, 30), 0.7) * rng.uniform(0.5, 3)
    return (1 + rng.choice([0.03, 0.06, 0.12, 0.25]) * patches.clip(-1, 1))[..., None] * tone


def mirroring(rng: Rng, width: int, height: int, tone: np.ndarray) -> np.ndarray:
    """Chrome or bright zinc, which shows the room in streaks and blots from black to white."""
    grain, stretch = np.exp(rng.uniform(0.7, 2.8)), rng.choice([1, 1, 4, 15])
    room = (
        waves(rng, width, height, grain, stretch) if rng.random() < 0.5 else waves(rng, height, width, grain, stretch).T
    )
    grey = np.float32(rng.uniform(70, 150)) + 0.25 * (tone - tone.mean())
    return np.exp(rng.uniform(0.3, 0.9) * np.tanh(rng.uniform(1, 3) * room))[..., None] * grey


def patched(rng: Rng, width: int, height: int, tone: np.ndarray) -> np.ndarray:
    """Something put together or painted in a few colours, as a toy, a pen or a battery is."""
    tones = np.array([tone, tone, colour(rng), colour(rng, 10, 70)], np.float32)
    fields = [waves(rng, width, height, max(width, height) / rng.uniform(2, 9)) for _ in tones]
    return tones[np.argmax(fields, axis=0)]


Finish = Callable[[Rng, int, int, np.ndarray], np.ndarray]
FINISHES: dict[str, Finish] = {finish.__name__: finish for finish in (plain, printed, stained, shiny)}
