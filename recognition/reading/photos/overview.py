"""Which objects a photo shows: the segmenter is prompted all over it, and the masks of whole objects are kept."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from recognition.reading.options import ImportOptions, Point
from recognition.reading.photos.edges import WELL_SUPPORTED, Edges
from recognition.reading.photos.flooding import flood
from recognition.reading.photos.ground import log_colours
from recognition.reading.photos.marks import spread_marks
from recognition.reading.photos.objects import CUT_OFF_WEIGHT, LEAST_SHARE, Found, Sighting
from recognition.reading.photos.prompting import Reading, Segmenter
from recognition.reading.photos.regions import (
    box_of,
    filled,
    frame_band,
    grown,
    hull,
    innermost,
    iou,
    label,
    largest,
    opened,
    share,
    shrunk,
)
from recognition.reading.photos.sam.layers import Layer
from recognition.reading.photos.sheets import is_sheet
from recognition.reading.photos.views import Photo

_SIDE = 512  # pixels
_GRID = (0.5, 0.3, 0.7, 0.1, 0.9)  # shares of the width and height at which to prompt
_MOST_BOXES = 12  # of each kind; further objects keep the outline that flooding gave them
_LEAST_IOU = 0.6  # as the network expects it
_LEAST_AREA = 100  # pixels
_CROPPED_WEIGHT = 0.7  # for what touches three sides of the frame and leaves the corners free
_SAME = 0.5  # with this share of it within a likelier object, a mask is that object or a piece of it
_SURROUND = 0.15  # of an object's size
_BESIDE = 4  # pixels


@dataclass(frozen=True, eq=False)
class _Candidate:
    mask: np.ndarray
    body: np.ndarray  # with its holes filled
    found: Found
    quality: float  # from 0 to 1
    is_ground: bool  # it runs round a corner of the frame

    @property
    def weight(self) -> float:
        """How likely it is to be what the photo was taken of: large, distinct, in the middle and wholly in view."""
        body = self.body
        sides = sum(side.any() for side in (body[0], body[-1], body[:, 0], body[:, -1]))
        in_view = _CROPPED_WEIGHT if sides >= 3 else CUT_OFF_WEIGHT if self.found.is_cut_off else 1
        off_centre = np.hypot(*(box_of(body).mean(0) / body.shape[::-1] - 0.5))
        return float(np.count_nonzero(body) * self.quality * in_view * np.exp(-4 * off_centre**2))


def look_over(photo: Photo, flooded: Sighting, options: ImportOptions, weights: Layer, seeks_sheet: bool) -> Sighting:
    """Rough outlines. What flooding found is where to ask first, and stands where the segmenter sees nothing."""
    overview = _Overview(photo, weights, options)
    # Flooding is coarse, so that a dab beside a narrow neck can cut a piece off. The segmenter is shown the whole.
    unbrushed = flood(photo, replace(options, brushes=()), seeks_sheet).objects[:1] if options.brushes else []
    overview.explore([*unbrushed, *flooded.objects])
    sheet = overview.sheet(flooded.sheet) if seeks_sheet else None
    objects = overview.objects(sheet)
    for pick in options.picks:
        objects = overview.clicked(pick, objects, sheet)
    seen = overview.view.mask_of([each.found for each in objects])
    unseen = [
        each
        for number, each in enumerate(flooded.objects)
        if not objects or number >= _MOST_BOXES or (each.support >= WELL_SUPPORTED and not each.is_cut_off)
        if not (seen & overview.view.mask_of([each])).any()
    ]
    return Sighting([*(each.found for each in objects), *unseen], sheet)


class _Overview:
    def __init__(self, photo: Photo, weights: Layer, options: ImportOptions) -> None:
        self.view = photo.view(_SIDE)
        self._segmenter = Segmenter(weights, self.view.pixels, _SIDE)
        self._edges = Edges.of(cv2.GaussianBlur(log_colours(self.view.pixels), (0, 0), 0.8))
        marks = self.view.marks(options)
        # At this size a dab on a shadow would spread into the part and cut it in two. The close-up spreads it.
        self._marks = spread_marks(marks, self._edges)._replace(is_ground=marks.is_ground)
        self._candidates: list[_Candidate] = []

    def explore(self, flooded: list[Found]) -> None:
        size = np.array(self.view.shape[::-1])
        self._ask(box_of(~self._marks.beyond))
        for each in flooded[:_MOST_BOXES]:
            self._ask(self.view.from_photo(each.outline.polygon.bounds))
        for across in _GRID:
            for down in _GRID:
                x, y = point = (size * (across, down)).astype(int)
                if sum(each.mask[y, x] for each in self._candidates) < 3 or across == down == 0.5:
                    self._ask(inside=[point])
        # A thin part slips through the grid, but leaves a gap in the mask of its ground.
        for ground in self._distinct([each for each in self._candidates if each.body.mean() > 0.15])[:2]:
            numbers, facts = label(ground.body & ~ground.mask)
            for number in 1 + np.argsort(-facts[1:, 4])[:_MOST_BOXES]:
                gap = numbers == number
                if gap.sum() > _LEAST_AREA and not any(iou(gap, each.body) > 0.7 for each in self._candidates):
                    self._ask(box_of(gap))
            # Nor does it always leave a gap, but it breaks a plain ground with its edges.
            marks = grown(self._edges.sharp & shrunk(ground.body, 2 * _BESIDE), 2)
            if marks.sum() > _LEAST_AREA and self._edges.is_plain(ground.body):
                self._ask(box_of(shrunk(largest(marks), 2)))
        # The likeliest object may be only the middle of the part, as the picture on a card is.
        for likeliest in self.objects(None)[:1]:
            low, high = box_of(likeliest.body)
            room = _SURROUND * (high - low).max()
            self._ask(np.array([low - room, high + room]).clip(0, size - 1))

    def sheet(self, flooded: Found | None) -> Found | None:
        """The sheet that the part lies on, which would else be the likeliest object."""
        if flooded:
            return flooded
        for each in self._distinct([each for each in self._candidates if not each.is_ground])[:1]:
            on_it = [other.body for other in self._candidates if other.quality > 0.6 and _lies_on(other, each.body)]
            covered = np.any(on_it, axis=0)
            bare = each.body & ~covered if on_it else None
            if bare is not None and self._edges.is_plain(bare) and is_sheet(bare, self._edges.colours):
                return self.view.objects_in(hull(each.body), self._edges)[0]
        return None

    def objects(self, sheet: Found | None) -> list[_Candidate]:
        """The whole objects, the likeliest first."""
        candidates = [each for each in self._candidates if not each.is_ground]
        if sheet:
            field = self.view.mask_of([sheet])
            candidates = [each for each in candidates if _lies_on(each, field)]
        objects = self._distinct(candidates)
        return [
            each
            for each in objects
            if each is objects[0] or (each.quality > 0.4 and each.body.sum() > LEAST_SHARE * objects[0].body.sum())
        ]

    def clicked(self, pick: Point, objects: list[_Candidate], sheet: Found | None) -> list[_Candidate]:
        """The objects, with the one at a click read afresh: whole, if the click was on a piece that it lacked."""
        [point] = self.view.from_photo(pick).clip(0, np.array(self.view.shape[::-1]) - 1)
        x, y = np.rint(point).astype(int)
        if any(each.body[y, x] and not each.mask[y, x] for each in objects):
            return objects  # in a hole
        most = 0.8 * self.view.mask_of([sheet]).sum() if sheet else np.inf

        def at_click(candidates: list[_Candidate]) -> list[_Candidate]:
            return [each for each in candidates if each.body[y, x] and not each.is_ground and each.body.sum() < most]

        if not (own := at_click(self._ask(inside=[point]))):
            return objects
        piece = max(own, key=lambda each: each.weight)
        for each in [] if at_click(objects) else objects:
            if (grown(piece.body, _BESIDE) & each.body).any():
                own += at_click(self._ask(box_of(piece.body | each.body), [point, innermost(each.mask)]))
        # What was found before must be twice as likely to stand, since the user has seen it and clicked all the same.
        meant = max([*own, *at_click(objects)], key=lambda each: each.weight * (2 if each in own else 1))
        return [meant, *(each for each in objects if not each.body[y, x] and share(each.body, meant.body) < _SAME)]

    def _ask(self, box: np.ndarray | None = None, inside: list[np.ndarray] | None = None) -> list[_Candidate]:
        readings = self._segmenter.readings(box, inside or ())
        candidates = [candidate for each in readings if (candidate := self._candidate(each))]
        self._candidates += candidates
        return candidates

    def _candidate(self, reading: Reading) -> _Candidate | None:
        if reading.expected_iou < _LEAST_IOU:
            return None
        mask = largest((reading.logits > 0) & ~self._marks.is_ground | grown(self._marks.is_part, _BESIDE))
        body = filled(mask)
        if np.count_nonzero(mask) < _LEAST_AREA or not (found := self.view.objects_in(body, self._edges)):
            return None
        near_frame = mask & frame_band(mask.shape, _BESIDE)
        corner = max(_BESIDE, min(mask.shape) // 40)
        is_ground = opened(mask, 1)[np.ix_([corner, -corner], [corner, -corner])].any() and near_frame.any()
        is_ground = is_ground or np.count_nonzero(mask & self._marks.beyond) > 0.1 * np.count_nonzero(mask)
        quality = reading.expected_iou**2 * reading.stability * min(1, found[0].support / WELL_SUPPORTED) ** 2
        return _Candidate(mask, body, replace(found[0], is_cut_off=bool(near_frame.any())), quality, bool(is_ground))

    @staticmethod
    def _distinct(candidates: list[_Candidate]) -> list[_Candidate]:
        """The likeliest first, without other readings of the same object, its pieces, or what surrounds it."""
        kept: list[_Candidate] = []
        for each in sorted(candidates, key=lambda each: -each.weight):
            if all(max(share(each.body, other.body), share(other.body, each.body)) < _SAME for other in kept):
                kept.append(each)
        return kept


def _lies_on(candidate: _Candidate, sheet: np.ndarray) -> bool:
    return share(candidate.body, sheet) > 0.9 and share(sheet, candidate.body) < 0.6
