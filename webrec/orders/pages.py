from pathlib import PurePosixPath

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Exists, OuterRef, Subquery, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from recognition import InputError
from webrec.catalogue.models import NAME_LENGTH, Catalogue, SourceFile
from webrec.orders import counts, lines, photos, stacks
from webrec.orders.forms import OrderForm, changed_quantities
from webrec.orders.models import Order, Photo
from webrec.orders.showing import Counted
from webrec.orders.tallies import pictured
from webrec.tallies.models import Tally
from webrec.teams.access import fetch, user_of
from webrec.teams.models import Role
from webrec.trash import deleting
from webrec.trash.pages import announce
from webrec.web.caseless import containing
from webrec.web.paging import page_of
from webrec.web.stale_forms import conflict_message

PAGE_SIZE = 20
BATCHES_OFFERED = 100
PHOTOS_SHOWN, PARTS_SHOWN = 24, 100  # on an order's page
PIECES_SHOWN, PIECES_PRINTED = 24, 200  # of each tally
OVERLAPS_SHOWN = 3  # of the open ones, and of the settled; more are folded away


def order_list(request: HttpRequest, pk: int) -> HttpResponse:
    catalogue = fetch(request, Catalogue, pk)
    numbers = Photo.objects.filter(order=OuterRef("pk")).values("order").annotate(count=Count("pk")).values("count")
    orders = catalogue.orders.annotate(pieces=Sum("lines__quantity"), photo_count=Subquery(numbers)).order_by("-id")
    orders = orders.annotate(has_tallies=Exists(Tally.objects.filter(order=OuterRef("pk"), saved=True)))
    if query := request.GET.get("q", "").strip():
        orders = orders.filter(containing("name", query))
    context = {"catalogue": catalogue, "tab": "orders", "page": page_of(request, orders, PAGE_SIZE), "query": query}
    return render(request, "orders/list.html", context)


def new_order(request: HttpRequest, pk: int) -> HttpResponse:
    return _edit(request, fetch(request, Catalogue, pk, Role.REVIEWER), None)


@require_POST
def order_from_file(request: HttpRequest, pk: int) -> HttpResponse:
    source = fetch(request, SourceFile, pk, Role.REVIEWER)
    name = PurePosixPath(source.path).stem[:NAME_LENGTH]
    return redirect(lines.create_order(source.upload.catalogue, name, lines.drawn_in(source), user_of(request)))


def edit_order(request: HttpRequest, pk: int) -> HttpResponse:
    order = fetch(request, Order, pk, Role.REVIEWER)
    return _edit(request, order.catalogue, order)


def _edit(request: HttpRequest, catalogue: Catalogue, order: Order | None) -> HttpResponse:
    form = OrderForm(catalogue, order, user_of(request), request.POST or None, request.FILES or None)
    if not form.is_valid():
        return render(request, "orders/edit.html", {"catalogue": catalogue, "order": order, "form": form})
    name = form.cleaned_data["name"] or lines.name_of(form.cleaned_data["file"])
    wanted = lines.with_new_parts(catalogue, form.wanted, form.cleaned_data["file"], user_of(request))
    if order is None:
        return redirect(lines.create_order(catalogue, name, wanted, user_of(request)))
    order.name = name or order.name
    order.save(update_fields=["name"])
    if form.changes.keys() & {"text", "file"}:  # or the warnings about its file would go
        lines.set_lines(order, wanted)
    return redirect(order)


@require_safe
def order(request: HttpRequest, pk: int) -> HttpResponse:
    counted = counts.current(fetch(request, Order, pk))
    page = Paginator(counted.photos, PHOTOS_SHOWN).get_page(request.GET.get("page"))
    rows = counted.rows(None if "all" in request.GET else PARTS_SHOWN)
    questions = [each for each in counted.overlaps if each["judged"] == "possible"]
    settled = [each for each in counted.overlaps if each["judged"] != "possible"]
    return _render(
        request,
        "order",
        counted,
        batches=counted.order.catalogue.batches.order_by("-id")[:BATCHES_OFFERED],
        rows=rows,
        rows_left=len(counted.count.lines[PARTS_SHOWN:]) * ("all" not in request.GET),
        page=page,
        tiles=counted.tiles(list(page)),
        tallies=pictured(counted.tallies, PIECES_SHOWN),
        questions=questions[:OVERLAPS_SHOWN],
        more_questions=questions[OVERLAPS_SHOWN:],
        settled=settled,
        folded=len(settled) > OVERLAPS_SHOWN,
    )


@require_safe
def badge(request: HttpRequest, pk: int) -> HttpResponse:
    """The list asks for each order's state by itself, so that it shows at once."""
    return _render(request, "badge", counts.current(fetch(request, Order, pk)), polls=True)


