"""What every change to a review shares: it holds the scene's lock, and leaves an event."""

from collections.abc import Sequence

from recognition import InputError
from webrec.review.models import Event
from webrec.scenes.models import Scene
from webrec.teams.models import User

NAMES_IN_A_SUMMARY = 3


class Conflict(InputError):
    """The scene is not in the state that the request took it to be in."""


def lock(scene: Scene) -> Scene:
    """The scene as it is now. Other changes to its review wait until the transaction ends."""
    if locked := Scene.objects.select_for_update().filter(pk=scene.pk).first():
        return locked
    raise Conflict(f"{scene} has been deleted.")


def lock_open(scene: Scene) -> Scene:
    scene = lock(scene)
    if scene.status == Scene.Status.SIGNED_OFF:
        raise Conflict(f"{scene} has been signed off; reopen it to change it.")
    return scene


def record(scene: Scene, actor: User | None, kind: Event.Kind, summary: str) -> Event:
    return Event.objects.create(scene=scene, actor=actor, kind=kind, summary=summary)


def latest(scene: Scene) -> int:
    """The id of the scene's last event, or 0. Under the lock, ids rise in the order of the commits."""
    return scene.events.order_by("-id").values_list("pk", flat=True).first() or 0


def last_to_undo(scene: Scene, user: User) -> Event | None:
    if sign_off := sign_off_of(scene):
        return sign_off if sign_off.actor_id == user.pk else None
    return scene.events.filter(actor=user, undone_by=None, kind=Event.Kind.JUDGED).order_by("id").last()


def sign_off_of(scene: Scene) -> Event | None:
    """None while the scene is open."""
    if scene.status != Scene.Status.SIGNED_OFF:
        return None
    return scene.events.filter(kind=Event.Kind.SIGNED_OFF).select_related("actor").order_by("id").last()


def listed(names: Sequence[str]) -> str:
    return ", ".join(names) if len(names) <= NAMES_IN_A_SUMMARY else f"{len(names):,} finds"
