"""Poses, `scene_from_unit`: what they do to a part, and the Gauss-Newton step that brings one closer to its edges."""

import numpy as np

from recognition.compiling import inner_kernel, kernel
from recognition.tracing.edges import NX, NY, STRENGTH, X, Y
from recognition.verification.matrices import apply, compose, invert
from recognition.verification.pairing import DISTANCE, EDGE, REACH

SMALLEST_RADIUS = 17.0  # pixels. Any smaller, and a round hole passes for a nearly round part
# A view 55 degrees off the normal shortens by 1.74 in the middle of the picture, and by more towards its far side.
MOST_SQUASH, MOST_PERSPECTIVE = 2.7, 0.5
WIDEST_LENS = 2.5  # the most that depth changes across the whole picture, as a share of the distance
# An edge of this strength is placed half as surely as a strong one.
HALF_WEIGHT_STRENGTH = 5.0
# Kerf and exposure move all edges outward alike. This much doubt of it keeps a disc's size from trading against it.
SWELL_DAMPING = 0.02
SWELL = 8  # its place among the unknowns, after those of a homography
_LANES = 32  # sums over a multiple of this many numbers run wholly in vector registers


@kernel
def local_map(pose: np.ndarray) -> tuple[complex, complex]:
    """Near the part's centre a pose is z -> a * z + b * conj(z). It mirrors where |b| > |a|."""
    depth = pose[2, 2]
    centre = complex(pose[0, 2], pose[1, 2]) * (1 / depth)
    right = (complex(pose[0, 0], pose[1, 0]) - centre * pose[2, 0]) * (0.5 / depth)
    down = (complex(pose[0, 1], pose[1, 1]) - centre * pose[2, 1]) * (0.5 / depth)
    return right - 1j * down, right + 1j * down


@kernel
def measure_pose(pose: np.ndarray) -> tuple[float, float, float, int]:
    """The part's radius in pixels, the ratio of its longest to its shortest scale, its perspective, and its hand."""
    direct, mirrored = local_map(pose)
    a, b = np.sqrt(direct.real**2 + direct.imag**2), np.sqrt(mirrored.real**2 + mirrored.imag**2)
    perspective = np.sqrt(pose[2, 0] ** 2 + pose[2, 1] ** 2) / abs(pose[2, 2])
    return np.sqrt(abs(a * a - b * b)), (a + b) / (abs(a - b) + 1e-12), perspective, 1 if a > b else -1


@kernel
def is_plausible(pose: np.ndarray, longest_side: int) -> bool:
    """Whether a camera could see a part so, in an image of this size."""
    radius, squash, perspective, _ = measure_pose(pose)
    in_range = SMALLEST_RADIUS <= radius <= longest_side and squash <= MOST_SQUASH
    return in_range and perspective <= min(0.04 + WIDEST_LENS * radius / longest_side, MOST_PERSPECTIVE)


@kernel
def make_room(pairs: int) -> tuple[np.ndarray, np.ndarray]:
    """What `improve` works in, for up to this many pairs."""
    return np.empty((SWELL + 2, pairs + _LANES), np.float32), np.empty((SWELL + 1, SWELL + 2))


