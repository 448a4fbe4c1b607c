"""The entries' frames in four bytes each, or six if they are slanted.

A frame takes z, or its conjugate if mirrored, to `origin + size * turn * (z + skew * conj(z))`. Rounding these puts a
pose off by about 1 % of the distance from its anchor, of the 4.5 % that the cascade's first stage searches.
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
    sizes: np.ndarray  # for each code, and negative if mirrored
    step: np.ndarray  # (1,): of the origins


def encode_frames(matrices: np.ndarray) -> Frames:
    """From (n, 2, 3), with origins about zero."""
    x_axis, y_axis, origin = (matrices[:, 0] + np.complex64(1j) * matrices[:, 1]).T
    direct, reflected = (x_axis - 1j * y_axis) / 2, (x_axis + 1j * y_axis) / 2
    mirrored = np.abs(reflected) > np.abs(direct)
    axis = np.where(mirrored, reflected, direct)
    skew = np.rint(LARGEST * (x_axis / axis - 1))
    size_codes, sizes = _size_codes(np.log(np.abs(axis).clip(*SIZE_LIMITS)), mirrored)
    step = float(np.abs(matrices[:, :, 2]).max(initial=0.5)) / LARGEST
    columns = [origin.real / step, origin.imag / step, np.angle(axis) * (CODES / (2 * np.pi)), size_codes]
    columns += [skew.real, skew.imag] if skew.any() else []
    codes = np.stack([np.rint(column).astype(np.int16).astype(np.int8) for column in columns], axis=1)
    return Frames(codes, sizes.astype(np.float32), np.array([step]))


def _size_codes(logs: np.ndarray, mirrored: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The codes, and what each stands for. Mirrored frames, if there are any, take the upper half."""
    signs = [1, -1] if mirrored.any() else [1]
    least, count = logs.min(initial=0), CODES // len(signs)
    step = (logs.max(initial=least + 1e-3) - least) / (count - 1)
    return (logs - least) / step + count * mirrored, np.outer(signs, np.exp(least + step * np.arange(count))).ravel()


@inner_kernel
def decode_frame(frames: Frames, entry: int) -> tuple[complex, complex, complex]:
    """The columns: the x axis, the y axis and the origin."""
    codes, skew = frames.codes, 0j
    if codes.shape[1] > SKEW_X:
        skew = complex(codes[entry, SKEW_X], codes[entry, SKEW_Y]) * (1 / LARGEST)
    size, turn = frames.sizes[np.uint8(codes[entry, SIZE])], _TURNS[np.uint8(codes[entry, TURN])]
    origin = complex(codes[entry, X], codes[entry, Y]) * frames.step[0]
    return abs(size) * turn * (1 + skew), size * 1j * turn * (1 - skew), origin
