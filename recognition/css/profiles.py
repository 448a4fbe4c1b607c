"""Section 4.3: a segment's centroidal profile and the four moments that encode it."""

import numpy as np

# As a share of the square of its length, the area under which a segment has no region to speak of.
LEAST_AREA = 0.005


def centroids(segments: np.ndarray) -> np.ndarray:
    """The centroid (n, 2) of the region between each segment (n, k, 2) and its chord.

    As that region vanishes, or its lobes on the two sides of the chord cancel, the points' mean takes over.
    """
    relative = segments - segments[:, :1]
    here, ahead = relative[:, :-1], relative[:, 1:]
    triangles = (here[..., 0] * ahead[..., 1] - here[..., 1] * ahead[..., 0]) / 2
    area = triangles.sum(1, keepdims=True)
    moment = np.einsum("nk,nkd->nd", triangles, here + ahead) / 3 * np.sign(area)
    length = (segments.shape[1] - 1) * np.linalg.norm(relative[:, 1], axis=1, keepdims=True)
    lacking = np.maximum(LEAST_AREA * length**2 - np.abs(area), 1e-300)
    return segments[:, 0] + (moment + lacking * relative.mean(1)) / (np.abs(area) + lacking)


def centroidal_profiles(segments: np.ndarray) -> np.ndarray:
    """The distances (n, k) from evenly spaced points (n, k, 2) to their segment's centroid."""
    offsets = segments - centroids(segments)[:, None]
    return np.sqrt(np.einsum("nkd,nkd->nk", offsets, offsets))


def moments(profiles: np.ndarray) -> np.ndarray:
    """Amplitude variation, skewness, kurtosis and fifth moment (n, 4).

    These are the standardised moments. As the paper prints them, they would depend on the number of points.
    """
    mean = np.maximum(profiles.mean(1, keepdims=True), 1e-300)
    deviations = profiles / mean - 1
    variation = np.sqrt((deviations**2).mean(1, keepdims=True))
    standard = deviations / np.maximum(variation, 1e-9)
    cubes = standard**2 * standard
    return np.column_stack([variation, cubes.mean(1), (cubes * standard).mean(1), (cubes * standard**2).mean(1)])
