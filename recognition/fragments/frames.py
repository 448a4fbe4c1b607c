"""The entries' frames in four bytes each, or six if they are slanted.

A frame takes z, or its conjugate if mirrored, to `origin + size * turn * (z + skew * conj(z))`. Rounding these puts a
pose off by about 1 % of the distance from its anchor, of the 4.5 % that the cascade's first stage searches. Slender
parts in real photos feel that, so a small index also keeps what was rounded off, in as many bytes again.
"""

from typing import NamedTuple

import numpy as np

from recognition.compiled.kernels import inner_kernel

X, Y, TURN, SIZE, SKEW_X, SKEW_Y = range(6)
CODES, LARGEST = 256, 127
SIZE_LIMITS = 1 / 64, 2  # in diameters. One freak beyond them would coarsen the steps of all
_TURNS = np.exp(2j * np.pi * np.arange(CODES) / CODES)


class Frames(NamedTuple):
    codes: np.ndarray  # (entries, 4 or 6) int8
    remainders: np.ndarray  # (entries or 0, 4 or 6) int8: in halves of a code's step over LARGEST
    sizes: np.ndarray  # for each code, and negative if mirrored
    steps: np.ndarray  # of the origins, and of the sizes' logarithms


def encode_frames(matrices: np.ndarray, unrounded: bool) -> Frames:
    """From (n, 2, 3), with origins about zero."""
    x_axis, y_axis, origin = (matrices[:, 0] + np.complex64(1j) * matrices[:, 1]).T
    direct, reflected = (x_axis - 1j * y_axis) / 2, (x_axis + 1j * y_axis) / 2
    mirrored = np.abs(reflected) > np.abs(direct)
    axis = np.where(mirrored, reflected, direct)
    skew = LARGEST * (x_axis / axis - 1)
    size_codes, sizes, growth = _size_codes(np.log(np.abs(axis).clip(*SIZE_LIMITS)), mirrored)
    step = float(np.abs(matrices[:, :, 2]).max(initial=0.5)) / LARGEST
    columns = [origin.real / step, origin.imag / step, np.angle(axis) * (CODES / (2 * np.pi)), size_codes]
    exact = np.stack(columns + ([skew.real, skew.imag] if np.rint(skew).any() else []), axis=1)
    kept = exact if unrounded else exact[:0]
    remainders = np.rint((kept - np.rint(kept)) * 2 * LARGEST).astype(np.int8)
    codes = np.rint(exact).astype(np.int16).astype(np.int8)
    return Frames(codes, remainders, sizes.astype(np.float32), np.array([step, growth]))


def _size_codes(logs: np.ndarray, mirrored: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """The codes, what each stands for, and their step. Mirrored frames, if there are any, take the upper half."""
    signs = [1, -1] if mirrored.any() else [1]
    least, count = logs.min(initial=0), CODES // len(signs)
    step = (logs.max(initial=least + 1e-3) - least) / (count - 1)
    sizes = np.outer(signs, np.exp(least + step * np.arange(count))).ravel()
    return (logs - least) / step + count * mirrored, sizes, step


@inner_kernel
def decode_frame(frames: Frames, entry: int) -> tuple[complex, complex, complex]:
    """The columns: the x axis, the y axis and the origin."""
    codes, skew = frames.codes, 0j
    if codes.shape[1] > SKEW_X:
        skew = _pair(frames, entry, SKEW_X) * (1 / LARGEST)
    size = frames.sizes[np.uint8(codes[entry, SIZE])] * (1 + frames.steps[1] * _remainder(frames, entry, SIZE))
    turn = _TURNS[np.uint8(codes[entry, TURN])] * complex(1, 2 * np.pi / CODES * _remainder(frames, entry, TURN))
    return abs(size) * turn * (1 + skew), size * 1j * turn * (1 - skew), _pair(frames, entry, X) * frames.steps[0]


@inner_kernel
def _pair(frames: Frames, entry: int, first: int) -> complex:
    rough = complex(frames.codes[entry, first], frames.codes[entry, first + 1])
    return rough + complex(_remainder(frames, entry, first), _remainder(frames, entry, first + 1))


@inner_kernel
def _remainder(frames: Frames, entry: int, column: int) -> float:
    return frames.remainders[entry, column] / (2 * LARGEST) if len(frames.remainders) else 0.0
