"""The parts as the verifier knows them: names, shapes, and which are nearly or wholly alike."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from recognition.artefacts import Artefact
from recognition.errors import InputError
from recognition.outlines import Outline, Part
from recognition.proposing import Training
from recognition.results import Candidate
from recognition.verification import relatives
from recognition.verification.shapes import Shapes, polar_raster, sample_rings, tabulate

_NO_HAND = 2


@dataclass(frozen=True)
class Kin:
    """The other ways to read a match to one view."""

    views: np.ndarray
    view_from_relative: np.ndarray  # (n, 3, 3)
    symmetry: int  # as in a Detection
    reflections: np.ndarray  # (m, 3, 3): those that leave the view as it is


class Catalogue:
    def __init__(self, artefact: Artefact) -> None:
        self.names: list[str] = artefact.facts["parts"]
        self.shapes = Shapes(*(artefact.arrays[field] for field in Shapes._fields))
        self._areas = artefact.arrays["ring_areas"]
        self._kin: dict[int, Kin] = {}

    @classmethod
    def train(cls, parts: Sequence[Part], training: Training) -> Artefact:
        shapes = tabulate(parts, training.progress)
        arrays = shapes._asdict() | {"ring_areas": relatives.ring_areas(shapes.polar)}
        names = [part.name for part in parts]
        training.progress("lookalikes", 0.8)
        warnings = [
            {"parts": group, "message": "These parts have the same shape, so a scene cannot tell them apart."}
            for group in cls(Artefact(arrays, {"parts": names}))._twin_groups()
        ]
        return Artefact(arrays, {"parts": names, "warnings": warnings})

    def name_of(self, view: int) -> str:
        return self.names[self.shapes.owners[view]]

    def hands(self, only: Collection[str] | None) -> np.ndarray:
        """For each view, the one hand that its pose may have, 0 for either, or 2 if it is not searched for."""
        hands = np.where(self.shapes.reversible, 0, self.shapes.upright)
        if only is None:
            return hands
        wanted = set(only)
        if strange := wanted.difference(self.names):
            raise InputError(f"the index has no part named {min(strange)!r}")
        return np.where(np.array([name in wanted for name in self.names])[self.shapes.owners], hands, _NO_HAND)

    def samples(self, view: int, spacing: float, blur: float) -> tuple[np.ndarray, np.ndarray]:
        first, end = self.shapes.first_rings[view : view + 2]
        return sample_rings(self.shapes.ring_points, self.shapes.ring_starts[first : end + 1], spacing, blur)

    def most_alike(self, outline: Outline, count: int) -> list[Candidate]:
        """The parts that cover an outline best, scored by the share of their joint area that they have in common."""
        raster = polar_raster(outline)
        areas = relatives.ring_areas(raster)
        views = relatives.nearest_views(self._areas, areas, np.inf)[: 2 * count]
        rows = relatives.alignments(self.shapes.polar, raster, views, np.inf)
        scores: dict[str, float] = {}
        for view, _, _, difference in rows[np.argsort(rows[:, relatives.DIFFERENCE], kind="stable")].tolist():
            if len(scores) < count and self.name_of(int(view)) not in scores:
                both = 1 + float(self._areas[int(view)].sum() / (areas.sum() + 1))
                scores[self.name_of(int(view))] = max((both - difference) / (both + difference), 0)
        return sorted((Candidate(*entry) for entry in scores.items()), key=lambda candidate: -candidate.score)

    def kin(self, view: int) -> Kin:
        if view not in self._kin:
            self._kin[view] = self._find_kin(view)
        return self._kin[view]

    def _find_kin(self, view: int) -> Kin:
        others = relatives.nearest_views(self._areas, self._areas[view], relatives.RELATED)
        others = np.union1d(others, [view])
        rows = relatives.alignments(self.shapes.polar, self.shapes.polar[view], others, relatives.RELATED)
        rows = rows[np.argsort(rows[:, relatives.DIFFERENCE], kind="stable")]
        views, matrices = rows[:, relatives.VIEW].astype(np.int32), relatives.aligning_matrices(rows)
        own = (views == view) & (rows[:, relatives.DIFFERENCE] < relatives.IDENTICAL)
        samples = self._fine_samples(view)
        own[own] = relatives.coincide(samples, samples, matrices[own])
        every_turn = relatives.aligning_matrices(np.array([[view, 1.0, 0, 0], [view, 2.3, 0, 0]]))
        is_round = relatives.coincide(samples, samples, every_turn).all()
        symmetry = 0 if is_round else max(int((own & (rows[:, relatives.MIRRORED] == 0)).sum()), 1)
        rest = np.flatnonzero(~own)[: relatives.MOST_ALIGNMENTS]
        return Kin(views[rest], matrices[rest], symmetry, matrices[own & (rows[:, relatives.MIRRORED] == 1)])

    def _fine_samples(self, view: int) -> np.ndarray:
        return self.samples(view, relatives.COINCIDENT, relatives.COINCIDENT / 2)[0]

    def _twin_groups(self) -> list[list[str]]:
        shapes, grouped, groups = self.shapes, set(), []
        for view in range(len(shapes.owners)):
            others = relatives.nearest_views(self._areas, self._areas[view], relatives.IDENTICAL / 2)
            others = others[shapes.owners[others] > shapes.owners[view]]
            if self.name_of(view) in grouped or not len(others):
                continue
            twins = [self.name_of(other) for other in np.sort(others) if self._are_twins(view, other)]
            if twins:
                groups.append([self.name_of(view), *dict.fromkeys(twins)])
                grouped.update(twins)
        return groups

    def _are_twins(self, view: int, other: int) -> bool:
        shapes = self.shapes
        if abs(shapes.perimeters[view] / shapes.perimeters[other] - 1) > 0.03:
            return False
        rows = relatives.alignments(shapes.polar, shapes.polar[view], np.array([other]), relatives.IDENTICAL)
        if not (shapes.reversible[view] or shapes.reversible[other]):
            rows = rows[rows[:, relatives.MIRRORED] == (shapes.upright[view] != shapes.upright[other])]
        matrices = relatives.aligning_matrices(rows)
        return bool(
            len(rows) and relatives.coincide(self._fine_samples(view), self._fine_samples(other), matrices).any()
        )
