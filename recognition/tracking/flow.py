"""Optical flow from one frame to the next: how the ground has moved, and how each piece has."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from recognition.geometry.transforms import project, similarity

LONGEST_SIDE = 440  # of the copy in which points are followed. All other lengths here are in its pixels
MOST_CORNERS, CORNER_SPACING, FAINTEST_CORNER = 60, 16, 0.03
WINDOW, LEVELS = (9, 9), 3
LEAST_TEXTURE = 2e-4  # the smaller eigenvalue of a window's structure tensor, as OpenCV scales it. Noise has less
MOST_DIFFERENCE = 14  # grey levels between a window and its match
TOLERANCE, LOOSELY = 0.5, 1.0  # of a point that moves with the others: of its piece, and of all pieces
TRIES = 60  # of RANSAC
STILL = 0.06  # a smaller motion is noise, and would add up to a drift
FEWEST_GROUND_POINTS, FEWEST_PIECE_POINTS = 8, 3
GROUND_SHARE, LEAST_SPREAD = 0.35, 0.25  # of the points that move as one, and of the frame that they span
RIGID_SHARE = 0.55  # of a piece's points. With fewer in step, something else is passing over it
MOST_ZOOM = 1.15  # from one frame to the next
STILLNESS = np.eye(3)
_ITERATIONS = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03)


class Thumbnail:
    """A frame, small and grey."""

    def __init__(self, pixels: np.ndarray) -> None:
        self.grey = pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
        halvings = max(math.ceil(math.log2(max(pixels.shape[:2]) / LONGEST_SIDE)), 0)
        for _ in range(halvings):
            self.grey = cv2.pyrDown(self.grey)
        if not halvings:
            self.grey = cv2.GaussianBlur(self.grey, (3, 3), 0)
        self.factor = 2**halvings
        self.from_frame, self.to_frame = similarity(1 / self.factor), similarity(self.factor)


class Flow:
    """Motions are homographies in the frame's pixels, `after_from_before`. Where one is lost, it is none."""

    def __init__(self, before: Thumbnail, after: Thumbnail, guess: np.ndarray) -> None:
        self._before, self._after = before, after
        corners = cv2.goodFeaturesToTrack(before.grey, MOST_CORNERS, FAINTEST_CORNER, CORNER_SPACING)
        starts = np.empty((0, 2)) if corners is None else corners[:, 0] * float(before.factor)
        ground = self._fit_ground(starts, guess)
        if ground is None and guess is not STILLNESS:
            ground = self._fit_ground(starts, STILLNESS)
        self.is_lost = ground is None
        self.ground = self.table = STILLNESS if ground is None else ground

    def of_pieces(self, corners: Sequence[np.ndarray], last: Sequence[np.ndarray | None]) -> list[np.ndarray | None]:
        """The motion of each set of points, given its last, or None where they do not move as one.

        If most pieces move together but otherwise than the ground, theirs becomes the `table`'s motion.
        """
        if not corners:
            return []
        starts, bounds = np.concatenate(corners), np.cumsum([0, *map(len, corners)]).tolist()
        guesses = [project(self.table if step is None else step, own) for step, own in zip(last, corners, strict=True)]
        ends, found = self._follow(starts, np.concatenate(guesses))
        carried = project(self.ground, starts)
        least = RIGID_SHARE * np.add.reduceat(self._in_frame(starts), bounds[:-1], dtype=int)
        motions, together = [], np.zeros(len(starts), bool)
        for rows, fewest in zip(map(slice, bounds, bounds[1:]), least.clip(FEWEST_PIECE_POINTS).tolist(), strict=True):
            motions.append(motion := self._fit_piece(carried[rows][found[rows]], ends[rows][found[rows]], fewest))
            together[rows] = found[rows] & (motion is not None and motion is not self.ground)
        moving = sum(each is not None and each is not self.ground for each in motions)
        if moving > max(sum(each is self.ground for each in motions), not self.is_lost):
            shared = self._fit_similarity(carried[together], ends[together], 2 / 3 * together.sum(), LOOSELY)
            if shared is not None:
                self.table, self.is_lost = shared @ self.ground, False
        self.is_lost &= not any(each is self.ground for each in motions)
        return motions

    def _fit_piece(self, carried: np.ndarray, ends: np.ndarray, least: float) -> np.ndarray | None:
        """From its points as the ground has carried them."""
        if len(ends) < least:
            return None
        shifts = ends - carried
        small = shifts[np.abs(shifts).max(1) < TOLERANCE / 2 * self._before.factor]
        if len(small) >= least and self._is_still(small.sum(0) / len(small) / 2):
            return self.ground
        own = self._fit_similarity(carried, ends, least)
        return None if own is None else own @ self.ground

    def _fit_ground(self, starts: np.ndarray, guess: np.ndarray) -> np.ndarray | None:
        if len(starts) < FEWEST_GROUND_POINTS:
            return None
        ends, found = self._follow(starts, project(guess, starts))
        before, after = starts[found], ends[found]
        least = max(FEWEST_GROUND_POINTS, GROUND_SHARE * len(before))
        if len(before) < least:
            return None
        if self._is_still(np.median(np.abs(after - before), axis=0)):
            return STILLNESS
        # A homography is safe only among points all over the frame.
        spread = cv2.contourArea(cv2.convexHull(before.astype(np.float32))) / self._before.factor**2
        if len(before) >= 2 * FEWEST_GROUND_POINTS and spread > LEAST_SPREAD * self._before.grey.size:
            free, inliers = cv2.findHomography(before, after, cv2.RANSAC, TOLERANCE * self._before.factor, None, TRIES)
            if free is not None and inliers.sum() >= max(2 * least, 2 * FEWEST_GROUND_POINTS) and _is_plausible(free):
                return free
        return self._fit_similarity(before, after, least)

    def _fit_similarity(
        self, before: np.ndarray, after: np.ndarray, least: float, tolerance: float = TOLERANCE
    ) -> np.ndarray | None:
        pixels = tolerance * self._before.factor
        rows, inliers = cv2.estimateAffinePartial2D(before, after, ransacReprojThreshold=pixels, maxIters=TRIES)
        if rows is None or inliers.sum() < least:
            return None
        return motion if _is_plausible(motion := np.vstack([rows, (0, 0, 1)])) else None

    def _follow(self, starts: np.ndarray, guesses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pyramidal Lucas-Kanade: where each point went, and whether it was found there."""
        before, guessed = ((each / self._before.factor).astype(np.float32) for each in (starts, guesses))
        ends, status, errors = cv2.calcOpticalFlowPyrLK(
            self._before.grey,
            self._after.grey,
            before,
            guessed,
            winSize=WINDOW,
            maxLevel=LEVELS,
            criteria=_ITERATIONS,
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
            minEigThreshold=LEAST_TEXTURE,
        )
        ends = ends.reshape(-1, 2).astype(float) * self._before.factor
        found = (status.ravel() > 0) & (errors.ravel() < MOST_DIFFERENCE)
        return ends, found & self._in_frame(starts) & self._in_frame(ends)

    def _in_frame(self, points: np.ndarray) -> np.ndarray:
        middle = np.array(self._before.grey.shape[::-1]) / 2
        return (np.abs(points / self._before.factor - middle) < middle - WINDOW[0] / 2).all(1)

    def _is_still(self, shift: np.ndarray) -> bool:
        return bool(np.abs(shift).max() < STILL * self._before.factor)


def _is_plausible(motion: np.ndarray) -> bool:
    return bool(MOST_ZOOM**-2 < motion[0, 0] * motion[1, 1] - motion[0, 1] * motion[1, 0] < MOST_ZOOM**2)
