"""Moving a rough ring onto the edge that it follows."""

import cv2
import numpy as np
import shapely

from recognition.compiled.kernels import kernel
from recognition.geometry.rings import blur_ring, polyline_length, resample, simplify_ring, smooth_ring

_STEP = 0.5  # pixels between the places tried along each normal
_SWERVE = 0.12  # the cost of a step sideways, where an edge of the usual strength gains 1
_STRAY = 0.3  # the cost of lying at the limit of the reach
_SOFT = 0.9  # how much of a broad slope is discounted
_CLEAR = 0.7  # an edge with this share of the ring's median slope is trusted
_ROUND = 0.6  # with this share of it on an ellipse, a hole may be a bore
_SLANT = 0.7  # the least ratio of that ellipse's axes
_RIM = 0.4  # of the ring's median slope: the least that the rim must have where the ring left it
_TOLERANCE = 0.06  # pixels


def snap_ring(ring: np.ndarray, colours: np.ndarray, reach: float) -> tuple[np.ndarray, float]:
    """The ring on the steepest smooth edge within `reach` pixels in a float32 image, and its ragged share."""
    points, slopes = _snap(ring, colours, reach)
    # Where the edge is faint the ring wanders. Draw it taut between the clear stretches, and look again.
    for _ in range(2):
        trust = (slopes / (_CLEAR * np.median(slopes) + 1e-6)).clip(0.1, 1)[:, None] ** 3
        if trust.min() > 0.7:
            break
        sigma = min(2.5 * reach, len(points) / 24)
        taut = blur_ring(points * trust, sigma) / blur_ring(trust, sigma)
        points, slopes = _snap(trust * points + (1 - trust) * taut, colours, 1.5 * reach)
    wiggles = np.hypot(*(smooth_ring(points, 1.5 * reach, leash=reach) - points).T)
    ragged = float(np.mean(wiggles > reach / 4))
    return simplify_ring(smooth_ring(points, min(2.0, len(points) / 16), leash=0.7), _TOLERANCE), ragged


def rounded(hole: np.ndarray, colours: np.ndarray, reach: float) -> np.ndarray:
    """The rim of a bore, where the ring has strayed from it to the edge of a shadow or a chamfer. Else the ring."""
    points, slopes = _snap(hole, colours, reach / 2)
    ellipse = _ellipse_through_most(points, reach / 2)
    if ellipse is None:
        return hole
    rim, rim_slopes = _snap(ellipse, colours, reach / 2)
    is_new = ~shapely.dwithin(shapely.LinearRing(points), shapely.points(rim), reach / 2)
    # Across the mouth of a keyway there is no edge.
    if is_new.sum() < 3 or np.quantile(rim_slopes[is_new], 0.25) < _RIM * np.median(slopes):
        return hole
    return rim


