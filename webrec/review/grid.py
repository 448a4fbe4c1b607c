"""Verdicts from the grid of crops. Its page may be old, so each scene is taken as it is now, and none stops another."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from django.db import transaction
from django.db.models import QuerySet

from webrec.review import history, judging, signing
from webrec.review.models import Event
from webrec.review.standing import findings_in
from webrec.scenes.models import Detection, Scene
from webrec.teams.models import User

Actions = Mapping[int, judging.Action]  # by the ids of detections


@dataclass
class Outcome:
    events: list[Event] = field(default_factory=list)
    given: Counter[str] = field(default_factory=Counter)  # by action
    disputed: int = 0
    passed_over: int = 0  # crops that needed no verdict any more
    unsaved: dict[int, str] = field(default_factory=dict)  # the actions of ticks that only insisting can save


def judge(
    user: User, detections: QuerySet[Detection], actions: Actions, ticked: Collection[int], insisting: bool = False
) -> Outcome:
    """A crop that is not ticked is judged only if nobody has judged it. A tick replaces a verdict of the user's own,
    or reopens a scene, only if they are `insisting`."""
    by_scene: dict[int, dict[int, judging.Action]] = defaultdict(dict)
    for pk, scene_id in detections.filter(pk__in=actions).values_list("pk", "recognition__scene"):
        by_scene[scene_id][pk] = actions[pk]
    outcome = Outcome()
    for scene in Scene.objects.filter(pk__in=by_scene).order_by("id"):
        _judge_in(scene, user, by_scene[scene.pk], ticked, insisting, outcome)
    return outcome


@transaction.atomic
def _judge_in(
    scene: Scene, user: User, actions: Actions, ticked: Collection[int], insisting: bool, outcome: Outcome
) -> None:
    scene = history.lock(scene)
    closed, own = scene.status == Scene.Status.SIGNED_OFF, judging.places_judged_by(user, scene)
    findings = {each.detection.pk: each for each in findings_in(scene) if each.detection}
    chosen = defaultdict(list)
    for pk, action in actions.items():
        finding = findings.get(pk)
        judged = finding.annotation if finding else None
        is_free = not closed and not (judged and (pk not in ticked or judged.pk in own))
        if finding and finding.status == f"{action}ed" and not finding.disputed:
            outcome.passed_over += 1
        elif finding and finding.detection and (is_free or insisting):
            chosen[action].append(finding.detection)
        elif pk in ticked:
            outcome.unsaved[pk] = action
        else:
            outcome.passed_over += 1
    if chosen and closed:
        signing.reopen(scene, user)
    for action, subjects in chosen.items():
        outcome.events.append(event := judging.judge(scene, user, subjects, action))
        outcome.given[action] += len(subjects)
        outcome.disputed += event.verdicts.filter(annotation__disputed=True).count()