@inner_kernel
def improve(
    pose: np.ndarray,
    samples: np.ndarray,
    pairs: np.ndarray,
    freedom: int,
    spread: float,
    swell: float,
    damping: float,
    room: tuple[np.ndarray, np.ndarray],
) -> float:
    """Move `pose` one step, in place, and return the new swell.

    The step is taken in the part's own plane, so four degrees of freedom keep it on a slanted table.
    A pair at `spread` from the swollen outline counts half. With `spread` 0, each pair's own reach sets that and
    there is no swell. `damping` holds back the unknowns beyond a similarity.
    """
    terms, system = room
    radius, unknowns, count = measure_pose(pose)[0], freedom + (spread > 0), len(pairs)
    total = _fill_terms(pose, samples, pairs, np.float32(radius), np.float32(spread), np.float32(swell), terms)
    padded = -(-count // _LANES) * _LANES
    for row in range(count):
        terms[freedom, row] = terms[SWELL, row]
        terms[unknowns, row] = terms[SWELL + 1, row]
    for i in range(unknowns + 1):
        for row in range(count, padded):
            terms[i, row] = 0
    for i in range(unknowns):
        for j in range(i, unknowns + 1):
            product = np.float32(0)
            for row in range(padded):
                product += terms[i, row] * terms[j, row]
            system[i, j] = product
        system[i, i] += total * (1e-4 if i < 4 else damping if i < freedom else SWELL_DAMPING)
    solve(system, unknowns)
    swell = system[freedom, -1] if spread > 0 else 0.0
    for i in range(freedom, SWELL):
        system[i, -1] = 0
    _move(pose, system[:, -1], 1 / radius)
    return swell


@kernel
def _fill_terms(
    pose: np.ndarray,
    samples: np.ndarray,
    pairs: np.ndarray,
    radius: np.float32,
    spread: np.float32,
    swell: np.float32,
    terms: np.ndarray,
) -> float:
    """For each pair, weighted: how each unknown moves it along its normal, then its distance. Sums the weights."""
    a, b, d, e = np.float32(pose[0, 0]), np.float32(pose[0, 1]), np.float32(pose[1, 0]), np.float32(pose[1, 1])
    g, h, i, total = np.float32(pose[2, 0]), np.float32(pose[2, 1]), np.float32(pose[2, 2]), np.float32(1e-12)
    of_reach = np.float32(0 if spread > 0 else 0.5)
    for row in range(len(pairs)):
        nx, ny, distance, strength = pairs[row, NX], pairs[row, NY], pairs[row, DISTANCE], pairs[row, STRENGTH]
        u, v, scale, off = samples[row, X], samples[row, Y], spread + of_reach * pairs[row, REACH], distance - swell
        square = strength * strength
        weight = square / ((square + np.float32(HALF_WEIGHT_STRENGTH**2)) * (scale * scale + off * off))
        root, reach = np.sqrt(weight), nx * pairs[row, X] + ny * pairs[row, Y]
        unit = root / (radius * (g * u + h * v + i))
        mx, my = (a * nx + d * ny - g * reach) * unit, (b * nx + e * ny - h * reach) * unit
        outward = mx * u + my * v
        terms[0, row], terms[1, row], terms[2, row], terms[3, row] = mx, my, outward, my * u - mx * v
        terms[4, row], terms[5, row] = mx * u - my * v, mx * v + my * u
        terms[6, row], terms[7, row] = -u * outward, -v * outward
        terms[SWELL, row], terms[SWELL + 1, row] = root, root * distance
        total += weight
    return float(total)


@kernel
def solve(system: np.ndarray, unknowns: int) -> None:
    """Solve a positive definite system, given as its upper triangle and right-hand side, into the last column."""
    for pivot in range(unknowns):
        for row in range(pivot + 1, unknowns):
            factor = system[pivot, row] / system[pivot, pivot]
            for column in range(row, unknowns + 1):
                system[row, column] -= factor * system[pivot, column]
    for row in range(unknowns - 1, -1, -1):
        rest = system[row, unknowns]
        for column in range(row + 1, unknowns):
            rest -= system[row, column] * system[column, -1]
        system[row, -1] = rest / system[row, row]


@kernel
def _move(pose: np.ndarray, step: np.ndarray, unit: float) -> None:
    """Precede the pose by a small homography. The step is in pixels at the part's radius, of which `unit` is one."""
    for row in range(3):
        u, v, w = unit * pose[row, 0], unit * pose[row, 1], unit * pose[row, 2]
        pose[row, 0] += u * (step[2] + step[4]) + v * (step[5] + step[3]) + w * step[6]
        pose[row, 1] += u * (step[5] - step[3]) + v * (step[2] - step[4]) + w * step[7]
        pose[row, 2] += u * step[0] + v * step[1]


@kernel
def simplified(
    pose: np.ndarray, samples: np.ndarray, pairs: np.ndarray, freedom: int, plane: np.ndarray
) -> tuple[np.ndarray, float]:
    """The similarity or affine pose on a plane that is nearest to `pose` where it has edges, and about how near."""
    count, source, target, plane_from_scene = 1e-9, 0j, 0j, invert(plane)
    for row in range(len(pairs)):
        if pairs[row, EDGE] >= 0:
            count += 1
            source += complex(samples[row, 0], samples[row, 1])
            target += apply(plane_from_scene, pairs[row, X], pairs[row, Y])
    source, target = source * (1 / count), target * (1 / count)
    square, spread, direct, mirrored, extent = 0j, 1e-9, 0j, 0j, 0.0
    for row in range(len(pairs)):
        if pairs[row, EDGE] >= 0:
            z, image = (
                complex(samples[row, 0], samples[row, 1]) - source,
                apply(plane_from_scene, pairs[row, X], pairs[row, Y]) - target,
            )
            square, spread = square + z * z, spread + z.real**2 + z.imag**2
            direct, mirrored = direct + image * z.conjugate(), mirrored + image * z
            extent += image.real**2 + image.imag**2
    if freedom == 4:
        a, b = (direct * (1 / spread), 0j) if measure_pose(pose)[3] > 0 else (0j, mirrored * (1 / spread))
    else:
        inverse = 1 / (spread**2 - square.real**2 - square.imag**2 + 1e-18)
        a, b = (
            (direct * spread - mirrored * square.conjugate()) * inverse,
            (mirrored * spread - direct * square) * inverse,
        )
    shift, simple = target - a * source - b * source.conjugate(), np.zeros((3, 3))
    for column, value in enumerate((a + b, 1j * (a - b), shift)):
        simple[0, column], simple[1, column] = value.real, value.imag
    simple[2, 2] = 1
    left = extent - (a * direct.conjugate() + b * mirrored.conjugate()).real
    return compose(plane, simple), np.sqrt(max(left, 0) / count)
