"""Align a template's field to a scene's: inverse compositional Gauss-Newton on their correlation, as in ECC.

The gain is fitted with the pose, and may as well be negative. Unlike ICP it needs no traced edges, which a soft or
tiny pattern hardly has, and it takes microseconds, so that thousands of poses can be tried.
"""

from typing import NamedTuple

import numpy as np

from recognition.compiled.kernels import inner_kernel, kernel
from recognition.geometry.transforms import PoseKind
from recognition.patterns.fields import IN_FRAME, Grid, field_at, read_field
from recognition.patterns.templates import Template, differences, flattened
from recognition.tracing.grey_pyramid import GreyPyramid, reduction_of

MOST_STEPS = 8
LONGEST_STEP = 1.2  # pixels of the template
EARLY_SHARE = 0.65  # a pose that is a pixel off still has this share of the correlation that it will reach
WORSE = 0.02  # a step that loses so much of the correlation has gone astray, and is taken back
LEAST_IN_FRAME = 0.6  # of the pattern's edges
SAME_POSE = 0.1  # of the size
_DAMPING = 1e-3  # holds the turn of a disc, and whatever else the picture leaves open


class Fits(NamedTuple):
    poses: np.ndarray  # (n, 3, 3), from unit coordinates to the scene's
    correlations: np.ndarray  # negative where the contrast is inverted
    in_frame: np.ndarray  # the share of the pattern's edges


class Aligner(NamedTuple):
    grid: Grid
    field: np.ndarray  # (2 n,) float32, as all that follow
    weights: np.ndarray  # (n,)
    solver: np.ndarray  # (1 + dof, 2 n): takes a scene's field to the gain, and to the gain times a step
    travel: np.ndarray  # (dof,): how many pixels the edges move for a step of 1

    @classmethod
    def of(cls, template: Template, kind: PoseKind = PoseKind.SIMILARITY) -> "Aligner":
        z, one = template.places.astype(np.complex64), np.ones(template.places.shape, np.complex64)
        motions = [one, 1j * one, z, 1j * z, z.conj(), 1j * z.conj(), z * z.real, z * z.imag][:kind]
        travel = template.size * np.sqrt([np.abs(motion.ravel()) ** 2 @ template.grid.emphasis for motion in motions])
        basis = np.array([flattened(each) for each in (template.field, *(_change(template, m) for m in motions))])
        weighted = basis * np.tile(template.weights.ravel(), 2).astype(np.float32)
        normal, stiffness = (weighted @ basis.T).astype(float), np.r_[0, travel**2]
        normal += np.diag(_DAMPING * stiffness * (normal[1, 1] + normal[2, 2]) / (stiffness[1:3].sum() + 1e-9) + 1e-6)
        solver = np.linalg.inv(normal).astype(np.float32) @ weighted
        return cls(template.grid, basis[0].copy(), template.weights.ravel().astype(np.float32), solver, travel)

    def align(self, pyramid: GreyPyramid, level: int, poses: np.ndarray, least: float, settled: float) -> Fits:
        """Each pose is refined until a step is under `settled` pixels. Those that reach `least` are returned, once."""
        # Numba takes ten times as long to see what is in a tuple as to take the arrays one by one.
        grey, reduction = pyramid.smooth(level), reduction_of(level)
        return Fits(*_align(grey, reduction, *self.grid, *self[1:], poses, float(least), float(settled)))

    def field_in(self, pyramid: GreyPyramid, level: int, pose: np.ndarray) -> np.ndarray:
        in_level = np.empty((3, 3))
        _to_level(pose, float(reduction_of(level)), in_level)
        return field_at(pyramid.smooth(level), *self.grid, in_level)


def _change(template: Template, motion: np.ndarray) -> np.ndarray:
    """The derivative of the field as the picture moves."""
    gradients, pixel = template.gradients, template.pixel
    moved = differences((gradients.real * motion.real / pixel.real + gradients.imag * motion.imag / pixel.imag) / 2)
    along = template.field.real * moved.real + template.field.imag * moved.imag
    return (moved - template.field * along) / np.hypot(np.abs(gradients), template.knee)


