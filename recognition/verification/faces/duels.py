"""A duel: two faces in one place, compared only where they differ."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from recognition.appearance.fields import field_of, products
from recognition.geometry.transforms import project
from recognition.verification.faces.agreement import Agreement
from recognition.verification.faces.sightings import Sighting

FINEST_FOR_PRINT = 4
PATCH = 1.5  # cells: the sigma over which a difference is gathered
DIFFERENT, FAINT = 0.3, 0.12  # the difference as a share of both faces' energy there, and of the most that they have
FEWEST_CELLS = 12
CORRELATED_CELLS = 6  # so many neighbours share their noise
SURE, LEAST_LEAD, CLEAR_LEAD = 2.0, 0.12, 0.5  # standard deviations, and as `Duel.lead`
# Where the rest of a face leaves so little unexplained, a patch that leaves so much more is not that face's.
CLEAN, FOREIGN = 0.08, 0.16
_SQUARE = np.ones((3, 3), np.uint8)


class Duel(NamedTuple):
    lead: float = 0.0  # 1 if the scene shows the first face where they differ, and -1 if the second
    doubt: float = math.inf  # its standard deviation
    neither: bool = False  # the first is right everywhere but there
    places: tuple[np.ndarray, ...] = ()  # rings in the scene

    @property
    def is_won(self) -> bool:
        return self.lead > max(SURE * self.doubt, LEAST_LEAD)

    @property
    def is_lost(self) -> bool:
        return -self.lead > max(SURE * self.doubt, LEAST_LEAD)

    @property
    def is_clear(self) -> bool:
        return self.is_won and self.lead > CLEAR_LEAD


class Arena:
    """One sighting at the finest level that the scene allows, ready to meet others."""

    def __init__(self, agreement: Agreement) -> None:
        self.sighting = own = agreement.sighting
        if own.appearance.marked:
            self._grid = own.appearance.grid_at(own.level)
            self._own = field_of(*own.appearance.picture, self._grid)[0]
        else:
            template = own.appearance.template(min(own.finest_level, FINEST_FOR_PRINT))
            self._grid, self._own = template.grid, template.field
        self._seen = field_of(own.scene, own.pose, self._grid)[0]
        coarse_from_fine = np.linalg.inv(own.template.grid.unit_from_cells) @ self._grid.unit_from_cells
        flags, size = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP, self._grid.mask.shape[::-1]
        hidden = cv2.warpAffine(agreement.hidden.view(np.uint8), coarse_from_fine[:2], size, flags=flags)
        self._open = (self._grid.mask > 0) & (hidden == 0)

    def duel(self, other: Sighting) -> Duel:
        (pyramid, pixels_from_unit), own, seen = other.appearance.picture, self._own, self._seen
        theirs_from_own = np.linalg.inv(other.pose) @ self.sighting.pose
        theirs = field_of(pyramid, pixels_from_unit @ theirs_from_own, self._grid)[0]
        difference, energies = own - theirs, (products(own, own), products(theirs, theirs))
        apart, energy = (
            cv2.GaussianBlur(each, (0, 0), PATCH) for each in (products(difference, difference), np.add(*energies))
        )
        shared = self._open & other.appearance.counts(theirs_from_own, self._grid)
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
        unexplained, total = products(residual, residual), products(seen, seen) + gain**2 * energies[0]
        noise = unexplained[differing].mean() / 3 * CORRELATED_CELLS
        here, elsewhere = (
            unexplained[each].sum() / (total[each].sum() + 1e-9) for each in (differing, shared & ~differing)
        )
        contours = cv2.findContours(differing.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        scene_from_cells = self.sighting.pose @ self._grid.unit_from_cells
        places = tuple(project(scene_from_cells, each[:, 0].astype(float)) for each in contours if len(each) > 2)
        neither = bool(elsewhere < CLEAN and here > elsewhere + FOREIGN)
        return Duel(lead, math.sqrt(2 * noise / (gain * span)), neither, places)
