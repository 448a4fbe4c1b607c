"""Point-to-line ICP: fit a pose, `scene_from_unit`, to the edges along an outline, and choose its simplest kind."""

from typing import NamedTuple

import numpy as np

from recognition.compiled.kernels import inner_kernel, kernel
from recognition.geometry.poses import apply, compose, invert, measure_pose, move_pose, pose_jacobian, solve
from recognition.geometry.transforms import AFFINE, HOMOGRAPHY, SIMILARITY, PoseKind
from recognition.tracing.edges import NX, NY, STRENGTH, Edges, X, Y
from recognition.verification.correspondences import (
    COLUMNS,
    EDGE,
    EITHER,
    RESIDUAL,
    SEARCH_RADIUS,
    Correspondences,
    polarity_at,
    project_and_correspond,
)

LEAST_COSINE = 0.88
FINEST_SIGMA = 0.1  # pixels: even a perfect edge is placed no better
# A simpler pose is kept unless the freer one fits this much more of the outline closely.
SIMPLER_SHARE = 0.96
CLOSER = 1.02  # a fit that is closer than another by less than this factor could be so by chance
CHOOSING_SAMPLES = 240
OTHER_POLARITY_WORTH, OUTSET_COST = 0.75, 0.06  # of an inlier, and the share of them all for each pixel of edge bias
CLOSE_FIT, EXACT_FIT = 0.2, 0.08  # pixels of residual sigma
LEAST_SHARE, LEAST_MINORITY = 0.55, 0.12  # paired, and of those with the rarer polarity, for that to be worth a try
SMALLEST_RADIUS = 17.0  # pixels. Any smaller, and a round hole passes for a nearly round part
# A view 55 degrees off the normal shortens by 1.74 in the middle of the picture, and by more towards its far side.
MOST_ANISOTROPY, MOST_PERSPECTIVE = 2.7, 0.5
WIDEST_LENS = 2.5  # the most that depth changes across the whole picture, as a share of the distance
# An edge of this strength is placed half as surely as a strong one.
HALF_WEIGHT_STRENGTH = 5.0
# Kerf and exposure move all edges outward alike. This much doubt of it keeps a disc's size from trading against it.
BIAS_DAMPING = 0.02
BIAS = 8  # its place among the unknowns, after those of a homography
_LANES = 32  # sums over a multiple of this many numbers run wholly in vector registers


class Fit(NamedTuple):
    """How an outline lies on its edges. Lengths are in pixels."""

    dof: int  # the pose's degrees of freedom in the picture. A similarity on a slanted table has eight
    bias: float  # the edge bias: how far all edges lie outside the outline, by kerf or exposure
    sigma: float  # the standard deviation of the residuals about that
    spacing: float  # of the outline's samples
    polarity: int  # of the edges that it prefers

    @property
    def kind(self) -> PoseKind:
        return PoseKind(self.dof)


@kernel
def widest_tolerance(radius: float) -> float:
    """How far a real part's edge may lie from its drawing, in pixels: thickness, burrs and the lens grow with size."""
    return min(max(0.02 * radius, 1.8), 6.0)


@kernel
def robust_sigma(pairs: Correspondences, bias: float) -> float:
    """The standard deviation of the residuals about the edge bias, from their median absolute deviation."""
    counts, total = np.zeros(65, np.int32), 0
    for row in range(len(pairs)):
        if pairs[row, EDGE] >= 0:
            counts[min(int(32 * np.sqrt(abs(pairs[row, RESIDUAL] - bias))), 64)] += 1
            total += 1
    below = 0
    for level in range(65):
        if 2 * (below + counts[level]) > total:
            return 1.48 * ((level + (total / 2 - below) / counts[level]) / 32) ** 2
        below += counts[level]
    return 6.0