@kernel
def _align(
    grey: np.ndarray,
    reduction: float,
    width: int,
    places: np.ndarray,
    emphasis: np.ndarray,
    own: np.ndarray,
    weights: np.ndarray,
    solver: np.ndarray,
    travel: np.ndarray,
    seeds: np.ndarray,
    least: float,
    settled: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    aligner, pixels = Aligner(Grid(width, places, emphasis), own, weights, solver, travel), len(weights)
    scratch, quads, field = np.empty((4, pixels), np.float32), np.empty(pixels, np.uint32), np.zeros_like(own)
    buffers = scratch, quads, field, np.zeros(9), np.empty((3, 3)), np.eye(3)
    poses, correlations, shares = np.empty((len(seeds), 3, 3)), np.zeros(len(seeds)), np.empty(len(seeds))
    count = 0
    for row in range(len(seeds)):
        _copy(seeds[row], poses[count])
        correlation, share = _refine(grey, reduction, aligner, poses[count], least, settled, buffers)
        if abs(correlation) >= least:
            place = _first_like(poses, count)
            if place == count or abs(correlation) > abs(correlations[place]):
                _copy(poses[count], poses[place])
                correlations[place], shares[place], count = correlation, share, max(count, place + 1)
    return poses[:count], correlations[:count], shares[:count]


@inner_kernel
def _refine(
    grey: np.ndarray, reduction: float, aligner: Aligner, pose: np.ndarray, least: float, settled: float, buffers: tuple
) -> tuple[float, float]:
    """In place. Returns the correlation and the share in the frame. A pose that will not reach `least` is given up."""
    scratch, quads, field, step, in_level, last_pose = buffers
    count, correlation, share = len(quads), 0.0, 0.0
    for attempt in range(MOST_STEPS):
        _to_level(pose, reduction, in_level)
        whole, before = read_field(grey, aligner.grid, in_level, scratch, quads, field), abs(correlation)
        now, gain, shown = _correlate(aligner, field, scratch[IN_FRAME])
        if not (shown > LEAST_IN_FRAME and abs(now) > before - WORSE):
            _copy(last_pose, pose)
            break
        correlation, share, reached = now, shown, abs(now)
        if reached + 2 * max(reached - before, 0.0) < least or reached < EARLY_SHARE * least:
            break
        if not whole:  # what is out of the frame is taken to fit, so that it pulls nowhere
            for axis in range(2):
                seen, own = field[axis * count :], aligner.field[axis * count :]
                for at in range(count):
                    seen[at] += np.float32(gain) * own[at] * (np.float32(1) - scratch[IN_FRAME, at])
        length = _solve(aligner, field, step)
        if not length < np.inf or attempt == MOST_STEPS - 1:
            break
        _copy(pose, last_pose)
        _move(pose, step, min(LONGEST_STEP / (length + 1e-9), 1.0) / step[0])
        if length < settled:
            break
    return correlation, share


@inner_kernel
def _copy(pose: np.ndarray, into: np.ndarray) -> None:
    for line in range(3):
        for column in range(3):
            into[line, column] = pose[line, column]


@inner_kernel
def _first_like(poses: np.ndarray, row: int) -> int:
    """The first pose that has the shift, turn and size of this one, which may be itself."""
    near = SAME_POSE**2 * (poses[row, 0, 0] ** 2 + poses[row, 1, 0] ** 2)
    for other in range(row):
        squares = 0.0
        for line in range(2):
            for column in range(0, 3, 2):
                squares += (poses[row, line, column] - poses[other, line, column]) ** 2
        if squares < near:
            return other
    return row


@inner_kernel
def _to_level(pose: np.ndarray, reduction: float, in_level: np.ndarray) -> None:
    for column in range(3):
        in_level[2, column] = pose[2, column]
        for line in range(2):
            in_level[line, column] = (pose[line, column] + pose[2, column] / 2) / reduction - pose[2, column] / 2


@inner_kernel
def _correlate(aligner: Aligner, field: np.ndarray, in_frame: np.ndarray) -> tuple[float, float, float]:
    """Within the frame: the correlation, the gain, and the share of the template's edges."""
    weights, count = aligner.weights, len(in_frame)
    own_x, own_y, seen_x, seen_y = aligner.field[:count], aligner.field[count:], field[:count], field[count:]
    shared = seen = shown = own = np.float32(0)
    for at in range(count):
        shared += weights[at] * (own_x[at] * seen_x[at] + own_y[at] * seen_y[at])
        seen += weights[at] * (seen_x[at] * seen_x[at] + seen_y[at] * seen_y[at])
        energy = weights[at] * (own_x[at] * own_x[at] + own_y[at] * own_y[at])
        own, shown = own + energy, shown + energy * in_frame[at]
    return shared / np.sqrt(seen * shown + 1e-9), float(shared / (shown + 1e-9)), float(shown / (own + 1e-9))


@inner_kernel
def _solve(aligner: Aligner, field: np.ndarray, step: np.ndarray) -> float:
    """Returns how many pixels the step moves the edges."""
    squares = 0.0
    for unknown in range(len(aligner.solver)):
        total, row = np.float32(0), aligner.solver[unknown]
        for at in range(len(field)):
            total += row[at] * field[at]
        step[unknown] = total
        squares += (total * aligner.travel[unknown - 1]) ** 2 if unknown else 0.0
    return float(np.sqrt(squares) / abs(step[0]))


@inner_kernel
def _move(pose: np.ndarray, step: np.ndarray, share: float) -> None:
    """Let the step's inverse precede the pose. Its order is that of the motions in `Aligner.of`."""
    right, down, grow, turn = step[1] * share, step[2] * share, step[3] * share, step[4] * share
    stretch, shear, tilt_x, tilt_y = step[5] * share, step[6] * share, step[7] * share, step[8] * share
    for line in range(3):
        a, b, c = pose[line, 0], pose[line, 1], pose[line, 2]
        pose[line, 0] = a * (1 - grow - stretch) - b * (turn + shear) + c * tilt_x
        pose[line, 1] = a * (turn - shear) + b * (1 - grow + stretch) + c * tilt_y
        pose[line, 2] = c - a * right - b * down
