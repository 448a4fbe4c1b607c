"""The page that a phone opens: one button, and the photo's result follows."""

from django.db.models import Exists, OuterRef
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from webrec.catalogue.models import Catalogue, Part
from webrec.scenes.shrinking import longest_side
from webrec.teams.access import fetch, user_of, visible_to
from webrec.teams.models import Role

REMEMBERED = "camera-catalogue"


def camera(request: HttpRequest) -> HttpResponse:
    with_parts = Catalogue.objects.filter(Exists(Part.objects.live().filter(catalogue=OuterRef("pk"))))
    catalogues = {
        str(each.pk): each for each in visible_to(user_of(request), with_parts, Role.REVIEWER).order_by("-id")
    }
    if request.GET.get("catalogue") in catalogues:
        request.session[REMEMBERED] = request.GET["catalogue"]
    catalogue = catalogues.get(request.session.get(REMEMBERED, "")) or next(iter(catalogues.values()), None)
    chosen = request.GET.get("batch", "")
    batch = catalogue.batches.filter(pk=chosen).first() if catalogue and chosen.isdecimal() else None
    context = {"catalogue": catalogue, "catalogues": catalogues.values(), "batch": batch}
    return render(request, "scenes/camera.html", context)


@require_GET
def photo_size(request: HttpRequest, pk: int) -> HttpResponse:
    """Asked for each photo, since the last one's result may have changed the answer."""
    return JsonResponse({"longest_side": longest_side(fetch(request, Catalogue, pk))})
