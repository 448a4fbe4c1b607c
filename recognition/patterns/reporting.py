"""Finds as the records that users see."""

import numpy as np

from recognition.geometry.outlines import Outline
from recognition.geometry.points import placed_points
from recognition.geometry.transforms import project
from recognition.indexing.catalogue import Catalogue
from recognition.patterns.following import EXACTLY, Find
from recognition.patterns.scoring import SIMILAR
from recognition.patterns.selection import Place
from recognition.results import Candidate, Detection, FaceEvidence, Rejection, Stretch
from recognition.tracing.grey_pyramid import GreyPyramid, reduction_of
from recognition.verification.reporting import POSES, placement_of

METHOD = "patterns"
MOST_RIVALS = 3


def detection_of(place: Place, pyramid: GreyPyramid, catalogue: Catalogue) -> Detection:
    find, pattern = place.find, place.find.pattern
    pose, step = _polished(find, pyramid), pattern.compared_step(find.level)
    aligner = pattern.aligner(step, find.blur)
    seen = aligner.field_in(pyramid, find.level - step, pose) * np.float32(np.sign(find.correlation))
    bearing = pattern.edge_points(step).bearing(aligner.field, seen, aligner.grid.width, pose)
    pose = pattern.symmetry.upright(pose)
    centre, turn, size, _ = placement_of(pose, 0.0, 0.0, 1)
    transform, box = pose @ pattern.unit_from_model, project(pose, pattern.corners)
    name, rivals = catalogue.name_of(pattern.view), _best_rivals(place, catalogue)
    tied = [other for other, rival in rivals.items() if place.is_tied_with(rival)]
    score = find.score / (1 + len(tied))
    runners_up = (Candidate(other, score if other in tied else 1 - score) for other in rivals)
    likenesses = tuple(Candidate(other, 1 - rival.misfit) for other, rival in rivals.items())
    return Detection(
        part=name,
        view=pattern.view - int(catalogue.shapes.owners.searchsorted(catalogue.shapes.owners[pattern.view])),
        score=score,
        transform=transform / transform[2, 2],
        centre=(centre.real, centre.imag),
        angle=turn,
        scale=size / pattern.size,
        mirrored=False,
        visible=bearing.share if bearing.stretches else 1 - find.misfit,
        residual=bearing.residual * reduction_of(find.level - step),
        outline=Outline((box,)),
        pose=POSES[find.kind],
        method=METHOD,
        symmetry=pattern.symmetry.order,
        angle_known=place.angle_known,
        candidates=tuple(Candidate(each, score) for each in [name, *tied]) if tied else (),
        deviating=False,
        points=placed_points(transform, catalogue.shapes.points(pattern.view)),
        runner_up=next(runners_up, None),
        stretches=(Stretch("supported", box[[0, 1, 2, 3, 0]]),),
        face=FaceEvidence("found", 1 - find.misfit, bearing.stretches, likenesses[:MOST_RIVALS]),
    )


def _polished(find: Find, pyramid: GreyPyramid) -> np.ndarray:
    """Its pose from a closer look than the score needed. One that is blurred has no finer detail to give."""
    pattern = find.pattern
    step = pattern.compared_step(find.level) if find.blur else pattern.polished_step(find.level)
    aligner, least = pattern.aligner(step, find.blur, find.kind), (1 - find.misfit) / 2
    return next(iter(aligner.align(pyramid, find.level - step, find.pose[None], least, EXACTLY).poses), find.pose)


def _best_rivals(place: Place, catalogue: Catalogue) -> dict[str, Find]:
    rivals: dict[str, Find] = {}
    for rival in sorted(place.rivals, key=lambda rival: rival.misfit):
        rivals.setdefault(catalogue.name_of(rival.pattern.view), rival)
    rivals.pop(catalogue.name_of(place.find.pattern.view), None)
    return rivals


def rejection_of(place: Place, catalogue: Catalogue) -> Rejection:
    find = place.find
    unlike = 1 - find.misfit < SIMILAR
    reason = "too little of the pattern is there" if unlike else "so plain a pattern could match this well by chance"
    return Rejection(catalogue.name_of(find.pattern.view), find.score, Outline((place.box,)), reason)
