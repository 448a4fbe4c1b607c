from django.db import models

from webrec.jobs.models import Job
from webrec.teams.models import Role, Team, TeamOwned, User


class Deletion(TeamOwned):
    """Something in a team's trash. Its row stays in its table, marked or handed to a team without members."""

    team_path = "team_id"

    team = models.ForeignKey(Team, models.CASCADE, related_name="+")
    name = models.TextField()
    model = models.CharField(max_length=100)  # such as "scenes.scene"
    row_id = models.PositiveBigIntegerField()
    role = models.PositiveSmallIntegerField(choices=Role)  # that it took to delete it, and so takes to restore it
    keeper = models.OneToOneField(Team, models.SET_NULL, null=True, related_name="+")
    cancelled_jobs = models.JSONField(default=list)
    deleted_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    deleted_at = models.DateTimeField(auto_now_add=True)
    kept_until = models.DateTimeField(db_index=True)
    purge = models.OneToOneField(Job, models.RESTRICT, null=True, related_name="+")  # once set, there is no way back

    def __str__(self) -> str:
        return self.name

    @property
    def kind(self) -> str:
        return self.model.partition(".")[2]
