"""Making an order, and changing what it asks for."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any, BinaryIO, cast

from django.core.files import File
from django.db import transaction
from django.db.models import Q

from recognition import Part
from recognition.orders import Directory, Entry, Order as EngineOrder, parse_order, read_order
from webrec.catalogue.models import NAME_LENGTH, Catalogue, View
from webrec.orders.models import Line, Order
from webrec.teams.models import User


def read_lines(catalogue: Catalogue, text: str, file: File[Any] | None, order: Order | None = None) -> EngineOrder:
    directory = _directory(catalogue, order)
    if file is None:
        return parse_order(text, directory)
    return read_order(cast(BinaryIO, file.open()), directory, lambda: _drawn_parts(catalogue), file.name)


@transaction.atomic
def create_order(catalogue: Catalogue, name: str, wanted: EngineOrder, user: User | None) -> Order:
    order = catalogue.orders.create(name=name, created_by=user)
    if not name:
        order.name = f"Order {order.pk}"
    set_lines(order, wanted)
    return order


def name_of(file: File[Any] | None) -> str:
    return PurePosixPath(str(file.name)).stem[:NAME_LENGTH] if file else ""


@transaction.atomic
def set_lines(order: Order, wanted: EngineOrder) -> None:
    order.warnings = list(wanted.warnings)
    order.save(update_fields=["name", "warnings"])
    order.lines.all().delete()
    Line.objects.bulk_create(Line(order=order, part_id=int(key), quantity=n) for key, n in wanted.quantities.items())


def quantities_of(order: Order) -> dict[str, int]:
    """By the keys of the parts as they are since any merge."""
    quantities: Counter[str] = Counter()
    for part, kept, quantity in order.lines.values_list("part", "part__merged_into", "quantity"):
        quantities[str(kept or part)] += quantity
    return dict(quantities)


def as_text(order: Order) -> str:
    """As it would be typed."""
    directory = _directory(order.catalogue, order)
    entries = ((directory.entries[key], quantity) for key, quantity in quantities_of(order).items())
    return "\n".join(
        f"{quantity} x {name if len(directory.matches(name)) == 1 else number or name}"
        for (_, name, number), quantity in entries
    )


def _directory(catalogue: Catalogue, order: Order | None) -> Directory:
    """An order may keep a part that has been archived since."""
    parts = catalogue.parts.filter(Q(archived_at=None) | Q(pk__in=list(quantities_of(order)) if order else []))
    return Directory(Entry(str(pk), name, number) for pk, name, number in parts.values_list("pk", "name", "number"))


def _drawn_parts(catalogue: Catalogue) -> Iterator[Part]:
    views = View.objects.filter(part__catalogue=catalogue, part__archived_at=None, removed=False, revision__drawn=True)
    drawings = defaultdict(list)
    for view in views.select_related("part", "revision"):
        drawings[view.part].append(view.revision.outline)
    return (Part(part.key, tuple(each), part.reversible) for part, each in drawings.items())
