"""A scene's way through review: assignment, sign-off, reopening, and taking a step back."""

from django.db import transaction
from django.db.models import QuerySet

from recognition import InputError
from webrec.review import checking, history, judging, verdicts
from webrec.review.history import Conflict
from webrec.review.models import Event, Verdict
from webrec.review.standing import Finding, findings_in
from webrec.scenes.models import Recognition, Scene
from webrec.teams.models import User
from webrec.webhooks.announcing import announce
from webrec.webhooks.models import Event as WebhookEvent

Kind = Event.Kind


def sign_off(scene: Scene, user: User, recognition: int | None = None, seen: int | None = None) -> Event:
    """Accept all that nobody has judged, and close the scene.

    `recognition` and `seen`, the last event, say what the user was looking at. It is refused if there is more.
    """
    checking.finish(scene)
    return _sign_off(scene, user, recognition, seen)


@transaction.atomic
def _sign_off(scene: Scene, user: User, recognition: int | None, seen: int | None) -> Event:
    scene = history.lock_open(scene)
    if scene.recognition is None or scene.recognition.found is None:
        raise Conflict(f"{scene} has no result to sign off yet.")
    if recognition not in (None, scene.recognition_id):
        raise Conflict(f"{scene} has been recognised again; look at the new result first.")
    changes = scene.events.filter(kind__in=(Kind.JUDGED, Kind.UNDID), pk__gt=seen or 0).exclude(actor=user)
    if seen is not None and (news := changes.select_related("actor").first()):
        raise Conflict(f"Meanwhile {news.actor or 'someone'} {news.summary}; look again before you sign off.")
    findings = findings_in(scene)
    if reason := next(filter(None, map(obstacle, findings)), None):
        raise Conflict(reason)
    if waiting := next((each for each in findings if each.awaits_check), None):
        raise Conflict(f"{waiting.part} has just been named and is being measured; look again before you sign off.")
    rest = [(None, judging.on(each, each.source, Verdict.Action.ACCEPT)) for each in findings if not each.annotation]
    accepted = history.listed([judging.name_of(verdict.part) for _, verdict in rest])
    event = history.record(scene, user, Kind.SIGNED_OFF, f"signed off, accepting {accepted}" if rest else "signed off")
    _set_status(scene, Scene.Status.SIGNED_OFF)
    verdicts.give(event, rest)
    counts = Recognition.objects.only(*Recognition.CHECK_COUNTS).get(pk=scene.recognition.pk).check_counts
    announce(scene.catalogue.team_id, WebhookEvent.SIGNED_OFF, **scene.identity, **counts, by=user.username)
    return event


def obstacle(finding: Finding) -> str:
    """Why a find keeps its scene from being signed off, if it does."""
    if finding.disputed:
        return f"People disagree about {judging.name_of(finding.part)}; settle that first."
    if finding.candidates:
        return f"One find is {' or '.join(map(str, finding.candidates[:3]))}; say which first."
    return ""


@transaction.atomic
def reopen(scene: Scene, user: User) -> Event:
    scene = history.lock(scene)
    if scene.status != Scene.Status.SIGNED_OFF:
        raise Conflict(f"{scene} is open already.")
    _set_status(scene, Scene.Status.IN_REVIEW)
    checking.follow(scene)
    return history.record(scene, user, Kind.REOPENED, "reopened the scene")


@transaction.atomic
def undo(event: Event, user: User) -> Event:
    """Take back one's own verdicts, or one's sign-off with all that it accepted."""
    if event.actor_id != user.pk or event.kind not in (Kind.JUDGED, Kind.SIGNED_OFF):
        raise InputError("Only your own verdicts and sign-offs can be undone.")
    scene = history.lock_open(event.scene) if event.kind == Kind.JUDGED else history.lock(event.scene)
    if event.kind == Kind.SIGNED_OFF:
        if history.sign_off_of(scene) != event:
            raise Conflict(f"{scene} has been reopened since.")
        _set_status(scene, Scene.Status.IN_REVIEW)
    undoing = history.record(scene, user, Kind.UNDID, f"undid “{event.summary}”")
    if not Event.objects.filter(pk=event.pk, undone_by=None).update(undone_by=undoing):
        raise Conflict("That has been undone already.")
    verdicts.withdraw(event)
    if event.new_part:
        undoing.summary += judging.disown(event.new_part)
        undoing.save(update_fields=["summary"])
    return undoing


@transaction.atomic
def assign(scenes: QuerySet[Scene], assignee_id: int | None, user: User) -> int:
    """How many scenes changed hands."""
    assignee = User.objects.filter(pk=assignee_id or 0, memberships__team__in=list(user.roles)).first()
    teams = assignee.reviews_in if assignee else []
    if assignee_id is not None and scenes.exclude(catalogue__team__in=teams).exists():
        raise InputError("Scenes can be assigned only to a member of their team who may review.")
    changing = Scene.objects.filter(pk__in=scenes.values("pk")).exclude(assignee=assignee)
    ids = list(changing.select_for_update().order_by("id").values_list("pk", flat=True))
    changing.update(assignee=assignee)
    summary = f"assigned the scene to {assignee or 'nobody'}"
    events = (Event(scene_id=pk, actor=user, kind=Kind.ASSIGNED, summary=summary) for pk in ids)
    Event.objects.bulk_create(events, batch_size=1000)
    return len(ids)


def _set_status(scene: Scene, status: Scene.Status) -> None:
    scene.status = status
    scene.save(update_fields=["status"])
