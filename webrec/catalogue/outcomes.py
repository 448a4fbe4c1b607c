"""How the reading of uploaded files went, for the pages and the API alike."""

from django.db.models import Exists, OuterRef, Q

from webrec.catalogue.models import SourceFile, TableRow, View
from webrec.jobs.models import UNFINISHED, UNSUCCESSFUL, State

LIVE_VIEWS = View.objects.filter(removed=False)
ODD_SIZE = Exists(LIVE_VIEWS.filter(source=OuterRef("pk")).exclude(revision__size_warning=""))
UNMATCHED = Exists(TableRow.objects.filter(source=OuterRef("pk")))
SAME_CONTENT = Exists(
    SourceFile.objects.filter(
        digest=OuterRef("digest"), upload__catalogue=OuterRef("upload__catalogue"), pk__lt=OuterRef("pk")
    ).filter(views__removed=False, views__part__archived_at=None)
)
OUTCOMES = {
    "all": Q(pk__isnull=False),
    "unread": Q(job__state__in=UNFINISHED),
    "refused": Q(job__state__in=UNSUCCESSFUL),
    "doubtful": Q(job__state=State.DONE) & (~Q(warning="") | ODD_SIZE | UNMATCHED),
    "duplicate": Q(duplicate_of__isnull=False) | Q(SAME_CONTENT),
    "skipped": Q(kind=SourceFile.Kind.OTHER, job=None),
}
