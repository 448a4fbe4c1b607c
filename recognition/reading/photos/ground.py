"""What the ground of a photo looks like, in the light and in shadow."""

from dataclasses import dataclass

import cv2
import numpy as np

_BLACK = 16  # grey levels added before the logarithm, so that noise in the dark stays small
_GREYING = 0.3  # the share of grey mixed in, since the empty channel of a vivid colour is all noise
_FROM_LOGS = np.array([[1 / 3] * 3, [0.5, -0.5, 0], [0.25, 0.25, -0.5]]) / [[1], [1 - _GREYING], [1 - _GREYING]]
_TONES = 4  # enough for the grain of wood or the joints of tiles
_SECTORS = 32
_SAMPLES = 6000
_LEAST_SPREAD = np.array([0.02, 0.006, 0.006])  # of lightness and the two hues, as JPEG leaves them
_DEEPEST_SHADOW = 0.8  # in log lightness: 45 % of the light is left
_SHADOW_TINT = 0.07  # how far a hue may shift for each unit of shadow, since other light falls there
_RARE = 0.99  # the ground's own variation is taken up to this quantile


def log_colours(pixels: np.ndarray) -> np.ndarray:
    """(H, W, 3) float32: log lightness and two log ratios of colour, which shadows hardly change."""
    rgb = pixels if pixels.ndim == 3 else cv2.merge([pixels] * 3)
    mixing = np.c_[(1 - _GREYING) * np.eye(3) + _GREYING / 3, [_BLACK] * 3]
    logs = cv2.log(cv2.transform(rgb.astype(np.float32), mixing))
    return cv2.transform(logs, _FROM_LOGS)


def plain_colours(colours: np.ndarray) -> np.ndarray:
    """Red, green and blue again, from log colours."""
    greyed = cv2.exp(cv2.transform(colours, np.linalg.inv(_FROM_LOGS))) - _BLACK
    return cv2.transform(greyed, (np.eye(3) - _GREYING / 3) / (1 - _GREYING))


@dataclass(frozen=True)
class Likeness:
    """Maps (H, W) in which 1 is the limit of the ground's own variation."""

    lit: np.ndarray  # how unlike the ground each pixel is
    shaded: np.ndarray  # the same, if a shadow may lie on it
    offsets: np.ndarray  # (H, W, 3): its log colours less the ground's mean there

    def __getitem__(self, window: tuple[slice, slice]) -> "Likeness":
        return Likeness(self.lit[window], self.shaded[window], self.offsets[window])

    def with_ground_at(self, mask: np.ndarray) -> "Likeness":
        return Likeness(self.lit * ~mask, self.shaded * ~mask, self.offsets * ~mask[..., None])

    @property
    def contrast(self) -> np.ndarray:
        return np.linalg.norm(self.offsets, axis=2)


def compare_with_ground(colours: np.ndarray, is_ground: np.ndarray, trusted: bool) -> Likeness:
    """Learn from the marked pixels. Unless they are `trusted`, parts may be among them here and there."""
    rows, columns = np.nonzero(is_ground)
    chosen = np.random.default_rng(0).integers(len(rows), size=_SAMPLES)
    rows, columns = rows[chosen], columns[chosen]
    offsets = colours - _lighting(colours, rows, columns)
    height, width = is_ground.shape
    samples = offsets[rows, columns]
    tone_of = _cluster(samples)
    tones = [tone for tone in range(_TONES) if (tone_of == tone).sum() > 20]
    if not trusted:  # a tone of the ground turns up all round the frame
        bearings = np.arctan2(rows / height - 0.5, columns / width - 0.5)
        spread = [np.histogram(bearings[tone_of == tone], _SECTORS, (-np.pi, np.pi))[0] for tone in tones]
        tones = [tone for tone, counts in zip(tones, spread, strict=True) if (counts > 4).mean() > 0.35] or tones
    lit: np.ndarray = np.full((height, width), np.inf, np.float32)
    shaded = lit
    for tone in tones:
        own = samples[tone_of == tone]
        in_light, in_shade = _distances(
            offsets - own.mean(0),
            np.cov(own.T),
            _DEEPEST_SHADOW + min(own[:, 0].mean(), 0),
        )
        lit, shaded = np.minimum(lit, in_light), np.minimum(shaded, in_shade)
    lit, shaded = (cv2.medianBlur(each, 5) for each in (lit, shaded))
    limit = np.clip(np.quantile(lit[rows, columns][np.isin(tone_of, tones)], _RARE), 2.5, 4).astype(np.float32)
    return Likeness(lit / limit, shaded / limit, offsets)


def _lighting(colours: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The ground's mean colour everywhere, as a quadratic that follows vignetting and disregards outliers."""
    height, width = colours.shape[:2]

    def terms(y: np.ndarray, x: np.ndarray) -> np.ndarray:
        y, x = 2 * y - 1, 2 * x - 1
        return np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=-1)

    known, values = terms((rows + 0.5) / height, (columns + 0.5) / width), colours[rows, columns]
    errors = values - np.median(values, axis=0)
    for _ in range(4):
        sizes = np.linalg.norm(errors, axis=1)
        spread = max(float(np.median(sizes)), 0.005)
        weighted = known.T / (1 + (sizes / (3 * spread)) ** 2) ** 2
        # On a bold pattern the light cannot be told from the pattern, so it is taken to be even.
        stiffness = np.diag([1e-6, *[_SAMPLES * spread**2] * 5])
        fit = np.linalg.solve(weighted @ known + stiffness, weighted @ values)
        errors = values - known @ fit
    coarse = terms(*(np.indices((64, 64)) + 0.5) / 64) @ fit
    return cv2.resize(coarse.astype(np.float32), (width, height))


def _cluster(samples: np.ndarray) -> np.ndarray:
    """k-means from an ordering by lightness, so that the outcome is always the same."""
    start = (np.argsort(np.argsort(samples[:, 0])) * _TONES // len(samples)).astype(np.int32)[:, None]
    weighted = (samples * (1, 2, 2)).astype(np.float32)
    stop = (cv2.TERM_CRITERIA_MAX_ITER, 15, 0)
    return cv2.kmeans(weighted, _TONES, start, stop, 1, cv2.KMEANS_USE_INITIAL_LABELS)[1].ravel()


def _distances(offsets: np.ndarray, covariance: np.ndarray, deepest: float) -> tuple[np.ndarray, np.ndarray]:
    """Mahalanobis distances from one tone: as it is, and darkened by whatever shadow fits best."""
    whitening = np.linalg.inv(np.linalg.cholesky(covariance + np.diag(_LEAST_SPREAD**2)))
    total = np.ones((1, 3))
    in_light = cv2.transform(np.square(cv2.transform(offsets, whitening)), total)
    shadow = (-offsets[..., 0]).clip(0, max(float(deepest), 0))
    offsets[..., 0] += shadow
    offsets[..., 1:] = np.maximum(np.abs(offsets[..., 1:]) - _SHADOW_TINT * shadow[..., None], 0) * np.sign(
        offsets[..., 1:]
    )
    in_shade = cv2.transform(np.square(cv2.transform(offsets, whitening)), total)
    return np.sqrt(in_light), np.sqrt(np.minimum(in_light, in_shade))
