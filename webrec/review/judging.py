"""What a reviewer can say of a scene's finds. Each function returns the event that Undo would take back."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import cast

import numpy as np
from django.db import transaction
from django.db.models import QuerySet

from recognition import InputError, Outline
from recognition.geometry import SAME_OBJECT, SAME_POSE, Rings, as_outline, covers, pair_places
from recognition.reading import with_face
from webrec.catalogue import editing
from webrec.catalogue.models import Part, Revision
from webrec.review import history, posing, verdicts
from webrec.review.history import Conflict
from webrec.review.models import Annotation, Event, Verdict
from webrec.review.standing import Finding, findings_in, kept
from webrec.scenes.models import Detection, Scene
from webrec.scenes.pictures import original_pixels
from webrec.teams.models import User

Subject = Detection | Annotation
Action = Verdict.Action


@transaction.atomic
def judge(scene: Scene, user: User, subjects: Sequence[Subject], action: Action) -> Event:
    """Accept or reject. Accepting a detection says that the engine was right, whatever others have made of it."""
    scene = history.lock_open(scene)
    findings = findings_in(scene)
    given = {find(findings, subject): subject for subject in subjects}
    said = [(finding.annotation, on(finding, subject, action)) for finding, subject in given.items()]
    names = history.listed([name_of(verdict.part) for _, verdict in said])
    return _give(scene, user, f"{action}ed {names}", said)


@transaction.atomic
def judge_many(user: User, detections: QuerySet[Detection], actions: Mapping[int, Action]) -> list[Event]:
    """Accept or reject detections of any scenes, all or none. `actions` is by their ids."""
    found = detections.select_related("recognition__scene").only("part", "recognition__scene__name")
    groups = defaultdict(list)
    for detection in found.order_by("recognition__scene", "id"):  # locks are always taken in one order
        groups[detection.recognition.scene, actions[detection.pk]].append(detection)
    return [judge(scene, user, subjects, action) for (scene, action), subjects in groups.items()]


def relabel(scene: Scene, user: User, subject: Subject, part: Part) -> Event:
    _require_usable(scene, part)
    findings = findings_in(scene)
    pose = posing.in_place_of(find(findings, subject), part, findings)
    with transaction.atomic():
        scene = history.lock_open(scene)
        return _relabel(find(findings_in(scene), subject), subject.part, user, part, pose)


def add(scene: Scene, user: User, part: Part, point: tuple[float, float], diameter: float | None = None) -> Event:
    """Mark a part that was missed. Its pose snaps to the edges around the point."""
    _require_usable(scene, part)
    # Another's mark is not in the way: the user may not have seen it yet, and mean the same object.
    findings = findings_in(scene)
    theirs = _marked_by_others(scene, findings, user)
    pose = posing.at_point(scene, part, point, diameter, [each for each in findings if each not in theirs])
    return add_at(scene, user, part, pose, point)


@transaction.atomic
def add_at(scene: Scene, user: User, part: Part, pose: posing.Pose, point: tuple[float, float] | None = None) -> Event:
    """`point` is what the pose was guessed from, if it was."""
    _require_usable(scene, part)
    scene = history.lock_open(scene)
    verdict = Verdict(action=Action.ADD, part=part, revision=pose.revision, transform=pose.transform)
    findings, outline = findings_in(scene), verdicts.placing(verdict)["outline"]
    finding = _in_the_same_place(findings, outline)
    if point and not finding:
        finding = _meant_too(_marked_by_others(scene, findings, user), part, outline, point)
    if finding and finding.detection:
        return _relabel(finding, finding.detection.part, user, part, pose)
    return _give(scene, user, f"added {part}", [(finding.annotation if finding else None, verdict)])


def adopt(scene: Scene, user: User, unknown: Detection, name: str) -> Event:
    """Make an unknown object a part of the catalogue, with the outline and the face that it has in this scene."""
    if unknown.part_id:
        raise InputError(f"That is {unknown.part}; only an unknown object can become a new part.")
    return _adopt(scene, user, unknown, name, with_face(as_outline(unknown.outline), original_pixels(scene)))


@transaction.atomic
def _adopt(scene: Scene, user: User, unknown: Detection, name: str, outline: Outline) -> Event:
    scene = history.lock_open(scene)
    finding, catalogue = find(findings_in(scene), unknown), scene.catalogue
    if finding.part:
        raise Conflict(f"That object has been named {finding.part} meanwhile.")
    catalogue.begin_change()
    revision = Revision.of(outline, catalogue, drawn=False)
    revision.save()
    part = editing.create_part(catalogue, name, revision)
    editing.add_view(part, revision, None)
    event = _relabel(finding, None, user, part, posing.Pose(revision, np.eye(3).tolist()))
    event.summary, event.new_part = f"made an unknown object the new part {part}", part
    event.save(update_fields=["summary", "new_part"])
    return event


def disown(part: Part) -> str:
    """Undo `adopt` once its verdict is withdrawn, unless the part has come into use. Says what became of it."""
    catalogue = part.catalogue
    catalogue.begin_change()
    part.refresh_from_db()
    if part.archived_at:
        return ""
    if verdicts.counting().filter(part=part).exclude(action=Action.REJECT).exists() or part.views.count() > 1:
        return ", but the part stays since it has other verdicts or views"
    editing.archive(catalogue, Part.objects.filter(pk=part.pk))
    return ", and archived the part"


@transaction.atomic
def uphold(verdict: Verdict, user: User, overruled: Collection[int]) -> Event:
    """Say the same as a verdict. Only the others that are named, and so were seen, stop counting."""
    scene = history.lock_open(verdict.annotation.scene)
    finding = find(findings_in(scene), verdict.annotation)
    same = Verdict(action=verdict.action, part=verdict.part, revision=verdict.revision, transform=verdict.transform)
    same.detection = finding.detection
    if finding.detection != verdict.detection and verdict.action == Action.ACCEPT and verdict.part:
        same.action = Action.RELABEL  # it was said of another recognition's find, whose pose it must keep
    summary = f"upheld “{verdict.phrase}”" + (" to settle a disagreement" if finding.disputed and overruled else "")
    return _give(scene, user, summary, [(finding.annotation, same)], overruled)


def find(findings: Sequence[Finding], subject: Subject) -> Finding:
    for finding in findings:
        if subject in (finding.detection, finding.annotation):
            return finding
    if isinstance(subject, Detection):
        raise Conflict("The scene has been recognised again, and only the result that it shows can be judged.")
    raise Conflict("That mark has been taken back meanwhile.")


def on(finding: Finding, subject: Subject, action: Action) -> Verdict:
    """An unsaved verdict that accepts or rejects the subject as it lies."""
    if finding.detection and subject.part_id != finding.detection.part_id and action == Action.ACCEPT:
        action = Action.RELABEL  # agreeing with someone's correction
    source = finding.detection if isinstance(subject, Detection) else finding.annotation
    source = cast(Subject, source)  # the finding's own copy has its part at hand
    pose = {"revision": source.revision, "transform": source.transform}
    return Verdict(action=action, detection=finding.detection, part=source.part, **pose)


def places_judged_by(user: User, scene: Scene) -> set[int]:
    """The ids of their annotations."""
    return set(verdicts.counting().filter(annotation__scene=scene, author=user).values_list("annotation", flat=True))


def name_of(part: Part | None) -> str:
    return part.name if part else "an unknown object"


def _relabel(finding: Finding, seen_as: Part | None, user: User, part: Part, pose: posing.Pose) -> Event:
    """`seen_as` is the part that the user corrects. The finding may hold another by now."""
    verdict = Verdict(action=Action.RELABEL, detection=finding.detection, part=part, **vars(pose))
    summary = f"accepted {part}" if kept(seen_as) == part else f"relabelled {name_of(kept(seen_as))} as {part}"
    return _give(finding.scene, user, summary, [(finding.annotation, verdict)])


def _give(
    scene: Scene,
    user: User,
    summary: str,
    said: Sequence[tuple[Annotation | None, Verdict]],
    overruled: Collection[int] = (),
) -> Event:
    event = history.record(scene, user, Event.Kind.JUDGED, summary)
    verdicts.give(event, said, overruled)
    Scene.objects.filter(pk=scene.pk, status=Scene.Status.NEW).update(status=Scene.Status.IN_REVIEW)
    return event


def _in_the_same_place(findings: Sequence[Finding], outline: Rings) -> Finding | None:
    """A named part must lie almost exactly there. An unknown object's outline is only what shows of it."""
    for named, least in ((True, SAME_POSE), (False, SAME_OBJECT)):
        some = [finding for finding in findings if bool(finding.part) == named]
        if pairs := pair_places([outline], [finding.outline for finding in some], least=least):
            return some[pairs[0]]
    return None


def _marked_by_others(scene: Scene, findings: Sequence[Finding], user: User) -> list[Finding]:
    own = places_judged_by(user, scene)
    return [each for each in findings if each.status in ("added", "relabelled") and each.source.pk not in own]


def _meant_too(marks: Sequence[Finding], part: Part, outline: Rings, point: tuple[float, float]) -> Finding | None:
    """Where little of a part shows, two people's clicks give poses far apart, and they may not name the same part."""
    if pairs := pair_places([outline], [mark.outline for mark in marks]):
        return marks[pairs[0]]
    return next((mark for mark in marks if mark.part == part and covers(mark.outline, point)), None)


def _require_usable(scene: Scene, part: Part) -> None:
    if part.catalogue_id != scene.catalogue_id:
        raise InputError(f"{part} is not in {scene.catalogue}.")
    if part.archived_at:
        raise InputError(f"{part} is archived; restore it first.")
    if not scene.has_picture:
        raise Conflict(f"{scene} has not been recognised yet.")