@require_safe
def report(request: HttpRequest, pk: int) -> HttpResponse:
    counted = counts.current(fetch(request, Order, pk))
    rows = counted.rows()
    problems, others = ([row for row in rows if row["in_order"] is fine] for fine in (False, True))
    pictures = {"tiles": counted.tiles(counted.photos), "tallies": pictured(counted.tallies, PIECES_PRINTED)}
    return _render(request, "report", counted, problems=problems, others=others, **pictures)


@require_safe
def photo(request: HttpRequest, pk: int) -> HttpResponse:
    photo = fetch(request, Photo, pk)
    counted = counts.current(photo.order)
    [tile] = counted.tiles([photo])
    return _render(request, "photo", counted, photo=photo, scene=photo.scene, marks=counted.marks_in(photo), tile=tile)


def _render(request: HttpRequest, name: str, counted: Counted, **more: object) -> HttpResponse:
    context = {"catalogue": counted.order.catalogue, "order": counted.order, "counted": counted, "busy": counted.busy}
    return render(request, f"orders/{name}.html", context | more)


def _require_as_shown(request: HttpRequest, *meant: Photo) -> None:
    """A form names the scenes that its page showed, and the stacks about which it asked."""
    for photo, scene in zip(meant, request.POST.getlist("scene"), strict=False):
        if scene != str(photo.scene_id):
            raise InputError(f"That photo was retaken after you opened the page. Look at {photo} first.")
    typed = meant[0].stacks.filter(quantity__gt=1).order_by("pk").values_list("quantity", flat=True)
    if "typed" in request.POST and typed and request.POST["typed"].split() != list(map(str, typed)):
        raise InputError(f"Stacks were typed for {meant[0]} after you opened the page. Look at them first.")


@require_POST
def add_photos(request: HttpRequest, pk: int) -> HttpResponse:
    order, chosen = fetch(request, Order, pk, Role.REVIEWER), request.POST.get("batch", "")
    if chosen.isdecimal():
        scenes = get_object_or_404(order.catalogue.batches, pk=chosen).scenes.order_by("id")
        repeated = photos.attach(order, list(scenes.only("name", "digest", "catalogue")))
    elif images := request.FILES.getlist("images"):
        repeated = photos.upload_photos(order, images, user_of(request))
    else:
        raise InputError("Choose photos or a batch.")
    if repeated:
        which = f"{repeated[0]} is" if len(repeated) == 1 else f"{len(repeated):,} of the photos are"
        messages.warning(request, f"{which} in the order already. Each file counts once.")
    return redirect(order)


@require_POST
def answer_overlap(request: HttpRequest, pk: int) -> HttpResponse:
    photo, other = fetch(request, Photo, pk, Role.REVIEWER), request.POST.get("other", "")
    second = photo.order.photos.filter(pk=other if other.isdecimal() else 0).first()
    if second is None:
        raise InputError("The other photo is no longer in the order.")
    _require_as_shown(request, photo, second)
    photos.answer_overlap(photo, second, request.POST.get("same") == "yes")
    return redirect(photo.order)


@require_POST
def set_overlapping(request: HttpRequest, pk: int) -> HttpResponse:
    order = fetch(request, Order, pk, Role.REVIEWER)
    order.may_overlap = request.POST.get("may_overlap") != "no"
    order.save(update_fields=["may_overlap"])
    return redirect(order)


@require_POST
def retake(request: HttpRequest, pk: int) -> HttpResponse:
    photo, images = fetch(request, Photo, pk, Role.REVIEWER), request.FILES.getlist("image")
    if not images:
        raise InputError("Choose the new photo.")
    _require_as_shown(request, photo)
    former, had_stacks = str(photo), photo.stacks.filter(quantity__gt=1).exists()
    photos.retake(photo, images[0], user_of(request))
    messages.success(request, f"{former} has been replaced." + " Type its stacks again." * had_stacks)
    return redirect(photo.order)


@require_POST
def set_stack(request: HttpRequest, pk: int) -> HttpResponse:
    photo = fetch(request, Photo, pk, Role.REVIEWER)
    changed = changed_quantities(request.POST)
    shown = dict(zip(request.POST.getlist("piece"), request.POST.getlist("shown"), strict=False))
    for mark in counts.current(photo.order).marks_in(photo):
        key, present = mark["finding"].key, mark["quantity"]
        if changed.get(key, present) != present and shown.get(key, "") not in ("", str(present)):
            raise InputError(f"Nothing was saved. {mark['part'] or 'Unknown'}: {conflict_message(f'{present:,}')}")
    stacks.set_stacks(photo, changed)
    messages.success(request, "The quantities have been saved.")
    return redirect(photo)


@require_POST
def remove_photo(request: HttpRequest, pk: int) -> HttpResponse:
    photo = fetch(request, Photo, pk, Role.REVIEWER)
    _require_as_shown(request, photo)
    photo.delete()
    messages.success(request, f"{photo} no longer counts. It is still among the scenes.")
    return redirect(photo.order)


@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    order = fetch(request, Order, pk, Role.EDITOR)
    announce(request, deleting.delete(order, user_of(request)))
    return redirect("orders", order.catalogue_id)
