"""Which pixels near a drawing's outline show the part's top face, and not its wall, its shadow or the table.

No one cue tells, so a convolutional network segments the photo. It reads a strip along the outline, straightened so
that all edges run one way, together with where the drawing and the camera put the top and the wall.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from recognition.measuring.inspection import network
from recognition.measuring.inspection.gauging import Gauge, Track
from recognition.measuring.probing import fill

HALF = 14  # steps of a strip on each side of the outline
TRUSTED = 11  # those of them that have enough context
ALONG = 2  # steps between a strip's rows
OVERLAP = 6  # rows by which each ring is continued at both ends
SPOT = 6  # rows on each side of a spot
SPOT_SIGMAS = (1.0, 2.5, 6.0)  # steps
FAINTEST_SPOT = 1.5  # levels. JPEG may leave nothing of less
FACE_REACH = 40  # steps
BLACK = 10.0  # levels, that keep a ratio of dark colours from being one of noise
FAINT = 6.0  # levels. Greater differences are compressed
_OFFSETS = np.arange(-HALF, HALF + 1, dtype=np.float32)


@dataclass(frozen=True, eq=False)
class Strip:
    """Rows across a line in the photo."""

    points: np.ndarray  # (n, 2)
    normals: np.ndarray
    sinking: np.ndarray  # from the top to the foot, in pixels


def sampled(image: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Bilinearly, at (rows, width, 2) places."""
    blocks = np.array_split(places.astype(np.float32), len(places) // 30000 + 1)  # the limit of cv2.remap
    return np.concatenate(
        [cv2.remap(image, each, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE) for each in blocks]
    )


class Segmenter:
    """For one pose of a thick part. `sinking` leads from each point of the track to the foot of its wall."""

    def __init__(self, gauge: Gauge, track: Track, sinking: np.ndarray, thickness: float, weights: Path) -> None:
        """`thickness` is in pixels."""
        self.gauge, self.track, self.sinking, self.thickness = gauge, track, sinking, thickness
        self.weights = weights
        self.step, self.offsets = gauge.step, _OFFSETS * gauge.step
        margin = HALF * self.step + np.abs(sinking).max() + 2
        size = np.array(gauge.pixels.shape[1::-1])
        self.origin = np.clip(track.points.min(0) - margin, 0, size - 2).astype(int)
        right, bottom = np.clip(track.points.max(0) + margin, self.origin + 2, size).astype(int)
        crop = gauge.pixels[self.origin[1] : bottom, self.origin[0] : right]
        self.crop: np.ndarray = np.ascontiguousarray(np.broadcast_to(crop, (*crop.shape[:2], 3)), np.float32)
        if self.step > 1.2:
            self.crop = cv2.GaussianBlur(self.crop, (0, 0), 0.4 * self.step)

    @cached_property
    def distances(self) -> np.ndarray:
        """From the drawing's outline to each pixel of the crop, negative inside."""
        inside = np.zeros(self.crop.shape[:2], np.uint8)
        inset = self.track.points - 0.4 * self.track.normals - self.origin  # filling takes in the outline's own pixels
        fill(inside, [inset[rows] for rows in self.track.rings if len(rows)], 1)
        within, without = (cv2.distanceTransform(each, cv2.DIST_L2, 5) for each in (inside, 1 - inside))
        return np.minimum(without, 1e4) - np.minimum(within, 1e4) + inside - np.float32(0.5)

    @cached_property
    def _rings(self) -> list[np.ndarray]:
        return [rows for rows in self.track.rings if len(rows)]

    def along_rings(self) -> list[Strip]:
        track, strips = self.track, []
        for rows in self._rings:
            length = np.linalg.norm(track.points[rows] - np.roll(track.points[rows], 1, 0), axis=1).sum()
            count = ALONG * max(round(length / self.step / ALONG), 2)
            at = (np.arange(count) + 0.5) * len(rows) / count - 0.5
            first, share = np.floor(at).astype(int), (at % 1)[:, None]
            points, normals, sinking = (
                (1 - share) * each[rows[first]] + share * each[rows[(first + 1) % len(rows)]]
                for each in (track.points, track.normals, self.sinking)
            )
            strips.append(Strip(points, normals / (np.linalg.norm(normals, axis=1, keepdims=True) + 1e-9), sinking))
        return strips

    def spots(self, most: int) -> tuple[np.ndarray, np.ndarray]:
        """The places and strengths of the face's strongest blobs, by a difference of Gaussians."""
        heeded = self.gauge.heeded_pixels(self.crop.shape, self.origin)
        face = (heeded & (self.distances < -2.5 * self.step)).astype(np.float32)
        weighted = cv2.merge([self.crop @ np.full(3, 1 / 3, np.float32) * face, face])
        blurred = [cv2.GaussianBlur(weighted, (0, 0), sigma * self.step) for sigma in SPOT_SIGMAS]
        levels = [each[..., 0] / (each[..., 1] + 1e-6) for each in blurred]
        strengths = np.max([np.abs(near - far) for near, far in pairwise(levels)], axis=0)
        strengths *= heeded & (self.distances < -4 * self.step)
        peaks = strengths == cv2.dilate(strengths, np.ones((2 * round(SPOT * self.step) + 1,) * 2, np.uint8))
        rows, columns = np.nonzero(peaks & (strengths > FAINTEST_SPOT))
        order = np.argsort(-strengths[rows, columns], kind="stable")[:most]
        return (np.c_[columns, rows] + self.origin)[order].astype(float), strengths[rows, columns][order]

    def across_spot(self, place: np.ndarray) -> Strip:
        """Its rows run the way that the walls sink."""
        sinking = self.sinking[np.abs(self.track.points - place).sum(1).argmin()]
        x, y = normal = (sinking + 1e-9) / np.linalg.norm(sinking + 1e-9)
        along = (np.arange(ALONG * (2 * SPOT + 1)) - ALONG * SPOT - (ALONG - 1) / 2) * self.step
        points = place + along[:, None] * (-y, x)
        return Strip(points, np.broadcast_to(normal, points.shape), np.broadcast_to(sinking, points.shape))

    def places(self, strip: Strip) -> np.ndarray:
        return (strip.points[:, None] + self.offsets[:, None] * strip.normals[:, None]).astype(np.float32)

    def _faces(self, points: np.ndarray) -> np.ndarray:
        """The face's colour by inverse distance weighting, which puts no steps into a strip."""
        face = self.gauge.face
        assert face is not None
        squares = np.abs((points @ (1, 1j))[:, None] - face.places @ (1, 1j)) ** 2
        weights = (squares + (FACE_REACH * self.step) ** 2) ** -2
        return (weights @ face.at(face.places) / weights.sum(1, keepdims=True)).astype(np.float32)

    def features(self, strips: Sequence[Strip]) -> np.ndarray:
        """(rows, 2 HALF + 1, channels), one strip after another."""
        whole = Strip(*(np.concatenate([vars(each)[name] for each in strips]) for name in vars(strips[0])))
        places, sinking = self.places(whole) - np.float32(self.origin), whole.sinking[:, None].astype(np.float32)
        faces = self._faces(whole.points[::ALONG])[:, None] * np.ones(3, np.float32)
        colours, at_feet = (binned(sampled(self.crop, each)) for each in (places, places + sinking))
        grey = np.full(3, 1 / 3, np.float32)
        change, face = colours - faces, faces @ grey + BLACK
        # A row's own offsets are exact, but they are no distances beyond a corner or across a narrow place.
        distances = sampled(self.distances, places)
        distances = np.where(np.abs(distances - self.offsets) < 1.2, self.offsets, distances)
        body = np.minimum(*(sampled(self.distances, places - share * sinking) for share in (0.5, 1.0)))
        distances, body = binned(distances) / self.step, binned(body) / self.step
        wall = binned((whole.sinking @ (1, 1j) / (whole.normals @ (1, 1j) + 1e-9))[:, None]) / self.step
        channels = (
            np.arcsinh(change @ grey / FAINT) / 2,
            2 * np.log((colours @ grey + BLACK) / face),
            2 * np.log((at_feet @ grey + BLACK) / face),
            np.arcsinh((change[..., 0] - change[..., 2]) / FAINT) / 2,
            np.arcsinh((change[..., 1] - change @ grey) / FAINT),
            np.tanh(distances / 3),
            np.clip(distances / HALF, -1, 1),
            np.tanh(body / 2),
            np.arcsinh(wall.real / 3),
            np.arcsinh(np.abs(wall.imag) / 3),
            np.log(np.clip(self.thickness / self.step, 2, 60) / 15),
            np.log(face / 120),
        )
        image = np.empty((*distances.shape, len(channels)), np.float32)
        for number, channel in enumerate(channels):
            image[..., number] = channel
        return image

    def segmented(self, strips: Sequence[Strip]) -> list[np.ndarray]:
        """For each strip, the log odds of the top face at each of its binned places."""
        rows, own = continued(strips)
        odds = network.logits(self.features(strips)[rows], network.weights_in(self.weights))[own]
        return np.split(odds, np.cumsum([len(each.points) // ALONG for each in strips])[:-1])

    @cached_property
    def odds(self) -> np.ndarray:
        """(n, 2 HALF + 1): the log odds of the top face at `offsets` from each point of the track."""
        rings = zip(self._rings, self.segmented(self.along_rings()), strict=True)
        return np.concatenate([cv2.resize(odds, (len(self.offsets), len(rows))) for rows, odds in rings])

    def odds_at(self, offsets: np.ndarray) -> np.ndarray:
        columns = np.clip(offsets / self.step, -TRUSTED, TRUSTED) + HALF
        return sampled(self.odds, np.c_[columns, np.arange(len(columns))][:, None])[:, 0]

    def edges(self) -> tuple[np.ndarray, np.ndarray]:
        """The offset at which the top face ends, or NaN, and by how much its log odds fall there in a step."""
        odds, rows = self.odds[:, HALF - TRUSTED : HALF + TRUSTED + 1], np.arange(len(self.odds))
        ends = (odds[:, :-1] > 0) & (odds[:, 1:] <= 0)
        first = np.where(ends, np.abs(np.arange(2 * TRUSTED) + 0.5 - TRUSTED), np.inf).argmin(1)
        fall = np.maximum(odds[rows, first] - odds[rows, first + 1], 1e-6)
        offsets = (first + odds[rows, first] / fall - TRUSTED) * self.step
        return np.where(ends.any(1), offsets, np.nan), fall


def binned(rows: np.ndarray) -> np.ndarray:
    return sum((rows[first::ALONG] for first in range(1, ALONG)), rows[::ALONG]) / ALONG


def continued(strips: Sequence[Strip]) -> tuple[np.ndarray, np.ndarray]:
    """The binned rows with each strip's ends wrapped round, and whether each is not such a repeat."""
    rows, own, first = [], [], 0
    for count in (len(each.points) // ALONG for each in strips):
        numbers = np.arange(-OVERLAP, count + OVERLAP)
        rows.append(first + numbers % count)
        own.append((numbers >= 0) & (numbers < count))
        first += count
    return np.concatenate(rows), np.concatenate(own)