@kernel
def icp(samples: np.ndarray, pose: np.ndarray, edges: Edges, start: Fit, rounds: int, pairs: Correspondences) -> Fit:
    """Refine `pose` in place, with the degrees of freedom of `start`. An infinite sigma means the widest search."""
    dof, bias, sigma, spacing, polarity = start
    scratch, widest = make_scratch(len(pairs)), widest_tolerance(measure_pose(pose).radius)
    for attempt in range(rounds):
        search_radius = abs(bias) + min(1.5 + 4 * sigma, widest + 0.5 * (attempt == 0))
        project_and_correspond(samples, pose, edges, search_radius, LEAST_COSINE, polarity, pairs)
        before, sigma = sigma, robust_sigma(pairs, bias)
        if attempt >= 2 and sigma > 0.95 * before:
            break
        former = pose.copy()
        bias = gauss_newton_step(pose, samples, pairs, dof, max(1.5 * sigma, FINEST_SIGMA), bias, 2e-4, scratch)
        bias = min(max(bias, -widest), widest)
        if not is_plausible(pose, max(edges.edge_at.shape)):
            for row in range(3):
                pose[row, 0], pose[row, 1], pose[row, 2] = former[row, 0], former[row, 1], former[row, 2]
            return Fit(dof, 0.0, sigma, spacing, polarity)
    return Fit(dof, bias, sigma, spacing, polarity)


@kernel
def closeness(pairs: Correspondences, bias: float, sigma: float) -> float:
    """A soft count of the inliers, in which a residual of `sigma` counts half."""
    total = 0.0
    for row in range(len(pairs)):
        if pairs[row, EDGE] >= 0:
            total += sigma**2 / (sigma**2 + (pairs[row, RESIDUAL] - bias) ** 2)
    return total


@kernel
def rim_likeness(pairs: Correspondences, bias: float, sigma: float, table: np.ndarray) -> float:
    """As `closeness`, but a rim tends to keep one polarity, and of two edges that run side by side it is the inner."""
    lighter = darker = 0.0
    for row in range(len(pairs)):
        if pairs[row, EDGE] >= 0:
            close, outside = sigma**2 / (sigma**2 + (pairs[row, RESIDUAL] - bias) ** 2), polarity_at(pairs, row, table)
            lighter, darker = lighter + close * (outside > 0), darker + close * (outside < 0)
    return (max(lighter, darker) + OTHER_POLARITY_WORTH * min(lighter, darker)) * (1 - OUTSET_COST * max(bias, 0.0))


