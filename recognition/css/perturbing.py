"""Outlines as a camera might see them: for training, and for the experiments of section 7.4."""

import numpy as np

from recognition.css.scale_space import Contour

NOISE_POINTS = 256
NOISE_STRENGTH = 0.5  # the paper's c
MOST_NOISE = 0.5
STRETCH = 0.025  # about what a camera tilted by 15 degrees does


def noisy(contour: Contour, share: float, rng: np.random.Generator) -> Contour:
    """You and Jain's noise: of 256 points, a share move along their normals by c times their spacing times N(0, 1)."""
    points = contour.evenly(NOISE_POINTS)
    across = (np.roll(points, -1, axis=0) - points) @ [[0, 1], [-1, 0]]
    moved = rng.permutation(NOISE_POINTS) < round(share * NOISE_POINTS)
    return Contour(points + across * (NOISE_STRENGTH * rng.standard_normal(NOISE_POINTS) * moved)[:, None])


def perturbed(contour: Contour, rng: np.random.Generator) -> Contour:
    """A slightly stretched copy, which is noisy too every other time."""
    copy = Contour(contour.points @ (np.eye(2) + rng.normal(0, STRETCH, (2, 2))))
    return noisy(copy, rng.uniform(0, MOST_NOISE), rng) if rng.random() < 0.5 else copy
