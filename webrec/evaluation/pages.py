from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from recognition.drawing import THUMBNAIL_SIDE
from webrec.catalogue.models import Catalogue
from webrec.evaluation import reporting, starting
from webrec.evaluation.forms import EvaluationForm, runs_asked_for
from webrec.evaluation.models import Case, Evaluation
from webrec.review import pictures
from webrec.storage.storing import file_response
from webrec.teams.access import fetch, user_of
from webrec.teams.models import Role
from webrec.trash import deleting
from webrec.trash.pages import announce
from webrec.web.paging import Paginator, page_of
from webrec.web.responses import refuse_invalid

PAGE_SIZE, CROPS_A_PAGE = 25, 48


def evaluations(request: HttpRequest, pk: int) -> HttpResponse:
    if request.method == "POST":
        catalogue = fetch(request, Catalogue, pk, Role.REVIEWER)
        refuse_invalid(form := EvaluationForm(catalogue, request.POST))
        given = form.cleaned_data
        batch = given["batch"] if given["material"] == Evaluation.Material.SIGNED_OFF else None
        return redirect(starting.start(catalogue, user_of(request), given["material"], runs_asked_for(given), batch))
    catalogue = fetch(request, Catalogue, pk)
    page = page_of(request, reporting.with_runs(catalogue.evaluations.order_by("-id")), PAGE_SIZE)
    signed_off = starting.signed_off(catalogue).count()
    material = Evaluation.Material.SIGNED_OFF if signed_off else Evaluation.Material.BENCH
    context = {
        "catalogue": catalogue,
        "tab": "evaluation",
        "page": page,
        "signed_off": signed_off,
        "has_parts": catalogue.parts.live().exists(),
        "form": EvaluationForm(catalogue, initial={"material": material}),
        "busy": any(each.job.unfinished for each in page),
    }
    return render(request, "evaluation/list.html", context)


@require_safe
def evaluation(request: HttpRequest, pk: int) -> HttpResponse:
    evaluation = fetch(request, reporting.with_runs(Evaluation.objects.all(), cells=True), pk)
    page = Paginator(reporting.hardest_first(evaluation), PAGE_SIZE).get_page(request.GET.get("page"))
    sides, matrix = reporting.matrix_of(evaluation.run)
    context = {
        "catalogue": evaluation.catalogue,
        "evaluation": evaluation,
        "page": page,
        "rows": reporting.part_rows(evaluation, list(page)),
        "sides": sides,
        "matrix": matrix,
    }
    return render(request, "evaluation/report.html", context)


@require_safe
def cases(request: HttpRequest, pk: int) -> HttpResponse:
    evaluation = fetch(request, reporting.with_runs(Evaluation.objects.all()), pk)
    chosen = reporting.cases_of(evaluation, request.GET)
    page, given = page_of(request, chosen.qs, CROPS_A_PAGE), chosen.form.cleaned_data
    parts = evaluation.catalogue.parts
    context = {
        "catalogue": evaluation.catalogue,
        "evaluation": evaluation,
        "page": page,
        "side": THUMBNAIL_SIDE,
        "outcome": given.get("outcome"),
        **{name: parts.filter(pk=given[name]).first() for name in ("truth", "found", "part") if given.get(name)},
    }
    return render(request, "evaluation/cases.html", context)


@require_safe
def crop(request: HttpRequest, pk: int) -> HttpResponseBase:
    case = fetch(request, Case.objects.select_related("scene", "run__evaluation__catalogue").defer("run__cells"), pk)
    if case.scene is None:
        return file_response(case.picture, "image/jpeg")
    return pictures.crop_response(case.scene, case.square)


@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    evaluation = fetch(request, Evaluation, pk, Role.EDITOR)
    announce(request, deleting.delete(evaluation, user_of(request)))
    return redirect("evaluations", evaluation.catalogue_id)
