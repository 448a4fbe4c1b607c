"""Real photographs that hold no parts, as grounds and as negative scenes. They need the extra `fit`.

docs/internals/synthetic.md credits them. Photos of coins and other flat things are left out, as they might be parts.
"""

from functools import cache

import cv2
import numpy as np

from recognition.geometry.transforms import similarity
from recognition.synthetic.drafting import Rng

_OF_SCIKIT_IMAGE = ("astronaut", "brick", "camera", "chelsea", "coffee", "grass", "gravel", "rocket", "text")


@cache
def _photographs() -> list[np.ndarray]:
    from skimage import data
    from sklearn.datasets import load_sample_images

    photos = [*(getattr(data, name)() for name in _OF_SCIKIT_IMAGE), *load_sample_images().images]
    return [photo if photo.ndim == 3 else cv2.merge([photo] * 3) for photo in photos]


def photograph(rng: Rng, width: int, height: int) -> np.ndarray:
    """One of them, turned, magnified and with its channels shuffled, and mirrored where it ends."""
    photo = _photographs()[rng.integers(len(_photographs()))]
    spot = rng.uniform(0.3, 0.7, 2) * photo.shape[1::-1]
    view = similarity(rng.uniform(0.8, 1.8), rng.uniform(0, 360), (width / 2, height / 2)) @ similarity(
        shift=tuple(-spot)
    )
    shuffled = np.ascontiguousarray(photo[..., rng.permutation(3)])
    return cv2.warpAffine(shuffled, view[:2], (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
