from collections.abc import Sequence

from django.contrib import messages
from django.db.models import Count, OuterRef, Subquery, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from recognition.errors import InputError
from webrec.catalogue.models import Catalogue
from webrec.orders import lines, photos
from webrec.orders.checking import Check
from webrec.orders.forms import OrderForm, StackForm
from webrec.orders.models import Order, Photo
from webrec.paging import page_of
from webrec.responses import refuse_invalid
from webrec.teams.access import fetch, user_of
from webrec.teams.models import Role
from webrec.trash import deleting
from webrec.trash.pages import announce

PAGE_SIZE = 20
BATCHES_OFFERED = 100
# What fits on one sheet of A4 or Letter.
REPORT_ROWS, REPORT_COLUMNS, REPORT_NOTES, REPORT_PHOTOS = 19, 3, 4, 4


def order_list(request: HttpRequest, pk: int) -> HttpResponse:
    catalogue = fetch(request, Catalogue, pk)
    counts = Photo.objects.filter(order=OuterRef("pk")).values("order").annotate(count=Count("pk")).values("count")
    orders = catalogue.orders.annotate(pieces=Sum("lines__quantity"), photo_count=Subquery(counts)).order_by("-id")
    if query := request.GET.get("q", "").strip():
        orders = orders.filter(name__icontains=query)
    context = {"catalogue": catalogue, "tab": "orders", "page": page_of(request, orders, PAGE_SIZE), "query": query}
    return render(request, "orders/list.html", context)


def new_order(request: HttpRequest, pk: int) -> HttpResponse:
    return _edit(request, fetch(request, Catalogue, pk, Role.REVIEWER), None)


def edit_order(request: HttpRequest, pk: int) -> HttpResponse:
    order = fetch(request, Order, pk, Role.REVIEWER)
    return _edit(request, order.catalogue, order)


def _edit(request: HttpRequest, catalogue: Catalogue, order: Order | None) -> HttpResponse:
    form = OrderForm(catalogue, order, request.POST or None, request.FILES or None)
    if not form.is_valid():
        return render(request, "orders/edit.html", {"catalogue": catalogue, "order": order, "form": form})
    name = form.cleaned_data["name"] or lines.name_of(form.cleaned_data["file"])
    if order is None:
        return redirect(lines.create_order(catalogue, name, form.wanted, user_of(request)))
    order.name = name or order.name
    lines.set_lines(order, form.wanted)
    return redirect(order)


def order(request: HttpRequest, pk: int) -> HttpResponse:
    check = Check(fetch(request, Order, pk))
    batches = check.order.catalogue.batches.order_by("-id")[:BATCHES_OFFERED]
    return _render(request, "order", check, batches=batches, busy=check.busy)


def badge(request: HttpRequest, pk: int) -> HttpResponse:
    """The list asks for each order's state by itself, so that it shows at once."""
    return _render(request, "badge", Check(fetch(request, Order, pk)))


def report(request: HttpRequest, pk: int) -> HttpResponse:
    check = Check(fetch(request, Order, pk))
    tally, problems = check.tally, [row for row in check.rows if not row.line.in_order]
    rows_left = max(REPORT_ROWS - len(problems), 1)
    lists: dict[str, tuple[Sequence[object], int]] = {
        "problems": (problems, REPORT_ROWS),
        "others": ([row for row in check.rows if row.line.in_order], rows_left * REPORT_COLUMNS),
        "notes": (tally.doubts + tally.notes, REPORT_NOTES),
        "pictures": (list(check.marks.items()), REPORT_PHOTOS),
    }
    shown = {name: {"shown": whole[:room], "more": len(whole[room:])} for name, (whole, room) in lists.items()}
    return _render(request, "report", check, **shown)


def photo(request: HttpRequest, pk: int) -> HttpResponse:
    photo = fetch(request, Photo, pk)
    check = Check(photo.order)
    return _render(request, "photo", check, photo=photo, scene=photo.scene, marks=check.marks.get(photo, []))


def _render(request: HttpRequest, name: str, check: Check, **more: object) -> HttpResponse:
    context = {"catalogue": check.order.catalogue, "order": check.order, "check": check, "tally": check.tally}
    return render(request, f"orders/{name}.html", context | more)


@require_POST
def add_photos(request: HttpRequest, pk: int) -> HttpResponse:
    order, chosen = fetch(request, Order, pk, Role.REVIEWER), request.POST.get("batch", "")
    if chosen.isdecimal():
        scenes = get_object_or_404(order.catalogue.batches, pk=chosen).scenes.order_by("id")
        photos.attach(order, list(scenes[: photos.MAX_PHOTOS + 1]))
    elif images := request.FILES.getlist("images"):
        photos.upload_photos(order, images, user_of(request))
    return redirect(order)


@require_POST
def answer_overlap(request: HttpRequest, pk: int) -> HttpResponse:
    photo, other = fetch(request, Photo, pk, Role.REVIEWER), request.POST.get("other", "")
    second = photo.order.photos.filter(pk=other if other.isdecimal() else 0).first()
    if second is None:
        raise InputError("The other photo is no longer in the order.")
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
    former, had_stacks = str(photo), photo.stacks.exists()
    photos.retake(photo, images[0], user_of(request))
    messages.success(request, f"{former} has been replaced." + " Type its stacks again." * had_stacks)
    return redirect(photo.order)


@require_POST
def set_stack(request: HttpRequest, pk: int) -> HttpResponse:
    photo, form = fetch(request, Photo, pk, Role.REVIEWER), StackForm(request.POST)
    refuse_invalid(form)
    photos.set_stacks(photo, {form.cleaned_data["piece"]: form.cleaned_data["quantity"]})
    return redirect(photo)


@require_POST
def remove_photo(request: HttpRequest, pk: int) -> HttpResponse:
    photo = fetch(request, Photo, pk, Role.REVIEWER)
    photo.delete()
    messages.success(request, f"{photo} no longer counts. It is still among the scenes.")
    return redirect(photo.order)


@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    order = fetch(request, Order, pk, Role.EDITOR)
    announce(request, deleting.delete(order, user_of(request)))
    return redirect("orders", order.catalogue_id)
