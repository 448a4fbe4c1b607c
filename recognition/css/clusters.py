"""Sections 5.2.1 and 5.2.2: segment classes by threshold clustering, ordered by similarity and Gray-coded."""

import numpy as np


def threshold_clusters(patterns: np.ndarray, threshold: float) -> np.ndarray:
    """The numbers of the patterns that found a class: in turn, each that is beyond the threshold from all before."""
    founders, waiting = [], np.arange(len(patterns))
    while len(waiting):
        founders.append(waiting[0])
        waiting = waiting[((patterns[waiting] - patterns[waiting[0]]) ** 2).sum(1) > threshold**2]
    return np.array(founders)


def nearest_centres(patterns: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return ((centres**2).sum(1) - 2 * patterns @ centres.T).argmin(1)


def order_by_similarity(centres: np.ndarray, first: int) -> np.ndarray:
    """A chain through all the centres, in which each is followed by the nearest of those left."""
    order, left = [first], np.delete(np.arange(len(centres)), first)
    while len(left):
        nearest = ((centres[left] - centres[order[-1]]) ** 2).sum(1).argmin()
        order.append(left[nearest])
        left = np.delete(left, nearest)
    return np.array(order)


def gray_codes(classes: np.ndarray, bits: int) -> np.ndarray:
    """Boolean codes (n, bits), highest bit first. Those of successive classes differ in one bit."""
    return ((classes ^ (classes >> 1))[:, None] >> np.arange(bits)[::-1] & 1).astype(bool)


def classes_of(codes: np.ndarray) -> np.ndarray:
    """The classes that Gray codes (..., bits) stand for. A bit is set from a half upwards."""
    return np.logical_xor.accumulate(codes >= 0.5, axis=-1) @ (1 << np.arange(codes.shape[-1])[::-1])
