"""A symmetric core fits at several turns, and its zones lie elsewhere at each. Choose one that leaves least amiss."""

import numpy as np

from recognition.geometry.poses import measure_pose
from recognition.geometry.transforms import project, similarity
from recognition.verification.evidence.occlusion import CORNER
from recognition.verification.examining import Examiner
from recognition.verification.matches import ACCEPTED, Match

STEP = 5  # degrees between the turns of a round core
MOST_TRIED = 4
_MARGIN = 0.06 * np.array([[0, 0], [1, 0], [0, 1], [-1, 0], [0, -1]])  # radii. A flaw should lie well within a zone


def turned_to_its_zones(match: Match, examiner: Examiner, chiralities: np.ndarray, pivot: np.ndarray | None) -> Match:
    """Of equally good turns, one that is not turned over. `pivot` is the centre of a core that is all arcs."""
    assert match.core
    upright = examiner.catalogue.shapes.upright[match.view]
    turns = examiner.catalogue.relatives_of(match.view).turns if pivot is None else _about(pivot)
    if len(turns) < 2 or not any(faults(match, examiner)):
        return match
    turns = turns[(np.linalg.det(turns) > 0) | (chiralities[match.view] == 0)]
    flaws = (project(np.linalg.inv(match.pose), _flaws(match))[:, None] + _MARGIN).reshape(-1, 2)
    exposed = [np.count_nonzero(~match.core.ignores(project(back, flaws))) for back in np.linalg.inv(turns)]
    turned_over = np.linalg.det(turns) * measure_pose(match.pose).chirality * upright < 0
    likeliest = turns[np.lexsort((turned_over, exposed))[:MOST_TRIED]]
    others = (examiner.examine(match.view, match.pose @ turn, match.origin) for turn in likeliest)
    return min([match, *(each for each in others if each.score >= ACCEPTED)], key=lambda each: faults(each, examiner))


def faults(match: Match, examiner: Examiner) -> tuple[int, bool]:
    """How much is amiss outside its zones, and whether it is turned over."""
    return len(_flaws(match)), bool(measure_pose(match.pose).chirality != examiner.catalogue.shapes.upright[match.view])


def _flaws(match: Match) -> np.ndarray:
    """Where its outline has no edge, and where the ground shows in its face."""
    return np.concatenate([match.points[match.states > CORNER], match.openings])


def _about(pivot: np.ndarray) -> np.ndarray:
    turns = [
        similarity(1, angle, tuple(pivot)) @ np.diag([1, side, 1]) for side in (1, -1) for angle in range(0, 360, STEP)
    ]
    return np.array(turns) @ similarity(shift=tuple(-pivot))
