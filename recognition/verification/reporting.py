"""Matches as the records that users see."""

from bisect import bisect
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from recognition.compiled.kernels import kernel
from recognition.geometry.outlines import Outline
from recognition.geometry.points import placed_points
from recognition.geometry.poses import apply, compose, measure_pose
from recognition.geometry.rings import row_of, runs_of
from recognition.geometry.transforms import project
from recognition.indexing.catalogue import Catalogue
from recognition.indexing.confusions import OTHER_SIZE
from recognition.results import Candidate, Detection, Rejection, Result, Stretch, Unknown, points_json
from recognition.tracing.edges import NX, NY, X, Y
from recognition.verification.correspondences import RESIDUAL, Correspondences
from recognition.verification.evidence.occlusion import CORNER, INLIER
from recognition.verification.lookalikes import DECISIVE, can_slide, tied_readings
from recognition.verification.matches import Match
from recognition.verification.selection import Fate
from recognition.verification.verifier import Verifier

POSES: dict[int, Literal["similarity", "affine", "homography"]] = {4: "similarity", 6: "affine", 8: "homography"}
_KINDS: tuple[Literal["supported", "hidden", "contradicted"], ...] = ("supported", "hidden", "contradicted")
KEPT_REJECTIONS, NEAREST_PARTS = 8, 3
TRACED_CURVE_POINTS, TRACED_HYPOTHESES = 60_000, 300
WIDEST_STEP = 2.5  # times the usual one, from sample to sample. A wider one leaps a zone
MOST_BEND = 0.4  # radians times samples between two points of a stretch, which keeps it to about a tenth of a pixel


def detection_of(match: Match, catalogue: Catalogue) -> Detection:
    shapes, view = catalogue.shapes, match.view
    pose = _plainest_pose(match, catalogue)
    transform = compose(pose, shapes.unit_from_model(view))
    u, v = shapes.centres[view].tolist()
    centre, turn, size, mirrored = placement_of(pose, u, v, int(shapes.upright[view]))
    rivals = _best_rivals(match, catalogue)
    tied = [name for name, (_, lead) in rivals.items() if lead < DECISIVE]
    face = match.face
    if face and face.twins:
        names = dict.fromkeys([*tied, *map(catalogue.name_of, _open_twins(match, face.twins, catalogue))])
        tied = [name for name in names if name != catalogue.name_of(view)]
    score = match.score / (1 + len(tied))
    by_face = face.symmetry if face else None
    symmetry = catalogue.relatives_of(view).symmetry if by_face is None else by_face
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
        residual=_residual(match.correspondences, match.states),
        outline=shapes.outline(view).transformed(pose),
        pose=POSES[match.fit.dof],
        method=match.origin.method,
        symmetry=symmetry,
        angle_known=bool(by_face) or not symmetry or match.conclusive or not (match.turn_tied or can_slide(match)),
        candidates=tuple(Candidate(name, score) for name in [catalogue.name_of(view), *tied]) if tied else (),
        deviating=match.deviating,
        runner_up=next((Candidate(name, _rival_score(*rival, score)) for name, rival in rivals.items()), None),
        stretches=_stretches(match, pose),
        face=face.evidence if face else None,
        points=placed_points(transform, shapes.points(view)),
    )


def _plainest_pose(match: Match, catalogue: Catalogue) -> np.ndarray:
    """A part that is its own mirror image is reported as not turned over. Zones have chosen their own turn."""
    turned_over = measure_pose(match.pose).chirality != catalogue.shapes.upright[match.view]
    reflection = catalogue.relatives_of(match.view).reflection if turned_over and not match.core else None
    return match.pose if reflection is None else match.pose @ reflection


def _open_twins(match: Match, twins: Sequence[int], catalogue: Catalogue) -> np.ndarray:
    """Since its face was looked at, a scale may have ruled out those of other sizes."""
    radii, sizes = (
        catalogue.shapes.radii_mm[list(twins)],
        catalogue.shapes.radii_mm[[each.view for each in tied_readings(match)]],
    )
    return np.array(twins)[(np.abs(radii[:, None] - sizes) <= (OTHER_SIZE - 1) * sizes).any(1) | (radii == 0)]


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
def placement_of(pose: np.ndarray, u: float, v: float, upright: int) -> tuple[complex, float, float, bool]:
    """Where a point of the part falls, and there its turn in degrees, its pixels to a unit, and if it is mirrored."""
    centre, step = apply(pose, u, v), 1e-6
    right = (apply(pose, u + step, v) - apply(pose, u - step, v)) / (2 * step)
    down = (apply(pose, u, v + step) - apply(pose, u, v - step)) * (upright / (2 * step))
    area = (right.conjugate() * down).imag
    turn = (-right if area < 0 else right) - 1j * down
    return centre, np.degrees(np.arctan2(turn.imag, turn.real)) % 360, np.sqrt(abs(area)), area < 0


@kernel
def _residual(pairs: Correspondences, states: np.ndarray) -> float:
    squares = count = 0.0
    for row in range(len(pairs)):
        if states[row] == INLIER:
            squares, count = squares + pairs[row, RESIDUAL] ** 2, count + 1
    return np.sqrt(squares / max(count, 1))


