import mimetypes

from django.contrib import messages
from django.db.models import QuerySet
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from recognition import InputError
from webrec.catalogue.models import Catalogue
from webrec.jobs.models import State
from webrec.live.api import STANDING, picture_response
from webrec.live.showing import Standing
from webrec.orders.models import Order
from webrec.orders.tallies import hold_against
from webrec.storage.storing import file_response
from webrec.tallies import requesting
from webrec.tallies.models import Piece, Tally
from webrec.teams.access import Row, fetch, user_of
from webrec.teams.models import Role
from webrec.trash import deleting
from webrec.trash.pages import announce
from webrec.web.middleware import POLICY
from webrec.web.paging import page_of

ORDERS_OFFERED = 100
PIECES_ON_A_PAGE = 120
MAX_CLIP_BYTES = 50 * 10**6  # the page fetches a clip whole before it plays it
_TALLIES = Tally.objects.select_related("job", "catalogue", "order")


def _clips(catalogue: Catalogue) -> QuerySet[Tally]:
    """The videos that the Live page can play in place of a camera."""
    return catalogue.tallies.filter(video_size__range=(1, MAX_CLIP_BYTES), job__state=State.DONE).order_by("-id")


def _chosen(rows: QuerySet[Row], request: HttpRequest, name: str) -> Row | None:
    pk = (request.POST or request.GET).get(name, "")
    return get_object_or_404(rows, pk=pk) if pk.isdecimal() else None


def _orders(catalogue: Catalogue, chosen: Order | None) -> list[Order]:
    return list(dict.fromkeys([*catalogue.orders.order_by("-id")[:ORDERS_OFFERED], *filter(None, [chosen])]))


@require_safe
def tally_list(request: HttpRequest, pk: int) -> HttpResponse:
    catalogue = fetch(request, Catalogue, pk)
    tallies = catalogue.tallies.select_related("job", "order", "created_by").annotate(counted=STANDING)
    page = page_of(request, tallies.order_by("-id"), 30)
    context = {"catalogue": catalogue, "tab": "live", "page": page, "clip": _clips(catalogue).first()}
    busy = any(each.job.unfinished for each in page)
    return render(request, "live/list.html", context | {"busy": busy})


@require_safe
def live(request: HttpRequest, pk: int) -> HttpResponse:
    catalogue = fetch(request, Catalogue, pk, Role.REVIEWER)
    tally = _chosen(catalogue.tallies.all(), request, "tally")
    if tally and not (tally.is_open and tally.created_by_id == request.user.pk):
        return redirect(tally)
    standing = tally and Standing(tally)
    order = standing.order if standing else _chosen(catalogue.orders.all(), request, "order")
    context = {
        "catalogue": catalogue,
        "tally": tally,
        "standing": standing,
        "order": order,
        "orders": _orders(catalogue, order),
        "clip": _chosen(_clips(catalogue), request, "clip"),
        "offered_clip": _clips(catalogue).first(),
    }
    response = render(request, "live/live.html", context)
    response.headers["Content-Security-Policy"] = f"{POLICY}; media-src 'self' blob:"
    return response


@require_safe
def lines(request: HttpRequest, pk: int) -> HttpResponse:
    return render(request, "live/lines.html", {"standing": Standing(fetch(request, _TALLIES, pk)), "choosing": True})


@require_safe
def tally(request: HttpRequest, pk: int) -> HttpResponse:
    tally = fetch(request, _TALLIES, pk)
    standing = Standing(tally)
    context = {
        "catalogue": tally.catalogue,
        "tally": tally,
        "standing": standing,
        "page": page_of(request, standing.pieces, PIECES_ON_A_PAGE),
        "orders": _orders(tally.catalogue, standing.order),
        "plays": _clips(tally.catalogue).filter(pk=pk).exists(),
        "busy": tally.job.unfinished,
    }
    return render(request, "live/tally.html", context)


@require_POST
def finish(request: HttpRequest, pk: int) -> HttpResponse:
    requesting.close(tally := fetch(request, Tally, pk, Role.REVIEWER))
    return redirect(tally)


@require_POST
def choose_order(request: HttpRequest, pk: int) -> HttpResponse:
    tally = fetch(request, Tally, pk, Role.REVIEWER)
    hold_against(tally, order := _chosen(tally.catalogue.orders.all(), request, "order"), "save" in request.POST)
    if order and tally.saved:
        messages.success(request, f"{tally} now counts towards this order.")
        return redirect(order)
    return redirect(tally)


@require_POST
def judge(request: HttpRequest, pk: int) -> HttpResponse:
    piece = fetch(request, Piece, pk, Role.REVIEWER)
    part, verdict = _chosen(piece.tally.catalogue.parts.all(), request, "part"), request.POST.get("verdict", "")
    if verdict not in ("", *Piece.Verdict.values):
        raise InputError("Accept the piece, or strike it out.")
    requesting.judge(piece, Piece.Verdict.ACCEPTED if part else verdict, part)
    page = piece.tally.pieces.filter(number__lt=piece.number).count() // PIECES_ON_A_PAGE + 1
    return redirect(f"{piece.tally.get_absolute_url()}?page={page}#piece-{piece.number}")


@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    tally = fetch(request, Tally, pk, Role.EDITOR)
    announce(request, deleting.delete(tally, user_of(request)))
    return redirect("tallies", tally.catalogue_id)


@require_safe
def video(request: HttpRequest, pk: int) -> FileResponse:
    tally = fetch(request, Tally, pk)
    kind = mimetypes.guess_type(tally.name)[0] or ""
    return file_response(tally.video, kind if kind.startswith("video/") else "application/octet-stream", tally.name)


@require_safe
def picture(request: HttpRequest, pk: int) -> FileResponse:
    return picture_response(fetch(request, Piece, pk))
