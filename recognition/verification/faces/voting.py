"""Poses from keypoints. Each hit is a whole affine pose, and those that agree with it are its votes."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from recognition.appearance.keypoints import find_keypoints
from recognition.compiled.kernels import kernel
from recognition.geometry.poses import compose_into, invert
from recognition.geometry.transforms import project, similarity
from recognition.indexing.appearances import Appearances
from recognition.indexing.keypoints import look_up
from recognition.tracing.grey_pyramid import GreyPyramid, level_for, reduction_of

WORKING_SIDE, MOST_KEYPOINTS = 750, 6000
FAINTEST_CORNER = (4 / 255) ** 2  # a slope of about two grey levels a pixel, both ways
RIM, SURROUNDINGS = 7, 13  # pixels at half the working size
FEWEST_VOTES = 3
FRONTAL = np.eye(2)
# One keypoint's frame is this far off, as a share of the way to another, and so is its patch from that one's.
DRIFT, DEFORMATION = 0.25, 0.45
SAME_SPOT = 2.0  # pixels. A spot is often found twice, or hits its own keypoint in several slants


class Guess(NamedTuple):
    view: int
    pose: np.ndarray  # scene_from_unit
    votes: int


def guess_from_keypoints(
    scene: GreyPyramid,
    appearances: Appearances,
    searched: np.ndarray,
    known: Sequence[np.ndarray],
    slant: np.ndarray = FRONTAL,
) -> list[Guess]:
    """The best supported first. What lies within the `known` rings is left out, and the `slant` (2, 2) is undone."""
    scene_from_working, shape = _working_frame(scene.shape, slant)
    grey = scene.window(scene_from_working, shape)
    mask = _worth_a_look(grey, [project(np.linalg.inv(scene_from_working), ring) for ring in known])
    left, top, width, height = cv2.boundingRect(mask)
    if not width:
        return []
    box = np.s_[top : top + height, left : left + width]
    descriptors, frames = find_keypoints(grey[box], mask[box], MOST_KEYPOINTS)
    scene_from_box = scene_from_working @ similarity(1, 0, (left, top))
    guesses = []
    for numbers, views, unit_frames in look_up(appearances.artefact, searched, descriptors):
        order = np.argsort(views, kind="stable")
        seen, stored = frames[numbers[order]], unit_frames[order]
        poses = seen @ np.linalg.inv(stored)
        for row, votes in _vote(views[order], poses, stored, seen):
            guesses.append(Guess(int(views[order[row]]), scene_from_box @ poses[row], votes))
    return sorted(guesses, key=lambda guess: -guess.votes)


def _working_frame(shape: tuple[int, ...], slant: np.ndarray) -> tuple[np.ndarray, tuple[int, ...]]:
    """`scene_from_working`, and the shape that holds the whole scene."""
    linear = reduction_of(level_for(max(shape) / WORKING_SIDE)) * slant
    corners = np.array([[0, 0], [shape[1], 0], shape[::-1], [0, shape[0]]]) @ np.linalg.inv(linear).T
    scene_from_working = np.vstack([np.c_[linear, linear @ (corners.min(0) + 0.5) - 0.5], (0, 0, 1)])
    return scene_from_working, tuple(np.ceil(np.ptp(corners, axis=0)[::-1]).astype(int).tolist())


def _worth_a_look(grey: np.ndarray, known: Sequence[np.ndarray]) -> np.ndarray:
    """A mask of the surroundings of all corners that no known part accounts for."""
    corners = (cv2.cornerMinEigenVal(cv2.pyrDown(grey), 3) > FAINTEST_CORNER).view(np.uint8)
    for ring in known:
        halved = [(ring / 2).astype(np.int32)]
        cv2.polylines(cv2.fillPoly(corners, halved, 0), halved, True, 0, RIM)
    return cv2.resize(cv2.dilate(corners, np.ones((SURROUNDINGS, SURROUNDINGS), np.uint8)), grey.shape[::-1])


@kernel
def _vote(views: np.ndarray, poses: np.ndarray, stored: np.ndarray, seen: np.ndarray) -> list[tuple[int, int]]:
    """The hits that lead a cluster, with their votes. Their poses are fitted to those, in place."""
    votes, members = np.zeros(len(views), np.int64), np.empty(len(views), np.int64)
    taken = np.zeros(len(views), np.bool_)
    begins, ends = np.searchsorted(views, views), np.searchsorted(views, views, side="right")
    for hit in range(len(views)):
        votes[hit] = _agreeing(poses[hit], hit, begins[hit], ends[hit], stored, seen, taken, DRIFT, members)
    leaders = []
    for hit in np.argsort(-votes, kind="mergesort"):
        if votes[hit] < FEWEST_VOTES or taken[hit]:
            continue
        count = _agreeing(poses[hit], hit, begins[hit], ends[hit], stored, seen, taken, DRIFT, members)
        if count >= FEWEST_VOTES:
            _fit(poses[hit], stored, seen, members[:count])
            count = _agreeing(poses[hit], hit, begins[hit], ends[hit], stored, seen, taken, DRIFT / 2, members)
        if count >= FEWEST_VOTES:
            _fit(poses[hit], stored, seen, members[:count])
            for member in members[:count]:
                taken[member] = True
            leaders.append((hit, count))
    return leaders


@kernel
def _agreeing(
    pose: np.ndarray,
    hit: int,
    begin: int,
    end: int,
    stored: np.ndarray,
    seen: np.ndarray,
    taken: np.ndarray,
    drift: float,
    members: np.ndarray,
) -> int:
    """Fill `members` with the free hits that the pose foretells, one for each spot, and count them."""
    count, span = 0, 4 * (pose[0, 0] ** 2 + pose[0, 1] ** 2 + pose[1, 0] ** 2 + pose[1, 1] ** 2)  # squared, as `way` is
    for other in range(begin, end):
        way = (seen[other, 0, 2] - seen[hit, 0, 2]) ** 2 + (seen[other, 1, 2] - seen[hit, 1, 2]) ** 2
        if way > span or taken[other] or _miss(pose, stored[other], seen[other], 2) > drift * np.sqrt(way) + SAME_SPOT:
            continue
        bent = _miss(pose, stored[other], seen[other], 0) + _miss(pose, stored[other], seen[other], 1)
        agrees = bent < 2 * DEFORMATION * np.hypot(seen[other, 0, 0], seen[other, 1, 0])
        for member in members[:count]:
            apart = abs(seen[other, 0, 2] - seen[member, 0, 2]) + abs(seen[other, 1, 2] - seen[member, 1, 2])
            agrees &= apart > SAME_SPOT
        members[count] = other
        count += agrees
    return count


@kernel
def _miss(pose: np.ndarray, stored: np.ndarray, seen: np.ndarray, column: int) -> float:
    x = pose[0, 0] * stored[0, column] + pose[0, 1] * stored[1, column] + pose[0, 2] * stored[2, column]
    y = pose[1, 0] * stored[0, column] + pose[1, 1] * stored[1, column] + pose[1, 2] * stored[2, column]
    return np.sqrt((x - seen[0, column]) ** 2 + (y - seen[1, column]) ** 2)


@kernel
def _fit(pose: np.ndarray, stored: np.ndarray, seen: np.ndarray, members: np.ndarray) -> None:
    """Least squares over the frames' origins and axes. The axes hold a pose whose spots lie in a line."""
    normal, right = np.zeros((3, 3)), np.zeros((3, 3))
    for member in members:
        for one in range(3):
            for other in range(3):
                for column in range(3):
                    normal[one, other] += stored[member, one, column] * stored[member, other, column]
                    right[one, other] += seen[member, one, column] * stored[member, other, column]
    compose_into(right, invert(normal), pose)
