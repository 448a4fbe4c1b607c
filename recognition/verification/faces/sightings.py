"""A sighting: one face aligned with the scene, from coarse cells to fine."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recognition.appearance.fields import SIGNED, UNSIGNED, correlation, field_of
from recognition.appearance.templates import LEVELS, Appearance, Template
from recognition.geometry.poses import PoseShape, measure_pose
from recognition.tracing.grey_pyramid import GreyPyramid
from recognition.verification.icp import MOST_PERSPECTIVE

JUDGED_LEVEL = 3
FEWEST_PIXELS = 1.3  # along a cell, for a level to show anything that the one before did not
STEPS = (5, 5, 4, 2, 2, 1)  # of alignment, at each level
MOST_ANISOTROPY = 3.2
SLIP = 3  # cells. So far off, a face agrees only by chance or along its straight lines


@dataclass(eq=False)
class Sighting:
    view: int
    appearance: Appearance
    scene: GreyPyramid
    pose: np.ndarray  # scene_from_unit
    level: int = -1  # the last that it was aligned at
    likeness: float = 0.0  # the correlation there

    @property
    def shape(self) -> PoseShape:
        return measure_pose(self.pose)

    @property
    def finest_level(self) -> int:
        """That which both the scene and the face have the pixels for."""
        pixels = min(self.shape.radius * self.appearance.side, self.appearance.pixels_across)
        return max(sum(across * FEWEST_PIXELS <= pixels for across, _ in LEVELS) - 1, 0)

    @property
    def finished(self) -> bool:
        return self.level >= min(self.finest_level, JUDGED_LEVEL)

    def advance(self) -> None:
        """Align it at the next level. A pose that no camera could give has no likeness."""
        self.level += 1
        self.pose, self.likeness = self.template.align(self.scene, self.pose, STEPS[self.level])
        if not (self.shape.anisotropy < MOST_ANISOTROPY and self.shape.perspective < MOST_PERSPECTIVE):
            self.likeness = 0.0

    @property
    def template(self) -> Template:
        return self.appearance.template(self.level)

    @cached_property
    def seen(self) -> tuple[np.ndarray, np.ndarray]:
        """The scene's field and strength in its cells, once it is finished."""
        return field_of(self.scene, self.pose, self.template.grid)

    @cached_property
    def signed_likeness(self) -> float:
        """Print keeps the sign of its contrast. Relief does not, when the light comes from elsewhere."""
        return correlation(self.seen[0][SIGNED], self.template.field[SIGNED])

    @cached_property
    def significance(self) -> float:
        """By how many standard deviations its likeness exceeds that of the same two fields, slid against each other."""
        rows, columns = self.template.strength.shape
        spectra = [np.fft.rfft2(each[UNSIGNED], axes=(0, 1)) for each in (self.seen[0], self.template.field)]
        slid = np.fft.irfft2((spectra[0] * spectra[1].conj()).sum(2), (rows, columns))
        near = np.roll(slid, (4 * SLIP, 4 * SLIP), (0, 1))[: 8 * SLIP + 1, : 8 * SLIP + 1].copy()
        near[3 * SLIP + 1 : 5 * SLIP, 3 * SLIP + 1 : 5 * SLIP] = np.nan
        return float(slid[0, 0] / math.sqrt(np.nanmean(near**2) + 1e-9))
