"""A sighting: one face aligned with the scene, from coarse cells to fine."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from recognition.appearance.colours import Photo
from recognition.appearance.fields import UNSIGNED, field_of
from recognition.appearance.templates import JUDGED_LEVEL, LEVELS, Appearance, Template
from recognition.geometry.poses import PoseShape, measure_pose
from recognition.geometry.transforms import project
from recognition.verification.icp import MOST_PERSPECTIVE, SMALLEST_RADIUS

FEWEST_PIXELS = 1.3  # along a cell, for a level to show anything that the one before did not
LEGIBLE_LEVEL = 2  # at any coarser, one face is much like another
STEPS = (5, 5, 4, 2, 2, 2)  # of alignment, at each level
HOPELESS = (0.3, 0.3, 0.33, 0.33, 0.0, 0.0)  # a likeness from which no finer level recovers
MOST_ANISOTROPY = 3.6
SLIP, FARTHEST_SLIP = 3, 12  # cells. So far off, a face agrees only by chance or along its straight lines
_LANDMARKS = np.array([(0.6, 0.35), (-0.6, 0.35), (0.0, -0.7)])


@dataclass(eq=False)
class Sighting:
    view: int
    appearance: Appearance
    scene: Photo
    pose: np.ndarray  # scene_from_unit
    level: int = -1  # the last that it was aligned at
    likeness: float = 1.0  # the correlation there

    @property
    def shape(self) -> PoseShape:
        return measure_pose(self.pose)

    @property
    def centre(self) -> list[float]:
        return (self.pose[:2, 2] / self.pose[2, 2]).tolist()

    @property
    def slant(self) -> np.ndarray:
        """The stretch (2, 2) of the scene at its centre, which keeps areas."""
        across = np.diff(project(self.pose, np.array([[-0.5, 0], [0.5, 0], [0, -0.5], [0, 0.5]])), axis=0)[::2]
        axes, sizes, _ = np.linalg.svd(across.T)
        return axes * (sizes / math.sqrt(sizes.prod())) @ axes.T

    @property
    def is_possible(self) -> bool:
        """Whether a camera could see it so, and at a size worth looking at."""
        radius, anisotropy, perspective, _ = self.shape
        sized = SMALLEST_RADIUS < radius < max(self.scene.shape)
        return sized and anisotropy < MOST_ANISOTROPY and perspective < MOST_PERSPECTIVE

    @property
    def finest_level(self) -> int:
        """That which both the scene and the face have the pixels for."""
        pixels = min(self.shape.radius * self.appearance.side, self.appearance.pixels_across)
        return max(sum(across * FEWEST_PIXELS <= pixels for across, _ in LEVELS) - 1, 0)

    @property
    def finished(self) -> bool:
        return self.level >= (self.finest_level if self.appearance.marked else min(self.finest_level, JUDGED_LEVEL))

    @property
    def hopeless(self) -> bool:
        return self.likeness < HOPELESS[self.level] or not self.is_possible

    def advance(self) -> None:
        self.level += 1
        self.pose, self.likeness = self.template.align(self.scene, self.pose, STEPS[self.level])

    @property
    def template(self) -> Template:
        return self.appearance.template(self.level)

    @property
    def rim(self) -> np.ndarray:
        """The convex hull of its outline in the scene."""
        ring = self.appearance.rings[0]
        return cv2.convexHull(project(self.pose, ring[:: 1 + len(ring) // 60]).astype(np.float32))[:, 0]

    def repeats(self, other: "Sighting") -> bool:
        if self.view != other.view:
            return False
        apart = np.abs(project(self.pose, _LANDMARKS) - project(other.pose, _LANDMARKS)).max()
        return bool(apart < 0.12 * self.shape.radius)

    @cached_property
    def seen(self) -> tuple[np.ndarray, np.ndarray]:
        """The scene's field and strength in its cells, once it is finished."""
        return field_of(self.scene, self.pose, self.template.grid)

    @cached_property
    def significance(self) -> float:
        """By how many standard deviations its likeness exceeds that of the same two fields, slid against each other."""
        shape = [cv2.getOptimalDFTSize(max(side, 2 * FARTHEST_SLIP + 1)) for side in self.template.strength.shape]
        seen, own = (np.fft.rfft2(each[UNSIGNED], shape, (0, 1)) for each in (self.seen[0], self.template.field))
        slid, slips = np.fft.irfft2((seen * own.conj()).sum(2), shape), np.arange(-FARTHEST_SLIP, FARTHEST_SLIP + 1)
        chance = slid[np.ix_(slips, slips)][np.maximum.outer(abs(slips), abs(slips)) >= SLIP]
        return float(slid[0, 0] / math.sqrt(np.mean(chance**2) + 1e-9))

    @property
    def promise(self) -> float:
        return self.likeness * self.significance if self.level >= LEGIBLE_LEVEL else 0.0


def follow(sightings: Sequence[Sighting], most_behind: float = 1) -> list[Sighting]:
    """Align them level by level, dropping those that fail, repeat another or fall behind. The likest come first."""
    kept = [each for each in sightings if each.is_possible]
    while unfinished := [each for each in kept if not each.finished]:
        for each in unfinished:
            each.advance()
        ranked, kept = sorted(kept, key=lambda each: -each.likeness), []
        for each in ranked:
            if not (each.hopeless or (kept and each.likeness < kept[0].likeness - most_behind)):
                kept += [] if any(map(each.repeats, kept)) else [each]
    return kept
