"""Video clips whose pieces are known: a window that moves over one long photo of a table."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from recognition.geometry.outlines import Part
from recognition.geometry.transforms import project, similarity
from recognition.synthetic.camera import Camera
from recognition.synthetic.drafting import Rng
from recognition.synthetic.layout import drop_all, strangers_among
from recognition.synthetic.scenes import Scene, ground_of, photograph
from recognition.synthetic.settings import Setting

# Its size is that of a frame.
TABLE = Setting((1280, 720), diameter=(200, 260), heaped=0, min_visible=1, grounds=("wood",), shadow=0.3, contrast=70)
RATE = 30.0
EXPOSURE = (0, 0.1, 0.2)  # the moments of a frame's time that are blurred together
NOISE = 2.0
SKIN, RAIL = (214, 160, 132), (88, 92, 98)
CODECS = {".mp4": "mp4v", ".webm": "VP80", ".avi": "MJPG"}


@dataclass(frozen=True, eq=False)
class Clip:
    table: Scene
    size: tuple[int, int]
    views: np.ndarray  # (frames, 3, 3): frame_from_table
    hands: tuple[tuple[float, float], ...] = ()  # the seconds between which an arm crosses the frame
    rails: float = 0  # the share of the frame's height that stands still, above and below a belt

    @property
    def counts(self) -> Counter[str]:
        return Counter(each.part for each in self.table.placements)

    def centres(self, number: int) -> np.ndarray:
        """Of the table's placements in a frame."""
        centroids = [each.outline.polygon.centroid.coords[0] for each in self.table.placements]
        return project(self.views[number], np.array(centroids))

    def frames(self) -> Iterator[tuple[np.ndarray, float]]:
        """Each with its time."""
        (width, height), rng = self.size, np.random.default_rng(0)
        noise = (NOISE * rng.standard_normal((2 * height, width, 1), np.float32)).repeat(3, 2)
        for number, view in enumerate(self.views):
            step = self.views[min(number + 1, len(self.views) - 1)] - view
            frame = noise[(top := rng.integers(height)) : top + height].copy()
            for moment in EXPOSURE:
                seen = cv2.warpPerspective(self.table.pixels, view + moment * step, self.size, borderValue=RAIL)
                cv2.addWeighted(frame, 1, seen, 1 / len(EXPOSURE), 0, frame, cv2.CV_32F)
            self._add_rails(frame)
            for start, end in self.hands:
                if start <= number / RATE <= end:
                    _add_arm(frame, (number / RATE - start) / (end - start))
            yield cv2.convertScaleAbs(cv2.max(frame, 0)), number / RATE

    def save(self, path: Path) -> None:
        writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*CODECS[path.suffix]), RATE, self.size)
        for pixels, _ in self.frames():
            writer.write(cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))
        writer.release()

    def _add_rails(self, frame: np.ndarray) -> None:
        depth = round(self.rails * self.size[1] / 2)
        for rail in (frame[:depth], frame[-depth:]) if depth else ():
            rail[:] = RAIL
            for x in range(depth // 2, self.size[0], depth // 2 + 9):
                cv2.circle(rail, (x, depth // 2 + x % 13 - 6), 2 + depth // 12, (210, 210, 205), -1)


def _add_arm(frame: np.ndarray, done: float) -> None:
    height, width = frame.shape[:2]
    x, breadth = round((1.4 * done - 0.2) * width), round(0.3 * height)
    cv2.line(frame, (x + breadth // 2, height + breadth), (x, breadth), SKIN, breadth)
    for finger in (-3, -1, 1, 3):
        cv2.line(frame, (x + finger * breadth // 8, breadth), (x + finger * breadth // 6, 0), SKIN, breadth // 5)


def table_of(pieces: Sequence[Part], setting: Setting, length: float, rng: Rng) -> Scene:
    """`length` frames long. A piece that finds no room is left out."""
    setting = replace(setting, size=(round(length * setting.size[0]), setting.size[1]))
    camera = Camera.draw(setting, rng)
    heap = drop_all(strangers_among(pieces, setting, rng), setting, camera, rng)
    return photograph(heap, ground_of(setting, camera, rng), setting, camera, rng)


def belt(table: Scene, size: tuple[int, int], seconds: float, halts: int = 1, rails: float = 0) -> Clip:
    """A fixed camera over a belt that halts so often between its start and its end."""
    height, length = table.pixels.shape[:2]
    turns, zoom = np.linspace(0, 2 * np.pi * (halts + 1), round(seconds * RATE)), (1 - rails) * size[1] / height
    ways = (turns - np.sin(turns)) / turns[-1] * (zoom * length - size[0])
    return Clip(table, size, np.array([similarity(zoom, 0, (-way, rails * size[1] / 2)) for way in ways]), rails=rails)


def sweep(table: Scene, size: tuple[int, int], seconds: float, rng: Rng) -> Clip:
    """A hand-held camera that goes along the table and back, turning, leaning and shaking."""
    (height, length), middle = table.pixels.shape[:2], np.array(size) / 2
    paces, phases, views = rng.uniform(0.7, 1.3, 5) * (0.15, 0.2, 0.15, 0.2, 1.8), rng.uniform(0, 7, 5), []
    for done in np.linspace(0, 1, round(seconds * RATE)):
        turn, nearness, lean, nod, shake = np.sin(2 * np.pi * paces * done * seconds + phases)
        x = middle[0] + (length - size[0]) * np.sin(np.pi * done) ** 2
        leaning = np.array([[1, 0, 0], [0, 1, 0], [0.2 * lean / size[0], 0.2 * nod / size[1], 1]])
        centred = similarity(shift=(-x, 0.008 * height * shake - height / 2))
        views.append(
            similarity((0.85 + 0.05 * nearness) * size[1] / height, 6 * turn, tuple(middle)) @ leaning @ centred
        )
    return Clip(table, size, np.array(views))
