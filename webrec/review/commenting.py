"""Comments, their replies, and resolving them. A scene takes comments also after its sign-off."""

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils import timezone

from recognition import InputError
from webrec.review import history
from webrec.review.models import Comment, Event
from webrec.scenes.models import Scene
from webrec.teams.models import User


@transaction.atomic
def comment(
    scene: Scene, user: User, text: str, x: float | None = None, y: float | None = None, reply_to: Comment | None = None
) -> Comment:
    if reply_to and reply_to.scene_id != scene.pk:
        raise InputError("That comment is on another scene.")
    if (x is None) != (y is None) or (reply_to and x is not None):
        raise InputError("A pin needs both x and y, and a reply has none.")
    if x is not None and y is not None and not (-1 <= x <= (scene.width or 0) and -1 <= y <= (scene.height or 0)):
        raise InputError("That point is outside the scene.")
    thread = reply_to and (reply_to.reply_to or reply_to)
    made = Comment.objects.create(scene=history.lock(scene), author=user, text=text, x=x, y=y, reply_to=thread)
    _record(scene, user, f"replied to {_named(thread)}" if thread else "commented")
    return made


@transaction.atomic
def resolve(comment: Comment, user: User, resolved: bool) -> None:
    if comment.reply_to_id:
        raise InputError("A reply is resolved with the comment that it answers.")
    history.lock(comment.scene)
    other_state = Comment.objects.filter(pk=comment.pk, resolved_at__isnull=resolved)
    if other_state.update(resolved_at=timezone.now() if resolved else None, resolved_by=user if resolved else None):
        _record(comment.scene, user, f"{'resolved' if resolved else 'reopened'} {_named(comment)}")
    comment.refresh_from_db()


@transaction.atomic
def delete(comment: Comment, user: User) -> None:
    """Its author may while nobody else has answered, and an owner always."""
    history.lock(comment.scene)
    only_own = comment.author_id == user.pk and not comment.replies.exclude(author=user).exists()
    if not only_own and comment.owning_team_id not in user.owns:
        raise PermissionDenied("You can delete only your own comments, and only until someone else replies.")
    _record(comment.scene, user, f"deleted {_named(comment)}")
    comment.delete()


def _record(scene: Scene, user: User, summary: str) -> None:
    """The text stays out of the history, so that deleting a comment deletes it."""
    history.record(scene, user, Event.Kind.COMMENTED, summary)


def _named(comment: Comment) -> str:
    return f"a comment by {comment.author or 'a former member'}"
