"""Deleting, restoring, and purging once the time for that has passed."""

from datetime import timedelta
from typing import Any

from django.apps import apps
from django.conf import settings
from django.db import IntegrityError, models, transaction
from django.utils import timezone

from recognition.errors import InputError
from webrec.jobs import lifecycle
from webrec.jobs.models import UNFINISHED, Queue
from webrec.jobs.running import Attempt
from webrec.teams.models import Role, Team, TeamOwned, User
from webrec.trash import dependants, packing
from webrec.trash.models import Deletion, Parcel


def delete(row: TeamOwned, user: User | None, role: Role = Role.EDITOR) -> Deletion:
    """Take a row and its dependants out of their tables. `role` is what it takes to restore them."""
    lots = dependants.in_lots(row)
    with transaction.atomic():
        deletion = _begin(row, user, role)
        packing.pack(next(lots), deletion)
    for lot in lots:
        with transaction.atomic():
            packing.pack(lot, deletion)
    return deletion


@transaction.atomic
def set_aside(row: TeamOwned, user: User | None, role: Role) -> Deletion:
    """As `delete`, but at once whatever its size, for a row through which all its dependants reach their team."""
    deletion = _begin(row, user, role)
    deletion.keeper = Team.objects.create(name="Trash")
    deletion.save(update_fields=["keeper"])
    _row_of(deletion).update(team=deletion.keeper)
    return deletion


def _begin(row: TeamOwned, user: User | None, role: Role) -> Deletion:
    cancelled: list[int] = []
    for jobs in dependants.jobs_under(row):
        cancelled += jobs.filter(state__in=UNFINISHED).values_list("pk", flat=True)
        lifecycle.cancel(jobs)
    if (
        not type(row)
        ._base_manager.select_for_update(of=["self"])
        .filter(pk=row.pk, **{row.team_path: row.owning_team_id})
    ):
        raise InputError(f"{row} has been deleted already.")
    return Deletion.objects.create(
        team_id=row.owning_team_id,
        name=str(row),
        model=row._meta.label_lower,
        row_id=row.pk,
        role=role,
        cancelled_jobs=cancelled,
        deleted_by=user,
        kept_until=timezone.now() + timedelta(days=settings.TRASH_DAYS),
    )


def _row_of(deletion: Deletion) -> models.QuerySet[Any]:
    return apps.get_model(deletion.model)._base_manager.filter(pk=deletion.row_id)


def restore(deletion: Deletion) -> TeamOwned:
    """Parcels go back last first, so the row itself returns before its dependants."""
    cancelled = deletion.cancelled_jobs
    while True:
        try:
            with transaction.atomic():
                row, whole = _restore_next(deletion)
        except IntegrityError as error:
            raise InputError(f"{deletion} cannot be restored, since something else has taken its place.") from error
        if whole:
            lifecycle.retry_all(cancelled)
            return row


def _restore_next(deletion: Deletion) -> tuple[TeamOwned, bool]:
    if not Deletion.objects.select_for_update().filter(pk=deletion.pk, purge=None):
        raise InputError(f"{deletion} is no longer in the trash.")
    if deletion.keeper:
        _row_of(deletion).update(team=deletion.team)
    if parcel := deletion.parcels.order_by("id").last():
        packing.unpack(parcel)
    row = _row_of(deletion).first()
    if row is None or row.owning_team_id != deletion.team_id:
        raise InputError(f"{deletion} belongs to something that has been deleted too; restore that first.")
    if whole := not deletion.parcels.exists():
        _forget(deletion)
    return row, whole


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
    """Unlike other jobs it commits as it goes, since a later attempt can simply carry on."""
    if deletion.keeper and (row := _row_of(deletion).first()):
        for lot in dependants.in_lots(row):
            with transaction.atomic():
                packing.pack(lot, deletion)
                _destroy(deletion.parcels.get())
            attempt.progress("Deleting", 0)
    while parcel := deletion.parcels.first():
        _destroy(parcel)
        attempt.progress("Deleting", 0)
    with attempt.finishing():
        _forget(deletion)


@transaction.atomic
def _destroy(parcel: Parcel) -> None:
    for jobs in packing.jobs_in(parcel):
        jobs.delete()
    parcel.delete()