def _stretches(match: Match, pose: np.ndarray) -> tuple[Stretch, ...]:
    along = match.correspondences, (match.states > CORNER).astype(np.int8) + match.contradicted, match.ring_starts
    points, stretches = _lay_out_stretches(*(_broken_at_zones(*along) if match.core else along))
    heeded = (Stretch(_KINDS[kind], points[begin:end]) for kind, begin, end in stretches.tolist())
    return *heeded, *(Stretch("ignored", project(pose, line)) for line in (match.core.ignored if match.core else ()))


def _broken_at_zones(
    pairs: Correspondences, kinds: np.ndarray, ring_starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The last sample before each zone is repeated with no kind, so that no stretch runs across."""
    following = np.concatenate([np.roll(rows, -1) for rows in np.split(np.arange(len(pairs)), ring_starts[1:-1])])
    steps = np.hypot(*(pairs[following] - pairs)[:, X : Y + 1].T)
    last = np.flatnonzero(steps > WIDEST_STEP * np.median(steps))
    repeated = np.insert(pairs, last + 1, pairs[last], axis=0)
    return repeated, np.insert(kinds, last + 1, -1), ring_starts + last.searchsorted(ring_starts)


@kernel
def _lay_out_stretches(
    pairs: Correspondences, kinds: np.ndarray, ring_starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The points of each run of one kind with the next point after it, and each run's kind, begin and end there."""
    points, stretches = np.empty((2 * len(pairs), 2), np.float32), np.empty((len(pairs), 3), np.int64)
    filled = count = 0
    for kind in range(len(_KINDS)):
        for run in runs_of(kinds == kind, ring_starts):
            stretches[count, 0], stretches[count, 1], kept, since = kind, filled, 0, 0
            for step in range(run.length + 1):
                row, ahead = row_of(run, step), row_of(run, min(step + 1, run.length))
                bend = abs(pairs[ahead, NX] - pairs[kept, NX]) + abs(pairs[ahead, NY] - pairs[kept, NY])
                since += 1
                if step == 0 or step == run.length or bend * since > MOST_BEND:
                    points[filled, X], points[filled, Y] = pairs[row, X], pairs[row, Y]
                    filled, kept, since = filled + 1, row, 0
            stretches[count, 2], count = filled, count + 1
    return points[:filled], stretches[:count]


def unknown_of(outline: Outline, catalogue: Catalogue) -> Unknown:
    return Unknown(outline, tuple(catalogue.most_alike(outline, NEAREST_PARTS)))


def best_rejections(fates: list[Fate], catalogue: Catalogue) -> tuple[Rejection, ...]:
    """Leaving out those that lost to a better pose of the same view."""
    losers = [
        fate for fate in fates if not fate.accepted and (fate.lost_to is None or fate.lost_to.view != fate.match.view)
    ]
    losers.sort(key=lambda fate: -fate.match.score)
    return tuple(rejection_of(fate, catalogue) for fate in losers[:KEPT_REJECTIONS])


def rejection_of(fate: Fate, catalogue: Catalogue) -> Rejection:
    match, winner = fate.match, fate.lost_to
    name, outline = catalogue.name_of(match.view), catalogue.shapes.outline(match.view).transformed(match.pose)
    if winner is not None:
        reason = "another reading of the same edges fits better"
        return Rejection(name, min(match.score, 1 - winner.score), outline, reason, catalogue.name_of(winner.view))
    return Rejection(name, match.score, outline, "" if fate.accepted else fate.refusal or _weakness(match))


def _weakness(match: Match) -> str:
    evidence = match.evidence
    if evidence["supported"] < 0.45:
        return "too little of its outline lies on edges"
    if max(evidence["missing"], evidence["face like ground"]) > 0.15:
        return "the ground shows where it should have material"
    if max(evidence["excess"], evidence["holes unseen"]) > 0.15:
        return "there is material where it should have a hole or a notch"
    if evidence["near misses"] > 0.25 or match.fit.sigma > 0.5:
        return "the edges run beside its outline, not on it"
    return "so little, or so plain, an outline could match by chance"


def _begin_of(detection: Detection) -> bytes:
    return b"".join(stretch.points[0].tobytes() for stretch in detection.stretches)


def trace_of(verifier: Verifier, fates: list[Fate], found: list[Match], result: Result) -> dict[str, Any]:
    """As `Result` describes it."""
    curves = verifier.examiner.scene.curves.first(TRACED_CURVE_POINTS)
    shown = [fate for number, fate in enumerate(fates) if fate.accepted or number < TRACED_HYPOTHESES]
    hypotheses = [
        rejection_of(fate, verifier.examiner.catalogue).to_json() | {"method": fate.match.origin.method}
        for fate in shown
    ]
    # Measuring may have added some, and turned others. Their stretches stay where they were.
    numbers = {_begin_of(detection_of(match, verifier.examiner.catalogue)): match.origin.number for match in found}
    accepted = [numbers.get(_begin_of(each), -1) for each in result.detections]
    firsts = [each.first for each in verifier.passes]
    return {
        "curves": [
            points_json(np.concatenate([curves[n][:-1:2], curves[n][[0 if closed else -1]]]))
            for n, closed in enumerate(curves.closed)
        ],
        "hypotheses": hypotheses,
        "found": [
            {key: value for key, value in detection.to_json().items() if key in ("model", "score", "outline", "method")}
            | {"hypothesis": number, "pass": bisect(firsts, number)}
            for detection, number in zip(result.detections, accepted, strict=True)
        ],
        "passes": [{"reduction": each.reduction, "steps": each.steps(accepted)} for each in verifier.passes],
    }
