"""The parts as the verifier knows them: names, shapes, and which are nearly or wholly alike."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recognition.errors import InputError
from recognition.geometry.outlines import Outline, Part, numbered_views
from recognition.geometry.points import checked_points
from recognition.geometry.rings import sample_rings
from recognition.indexing import relatives
from recognition.indexing.appearances import Appearances, tabulate_appearances
from recognition.indexing.artefacts import Artefact, Training
from recognition.indexing.confusions import OTHER_SIZE, confusions
from recognition.indexing.deltas import Plan, by_view, plan_training
from recognition.indexing.shapes import Shapes, polar_raster, tabulate, tabulate_owners
from recognition.results import Candidate, Detection

NOT_SEARCHED = 2
_SIGNATURE_STEP = 12  # a full outer ring then just fits 16 bits


@dataclass(frozen=True)
class Relatives:
    """The other ways to read a match to one view."""

    views: np.ndarray
    view_from_relative: np.ndarray  # (n, 3, 3)
    slight: int  # so many of those, from the first, differ from it by little or are the nearest other view
    symmetry: int  # as in a Detection
    turns: np.ndarray  # (k, 3, 3): those, mirrored or not, that leave the view as it is to within a hair
    reflection: np.ndarray | None  # one that leaves the view as it is


class Catalogue:
    def __init__(self, artefact: Artefact) -> None:
        self.names: list[str] = artefact.facts["parts"]
        self.thicknesses: dict[str, float] = artefact.facts.get("thicknesses", {})  # of the parts that state one
        self.shapes = Shapes(artefact)
        self.appearances = Appearances(artefact, self.shapes)
        self._signatures = by_view(artefact, "signatures") * np.float32(_SIGNATURE_STEP)
        self.pattern_views = self.shapes.views_with("pattern")
        if len(self.pattern_views):  # a pattern's box is no shape, and so is like none
            self._signatures[self.pattern_views] = np.inf
        self._areas = self._signatures[:, 0].T.copy()
        # Given a view and its known relatives, those that differ from it within a zone. An `Index` provides it.
        self.kin: Callable[[int, np.ndarray], Iterable[tuple[int, np.ndarray]]] | None = None
        self._relatives: dict[int, Relatives] = {}

    @classmethod
    def train(cls, parts: Sequence[Part], training: Training) -> Artefact:
        plan = plan_training([outline for _, outline in numbered_views(parts)], training.previous)
        arrays, polar = tabulate(plan.fresh, training.progress)
        arrays |= tabulate_owners(parts)
        arrays |= tabulate_appearances(plan.fresh, arrays["placing"], training.progress)
        arrays["signatures"] = np.rint(relatives.signatures(polar) / _SIGNATURE_STEP).astype(np.uint16)
        artefact = plan.artefact(arrays, {"parts": [part.name for part in parts]})
        artefact.facts["thicknesses"] = {part.name: part.thickness for part in parts if part.thickness}
        views = enumerate(outline for _, outline in numbered_views(parts))
        if points := {str(view): checked_points(outline.points) for view, outline in views if outline.points}:
            artefact.facts["points"] = points
        training.progress("lookalikes", 0.95)
        catalogue = cls(artefact)
        artefact.arrays["twins"] = catalogue._find_twins(plan)
        artefact.facts["warnings"] = confusions(
            catalogue.names, catalogue.shapes, catalogue.appearances, catalogue._twins
        )
        return artefact

    def name_of(self, view: int) -> str:
        return self.names[self.shapes.owners[view]]

    def view_of(self, detection: Detection) -> int:
        return int(self.shapes.owners.searchsorted(self.names.index(detection.part))) + detection.view

    def chiralities(self, only: Collection[str] | None) -> np.ndarray:
        """For each view, the one chirality that its pose may have, 0 for either, or 2 if it is not searched for."""
        chiralities = np.where(self.shapes.reversible, 0, self.shapes.upright)
        chiralities[self.pattern_views] = NOT_SEARCHED
        if only is None:
            return chiralities
        wanted = set(only)
        if strange := wanted.difference(self.names):
            raise InputError(f"the index has no part named {min(strange)!r}")
        return np.where(
            np.array([name in wanted for name in self.names])[self.shapes.owners], chiralities, NOT_SEARCHED
        )

    def samples(self, view: int, spacing: float, blur: float) -> tuple[np.ndarray, np.ndarray]:
        core = self.shapes.core(view)
        return core.samples(spacing, blur) if core else sample_rings(*self.shapes.packed(view), spacing, blur)

    def most_alike(self, outline: Outline, count: int) -> list[Candidate]:
        """The parts that cover an outline best, scored by the share of their joint area that they have in common."""
        raster = polar_raster(outline)
        signature = relatives.signatures(raster)
        rows = self.alignments(raster, self.nearest(signature, np.inf)[: 2 * count], np.inf)
        scores: dict[str, float] = {}
        for view, _, _, difference in rows[np.argsort(rows["difference"], kind="stable")].tolist():
            if len(scores) < count and self.name_of(view) not in scores:
                both = 1 + float(self._signatures[view, 0].sum() / (signature[0].sum() + 1))
                scores[self.name_of(view)] = max((both - difference) / (both + difference), 0)
        return sorted((Candidate(*entry) for entry in scores.items()), key=lambda candidate: -candidate.score)

    def relatives_of(self, view: int) -> Relatives:
        if view not in self._relatives:
            self._relatives[view] = self._find_relatives(view)
        return self._relatives[view]

    def twins_of(self, view: int) -> np.ndarray:
        """All views of its shape and size, itself included. Its relatives are only the first few."""
        shapes, radii = self._twins[:, 0], self.shapes.radii_mm
        same_size = np.abs(radii - radii[view]) <= (OTHER_SIZE - 1) * radii[view]
        return np.flatnonzero((shapes == shapes[view]) & same_size)

    @cached_property
    def _twins(self) -> np.ndarray:
        return by_view(self.appearances.artefact, "twins")

    def _find_relatives(self, view: int) -> Relatives:
        others = np.union1d(self.nearest(self._signatures[view], relatives.RELATED), [view])
        rows = self.alignments(self.shapes.polar(view), others, relatives.RELATED)
        rows = rows[np.argsort(rows["difference"], kind="stable")]
        views, matrices = rows["view"], relatives.aligning_matrices(rows)
        own = (views == view) & (rows["difference"] < relatives.IDENTICAL)
        samples = self._fine_samples(view)
        own[own] = relatives.coincide(samples, samples, matrices[own])
        every_turn = relatives.aligning_matrices(
            np.array([(view, turn, False, 0) for turn in (1, 2.3)], relatives.ALIGNMENT)
        )
        is_round = relatives.coincide(samples, samples, every_turn).all()
        symmetry = 0 if is_round else max(int((own & ~rows["mirrored"]).sum()), 1)
        rest = np.flatnonzero(~own)[: relatives.MOST_ALIGNMENTS]
        turns = matrices[own][: 0 if is_round else relatives.MOST_ALIGNMENTS]
        first_other = np.cumsum(views[rest] != view).searchsorted(1) + 1
        slight = max(int(rows["difference"][rest].searchsorted(relatives.IDENTICAL)), int(first_other))
        reflection = next(iter(matrices[own & rows["mirrored"]]), None)
        views, matrices = views[rest], matrices[rest]
        for other, matrix in self.kin(view, np.append(views[:slight], view)) if self.kin else ():
            views, matrices, slight = np.insert(views, 0, other), np.insert(matrices, 0, matrix, axis=0), slight + 1
        return Relatives(views, matrices, slight, symmetry, turns, reflection)

    def _fine_samples(self, view: int) -> np.ndarray:
        return self.samples(view, relatives.COINCIDENT, relatives.COINCIDENT / 2)[0]

    def nearest_among(self, views: np.ndarray, view: int, limit: float) -> np.ndarray:
        areas, signatures = np.ascontiguousarray(self._areas[:, views]), self._signatures[views]
        return views[relatives.nearest_views(areas, signatures, 0, len(views), self._signatures[view], limit)]

    def nearest(self, signature: np.ndarray, limit: float) -> np.ndarray:
        return relatives.nearest_views(self._areas, self._signatures, 0, len(self._signatures), signature, limit)

    def alignments(self, raster: np.ndarray, others: np.ndarray, limit: float) -> np.ndarray:
        polar = np.array([self.shapes.polar(other) for other in others], np.uint8).reshape(-1, *raster.shape)
        return relatives.alignments(polar, raster, others, limit)

    def _find_twins(self, plan: Plan) -> np.ndarray:
        """For each fresh view, the first row of its shape, and its chirality: 1 as that row, -1 mirrored, 0 both."""
        twins = np.zeros((plan.first_row + len(plan.fresh), 2), np.int64)
        if plan.base:
            twins[: plan.first_row] = plan.base.arrays["twins"]
        # Twins are about equal in area, so each view is compared with a thin slice of the catalogue.
        order = np.lexsort((plan.rows, totals := self._areas.sum(0)))
        areas, signatures, sizes = self._areas.take(order, axis=1), self._signatures[order], totals[order]
        for view in np.flatnonzero(plan.rows >= plan.first_row).tolist():
            row, limit = plan.rows[view], relatives.IDENTICAL / 2
            twins[row] = row, 1
            begin, end = np.searchsorted(sizes, totals[view] * np.array([1 - limit, 1 + limit], np.float32))
            near = relatives.nearest_views(areas, signatures, begin, end, self._signatures[view], limit)
            for other in order[near].tolist():
                if plan.rows[other] < row and (chirality := self._twin_chirality(view, other)) is not None:
                    twins[row] = twins[plan.rows[other]] * (1, chirality)
                    break
        return twins[plan.first_row :]

    def _twin_chirality(self, view: int, other: int) -> int | None:
        if abs(self.shapes.perimeters[view] / self.shapes.perimeters[other] - 1) > 0.03:
            return None
        rows = self.alignments(self.shapes.polar(view), np.array([other]), relatives.IDENTICAL)
        same = relatives.coincide(
            self._fine_samples(view), self._fine_samples(other), relatives.aligning_matrices(rows)
        )
        return int(np.unique(1 - 2 * rows["mirrored"][same]).sum()) if same.any() else None
