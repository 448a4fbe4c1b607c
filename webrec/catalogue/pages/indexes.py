from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from recognition import artefact_names
from webrec.catalogue import training
from webrec.catalogue.gaining_faces import awaiting_faces
from webrec.catalogue.models import Catalogue, Index
from webrec.catalogue.pinning import views_in_use
from webrec.teams.access import fetch, user_of
from webrec.teams.models import Role
from webrec.web.responses import redirect_back

HISTORY = 30


def newest(request: HttpRequest, pk: int) -> HttpResponse:
    catalogue = fetch(request, Catalogue, pk)
    if index := catalogue.indexes.order_by("number").last():
        return redirect(index)
    return render(request, "catalogue/untrained.html", {"catalogue": catalogue, "tab": "training"})


def index(request: HttpRequest, pk: int) -> HttpResponse:
    index = fetch(request, Index, pk)
    artefacts = {artefact.name: artefact for artefact in index.artefacts.select_related("job")}
    essential = training.essential_names()
    context = {
        "catalogue": index.catalogue,
        "tab": "training",
        "index": index,
        "rows": [(name, artefacts.get(name), name in essential) for name in training.all_names()],
        "busy": any(artefact.job.unfinished for artefact in artefacts.values()),
        "awaiting_faces": awaiting_faces(views_in_use(index.catalogue)).exists(),
        "history": index.catalogue.indexes.order_by("-number")[:HISTORY],
    }
    return render(request, "catalogue/index.html", context)


@require_POST
def train(request: HttpRequest, pk: int) -> HttpResponse:
    return redirect(training.start_training(fetch(request, Catalogue, pk, Role.EDITOR), user_of(request)))


@require_POST
def train_method(request: HttpRequest, pk: int, method: str) -> HttpResponse:
    index = fetch(request, Index, pk, Role.EDITOR)
    training.request_artefacts(index, artefact_names(method), user_of(request))
    return redirect(index)


@require_POST
def activate(request: HttpRequest, pk: int) -> HttpResponse:
    training.activate(index := fetch(request, Index, pk, Role.EDITOR))
    messages.success(request, f"New scenes now use {str(index).lower()}, until the next training.")
    return redirect_back(request)
