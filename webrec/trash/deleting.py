"""Deleting and restoring, each in one transaction that moves no data, and purging once the time has passed."""

import time
from datetime import timedelta
from typing import Any

from django.apps import apps
from django.conf import settings
from django.db import models, transaction
from django.utils import timezone

from recognition import InputError
from webrec.jobs import lifecycle
from webrec.jobs.models import UNFINISHED, Queue
from webrec.jobs.running import Attempt
from webrec.storage.deletable import Deletable, owners_of
from webrec.teams.models import Role, Team, TeamOwned, User
from webrec.trash import dependants
from webrec.trash.models import Deletion

PAUSE_SECONDS = 0.01  # between the lots of a purge, in which another writer can take its turn


@transaction.atomic
def delete(row: TeamOwned, user: User | None, role: Role = Role.EDITOR) -> Deletion:
    """`role` is what it takes to restore it.

    A `Deletable` is marked. Any other row, such as a catalogue, is handed to a team without members.
    """
    own: models.QuerySet[Any] = type(row)._default_manager.filter(pk=row.pk)
    cancelled: list[int] = []
    for jobs in dependants.jobs_under(own):
        cancelled += jobs.filter(state__in=UNFINISHED).values_list("pk", flat=True)
        lifecycle.cancel(jobs)
    if not own.select_for_update(of=["self"]).filter(**{row.team_path: row.owning_team_id}):
        raise InputError(f"{row} has been deleted already.")
    deletion = Deletion.objects.create(
        team_id=row.owning_team_id,
        name=str(row),
        model=row._meta.label_lower,
        row_id=row.pk,
        role=role,
        keeper=None if isinstance(row, Deletable) else Team.objects.create(name="Trash"),
        cancelled_jobs=cancelled,
        deleted_by=user,
        kept_until=timezone.now() + timedelta(days=settings.TRASH_DAYS),
    )
    if isinstance(row, Deletable):
        for rows in dependants.bearing_marks(row):
            rows.filter(deleted_in=None).update(deleted_in=deletion.pk)
    else:
        own.update(team=deletion.keeper)
    return deletion


def hold(row: Deletable) -> None:
    """Call this in a transaction that adds to the row, so that nothing is added to it in the trash."""
    if not type(row).objects.select_for_update(no_key=True).filter(pk=row.pk):
        raise InputError(f"{row} has been deleted.")


def _row_of(deletion: Deletion) -> models.QuerySet[Any]:
    return apps.get_model(deletion.model)._base_manager.filter(pk=deletion.row_id)


@transaction.atomic
def restore(deletion: Deletion) -> TeamOwned:
    is_kept = Deletion.objects.select_for_update().filter(pk=deletion.pk, purge=None)
    if not is_kept or (row := _row_of(deletion).first()) is None:
        raise InputError(f"{deletion} is no longer in the trash.")
    if not isinstance(row, Deletable):
        _row_of(deletion).update(team=deletion.team)
    elif _is_orphan(row, deletion):
        raise InputError(f"{deletion} belongs to something that has been deleted too; restore that first.")
    else:
        for rows in dependants.bearing_marks(row):
            rows.filter(deleted_in=deletion.pk).update(deleted_in=None)
    lifecycle.retry_all(deletion.cancelled_jobs)
    _forget(deletion)
    return _row_of(deletion).get()


def _is_orphan(row: Any, deletion: Deletion) -> bool:
    return row.owning_team_id != deletion.team_id or not all(
        field.related_model.objects.select_for_update(no_key=True).filter(pk=getattr(row, field.attname))
        for field in owners_of(type(row))
        if issubclass(field.related_model, Deletable)
    )


def _forget(deletion: Deletion) -> None:
    Deletion.objects.filter(pk=deletion.pk).delete()
    Team.objects.filter(pk=deletion.keeper_id or 0).delete()


def start_purging(deletions: models.QuerySet[Deletion]) -> None:
    for pk in deletions.filter(purge=None).values_list("pk", flat=True)[: dependants.LOT]:
        with transaction.atomic():
            for deletion in Deletion.objects.select_for_update().filter(pk=pk, purge=None):
                title = f"Delete the {deletion.kind} {deletion} for good"
                deletion.purge = lifecycle.submit("purge", deletion.team_id, Queue.BATCH, title)
                deletion.save(update_fields=["purge"])


def purge(deletion: Deletion, attempt: Attempt) -> None:
    """Unlike other jobs it commits as it goes: the rows stay out of sight, and a later attempt carries on."""
    for row in _row_of(deletion):
        for lot in dependants.in_lots(row):
            with transaction.atomic():
                ids = [pk for jobs in dependants.jobs_under(lot) for pk in jobs.values_list("pk", flat=True)]
                lot.delete()
                for jobs in lifecycle.in_lots(ids):
                    jobs.delete()
            attempt.progress("Deleting", 0)
            time.sleep(PAUSE_SECONDS)
    with attempt.finishing():
        _forget(deletion)
        # What had been deleted from it before has gone with it.
        others = Deletion.objects.filter(team=deletion.team_id, purge=None)
        for model in set(others.values_list("model", flat=True)):
            rows = apps.get_model(model)._base_manager.filter(pk=models.OuterRef("row_id"))
            others.filter(~models.Exists(rows), model=model).delete()
