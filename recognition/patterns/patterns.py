"""One pattern, ready to be searched for: its template at each resolution that a step of the search works in."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from recognition.geometry.faces import Face
from recognition.geometry.transforms import PoseKind, project, similarity
from recognition.patterns import scoring
from recognition.patterns.aligning import Aligner
from recognition.patterns.edges import EdgePoints
from recognition.patterns.sweeping import Sweep
from recognition.patterns.symmetry import find_symmetry
from recognition.patterns.templates import Template
from recognition.tracing.grey_pyramid import GreyPyramid, level_for, reduction_of
from recognition.tracing.scenes import TracedScene

# Sizes are the side of a square of the pattern's area, in pixels.
SWEPT_SIZE, SWEPT_WIDTH, LARGEST_SWEPT_SIZE = 16.0, 6.5, 48.0
FEWEST_SWEPT_PIXELS = 100  # that count
LEAST_STEADINESS = 0.8
COMPARED_STEP, POLISHED_STEP = 4, 6
HOPELESS = 0.995  # a correlation that no scene reaches
SMALLEST_SIZE, SMALLEST_SHARE = 20.0, 0.8  # it is sought down to the lesser of this size and this share of its own
MOST_POSES = 200  # for each of a scene's pixels. A long pattern has more, and so is not sought as small


class Pattern:
    """Its templates are numbered by *steps*: 0 is the one that is swept, and each is half an octave larger."""

    def __init__(self, view: int, face: Face, zones: Sequence[np.ndarray] = ()) -> None:
        self.view, self.face = view, face
        picture = face.pixels().astype(np.float32)
        self._mask = _mask_of(face, zones)
        self.is_blank = not self._mask.any()
        self._picture = np.where(self._mask > 0, picture, np.float32(cv2.mean(picture, self._mask.astype(np.uint8))[0]))
        self._stored_size, (left, top, right, bottom) = math.sqrt(picture.size), face.box
        self.size = math.sqrt((right - left) * (bottom - top))
        across, down = (face.model_from_pixels(picture.shape).diagonal()[:2] * self._stored_size).tolist()
        self.unit_from_model = np.linalg.inv(
            np.array([[across, 0, (left + right) / 2], [0, down, (top + bottom) / 2], [0, 0, 1]])
        )
        self.corners = project(self.unit_from_model, face.corners)
        self.half_sides: list[float] = np.abs(self.corners).max(0).tolist()
        self.swept_size = self._least_telling_size()
        self._finest_step = level_for(self._stored_size / self.swept_size)
        self.aligner, self.distinctness = cache(self._aligner), cache(self._distinctness)
        self.needed, self.edge_points = cache(self._needed), cache(self._edge_points)
        swept = self._template(0)
        self.symmetry = find_symmetry(swept, self._template(min(COMPARED_STEP, self._finest_step)))
        self.sweep = Sweep.of(swept, self.symmetry.order, self.size)
        affordable = min(self.swept_size * math.sqrt(len(self.sweep.turns) / MOST_POSES), self.size / 2)
        self.smallest = min(max(SMALLEST_SIZE, self.swept_size, affordable), SMALLEST_SHARE * self.size)

    def _least_telling_size(self) -> float:
        """A long, much masked or finely textured pattern is swept larger than others."""
        most = min(LARGEST_SWEPT_SIZE, 0.9 * self._stored_size)
        size = max(SWEPT_SIZE, SWEPT_WIDTH * self._stored_size / min(self._picture.shape))
        while size < most:
            template = Template(self._picture, self._mask, size)
            if (
                template.usable.sum() >= FEWEST_SWEPT_PIXELS
                and _steadiness(template, self._picture) >= LEAST_STEADINESS
            ):
                break
            size *= reduction_of(1) ** 0.5
        return min(size, most)

    def _template(self, step: int, blur: float = 0) -> Template:
        return Template(self._picture, self._mask, self.swept_size * reduction_of(step), blur)

    def _aligner(self, step: int, blur: float = 0, kind: PoseKind = PoseKind.SIMILARITY) -> Aligner:
        return Aligner.of(self._template(step, blur), kind)

    def _distinctness(self, step: int, blur: float = 0) -> float:
        return scoring.distinctness(self._template(step, blur))

    def _needed(self, level: int) -> float:
        """The least correlation with which any pose from a level can be accepted."""
        resized = abs(math.log(self.swept_size * reduction_of(level) / self.size)) - math.log(reduction_of(1)) / 2
        prior = self.distinctness(self.compared_step(level), 0) - scoring.RESIZED * max(resized, 0)
        return scoring.needed_correlation(prior)

    def _edge_points(self, step: int) -> EdgePoints:
        template = self._template(min(POLISHED_STEP, self._finest_step))
        curves = TracedScene(template.sharp.round().astype(np.uint8)).curves
        in_units = replace(curves, points=project(np.linalg.inv(template.pixels_from_unit), curves.points))
        return EdgePoints.of(in_units, self._template(step))

    def level_at(self, size: float) -> int:
        """The level in which it is swept for at a size."""
        return level_for(size / self.swept_size)

    def compared_step(self, level: int) -> int:
        """That at which a pose from this level is scored."""
        return min(COMPARED_STEP, level, self._finest_step)

    def polished_step(self, level: int) -> int:
        """Level 1 takes longer to make than all the others, so it is not made for this alone."""
        step = min(POLISHED_STEP, level, self._finest_step)
        return step - (level - step == 1 and step > self.compared_step(level))

    def is_sought(self, level: int, smallest: float) -> bool:
        """Not where it is so small and plain that nothing but a perfect fit would convince."""
        return level >= self.level_at(max(smallest, self.smallest)) and self.needed(level) < HOPELESS

    def coarsest_level(self, scene_shape: tuple[int, ...]) -> int:
        """Any larger, it would not fit the scene."""
        width, length = 2 * min(self.half_sides), 2 * max(self.half_sides)
        return self.level_at(1.1 * min(min(scene_shape) / width, math.hypot(*scene_shape) / length))


def _steadiness(template: Template, picture: np.ndarray) -> float:
    """The template's correlation with its own picture as a sweep meets it: turned, half a pixel off, on other ground.

    It is low where the strongest edges are too fine for the template, as those of lettering soon are.
    """
    level, factor = 4, reduction_of(4)
    side = round(1.2 * factor * math.hypot(*template.grey.shape))
    sides = [round(factor * each) for each in template.grey.shape[::-1]]
    fine = cv2.resize(picture, sides, interpolation=cv2.INTER_AREA).round().astype(np.uint8)
    unit_from_fine = np.linalg.inv(similarity(factor, 0, ((factor - 1) / 2,) * 2) @ template.pixels_from_unit)
    aligner, correlations = Aligner.of(template), []
    own, weights = aligner.field, np.tile(aligner.weights, 2)
    for degrees, ground in ((20, int(fine.min())), (125, int(fine.max()))):
        pose = similarity(factor * template.size, degrees, (side / 2, side / 2))
        scene = cv2.warpAffine(fine, (pose @ unit_from_fine)[:2], (side, side), borderValue=ground)
        seen = aligner.field_in(GreyPyramid(scene), level, similarity(shift=(factor / 2, 0)) @ pose)
        correlations.append(weights @ (own * seen) / math.sqrt((weights @ own**2) * (weights @ seen**2) + 1e-9))
    return float(np.mean(correlations))


def _mask_of(face: Face, zones: Sequence[np.ndarray]) -> np.ndarray:
    mask = (face.opacity() > 250).view(np.uint8)
    pixels_from_model = np.linalg.inv(face.model_from_pixels(mask.shape))
    for zone in zones:
        cv2.fillPoly(mask, [np.rint(project(pixels_from_model, zone).clip(-1e6, 1e6)).astype(np.int32)], 0)
    return mask.astype(np.float32)
