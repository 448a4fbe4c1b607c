"""Rows that are needed one at a time, each compressed by itself, so that an artefact still opens by memory mapping."""

import zlib
from collections.abc import Iterable, Mapping

import numpy as np

_POINT_STEP = 2.0**-19  # of a view's radius: a micrometre on a part of a metre


def compressed(name: str, rows: Iterable[np.ndarray]) -> dict[str, np.ndarray]:
    pieces = [zlib.compress(row.tobytes(), 1) for row in rows]
    starts = np.cumsum([0, *map(len, pieces)])
    return {f"{name}.bytes": np.frombuffer(b"".join(pieces), np.uint8), f"{name}.starts": starts}


def expanded(arrays: Mapping[str, np.ndarray], name: str, row: int) -> np.ndarray:
    """The row's bytes."""
    start, end = arrays[f"{name}.starts"][row : row + 2].tolist()
    return np.frombuffer(bytearray(zlib.decompress(arrays[f"{name}.bytes"][start:end].data)), np.uint8)


def encode_points(points: np.ndarray) -> np.ndarray:
    """The steps from point to point, with the sign in the lowest bit and like bytes side by side, which compress."""
    steps = np.diff(np.rint(points / _POINT_STEP).astype(np.int64), axis=0, prepend=0)
    return (steps << 1 ^ steps >> 63).astype("<u8").reshape(-1, 1).view(np.uint8).T


def decode_points(content: np.ndarray) -> np.ndarray:
    codes = content.reshape(8, -1).T.copy().view("<i8").reshape(-1, 2)
    return (codes >> 1 ^ -(codes & 1)).cumsum(0) * _POINT_STEP
