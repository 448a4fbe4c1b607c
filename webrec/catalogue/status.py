"""Where a catalogue stands: what is being read or trained, and what its active index has not seen."""

from dataclasses import dataclass

from django.db.models import Exists, OuterRef

from webrec.catalogue.listing import changes_since_training
from webrec.catalogue.models import Catalogue, Index, SourceFile
from webrec.catalogue.training import essential_names
from webrec.jobs.models import UNFINISHED, Job


@dataclass(frozen=True)
class Status:
    files_unread: int
    changes: dict[str, int]
    pending: Index | None  # the newest index, if it is not ready
    pending_jobs: list[Job]

    @property
    def change_count(self) -> int:
        return sum(self.changes.values())

    @property
    def failed(self) -> bool:
        return any(job.unsuccessful for job in self.pending_jobs)

    @property
    def training(self) -> bool:
        return bool(self.pending_jobs) and not self.failed

    @property
    def progress(self) -> float:
        return sum(job.progress for job in self.pending_jobs) / len(self.pending_jobs)

    @property
    def busy(self) -> bool:
        return self.training or self.files_unread > 0


def status_of(catalogue: Catalogue) -> Status:
    newest = catalogue.indexes.order_by("number").last()
    pending = newest if newest and not newest.ready_at else None
    catalogue.refresh_from_db(fields=["active_index"])  # which may have changed since it was read
    artefacts = pending.artefacts.filter(name__in=essential_names()).select_related("job") if pending else []
    reads = Exists(SourceFile.objects.filter(job=OuterRef("pk"), upload__catalogue=catalogue))
    return Status(
        files_unread=Job.objects.filter(reads, state__in=UNFINISHED).count(),
        changes=changes_since_training(catalogue),
        pending=pending,
        pending_jobs=[artefact.job for artefact in artefacts],
    )
