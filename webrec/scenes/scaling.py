from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from webrec.jobs import lifecycle
from webrec.measuring.forms import ScaleForm
from webrec.scenes import requesting
from webrec.scenes.models import Scene
from webrec.teams.access import fetch, user_of
from webrec.teams.models import Role
from webrec.web.responses import refuse_invalid


@require_POST
def set_scale(request: HttpRequest, pk: int) -> HttpResponse:
    """Recognise the scene again as it last was, but with this scale."""
    scene, user = fetch(request, Scene, pk, Role.REVIEWER), user_of(request)
    form = ScaleForm.of_scene(scene, request.POST)
    refuse_invalid(form)
    method, only = (scene.recognition.method, scene.recognition.only) if scene.recognition else ("auto", None)
    scope = scene.recognition.scope if scene.recognition else None
    options = requesting.Options(
        method, list(scene.catalogue.parts.live().filter(pk__in=only or [])), scale=form.choice, scope=scope
    )
    planned = requesting.plan(scene.catalogue, options, user)
    made = requesting.recognize_again(scene, planned, lifecycle.single_queue_for(user))
    return redirect(made if made.aside else scene)
