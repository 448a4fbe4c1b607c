"""Patterns in a frame: align those that were carried there, and sweep only the box round what is new."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from recognition.geometry.transforms import similarity
from recognition.indexing.catalogue import Catalogue
from recognition.patterns.finding import find_patterns
from recognition.patterns.following import Find, Follower
from recognition.patterns.patterns import Pattern
from recognition.patterns.reporting import detection_of
from recognition.patterns.selection import select_finds
from recognition.results import Detection
from recognition.tracing.grey_pyramid import GreyPyramid
from recognition.tracking.sightings import Guess, radius_of


def look_for_patterns(
    catalogue: Catalogue, patterns: Sequence[Pattern], pixels: np.ndarray, guesses: Sequence[Guess], focus: np.ndarray
) -> list[Detection]:
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if pixels.ndim == 3 else np.ascontiguousarray(pixels)
    pyramid, by_view = GreyPyramid(grey), {pattern.view: pattern for pattern in patterns}
    finds = list(_swept(grey, patterns, focus))
    for view, unit_pose in guesses:
        if pattern := by_view.get(view):
            pose = unit_pose @ catalogue.shapes.unit_from_model(view) @ np.linalg.inv(pattern.unit_from_model)
            finds += _aligned(pyramid, pattern, pose / pose[2, 2])
    return [detection_of(place, pyramid, catalogue) for place in select_finds(finds)[0]]


def _aligned(pyramid: GreyPyramid, pattern: Pattern, pose: np.ndarray) -> list[Find]:
    follower = Follower(pyramid, pattern)
    follower.follow(pattern.level_at(radius_of(pose)), pose[None])
    return follower.finds


def _swept(grey: np.ndarray, patterns: Sequence[Pattern], focus: np.ndarray) -> Iterator[Find]:
    if not focus.any():
        return
    cells, margin = np.argwhere(focus), max(pattern.size for pattern in patterns)
    low, high = np.array([cells.min(0), cells.max(0) + 1]) * grey.shape / focus.shape
    (top, left), (bottom, right) = np.maximum(low - margin, 0).astype(int), (high + margin).astype(int)
    for find in find_patterns(GreyPyramid(grey[top:bottom, left:right].copy()), patterns):
        yield replace(find, pose=similarity(shift=(left, top)) @ find.pose)
