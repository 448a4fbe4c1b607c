from typing import Any

from django.db import transaction
from django.http import HttpRequest, HttpResponse, QueryDict
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render

from webrec.catalogue import uploading
from webrec.catalogue.models import SourceFile
from webrec.catalogue.pages.options import form_context, options_from_form, with_only, with_pattern, with_shape
from webrec.storage.storing import file_response
from webrec.teams.access import fetch
from webrec.teams.models import Role
from webrec.web.responses import reload_page

GAP_MARGIN = 1.01
MARGIN = 0.05  # round a drawing, as a share of its size


def source_file(request: HttpRequest, pk: int) -> HttpResponse:
    if request.method == "POST":
        source = fetch(request, SourceFile, pk, Role.EDITOR)
        _change_options(source, request.POST)
        return redirect(source)
    source = fetch(request, SourceFile.objects.select_related("job"), pk)
    if request.headers.get("HX-Request") and source.job and not source.job.unfinished:
        return reload_page()
    sketch = source.read_sketch()
    twins = SourceFile.objects.filter(upload__catalogue=source.upload.catalogue_id, digest=source.digest)
    views = source.views.filter(removed=False).select_related("part", "revision").defer("revision__points")
    context = {
        "catalogue": source.upload.catalogue,
        "source": source,
        "sketch": sketch,
        "view_box": sketch and _with_margin(sketch["view_box"], 0 if source.preview else MARGIN),
        "views": views,
        "is_pattern": uploading.options_in(source.upload)(source).get("pattern")
        or any(view.revision.is_pattern for view in views),
        "twins": twins.exclude(pk=pk).filter(views__removed=False).distinct()[:5],
        "unmatched": source.unmatched_rows.order_by("line"),
        "choosing": "correct" in request.GET or source.warning or (sketch and sketch.get("problem")),
    }
    return render(request, "catalogue/file.html", context | form_context(source.options, [source.report]))


def _with_margin(box: list[float], share: float) -> list[float]:
    left, top, width, height = box
    margin = share * (max(width, height) or 1)
    return [left - margin, top - margin, width + 2 * margin, height + 2 * margin]


@transaction.atomic
def _change_options(source: SourceFile, form: QueryDict) -> None:
    if "drop-everywhere" in form:
        key, upload = form.get("drop-everywhere", ""), source.upload
        uploading.set_file_options(source, with_shape(source.options, key, kept=False))
        uploading.set_upload_options(upload, with_shape(upload.options, key, kept=False))
    else:
        uploading.set_file_options(source, _file_options(source, form))


def _file_options(source: SourceFile, form: QueryDict) -> dict[str, Any]:
    if "reset" in form:
        return {}
    if "pattern" in form:
        return with_pattern(source.options, form.get("pattern", ""))
    if "only" in form:
        return with_only(source.options, form.get("only", ""))
    if "keep" in form or "drop" in form:
        return with_shape(source.options, form.get("keep") or form.get("drop", ""), kept="keep" in form)
    if "close-gaps" in form:
        gaps = (source.read_sketch() or {}).get("gaps", ())
        return source.options | {"close_gaps": GAP_MARGIN * max((gap["width"] for gap in gaps), default=0)}
    return options_from_form(source.options, form)


def preview(request: HttpRequest, pk: int) -> HttpResponseBase:
    return file_response(fetch(request, SourceFile, pk).preview, "image/jpeg")
