"""One object's outline and holes: the segmenter says what belongs to it, and the photo where that ends."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from recognition.reading.options import ImportOptions
from recognition.reading.photos.edges import WELL_SUPPORTED, Edges, steepness_of
from recognition.reading.photos.ground import compare_with_ground, log_colours, plain_colours
from recognition.reading.photos.holes import is_hole_shaped, is_round
from recognition.reading.photos.objects import Found, Sighting
from recognition.reading.photos.prompting import Reading, Segmenter
from recognition.reading.photos.regions import (
    Window,
    box_of,
    core,
    count,
    filled,
    frame_band,
    grown,
    hull,
    innermost,
    iou,
    largest,
    opened,
    reaching,
    regions,
    share,
    shrunk,
)
from recognition.reading.photos.sam.layers import Layer
from recognition.reading.photos.shadows import best_shadow, dimming
from recognition.reading.photos.views import Photo, View
from recognition.reading.photos.walking import Divider

_VIEW_SIDE = 640  # pixels
_MARGIN = 0.15  # of the part's size
_CELL_ERROR = 0.4  # of the segmenter's cell: what snapping treats as one pixel of the rough outline
_DOUBTED = 0.4  # of belonging, either way from 0: shadows stay within it
_FACE = 0.7  # of belonging: what has more is the part's face
_DIPS = (_FACE, 0.45, 0.2, 0)  # of belonging, at which holes are looked for
_LEAST_DIP = 1e-3  # of the object's area, for a hole in which no lit ground shows
_LIT = 1.3  # a likeness up to this is the open ground's
_BRIGHTEST = 1.15  # of the light on the open ground
_DIM = 0.85  # likewise
_STEP = 0.25  # in log lightness, from a face to a hole in it
_ON_EDGES = 0.7  # the share of a hole's or a piece's boundary that must be
_FAINT = 0.25  # of the steepness of the outline's clear stretches
_DETAIL = 0.2  # the share of a region that is edges
_REGULAR = 0.94  # of its hull's area
_SHADOW_MATCH = 0.55  # the IoU of what is shed with the shadow that the rest would cast
_FLOODED_MATCH = 0.7  # more is asked where the segmenter does not agree
_MOST_ASKED = 8  # holes


def look_closer(
    photo: Photo, rough: Found, flooded: Sighting, options: ImportOptions, weights: Layer, side: int
) -> Found:
    """The object again, from a view of it alone, which the network sees at this `side`."""
    view = photo.view(_VIEW_SIDE, photo.around(rough, _MARGIN))
    segmenter, before = Segmenter(weights, view.pixels, side), view.mask_of([rough])
    reading = _same_object(segmenter.readings(box_of(before)), before)
    if reading is None:
        return replace(rough, unsure=1)
    field = view.mask_of([flooded.sheet]) if flooded.sheet else np.ones(view.shape, bool)
    close_up = _CloseUp(view, segmenter, reading.logits, field)
    second_opinion = view.mask_of(flooded.objects, holes=True)
    if (logits := close_up.without_hard_shadow(second_opinion)) is not None:
        close_up = _CloseUp(view, segmenter, logits, field & ~grown(close_up.body, close_up.cell))
    mask = close_up.mask(second_opinion)
    mask = close_up.with_whole_holes(mask)
    for pick in options.picks:
        if len(options.picks) == 1 or rough.is_at(pick):  # else it means another object
            mask = close_up.with_piece_at(view.from_photo(pick)[0], largest(mask), before)
    part, ground = core(mask, close_up.cell), core(~mask, close_up.cell)
    mask = Divider(close_up.edges, view.marks(options))(part, ground)
    found = view.objects_in(largest(mask), close_up.edges)
    if not found:
        return replace(rough, unsure=1)
    pixel = max(1, _CELL_ERROR * segmenter.cell) / view.scale
    return replace(found[0], pixel=pixel, unsure=close_up.unsure_share(mask, second_opinion))


def _same_object(readings: list[Reading], before: np.ndarray) -> Reading | None:
    """The first reading is the one for a box, unless it has lost the object that the box was drawn round."""
    overlaps = [iou(filled(largest(each.logits > 0)), before) for each in readings]
    scores = [overlap * each.expected_iou for overlap, each in zip(overlaps, readings, strict=True)]
    best = 0 if scores[0] > 0.85 * max(scores) else int(np.argmax(scores))
    return readings[best] if overlaps[best] > 0.3 else None


class _CloseUp:
    """What the segmenter and the colours say of each pixel round an object."""

    def __init__(self, view: View, segmenter: Segmenter, logits: np.ndarray, field: np.ndarray) -> None:
        self._segmenter, self._logits, self.cell = segmenter, logits, max(1, round(segmenter.cell))
        logits = cv2.GaussianBlur(logits, (0, 0), 0.6 * segmenter.cell)  # the network's upscaling leaves a chequer
        mask = largest(logits > 0)
        self.body = filled(mask)
        # About 1 on the part's face, 0 in its holes and shadows, and negative on the ground.
        self.belonging = logits / np.quantile(logits[mask], 0.6)
        colours = cv2.GaussianBlur(log_colours(view.pixels), (0, 0), 0.8)
        self.edges = Edges.of(colours)
        known = ~grown(self.body, 2 * self.cell) & field
        likeness = compare_with_ground(colours, known if known.sum() > 100 else frame_band(view.shape, 2), False)
        self._ground_detail = self.edges.sharp[known].sum() / max(known.sum(), 1)
        light = dimming(plain_colours(colours), plain_colours(colours - likeness.offsets))
        face = mask & (self.belonging > _FACE)
        self._face_lightness = np.quantile(colours[face][:, 0], (0.15, 0.85))
        # A bright part glows onto the ground in its holes.
        self.is_lit = (likeness.lit < _LIT) | (likeness.contrast < 0.45 * np.quantile(likeness.contrast[face], 0.1))
        self._is_dim = light < _DIM
        self.may_be_ground = self.is_lit | (light < _BRIGHTEST)
        self.stands_out = self.is_lit[shrunk(face, self.cell)].sum() < 0.02 * face.sum() and self.edges.is_plain(face)

    def without_hard_shadow(self, flooded: np.ndarray) -> np.ndarray | None:
        """Other logits, if the object has a dim rim, shaped like its shadow, that flooding or the segmenter sheds."""
        body = self.body
        flooded = largest(flooded & body)
        if self._sheds_shadow(filled(flooded), _FLOODED_MATCH):
            shed = grown(opened(body & ~flooded & self.may_be_ground, 1), 2 * self.cell) & ~flooded
            return np.where(shed, -np.median(self._logits[flooded]), self._logits)
        dim = opened(body & self._is_dim & ~self.edges.sharp, self.cell)
        dim = reaching(dim, ~shrunk(body, 3 * self.cell))
        dim = reaching(dim, dim, 0.01 * body.sum())
        rest = largest(opened(body & ~grown(dim, 2 * self.cell), self.cell))
        if not 0 < dim.sum() < rest.sum():
            return None
        box = box_of(grown(rest, self.cell))
        for reading in self._segmenter.readings(box, [innermost(rest)], [innermost(dim)]):
            if reading.expected_iou >= 0.85 and self._sheds_shadow(filled(largest(reading.logits > 0)), _SHADOW_MATCH):
                return reading.logits
        return None

    def _sheds_shadow(self, face: np.ndarray, least_match: float) -> bool:
        """Whether the object is this face, bounded by edges, and the shadow that it would cast."""
        shed = opened(self.body & ~face, 1)
        return bool(
            0.02 * self.body.sum() < shed.sum() < face.sum()
            and self.may_be_ground[shed].mean() > 0.75
            and best_shadow(face, shed, self.body | ~self.is_lit)[0] > least_match
            and self.edges.support(face) > WELL_SUPPORTED
        )

    def mask(self, flooded: np.ndarray) -> np.ndarray:
        """The object without shadows and holes. What flooding found is a second opinion."""
        shadows, (holes, is_printed) = self._shadows(flooded), self._holes(flooded)
        mask = filled(largest(self.body & ~shadows)) & ~holes
        flooded = reaching(flooded, mask)
        if iou(filled(flooded), filled(mask)) < 0.7:
            return mask
        result = mask.copy()
        for window, piece in self._pieces(mask & ~flooded, ~mask):
            belonging, is_hole = np.median(self.belonging[window][piece]), filled(flooded)[window][piece].all()
            is_narrow, is_lit = not shrunk(piece, 2 * self.cell).any(), self.is_lit[window][piece].mean() > 0.5
            is_evident = self.stands_out and (is_narrow or is_lit)
            is_likely = (is_hole and is_round(piece)) or (not is_printed and self._is_unlike_face(window, piece))
            is_ground = is_evident or (is_likely and belonging < _FACE)
            if is_ground and (belonging < _DOUBTED or self._ends_on_edges(window, piece, flooded)):
                result[window] &= ~piece
        for window, piece in self._pieces(flooded & ~mask & ~shadows & ~(holes & self.may_be_ground), mask):
            may_be_shadow = self.may_be_ground[window][piece].mean() > 0.5 and not self._has_detail(window, piece)
            limit = 0 if may_be_shadow else -_DOUBTED
            if np.median(self.belonging[window][piece]) > limit and self._ends_on_edges(window, piece, ~flooded):
                result[window] |= piece
        return result

    def with_whole_holes(self, mask: np.ndarray) -> np.ndarray:
        """A shadow can hide one side of a hole. Asked about the hole itself, the segmenter sees its rim."""
        inner, result = shrunk(filled(mask), 1), mask.copy()
        holes = sorted(regions(inner & ~mask, 10 * self.cell**2), key=lambda each: -each[1].sum())
        for window, spot in holes[:_MOST_ASKED]:
            hole = np.zeros_like(mask)
            hole[window] = spot
            if self.belonging[hole].max() < 0 or self.is_lit[core(hole, self.cell)].mean() > 0.75:
                continue
            low, high = box_of(hole)
            room = 0.15 * (high - low)
            readings = self._segmenter.readings(np.array([low - room, high + room]), [innermost(hole)])
            for reading in sorted(readings, key=lambda each: -each.expected_iou):
                whole = filled(largest(reading.logits > 0))
                if (
                    reading.expected_iou > 0.8
                    and iou(whole, hole) > 0.4
                    and inner[whole].all()
                    and whole.sum() > 0.93 * hull(whole).sum()
                ):
                    if np.median(self.belonging[whole & ~hole] if (whole & ~hole).any() else 0) < 0.8:
                        result = (result | hole) & ~whole
                    break
        return result

    def with_piece_at(self, click: np.ndarray, mask: np.ndarray, before: np.ndarray) -> np.ndarray:
        """A click on what was left out of the object puts that back, unless it is on the bare ground."""
        clicked = cv2.circle(np.zeros(mask.shape, np.uint8), np.rint(click).astype(int).tolist(), 0, 1) > 0
        if not (clicked & ~filled(mask) & ~self.is_lit).any():
            return mask
        whole = (
            filled(
                self._segmenter.readings(box_of(before | grown(clicked, self.cell)), [click, innermost(mask)])[0].logits
                > 0
            )
            | before
        )
        lacking = whole & ~filled(mask)
        return mask | lacking & grown(reaching(opened(lacking, self.cell), grown(clicked, self.cell)), 2 * self.cell)

    def unsure_share(self, mask: np.ndarray, flooded: np.ndarray) -> float:
        """How much of the outline might as well run elsewhere.

        It has a faint edge and more of the part may lie beyond it, or the segmenter doubts both its sides, or it
        takes in something dim that the segmenter doubts.
        """
        body = filled(mask)
        boundary = body & ~shrunk(body, 1)
        steepness = cv2.dilate(steepness_of(self.edges.colours), np.ones((3, 3), np.uint8))
        is_faint = steepness < _FAINT * np.quantile(steepness[boundary if boundary.any() else body], 0.75)
        beyond = opened(~body & ((self.belonging > -_DOUBTED) | flooded) & ~self.is_lit, self.cell + 1)
        doubted = np.abs(self.belonging) < _DOUBTED
        dim = shrunk(doubted & mask & self._is_dim, self.cell + 1)
        is_unsure = is_faint & grown(beyond, 2 * self.cell) | shrunk(doubted, self.cell + 1) | grown(dim, 3 * self.cell)
        return share(boundary, is_unsure)

    def _has_detail(self, window: Window, spot: np.ndarray) -> bool:
        """Whether there are more edges within a spot than a shadow on this ground would have."""
        inner = shrunk(spot, 3)
        return bool(inner.any() and self.edges.sharp[window][inner].mean() > self._ground_detail + _DETAIL)

    def _is_unlike_face(self, window: Window, spot: np.ndarray) -> bool:
        """Whether most of a spot shows the lit ground, or is darker or lighter than the face, near and far."""
        lightness = self.edges.colours[window][spot][:, 0]
        darkest, lightest = self._face_lightness
        beside = self.edges.colours[window][grown(spot, 2 * self.cell + 2) & ~spot][:, 0]
        if len(beside):
            darkest, lightest = min(darkest, np.median(beside) - _STEP), max(lightest, np.median(beside) + _STEP)
        return bool(np.mean(self.is_lit[window][spot] | (lightness < darkest) | (lightness > lightest)) > 0.5)

    def _shadows(self, flooded: np.ndarray) -> np.ndarray:
        """Dim ground that the segmenter is half inclined to add, and that lies where the face would cast a shadow."""
        doubted, face = np.abs(self.belonging) < _DOUBTED, self.body & (self.belonging >= _DOUBTED)
        dim = reaching(opened(doubted & self.may_be_ground, self.cell + 1), ~shrunk(self.body, self.cell))
        if not dim.any():
            return dim
        _, cast = best_shadow(face, dim, face | ~self.is_lit)
        shadows = np.zeros_like(dim)
        for window, spot in regions(dim & self.body, 1):
            is_print = self._has_detail(window, spot) and flooded[window][spot].mean() > 0.5
            if not is_print and grown(cast[window], 2 * self.cell)[spot].mean() > 0.7:
                more = shadows.copy()
                more[window] |= grown(spot, 2 * self.cell) & doubted[window]
                is_neck = count(reaching(self.body & ~more, face, 2 * self.cell**2)) > 1
                shadows = shadows if is_neck else more
        return shadows

    def _pieces(self, difference: np.ndarray, beside: np.ndarray) -> Iterator[tuple[Window, np.ndarray]]:
        """The regions in which two masks differ by more than a sliver."""
        for window, piece in regions(opened(difference, 1), 9):
            if (piece & ~grown(beside[window], self.cell + 1)).any():
                yield window, grown(piece, 1) & difference[window]

    def _ends_on_edges(self, window: Window, piece: np.ndarray, towards: np.ndarray) -> bool:
        boundary, supported = self.edges[window].boundary(piece)
        boundary &= grown(towards[window], 2)
        return bool(supported[boundary].sum() > _ON_EDGES * boundary.sum())

    def _holes(self, flooded: np.ndarray) -> tuple[np.ndarray, bool]:
        """The holes, and whether the face is printed. Print also lowers belonging, but in spots of any shape."""
        sure, likely, others = np.zeros_like(self.body), np.zeros_like(self.body), np.zeros_like(self.body)
        deep = shrunk(self.body, 4 * self.cell)
        for window, spot in self._dips():
            if sure[window][spot].any():
                continue
            middle = core(spot, self.cell)
            belonging, shows_ground = (
                np.median(self.belonging[window][middle]),
                self.is_lit[window][middle].mean() > 0.5,
            )
            if not (shows_ground and (self.stands_out or is_round(spot))) and spot.sum() < _LEAST_DIP * self.body.sum():
                continue
            support = max(self.edges[window].support(each) for each in (spot, shrunk(spot, (self.cell + 1) // 2)))
            is_shaped = is_hole_shaped(spot) or self.belonging[window][spot].max() <= 0
            # A line of print dips as deep as a small hole, so a shallow dip needs a second witness.
            is_witnessed = (
                belonging < -_DOUBTED
                or flooded[window][middle].mean() < 0.5
                or (shrunk(spot, 2 * self.cell).any() and spot.sum() > _REGULAR * hull(spot).sum())
                or (shows_ground and self.stands_out)
            )
            is_bore = spot.sum() > 0.05 * self.body.sum()
            if self.may_be_ground[window][middle].mean() < 0.6 or not (is_shaped and is_witnessed):
                others[window] |= spot & deep[window]
            elif belonging < -0.2 or (
                support > _ON_EDGES and belonging < (0.6 if shows_ground and is_round(spot) else 0.2)
            ):
                sure[window] |= spot
            elif support > _ON_EDGES and belonging < 0.65 and (self._is_unlike_face(window, spot) or is_bore):
                likely[window] |= spot
        likely &= ~reaching(likely, sure)
        found = sure | likely
        is_printed = count(others & ~reaching(others, found)) > max(2, count(found))
        return (sure if is_printed else found), is_printed

    def _dips(self) -> Iterator[tuple[Window, np.ndarray]]:
        """The enclosed spots where belonging is low, each to half its depth, the widest first."""
        inner = shrunk(self.body, 1)
        for limit in _DIPS:
            for window, basin in regions(inner & (self.belonging < limit), 6):
                values = self.belonging[window]
                floor = float(np.quantile(values[basin], 0.2))
                brim = min(limit, max(0, floor + min(0.3, (1 - floor) / 2)))
                low = basin & (values < brim)
                for place, spot in regions(opened(low, self.cell) if brim else low, max(6, 2 * self.cell**2)):
                    whole = np.zeros_like(basin)
                    whole[place] = spot
                    if inner[window][grown(whole, 1)].all():
                        yield window, filled(whole)
