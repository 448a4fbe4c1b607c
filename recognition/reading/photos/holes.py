"""Telling the holes in an object from print, stains and glare."""

from dataclasses import replace

import cv2
import numpy as np

from recognition.reading.photos.edges import Edges
from recognition.reading.photos.ground import Likeness
from recognition.reading.photos.regions import filled, grown, hull, label, opened, reaching, regions, shrunk

_LEAST_HOLE = 1e-4  # of the object's area
_LEAST_BORE = 2e-3
_BRIGHTEST_BORE = 1.15  # of the light on the open ground
_EVEN = 0.25  # a face is of one colour if it varies by less than this share of its contrast with the ground


def find_holes(
    objects: np.ndarray, likeness: Likeness, edges: Edges, face: np.ndarray, light: np.ndarray
) -> np.ndarray:
    """The middles of the places where the ground shows through the objects in a mask. `face` is known to be part."""
    holes = np.zeros_like(objects)
    face = grown(face, 4)
    likeness = replace(likeness, lit=np.maximum(likeness.lit, 2 * face), shaded=np.maximum(likeness.shaded, 2 * face))
    for window, body in regions(objects, 1):
        holes[window] |= _holes_in(body, likeness[window], edges.sharp[window])
        holes[window] |= _bores(body, light[window], edges[window])
    return holes


def _bores(body: np.ndarray, light: np.ndarray, edges: Edges) -> np.ndarray:
    """Round holes so deep that little light reaches the ground in them. Print as dark has other shapes too."""
    bores, others = np.zeros_like(body), 0
    inner = shrunk(body, 2)
    for window, spot in regions(opened(body & (light < _BRIGHTEST_BORE), 2), _LEAST_BORE * body.sum()):
        if inner[window][spot].all():
            lightness, around = edges.colours[window][..., 0], grown(spot, 4) & ~grown(spot, 2)
            is_darker = np.median(lightness[spot]) < np.median(lightness[around]) - 0.25
            if is_darker and is_round(spot) and edges[window].support(spot) > 0.7:
                bores[window] |= shrunk(spot, 1)
            else:
                others += spot.sum()
    return bores if bores.sum() > 4 * others else np.zeros_like(body)


def _holes_in(body: np.ndarray, likeness: Likeness, sharp: np.ndarray) -> np.ndarray:
    """In a face of one colour, any spot that is nearer to the ground is a hole. Elsewhere it has to look like one."""
    sure, likely, inner = np.zeros_like(body), np.zeros_like(body), shrunk(body, 2)
    material = inner & (likeness.lit > 1.5)
    if not material.any():
        return sure
    # Distances in colour, as shares of the distance between the face and the ground.
    own = np.median(likeness.offsets[material], axis=0)
    contrast = max(float(np.linalg.norm(own)), 1e-3)
    from_own, from_ground = np.linalg.norm(likeness.offsets - own, axis=2) / contrast, likeness.contrast / contrast
    nearer_ground = body & (from_ground < np.minimum(from_own, 0.65))
    shaded, lit = body & (likeness.shaded < 1.2), body & (likeness.lit < 1)
    unlike_face = shaded & (from_own > _EVEN)
    face = inner & ~grown(nearer_ground | unlike_face, 2)
    is_even = not face.any() or np.quantile(from_own[face], 0.95) < _EVEN
    slots, ragged = _slots(body, nearer_ground)
    for candidates in (unlike_face, nearer_ground, shaded & ~sharp, lit & ~sharp):
        for window, spot in regions(candidates, max(6, _LEAST_HOLE * body.sum())):
            if sure[window][spot].any():
                continue
            if not inner[window][spot].all():
                # A joint in the table can close off a bay. Otherwise a spot at the edge is print, unless it is a slot.
                if shrunk(spot, 14).any() and np.median(likeness.lit[window][spot]) < 0.6:
                    sure[window] |= spot & lit[window]
                continue
            if not (_has_edge(spot, likeness[window], sharp[window]) and is_hole_shaped(spot)):
                ragged += candidates is nearer_ground
                continue
            middle = shrunk(spot, 1) if shrunk(spot, 1).any() else spot
            is_ground = np.median(likeness.shaded[window][middle]) < 0.8
            is_lit = np.quantile(likeness.lit[window][middle], 0.25) < 0.8
            if shrunk(spot, 8).any() and not is_round(spot) and np.quantile(likeness.lit[window][middle], 0.1) > 2:
                ragged += candidates is nearer_ground  # some light would reach the ground in so wide a hole
                continue
            stands_out = np.median(from_own[window][middle]) > _EVEN
            # Print has chance patches of the ground's colour, but they are small and seldom round.
            is_clear = (shrunk(spot, 3).any() and is_round(spot)) or (is_lit and _is_large(spot))
            if is_ground and is_clear and (is_lit or stands_out):
                sure[window] |= middle
            elif is_even and stands_out and (is_ground or from_ground[window][spot].min() < 0.45):
                likely[window] |= middle
    if ragged > len(label(sure | likely)[1]) - 1 or ragged > 4:  # it is printed
        return sure
    if is_even:
        likely |= reaching(slots, from_ground < 0.45)
    return sure | likely


def _slots(body: np.ndarray, ground_coloured: np.ndarray) -> tuple[np.ndarray, int]:
    """Openings whose mouths kept the flood out, and the number of thin crooked ones, which are print."""
    slots, crooked = np.zeros_like(body), 0
    inner, deep = shrunk(body, 2), shrunk(body, 5)
    for window, spot in regions(reaching(ground_coloured & inner, ~shrunk(body, 3)), 6):
        if (spot & deep[window]).any():
            if (hull(spot) & ~grown(spot, 1)).sum() < 0.05 * spot.sum() or opened(spot, 4).sum() > 0.8 * spot.sum():
                slots[window] |= grown(spot, 3) & ground_coloured[window]
            else:
                crooked += 1
    return slots, crooked


def _has_edge(spot: np.ndarray, likeness: Likeness, sharp: np.ndarray) -> bool:
    around = grown(spot, 4) & ~grown(spot, 2)
    return bool(around.any() and (grown(sharp, 4) | (likeness.shaded > 1.5))[around].mean() > 0.8)


def is_hole_shaped(spot: np.ndarray) -> bool:
    """Convex, or else broad throughout. Letters and stains are neither."""
    if filled(np.pad(spot, 1)).sum() > 1.1 * spot.sum():
        return False
    return bool(spot.sum() > 0.86 * hull(spot).sum() or opened(spot, 6).sum() > 0.9 * spot.sum())


def is_round(spot: np.ndarray) -> bool:
    _, radius = cv2.minEnclosingCircle(cv2.findNonZero(spot.view(np.uint8)))
    return bool(spot.sum() > 0.8 * np.pi * radius**2)


def _is_large(spot: np.ndarray) -> bool:
    """Broad, or else a rectangle or slot too plump to be the stroke of a letter."""
    width, length = sorted(cv2.minAreaRect(cv2.findNonZero(spot.view(np.uint8)))[1])
    return bool(shrunk(spot, 5).any() or (spot.sum() > 0.9 * width * length and width > max(7, length / 5)))
