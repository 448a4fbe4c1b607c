"""The pose of a part that a person has named and pointed at.

The engine has usually missed that part, so no index is asked. All turns and sizes around the point are tried on a
coarse grid, and the verifier fits the best of them to the edges of ever finer copies of the scene.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from recognition.geometry import places
from recognition.geometry.outlines import Part
from recognition.geometry.transforms import jacobian, project
from recognition.index import SHAPES, Index, train_artefact
from recognition.indexing.catalogue import Catalogue
from recognition.patterns.patterns import Pattern
from recognition.snapping.patterns import PatternSnapper
from recognition.snapping.sweeping import Guess, sweep
from recognition.snapping.windows import Windows
from recognition.verification.examining import Examiner
from recognition.verification.matches import Origin

SMALLEST_RADIUS = 10  # pixels
SIZE_STEP = 1.07
SIZE_DOUBT = 1.35  # how far off a size that was given may be
# Each round: the least radius, in pixels, at which the guesses are fitted, and how many of them go on.
ROUNDS = ((24, 60), (48, 12), (96, 4))
LEAST_VISIBLE = 0.2
PATTERN_SCALES = (0.6, 1.7)  # unless a size is given. A pattern is mostly cut from a scene like this one
STEEPEST = 0.3  # the foreshortening by a camera tilted by 72°
# A small outline fits some lobe or blot by chance. The verifier's score knows that, but gives up on a much hidden part.
SCORE_WEIGHT, LEAST_SCORE = 0.01, 1e-6


@dataclass(frozen=True)
class Hint:
    point: tuple[float, float]  # anywhere on the part; with a diameter, near its middle
    diameter: float | None = None  # roughly, in pixels
    taken: Sequence[places.Rings] = ()  # the outlines of other parts, whose edges are theirs
    neighbour: np.ndarray | None = None  # the transform of a part that lies on the same table, which shows the slant


@dataclass(frozen=True)
class Snap:
    view: int
    transform: np.ndarray  # from that view's coordinates to the scene's
    visible: float  # the share of its outline that lies on edges; for a pattern, its correlation


def snap(part: Part, pixels: np.ndarray, hint: Hint, size: tuple[int, int]) -> Snap | None:
    """The pose that fits the edges best, or None if hardly any do. `pixels` may be reduced from the scene's `size`."""
    index = Index({SHAPES: train_artefact(SHAPES, [part])})
    if len(patterns := index.patterns()) == len(part.views):
        return _snap_pattern(part, patterns, PatternSnapper(pixels, size, hint.point, bool(hint.diameter)), hint)
    return _snap_outline(part, index.catalogue, pixels, hint, size)


def _snap_pattern(part: Part, patterns: Sequence[Pattern], snapper: PatternSnapper, hint: Hint) -> Snap | None:
    snaps, near = [], places.around(hint.point, hint.taken)
    for pattern in (each for each in patterns if not each.is_blank):
        box = part.views[pattern.view]
        # A drag may run along the box's shorter side or across its corners.
        spans = np.array([math.dist(*box.rings[0][[0, 2]]), np.ptp(box.rings[0], axis=0).min()])
        least, most = hint.diameter / spans * (1 / SIZE_DOUBT, SIZE_DOUBT) if hint.diameter else PATTERN_SCALES
        for transform, correlation in snapper.fits(pattern, least, most):
            if not places.pair_places([box.transformed(transform).rings], near, least=places.SAME_POSE):
                snaps.append(Snap(pattern.view, transform, correlation))
    return max(snaps, key=lambda each: each.visible, default=None)


def _snap_outline(
    part: Part, catalogue: Catalogue, pixels: np.ndarray, hint: Hint, size: tuple[int, int]
) -> Snap | None:
    windows, radii = Windows(pixels, size, hint.point, hint.taken), _radii(hint, max(size))
    slant, centred, shapes = _slant(hint), bool(hint.diameter), catalogue.shapes
    units = (shapes.core(view) or shapes.outline(view) for view in range(len(part.views)))
    guesses = [
        guess
        for view, unit in enumerate(units)
        for guess in sweep(view, unit, _chiralities(part, view), windows, radii, slant, centred)
    ]
    near = places.around(hint.point, hint.taken)
    for least_radius, kept in ROUNDS:
        fitted = [_fitted(guess, catalogue, windows, least_radius) for guess in guesses]
        ranked = sorted(fitted, key=lambda guess: -guess.worth)
        guesses = list(islice((guess for guess in ranked if not _is_taken(guess, catalogue, near)), kept))
    if not guesses or guesses[0].visible < LEAST_VISIBLE:
        return None
    transform = guesses[0].pose @ catalogue.shapes.unit_from_model(guesses[0].view)
    return Snap(guesses[0].view, transform / transform[2, 2], guesses[0].visible)


def _chiralities(part: Part, view: int) -> tuple[int, ...]:
    upright = -1 if part.views[view].y_up else 1
    return (upright, -upright) if part.reversible else (upright,)


def _radii(hint: Hint, longest_side: int) -> np.ndarray:
    low, high = SMALLEST_RADIUS, 0.6 * longest_side
    if hint.diameter:
        given = np.clip(hint.diameter / 2, low, max(high, low))
        low, high = given / SIZE_DOUBT, given * SIZE_DOUBT
    return np.exp(np.arange(np.log(low), np.log(max(high, low) * SIZE_STEP), np.log(SIZE_STEP)))


def _slant(hint: Hint) -> np.ndarray:
    """How the table is foreshortened at the point, as a 2x2 map that keeps its longest direction."""
    if hint.neighbour is None:
        return np.eye(2)
    linear = jacobian(hint.neighbour, project(np.linalg.inv(hint.neighbour), np.array(hint.point, float)))
    axes, (longest, shortest), _ = np.linalg.svd(linear)
    return axes @ np.diag([1, max(shortest / longest, STEEPEST)]) @ axes.T


def _fitted(guess: Guess, catalogue: Catalogue, windows: Windows, least_radius: float) -> Guess:
    window = windows.showing(guess.radius, least_radius)
    match = Examiner(catalogue, window.scene).examine(guess.view, window.from_scene @ guess.pose, Origin("click"))
    pose = np.linalg.solve(window.from_scene, match.pose)
    length = sum(np.hypot(*np.diff(ring, axis=0).T).sum() for ring in match.outline.rings)
    worth = match.merit / max(length, 1) + SCORE_WEIGHT * math.log(max(match.score, LEAST_SCORE))
    return Guess(guess.view, pose, match.radius / window.from_scene[0, 0], worth, match.visible)


def _is_taken(guess: Guess, catalogue: Catalogue, taken: Sequence[places.Rings]) -> bool:
    rings = catalogue.shapes.outline(guess.view).transformed(guess.pose).rings
    return bool(places.pair_places([rings], taken, least=places.SAME_POSE))
