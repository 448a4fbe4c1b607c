from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from webrec.jobs import lifecycle
from webrec.scenes import patterns, pictures, requesting
from webrec.scenes.forms import OptionsForm, PatternForm
from webrec.scenes.models import Explanation, Recognition, Scene
from webrec.storage.storing import file_response
from webrec.teams.access import fetch, require_role, user_of
from webrec.teams.models import Role
from webrec.trash import deleting
from webrec.trash.pages import announce
from webrec.web.responses import refuse_invalid


@require_POST
def recognize_again(request: HttpRequest, pk: int) -> HttpResponse:
    scene, user = fetch(request, Scene, pk, Role.REVIEWER), user_of(request)
    form = OptionsForm(scene.catalogue, request.POST)
    refuse_invalid(form)
    planned = requesting.plan(scene.catalogue, form.options, user)
    made = requesting.recognize_again(scene, planned, lifecycle.single_queue_for(user))
    return redirect(made if made.aside else scene)


@require_POST
def make_pattern(request: HttpRequest, pk: int) -> HttpResponse:
    scene, user = fetch(request, Scene, pk, Role.EDITOR), user_of(request)
    refuse_invalid(form := PatternForm(request.POST))
    part = patterns.make_pattern(scene, user=user, **form.cleaned_data)
    if "later" in request.POST:
        messages.success(request, f"{part} is now a part. It is found after the catalogue's next training.")
        return redirect(scene)
    messages.success(request, f"{part} is now a part.")
    made = patterns.train_and_recognize(scene, user)
    return redirect(made if made.aside else scene)


def trace(request: HttpRequest, pk: int) -> HttpResponse:
    """The segmentation and hypotheses, as a piece of the scene's page. A POST has them made."""
    recognition = fetch(request, Recognition, pk)
    if request.method == "POST":
        require_role(user_of(request), recognition, Role.REVIEWER)
        requesting.explain(recognition, user_of(request))
    explanation = Explanation.objects.select_related("job").filter(recognition=recognition).first()
    context = {"catalogue": recognition.scene.catalogue, "recognition": recognition, "explanation": explanation}
    return render(request, "scenes/trace.html", context)


def edges(request: HttpRequest, pk: int) -> HttpResponseBase:
    explanation = get_object_or_404(Explanation, recognition=fetch(request, Recognition, pk))
    return file_response(explanation.edges, "image/png")


@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    scene = fetch(request, Scene, pk, Role.EDITOR)
    announce(request, deleting.delete(scene, user_of(request)))
    return redirect("scenes", scene.catalogue_id)


def preview(request: HttpRequest, pk: int) -> HttpResponseBase:
    return pictures.response(fetch(request, Scene, pk), "preview")


def thumbnail(request: HttpRequest, pk: int) -> HttpResponseBase:
    return pictures.response(fetch(request, Scene, pk), "thumbnail")
