"""Matches as the records that users see."""

from typing import Literal

import numpy as np

from recognition.results import Candidate, Detection, Rejection, Stretch
from recognition.tracing.edges import X, Y
from recognition.transforms import jacobian, project
from recognition.verification import states
from recognition.verification.catalogue import Catalogue
from recognition.verification.contests import DECISIVE
from recognition.verification.deviations import contradicted_points, has_extra_opening
from recognition.verification.evidence import FEATURES
from recognition.verification.explanation import Fate
from recognition.verification.fitting import measure_pose
from recognition.verification.matches import Match
from recognition.verification.pairing import DISTANCE

_POSES: dict[int, Literal["similarity", "affine", "homography"]] = {4: "similarity", 6: "affine", 8: "homography"}
_KINDS: tuple[Literal["supported", "hidden", "contradicted"], ...] = ("supported", "hidden", "contradicted")


def detection_of(match: Match, catalogue: Catalogue) -> Detection:
    shapes, view = catalogue.shapes, match.view
    pose = _plainest_pose(match, catalogue)
    transform = pose @ shapes.unit_from_model(view)
    linear = jacobian(pose, shapes.centres[view]) * [1, shapes.upright[view]]
    mirrored = bool(linear[0, 0] * linear[1, 1] < linear[0, 1] * linear[1, 0])
    (a, b), (c, d) = linear * [-1 if mirrored else 1, 1]
    rivals = _best_rivals(match, catalogue)
    tied = [name for name, (_, lead) in rivals.items() if lead < DECISIVE]
    score = match.score / (1 + len(tied))
    contradicted = contradicted_points(match)
    x, y = project(pose, shapes.centres[view])
    return Detection(
        part=catalogue.name_of(view),
        view=view - int(np.searchsorted(shapes.owners, shapes.owners[view])),
        score=score,
        transform=transform / transform[2, 2],
        centre=(float(x), float(y)),
        angle=float(np.degrees(np.arctan2(c - b, a + d)) % 360),
        scale=float(np.sqrt(a * d - b * c) / shapes.placing[view, 2]),
        mirrored=mirrored,
        visible=match.visible,
        residual=float(np.sqrt(np.mean(match.pairs[match.states == states.SUPPORTED, DISTANCE] ** 2))),
        outline=shapes.outline(view).transformed(pose),
        pose=_POSES[match.fit[0]],
        method=match.method,
        symmetry=catalogue.kin(view).symmetry,
        candidates=tuple(Candidate(name, score) for name in [catalogue.name_of(view), *tied]) if tied else (),
        deviating=bool(contradicted.any() or has_extra_opening(match)),
        runner_up=next((Candidate(name, _rival_score(*rival, score)) for name, rival in rivals.items()), None),
        stretches=_stretches(match, contradicted),
    )


def _plainest_pose(match: Match, catalogue: Catalogue) -> np.ndarray:
    """A part that is its own mirror image is reported as not turned over."""
    if measure_pose(match.pose)[3] != catalogue.shapes.upright[match.view]:
        for turn in catalogue.kin(match.view).reflections:
            return match.pose @ turn
    return match.pose


def _best_rivals(match: Match, catalogue: Catalogue) -> dict[str, tuple[Match, float]]:
    rivals: dict[str, tuple[Match, float]] = {}
    for rival, lead in sorted(match.rivals or [], key=lambda entry: entry[1]):
        rivals.setdefault(catalogue.name_of(rival.view), (rival, lead))
    rivals.pop(catalogue.name_of(match.view), None)
    return rivals


def _rival_score(rival: Match, lead: float, winning_score: float) -> float:
    """A rival can only have the probability that the winner leaves."""
    return winning_score if lead < DECISIVE else min(rival.score, 1 - winning_score)


def _stretches(match: Match, contradicted: np.ndarray) -> tuple[Stretch, ...]:
    kinds = (match.states > states.CORNER).astype(np.int8) + contradicted
    stretches = []
    for number, kind in enumerate(_KINDS):
        for first, size, start, length in states.runs_of(kinds == number, match.firsts).tolist():
            rows = first + np.arange(start, start + length + 1) % size
            stretches.append(Stretch(kind, match.pairs[rows, X : Y + 1]))
    return tuple(stretches)


def rejection_of(fate: Fate, catalogue: Catalogue) -> Rejection:
    match, winner = fate.match, fate.lost_to
    name, outline = catalogue.name_of(match.view), catalogue.shapes.outline(match.view).transformed(match.pose)
    if winner is not None:
        reason = "another reading of the same edges fits better"
        return Rejection(name, min(match.score, 1 - winner.score), outline, reason, catalogue.name_of(winner.view))
    return Rejection(name, match.score, outline, "" if fate.accepted else _weakness(match))


def _weakness(match: Match) -> str:
    evidence = dict(zip(FEATURES, match.features, strict=True))
    if evidence["supported"] < 0.45:
        return "too little of its outline lies on edges"
    if max(evidence["missing"], evidence["face like ground"]) > 0.15:
        return "the ground shows where it should have material"
    if max(evidence["excess"], evidence["holes unseen"]) > 0.15:
        return "there is material where it should have a hole or a notch"
    if evidence["near misses"] > 0.25 or match.fit[2] > 0.5:
        return "the edges run beside its outline, not on it"
    return "so little, or so plain, an outline could match by chance"
