from django.db import models
from django.urls import reverse

from webrec.catalogue.models import Part, Revision
from webrec.jobs.models import Job
from webrec.scenes.models import Detection, Recognition, Scene
from webrec.teams.models import TeamOwned, User

COMMENT_LENGTH = 2000


class Event(TeamOwned):
    """One step in a scene's history. It is also what Undo takes back."""

    class Kind(models.TextChoices):
        JUDGED = "judged"
        SIGNED_OFF = "signed-off"
        REOPENED = "reopened"
        ASSIGNED = "assigned"
        COMMENTED = "commented"
        UNDID = "undid"
        MEASURED = "measured"  # by webrec itself, so it has no actor

    team_path = "scene__catalogue__team_id"

    scene = models.ForeignKey(Scene, models.CASCADE, related_name="events")
    actor = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    kind = models.CharField(max_length=20, choices=Kind)
    summary = models.TextField()  # such as "rejected bracket", with the names of that time
    new_part = models.ForeignKey(Part, models.SET_NULL, null=True, related_name="+")  # that the step made
    undone_by = models.ForeignKey("self", models.SET_NULL, null=True, related_name="undid")
    created_at = models.DateTimeField(auto_now_add=True)

    @property
    def undone(self) -> bool:
        return self.undone_by_id is not None

    @property
    def actor_label(self) -> str:
        return "webrec" if self.kind == self.Kind.MEASURED else str(self.actor or "A former member")


class Annotation(TeamOwned):
    """A place that people have judged, and what lies there by the earliest of its verdicts that still count.

    It belongs to the scene and not to a recognition, so it is the truth for any index.
    """

    class State(models.TextChoices):
        PRESENT = "present"  # `part` lies here or, without one, an object that is not in the catalogue
        ABSENT = "absent"  # `part` was found here, but wrongly
        OPEN = "open"  # all its verdicts have been undone

    team_path = "scene__catalogue__team_id"

    scene = models.ForeignKey(Scene, models.CASCADE, related_name="annotations")
    # What was shown when it was last judged. The detections of other recognitions find it by its place.
    recognition = models.ForeignKey(Recognition, models.SET_NULL, null=True, related_name="+")
    detection = models.ForeignKey(Detection, models.SET_NULL, null=True, related_name="annotations")
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    disputed = models.BooleanField(default=False)
    part = models.ForeignKey(Part, models.CASCADE, null=True, related_name="annotations")
    revision = models.ForeignKey(Revision, models.CASCADE, null=True, related_name="+")  # what `transform` starts from
    transform = models.JSONField(null=True)
    outline = models.JSONField()
    centre = models.JSONField()

    class Meta:
        ordering = ("id",)
        indexes = (
            models.Index(fields=["scene"], condition=models.Q(disputed=True), name="disputes"),
            models.Index(fields=["scene", "state"]),
        )


class Verdict(TeamOwned):
    """What one person said of one place. What it says never changes."""

    class Action(models.TextChoices):
        ACCEPT = "accept"
        REJECT = "reject"
        RELABEL = "relabel"
        ADD = "add"

    team_path = "annotation__scene__catalogue__team_id"

    annotation = models.ForeignKey(Annotation, models.CASCADE, related_name="verdicts")
    detection = models.ForeignKey(Detection, models.SET_NULL, null=True, related_name="verdicts")
    event = models.ForeignKey(Event, models.CASCADE, related_name="verdicts")
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    action = models.CharField(max_length=10, choices=Action)
    part = models.ForeignKey(Part, models.CASCADE, null=True, related_name="+")
    revision = models.ForeignKey(Revision, models.CASCADE, null=True, related_name="+")
    transform = models.JSONField(null=True)
    # It counts until it is undone, or replaced by its author's next or by one that settles a disagreement.
    undone = models.BooleanField(default=False)
    replaced_by = models.ForeignKey("self", models.SET_NULL, null=True, related_name="replaces")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ("id",)

    @property
    def counts(self) -> bool:
        return not self.undone and self.replaced_by_id is None

    @property
    def phrase(self) -> str:
        name = self.part.name if self.part else "an unknown object"
        return f"it is not {name}" if self.action == self.Action.REJECT else f"it is {name}"


class Check(models.Model):
    """The size and the check of a part that people have named, under the scale of one recognition."""

    annotation = models.ForeignKey(Annotation, models.CASCADE, related_name="checks")
    recognition = models.ForeignKey(Recognition, models.CASCADE, related_name="+")
    basis = models.CharField(max_length=64)  # a digest of the part, its pose and what lies near it
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    done = models.BooleanField(default=False)
    millimetres = models.JSONField(null=True)
    inspection = models.JSONField(null=True)  # not checkable until it is done

    class Meta:
        constraints = (models.UniqueConstraint(fields=["recognition", "annotation"], name="one_check_for_a_find"),)


class Comment(TeamOwned):
    team_path = "scene__catalogue__team_id"

    scene = models.ForeignKey(Scene, models.CASCADE, related_name="comments")
    reply_to = models.ForeignKey("self", models.CASCADE, null=True, related_name="replies")
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    text = models.TextField(max_length=COMMENT_LENGTH)
    x = models.FloatField(null=True)  # of its pin, in the scene's pixels
    y = models.FloatField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)
    resolved_at = models.DateTimeField(null=True)
    resolved_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")

    class Meta:
        ordering = ("id",)
        indexes = (models.Index(fields=["scene"], condition=models.Q(resolved_at=None), name="open_comments"),)

    def get_absolute_url(self) -> str:
        return reverse("scene", args=[self.scene_id], fragment=f"c{self.reply_to_id or self.pk}")


class Visit(models.Model):
    """The scene that someone last had open, so that the queue gives others another."""

    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="+")
    scene_id = models.BigIntegerField()  # no foreign key, since a visit is not worth keeping with a deleted scene
    seen_at = models.DateTimeField()
