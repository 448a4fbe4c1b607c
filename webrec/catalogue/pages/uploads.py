from collections import Counter
from typing import Any

from django.db.models import Count, Min, Prefetch, Q
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render

from webrec.catalogue import uploading
from webrec.catalogue.models import Catalogue, SourceFile, Upload
from webrec.catalogue.outcomes import LIVE_VIEWS, ODD_SIZE, OUTCOMES, SAME_CONTENT, UNMATCHED
from webrec.catalogue.pages.options import form_context, options_from_form, with_pattern
from webrec.teams.access import fetch
from webrec.teams.models import Role
from webrec.web.paging import page_of

PAGE_SIZE = 60


def _counts(*outcomes: str) -> dict[str, Count]:
    return {name: Count("pk", filter=OUTCOMES[name]) for name in outcomes}


def upload_list(request: HttpRequest, pk: int) -> HttpResponse:
    catalogue = fetch(request, Catalogue, pk)
    page = page_of(request, catalogue.uploads.select_related("created_by").order_by("-id"), 30)
    files = SourceFile.objects.filter(upload__in=list(page)).values("upload")
    counts = {row["upload"]: row for row in files.annotate(first=Min("path"), **_counts("all", "unread", "refused"))}
    rows = [(upload, counts.get(upload.pk)) for upload in page]
    context = {"catalogue": catalogue, "tab": "uploads", "page": page, "rows": rows}
    return render(request, "catalogue/uploads.html", context)


def upload(request: HttpRequest, pk: int) -> HttpResponse:
    if request.method == "POST":
        upload = fetch(request, Upload, pk, Role.EDITOR)
        uploading.set_upload_options(upload, _changed_options(upload.options, request.POST))
        return redirect(upload)
    upload, show = fetch(request, Upload, pk), request.GET.get("show", "all")
    views = Prefetch("views", LIVE_VIEWS.select_related("part", "revision").defer("revision__points"))
    files = upload.files.filter(OUTCOMES.get(show, Q())).select_related("job").prefetch_related(views)
    files = files.annotate(same_content=SAME_CONTENT, has_odd_size=ODD_SIZE, has_unmatched_rows=UNMATCHED)
    counts = upload.files.aggregate(**_counts(*OUTCOMES))
    context = {
        "catalogue": upload.catalogue,
        "tab": "uploads",
        "upload": upload,
        "show": show,
        "counts": counts,
        "strangers": upload.part_id and LIVE_VIEWS.filter(source__upload=upload).exclude(part=upload.part_id).count(),
        "has_images": not counts["unread"]
        and upload.files.filter(kind=SourceFile.Kind.IMAGE).exclude(file="").exists(),
        "read": counts["all"] - counts["unread"],
        "page": page_of(request, files.order_by("id"), PAGE_SIZE),
    }
    return render(request, "catalogue/upload.html", context | ({} if counts["unread"] else _drawing_options(upload)))


def _changed_options(options: dict[str, Any], form: QueryDict) -> dict[str, Any]:
    if "reset" in form:
        return {}
    return with_pattern(options, form.get("pattern", "")) if "pattern" in form else options_from_form(options, form)


def _drawing_options(upload: Upload) -> dict[str, Any]:
    drawings = upload.files.filter(kind=SourceFile.Kind.DRAWING).exclude(sketch="")
    reports = list(drawings.values_list("report", flat=True))
    strays = Counter(reason for report in reports for reason in report["dropped"])
    unitless = LIVE_VIEWS.filter(source__upload=upload, revision__drawn=True, revision__mm_per_unit=None).count()
    findings = {"strays": strays.most_common(), "unitless": unitless}
    return form_context(upload.options, reports) | findings if reports else {}
