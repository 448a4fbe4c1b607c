"""A duel: two faces in one place, compared only where they differ."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from recognition.appearance.colours import chromaticities, colour_lead
from recognition.appearance.fields import PATCH as WIDE_PATCH, UNSIGNED, correlation, field_of, products
from recognition.geometry.transforms import project
from recognition.verification.faces.agreement import Agreement
from recognition.verification.faces.sightings import Sighting

FINEST_FOR_PRINT = 4
PATCH = 1.5  # cells: the sigma over which a difference is gathered
DIFFERENT, FAINT = 0.3, 0.12  # the difference as a share of both faces' energy there, and of the most that they have
FEWEST_CELLS = 12
CORRELATED_CELLS = 6  # so many neighbours share their noise
SURE = 2.0  # standard deviations
LEAST_LEAD, LEAST_LEAD_IN_PRINT = 0.12, 0.5  # relief is never seen twice alike, and so never leads by much
# Where nearly all of a face is off by less than this, a patch that is off by so much more is not that face's.
CLEAN, FOREIGN = 0.2, 0.18
BLURS = (0, 0.6, 0.9, 1.3)  # cells: the sigmas by which a scene may be softer than a face's own photo
_SQUARE = np.ones((3, 3), np.uint8)


class Duel(NamedTuple):
    lead: float = 0.0  # 1 if the scene shows the first face where they differ, and -1 if the second
    doubt: float = math.inf  # a smaller lead could be chance
    differing: np.ndarray | None = None  # the cells where they do

    @property
    def is_won(self) -> bool:
        return self.lead > self.doubt

    @property
    def is_lost(self) -> bool:
        return -self.lead > self.doubt


class Arena:
    """One sighting at the finest level that the scene allows, ready to meet others."""

    def __init__(self, agreement: Agreement) -> None:
        self.sighting = own = agreement.sighting
        self._is_flat_print = agreement.is_flat_print
        if own.appearance.marked:
            self._grid = own.appearance.grid_at(own.level)
            self._own = field_of(*own.appearance.picture, self._grid)[0]
        else:
            template = own.appearance.template(min(own.finest_level, FINEST_FOR_PRINT))
            self._grid, self._own = template.grid, template.field
        self._seen = field_of(own.scene, own.pose, self._grid)[0]
        coarse_from_fine = np.linalg.inv(own.template.grid.unit_from_cells) @ self._grid.unit_from_cells
        flags, size = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP, self._grid.mask.shape[::-1]
        hidden = cv2.warpAffine(
            cv2.dilate(agreement.hidden.view(np.uint8), _SQUARE), coarse_from_fine[:2], size, flags=flags
        )
        self._open = (self._grid.mask > 0) & (hidden == 0)
        in_view = (self._seen * self._open[..., None])[UNSIGNED]
        self._blur = max(BLURS, key=lambda sigma: correlation(self._softened(self._own, sigma)[UNSIGNED], in_view))
        self._own = self._softened(self._own, self._blur)

    def _softened(self, field: np.ndarray, sigma: float) -> np.ndarray:
        return (cv2.GaussianBlur(field, (0, 0), sigma) if sigma else field) * self._open[..., None]

    def duel(self, other: Sighting) -> Duel:
        """By their edges or, failing that, the colours of their ink. Metal takes the colour of its light."""
        theirs_from_own = np.linalg.inv(other.pose) @ self.sighting.pose
        shared = self._open & other.appearance.counts(theirs_from_own, self._grid)
        duel = self._by_edges(other, theirs_from_own, shared)
        if duel.is_won or duel.is_lost or other.appearance.marked or not self._is_flat_print:
            return duel
        lead, differing = colour_lead(*self._colours, other.appearance.colours(theirs_from_own, self._grid), shared)
        return Duel(lead, LEAST_LEAD_IN_PRINT, differing) if abs(lead) > LEAST_LEAD_IN_PRINT else duel

    @cached_property
    def _colours(self) -> tuple[np.ndarray, np.ndarray]:
        own = self.sighting
        return chromaticities(own.scene.colours, own.pose, self._grid), own.appearance.colours(np.eye(3), self._grid)

    def _by_edges(self, other: Sighting, theirs_from_own: np.ndarray, shared: np.ndarray) -> Duel:
        (pyramid, pixels_from_unit), own, seen = other.appearance.picture, self._own, self._seen
        theirs = self._softened(field_of(pyramid, pixels_from_unit @ theirs_from_own, self._grid)[0], self._blur)
        difference, energies = own - theirs, (products(own, own), products(theirs, theirs))
        apart, energy = (
            cv2.GaussianBlur(each, (0, 0), PATCH) for each in (products(difference, difference), np.add(*energies))
        )
        differing = shared & (apart > DIFFERENT * energy) & (apart > FAINT * energy.max() * DIFFERENT)
        differing = shared & (
            cv2.dilate(cv2.morphologyEx(differing.view(np.uint8), cv2.MORPH_OPEN, _SQUARE), _SQUARE) > 0
        )
        if np.count_nonzero(differing) < FEWEST_CELLS:
            return Duel()
        gains = (
            products(seen, each)[shared].sum() / (its[shared].sum() + 1e-9)
            for each, its in zip((own, theirs), energies, strict=True)
        )
        gain = max(*gains, 1e-3)
        span = gain * products(difference, difference)[differing].sum() / 2
        lead = float(products(seen - gain * (own + theirs) / 2, difference)[differing].sum() / span)
        residual = seen - gain * (own if lead > 0 else theirs)
        noise = products(residual, residual)[differing].mean() / 3 * CORRELATED_CELLS
        least = LEAST_LEAD_IN_PRINT if self._is_flat_print else LEAST_LEAD
        return Duel(lead, max(SURE * math.sqrt(2 * noise / (gain * span)), least), differing)

    def is_wrong_only_at(self, duels: Sequence[Duel]) -> bool:
        """Whether the scene bears the face out closely, but for where it differs from others."""
        if not (places := [duel.differing for duel in duels if duel.differing is not None]):
            return False
        differing, own, seen = np.any(places, 0), self._own, self._softened(self._seen, 0)
        shared, its, scenes = (
            cv2.GaussianBlur(products(*pair), (0, 0), WIDE_PATCH) for pair in ((own, seen), (own, own), (seen, seen))
        )
        floor = FAINT * its.max() + 1e-9
        mismatch = 1 - (shared + floor) / np.sqrt((its + floor) * (scenes + floor))
        elsewhere = (its > floor) & (cv2.dilate(differing.view(np.uint8), _SQUARE, iterations=2) == 0)
        if np.count_nonzero(elsewhere) < FEWEST_CELLS:
            return False
        usual = np.quantile(mismatch[elsewhere], 0.9)
        return bool(usual < CLEAN and mismatch[differing].max() > usual + FOREIGN)

    def places_of(self, duel: Duel) -> tuple[np.ndarray, ...]:
        """Rings in the scene."""
        if duel.differing is None:
            return ()
        contours = cv2.findContours(duel.differing.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        scene_from_cells = self.sighting.pose @ self._grid.unit_from_cells
        return tuple(project(scene_from_cells, each[:, 0].astype(float)) for each in contours if len(each) > 2)