@kernel
def refine(
    samples: np.ndarray, spacing: float, start: np.ndarray, plane: np.ndarray, edges: Edges
) -> tuple[np.ndarray, Fit]:
    """The simplest pose that fits the edges about as well as a homography does.

    Its kind is chosen on a few of the samples: a similarity, a similarity on the table's `plane`, affine, or free.
    """
    some = samples[:: 1 + len(samples) // CHOOSING_SAMPLES].copy()
    free, fit, free_pairs = _fit_freely(some, spacing, start, edges)
    scale, pairs, chosen = max(2 * fit.sigma, 0.3), np.empty_like(free_pairs), (free, fit, HOMOGRAPHY)
    enough, frontal = SIMPLER_SHARE * closeness(free_pairs, fit.bias, scale), np.eye(3)
    slanted = plane[2, 2] != 0 and (plane[2, 0] != 0 or plane[0, 0] != 1)
    for unknowns, dof in ((SIMILARITY, SIMILARITY), (SIMILARITY, HOMOGRAPHY), (AFFINE, AFFINE)):
        if dof == HOMOGRAPHY and not slanted:
            continue
        pose, distance = simpler_pose(free, some, free_pairs, unknowns, plane if dof == HOMOGRAPHY else frontal)
        # With hardly any pairs, the nearest pose shrinks to a point.
        radius = measure_pose(free).radius
        if distance < 1 + 3 * scale + 0.01 * radius and measure_pose(pose).radius > radius / 2:
            fit = icp(some, pose, edges, Fit(unknowns, 0.0, np.inf, spacing, fit.polarity), 5, pairs)
            if closeness(pairs, fit.bias, scale) >= enough:
                chosen = pose, fit, dof
                break
    pose, fit, dof = chosen
    if len(some) < len(samples):
        fit = icp(samples, pose, edges, fit, 1, np.empty((len(samples), COLUMNS), np.float32))
    return pose, Fit(dof, fit.bias, fit.sigma, spacing, fit.polarity)


@kernel
def _fit_freely(
    samples: np.ndarray, spacing: float, start: np.ndarray, edges: Edges
) -> tuple[np.ndarray, Fit, Correspondences]:
    """A homography, on any edges or on those of one polarity, whichever fits most closely.

    A kerf, a chamfer or a contact shadow is a line with an edge of each polarity, and ICP may rest on some of both.
    """
    pose, pairs = start.copy(), np.empty((len(samples), COLUMNS), np.float32)
    fit = icp(samples, pose, edges, Fit(HOMOGRAPHY, 0.0, np.inf, spacing, EITHER), 8, pairs)
    lighter = paired = 0
    for row in range(len(pairs)):
        if pairs[row, EDGE] >= 0:
            lighter, paired = lighter + (polarity_at(pairs, row, edges.table) > 0), paired + 1
    settled = fit.sigma < CLOSE_FIT and min(lighter, paired - lighter) < LEAST_MINORITY * paired and fit.bias < 0.5
    if settled or paired < LEAST_SHARE * len(pairs):
        return pose, fit, pairs
    first, scale = pose.copy(), max(fit.sigma, 0.5)
    fits, best = [(pose, fit, pairs)], 0
    merits = [CLOSER * rim_likeness(pairs, fit.bias, scale, edges.table)]
    for polarity in range(-1, 2, 2):
        if (lighter if polarity > 0 else paired - lighter) >= LEAST_MINORITY * paired or fit.bias > 0.5:
            other_pose, other_pairs = first.copy(), np.empty_like(pairs)
            other = icp(samples, other_pose, edges, Fit(HOMOGRAPHY, 0.0, np.inf, spacing, polarity), 6, other_pairs)
            fits.append((other_pose, other, other_pairs))
            merits.append(rim_likeness(other_pairs, other.bias, scale, edges.table))
            best = len(fits) - 1 if merits[-1] > merits[best] else best
    return fits[best]


@kernel
def is_plausible(pose: np.ndarray, longest_side: int) -> bool:
    """Whether a camera could see a part so, in an image of this size."""
    radius, anisotropy, perspective, _ = measure_pose(pose)
    in_range = SMALLEST_RADIUS <= radius <= longest_side and anisotropy <= MOST_ANISOTROPY
    return in_range and perspective <= min(0.04 + WIDEST_LENS * radius / longest_side, MOST_PERSPECTIVE)


@kernel
def make_scratch(pairs: int) -> tuple[np.ndarray, np.ndarray]:
    """What `gauss_newton_step` works in, for up to this many pairs."""
    return np.empty((BIAS + 2, pairs + _LANES), np.float32), np.empty((BIAS + 1, BIAS + 2))


@inner_kernel
def gauss_newton_step(
    pose: np.ndarray,
    samples: np.ndarray,
    pairs: Correspondences,
    dof: int,
    sigma: float,
    bias: float,
    damping: float,
    scratch: tuple[np.ndarray, np.ndarray],
) -> float:
    """Move `pose` one Gauss-Newton step on the point-to-line residuals, in place, and return the new edge bias.

    The step is taken in the part's own plane, so four degrees of freedom keep it on a slanted table.
    Weights are Cauchy's: a residual of `sigma` beyond the bias counts half. With `sigma` 0, each point's own search
    radius sets that scale, and no bias is fitted. `damping` holds back the unknowns beyond a similarity.
    """
    jacobian, system = scratch
    radius, unknowns, count = measure_pose(pose).radius, dof + (sigma > 0), len(pairs)
    total = _fill_jacobian(pose, samples, pairs, np.float32(radius), np.float32(sigma), np.float32(bias), jacobian)
    padded = -(-count // _LANES) * _LANES
    for row in range(count):
        jacobian[dof, row] = jacobian[BIAS, row]
        jacobian[unknowns, row] = jacobian[BIAS + 1, row]
    for i in range(unknowns + 1):
        for row in range(count, padded):
            jacobian[i, row] = 0
    for i in range(unknowns):
        for j in range(i, unknowns + 1):
            product = np.float32(0)
            for row in range(padded):
                product += jacobian[i, row] * jacobian[j, row]
            system[i, j] = product
        system[i, i] += total * (1e-4 if i < SIMILARITY else damping if i < dof else BIAS_DAMPING)
    solve(system, unknowns)
    bias = system[dof, -1] if sigma > 0 else 0.0
    for i in range(dof, BIAS):
        system[i, -1] = 0
    move_pose(pose, system[:, -1], 1 / radius)
    return bias


@kernel
def _fill_jacobian(
    pose: np.ndarray,
    samples: np.ndarray,
    pairs: Correspondences,
    radius: np.float32,
    sigma: np.float32,
    bias: np.float32,
    jacobian: np.ndarray,
) -> float:
    """The weighted Jacobian, a row for each unknown, and then the weighted residuals. Returns the weights' sum."""
    a, b, d, e = np.float32(pose[0, 0]), np.float32(pose[0, 1]), np.float32(pose[1, 0]), np.float32(pose[1, 1])
    g, h, i, total = np.float32(pose[2, 0]), np.float32(pose[2, 1]), np.float32(pose[2, 2]), np.float32(1e-12)
    of_radius = np.float32(0 if sigma > 0 else 0.5)
    for row in range(len(pairs)):
        nx, ny, distance, strength = pairs[row, NX], pairs[row, NY], pairs[row, RESIDUAL], pairs[row, STRENGTH]
        u, v = samples[row, X], samples[row, Y]
        scale, off = sigma + of_radius * pairs[row, SEARCH_RADIUS], distance - bias
        square = strength * strength
        weight = square / ((square + np.float32(HALF_WEIGHT_STRENGTH**2)) * (scale * scale + off * off))
        root, offset = np.sqrt(weight), nx * pairs[row, X] + ny * pairs[row, Y]
        unit = root / (radius * (g * u + h * v + i))
        mx, my = (a * nx + d * ny - g * offset) * unit, (b * nx + e * ny - h * offset) * unit
        rates = pose_jacobian(u, v, mx, my)
        jacobian[0, row], jacobian[1, row], jacobian[2, row], jacobian[3, row] = rates[:4]
        jacobian[4, row], jacobian[5, row], jacobian[6, row], jacobian[7, row] = rates[4:]
        jacobian[BIAS, row], jacobian[BIAS + 1, row] = root, root * distance
        total += weight
    return float(total)


@kernel
def simpler_pose(
    pose: np.ndarray, samples: np.ndarray, pairs: Correspondences, dof: int, plane: np.ndarray
) -> tuple[np.ndarray, float]:
    """The similarity or affine pose on a plane that is nearest to `pose` where it has edges, and about how near."""
    count, source, target, plane_from_scene = 1e-9, 0j, 0j, invert(plane)
    for row in range(len(pairs)):
        if pairs[row, EDGE] >= 0:
            count += 1
            source += complex(samples[row, X], samples[row, Y])
            target += apply(plane_from_scene, pairs[row, X], pairs[row, Y])
    source, target = source * (1 / count), target * (1 / count)
    square, variance, direct, mirrored, extent = 0j, 1e-9, 0j, 0j, 0.0
    for row in range(len(pairs)):
        if pairs[row, EDGE] >= 0:
            z = complex(samples[row, X], samples[row, Y]) - source
            image = apply(plane_from_scene, pairs[row, X], pairs[row, Y]) - target
            square, variance = square + z * z, variance + z.real**2 + z.imag**2
            direct, mirrored = direct + image * z.conjugate(), mirrored + image * z
            extent += image.real**2 + image.imag**2
    if dof == SIMILARITY:
        a, b = (direct * (1 / variance), 0j) if measure_pose(pose).chirality > 0 else (0j, mirrored * (1 / variance))
    else:
        inverse = 1 / (variance**2 - square.real**2 - square.imag**2 + 1e-18)
        a = (direct * variance - mirrored * square.conjugate()) * inverse
        b = (mirrored * variance - direct * square) * inverse
    shift, simple = target - a * source - b * source.conjugate(), np.zeros((3, 3))
    for column, value in enumerate((a + b, 1j * (a - b), shift)):
        simple[0, column], simple[1, column] = value.real, value.imag
    simple[2, 2] = 1
    left = extent - (a * direct.conjugate() + b * mirrored.conjugate()).real
    return compose(plane, simple), np.sqrt(max(left, 0) / count)