def _ellipse_through_most(points: np.ndarray, tolerance: float) -> np.ndarray | None:
    """Points of the ellipse that most of a ring lies on, if there is one. Each trial leaves out a third of the ring."""
    best, most = None, _ROUND * len(points)
    turn = np.linspace(0, 2 * np.pi, len(points), endpoint=False)
    for start in range(0, len(points), max(1, len(points) // 12)):
        kept = np.roll(points, -start, axis=0)[len(points) // 3 :]
        centre, sides, degrees = cv2.fitEllipseDirect(kept.astype(np.float32))
        if not min(sides) > max(_SLANT * max(sides), 4 * tolerance):
            continue
        cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        from_circle = np.array(sides)[:, None] / 2 * [[cos, sin], [-sin, cos]]
        radii = np.hypot(*((points - centre) @ np.linalg.inv(from_circle)).T)
        if (on_it := int(np.sum(np.abs(radii - 1) * max(sides) / 2 < tolerance))) > most:
            best, most = np.c_[np.cos(turn), np.sin(turn)] @ from_circle + centre, on_it
    return best if most < len(points) else None


def _snap(ring: np.ndarray, colours: np.ndarray, reach: float) -> tuple[np.ndarray, np.ndarray]:
    """Points about a pixel apart on the edge, and its slope at each."""
    count = max(12, round(polyline_length(ring, True)))
    points = smooth_ring(resample(ring, True, count), min(reach, count / 16), leash=reach / 2)
    tangents = np.roll(points, -2, axis=0) - np.roll(points, 2, axis=0)
    normals = tangents[:, ::-1] * (1, -1) / np.maximum(np.hypot(*tangents.T), 1e-9)[:, None]

    steps = int(min(reach, count / 10) / _STEP) + 1
    offsets = np.arange(-steps - 1, steps + 2) * _STEP
    samples = (points[:, None] + offsets[:, None] * normals[:, None]).astype(np.float32)
    # OpenCV remaps at most 32,767 rows at a time.
    pieces = np.array_split(samples, count // 30_000 + 1)
    profiles = np.concatenate(
        [
            cv2.remap(colours, piece[..., 0], piece[..., 1], cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
            for piece in pieces
        ]
    )
    rises = profiles[:, 2:] - profiles[:, :-2]
    slopes = _lengths(rises)
    # Averaging along the ring quietens the ground's grain, and a shadow's slope is broad across it.
    lasting = cv2.GaussianBlur(rises, (1, 0), 0, sigmaY=reach / 2)
    crisp = _lengths(
        lasting - _SOFT * cv2.GaussianBlur(lasting, (0, 1), reach / _STEP, borderType=cv2.BORDER_REPLICATE)
    )
    crisp = np.minimum(crisp, _lengths(lasting))
    peaks = crisp.max(1, keepdims=True)
    gains = crisp / (0.5 * peaks + 0.5 * np.median(peaks) + 1e-6) - _STRAY * np.linspace(-1, 1, 2 * steps + 1) ** 2
    # The path runs on past its start, so that its two ends agree.
    lead = min(count, 40)
    path = _best_path(np.concatenate([gains[-lead:], gains, gains[:lead]]).astype(float))[lead:-lead]

    rows = np.arange(count)
    for _ in range(2):  # up to the crest
        path = path.clip(1, 2 * steps - 1)
        path += slopes[rows[:, None], path[:, None] + [-1, 0, 1]].argmax(1) - 1
    path = path.clip(1, 2 * steps - 1)
    before, here, after = (slopes[rows, path + side] for side in (-1, 0, 1))
    crest = ((after - before) / np.maximum(2 * (2 * here - before - after), 1e-6)).clip(-0.5, 0.5)
    # Where the part runs out of the picture there is no edge to move to.
    at_frame = ((points < 0.5) | (points > np.array(colours.shape[1::-1]) - 1.5)).any(1)
    moves = np.where(at_frame, 0, (path + crest - steps) * _STEP)
    return points + moves[:, None] * normals, np.where(at_frame, peaks.max(), crisp[rows, path])


def _lengths(colours: np.ndarray) -> np.ndarray:
    return np.linalg.norm(np.atleast_3d(colours), axis=2)


@kernel
def _best_path(gains: np.ndarray) -> np.ndarray:
    """A column for each row, at most one from the last row's, with the greatest total."""
    count, width = gains.shape
    totals, came_from = gains.copy(), np.zeros((count, width), np.int64)
    for row in range(1, count):
        for column in range(width):
            best = -np.inf
            for previous in range(max(column - 1, 0), min(column + 2, width)):
                total = totals[row - 1, previous] - _SWERVE * abs(previous - column)
                if total > best:
                    best, came_from[row, column] = total, previous
            totals[row, column] += best
    path = np.empty(count, np.int64)
    path[-1] = np.argmax(totals[-1])
    for row in range(count - 1, 0, -1):
        path[row - 1] = came_from[row, path[row]]
    return path
