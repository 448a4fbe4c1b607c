"""Matches as the records that users see."""

from typing import Literal

import numpy as np

from recognition.compiling import kernel
from recognition.results import Candidate, Detection, Rejection, Stretch
from recognition.tracing.edges import NX, NY, X, Y
from recognition.verification import states
from recognition.verification.catalogue import Catalogue
from recognition.verification.contests import DECISIVE
from recognition.verification.deviations import contradicted_points, has_extra_opening
from recognition.verification.evidence import FEATURES
from recognition.verification.explanation import Fate
from recognition.verification.fitting import measure_pose
from recognition.verification.matches import Match
from recognition.verification.matrices import apply, compose
from recognition.verification.pairing import DISTANCE

_POSES: dict[int, Literal["similarity", "affine", "homography"]] = {4: "similarity", 6: "affine", 8: "homography"}
_KINDS: tuple[Literal["supported", "hidden", "contradicted"], ...] = ("supported", "hidden", "contradicted")
MOST_BEND = 0.4  # radians times samples between two points of a stretch, which keeps it to about a tenth of a pixel


def detection_of(match: Match, catalogue: Catalogue) -> Detection:
    shapes, view = catalogue.shapes, match.view
    pose = _plainest_pose(match, catalogue)
    transform = compose(pose, shapes.unit_from_model(view))
    u, v = shapes.centres[view].tolist()
    centre, turn, size, mirrored = _placement(pose, u, v, int(shapes.upright[view]))
    rivals = _best_rivals(match, catalogue)
    tied = [name for name, (_, lead) in rivals.items() if lead < DECISIVE]
    score = match.score / (1 + len(tied))
    contradicted = contradicted_points(match)
    return Detection(
        part=catalogue.name_of(view),
        view=view - int(shapes.owners.searchsorted(shapes.owners[view])),
        score=score,
        transform=transform / transform[2, 2],
        centre=(centre.real, centre.imag),
        angle=turn,
        scale=size / float(shapes.placing[view, 2]),
        mirrored=mirrored,
        visible=match.visible,
        residual=_residual(match.pairs, match.states),
        outline=shapes.outline(view).transformed(pose),
        pose=_POSES[match.fit[0]],
        method=match.origin.method,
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


@kernel
def _placement(pose: np.ndarray, u: float, v: float, upright: int) -> tuple[complex, float, float, bool]:
    """Where a point of the part falls, and there its turn in degrees, its pixels to a unit, and if it is mirrored."""
    centre, step = apply(pose, u, v), 1e-6
    right = (apply(pose, u + step, v) - apply(pose, u - step, v)) / (2 * step)
    down = (apply(pose, u, v + step) - apply(pose, u, v - step)) * (upright / (2 * step))
    area = (right.conjugate() * down).imag
    turn = (-right if area < 0 else right) - 1j * down
    return centre, np.degrees(np.arctan2(turn.imag, turn.real)) % 360, np.sqrt(abs(area)), area < 0


@kernel
def _residual(pairs: np.ndarray, point_states: np.ndarray) -> float:
    squares = count = 0.0
    for row in range(len(pairs)):
        if point_states[row] == states.SUPPORTED:
            squares, count = squares + pairs[row, DISTANCE] ** 2, count + 1
    return np.sqrt(squares / count)


def _stretches(match: Match, contradicted: np.ndarray) -> tuple[Stretch, ...]:
    points, stretches = _lay_out_stretches(match.pairs, match.states, contradicted, match.firsts)
    return tuple(Stretch(_KINDS[kind], points[begin:end]) for kind, begin, end in stretches.tolist())


@kernel
def _lay_out_stretches(
    pairs: np.ndarray, point_states: np.ndarray, contradicted: np.ndarray, firsts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The points of each run of one kind with the next point after it, and each run's kind, begin and end there."""
    points, stretches = np.empty((2 * len(pairs), 2), np.float32), np.empty((len(pairs), 3), np.int64)
    kinds, filled, count = (point_states > states.CORNER).astype(np.int8) + contradicted, 0, 0
    for kind in range(len(_KINDS)):
        runs = states.runs_of(kinds == kind, firsts)
        for run in range(len(runs)):
            stretches[count, 0], stretches[count, 1], kept, since = kind, filled, 0, 0
            for step in range(runs[run, 3] + 1):
                row, ahead = states.row_of(runs, run, step), states.row_of(runs, run, min(step + 1, runs[run, 3]))
                bend = abs(pairs[ahead, NX] - pairs[kept, NX]) + abs(pairs[ahead, NY] - pairs[kept, NY])
                since += 1
                if step == 0 or step == runs[run, 3] or bend * since > MOST_BEND:
                    points[filled, X], points[filled, Y] = pairs[row, X], pairs[row, Y]
                    filled, kept, since = filled + 1, row, 0
            stretches[count, 2], count = filled, count + 1
    return points[:filled], stretches[:count]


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
