from functools import cached_property, reduce
from typing import ClassVar, cast

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.urls import reverse


class Role(models.IntegerChoices):
    """Each role may do all that the lower ones may."""

    VIEWER = 10
    REVIEWER = 20
    EDITOR = 30
    OWNER = 40


ROLE_NAMES = {role.name.lower(): role for role in Role}


class User(AbstractUser):
    @cached_property
    def roles(self) -> dict[int, int]:
        """The user's role by team id."""
        return dict(self.memberships.values_list("team_id", "role"))

    def team_ids(self, role: Role) -> list[int]:
        return [team_id for team_id, held in self.roles.items() if held >= role]

    @property
    def reviews_in(self) -> list[int]:
        return self.team_ids(Role.REVIEWER)

    @property
    def edits_in(self) -> list[int]:
        return self.team_ids(Role.EDITOR)

    @property
    def owns(self) -> list[int]:
        return self.team_ids(Role.OWNER)


class TeamOwned(models.Model):
    """A row that only the members of one team may see."""

    team_path: ClassVar[str]  # the lookup that leads to that team's id

    class Meta:
        abstract = True

    @property
    def owning_team_id(self) -> int:
        return cast(int, reduce(getattr, self.team_path.split("__"), self))


class Team(TeamOwned):
    team_path = "id"

    name = models.CharField(max_length=100)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("team", args=[self.pk])

    def reviewers(self) -> models.QuerySet[User]:
        """The members to whom scenes can be assigned."""
        return User.objects.filter(memberships__team=self, memberships__role__gte=Role.REVIEWER).order_by("username")


class Membership(TeamOwned):
    team_path = "team_id"

    team = models.ForeignKey(Team, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.PositiveSmallIntegerField(choices=Role)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["team", "user"], name="one_role_in_a_team"),)


class Invitation(TeamOwned):
    """Lets one person join. Only a hash of its link's key is kept."""

    team_path = "team_id"

    team = models.ForeignKey(Team, models.CASCADE, related_name="invitations")
    role = models.PositiveSmallIntegerField(choices=Role)
    note = models.CharField(max_length=100, blank=True)
    digest = models.CharField(max_length=64, unique=True)
    created_by = models.ForeignKey(User, models.CASCADE, related_name="+")
    expires_at = models.DateTimeField()


class Token(models.Model):
    """Lets a program act as its user. Only a hash of the secret is kept."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
    used_at = models.DateTimeField(null=True)  # to the minute


class Submission(models.Model):
    """A form that was sent lately, by which `repeats` knows it if it comes again."""

    page = models.CharField(max_length=64)  # keyed hashes of its CSRF token and of its entries
    entries = models.CharField(max_length=64)
    location = models.TextField(blank=True)  # where a repeat leads; empty until the first has been answered
    session_key = models.CharField(max_length=40, blank=True)  # if it signed someone in
    showed_secret = models.BooleanField(default=False)
    expires_at = models.DateTimeField(db_index=True)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["page", "entries"], name="a_form_acts_once"),)
