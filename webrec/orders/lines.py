"""Making an order, and changing what it asks for."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any, BinaryIO, cast

from django.core.files import File
from django.db import transaction
from django.db.models import Q

from recognition import Part
from recognition.orders import Directory, Entry, Order as EngineOrder, checked, parse_order, read_order
from webrec.catalogue import enrolling, training
from webrec.catalogue.models import NAME_LENGTH, Catalogue, SourceFile, View
from webrec.orders.models import Line, Order
from webrec.teams.access import require_role
from webrec.teams.models import Role, User


def read_lines(
    catalogue: Catalogue,
    text: str,
    file: File[Any] | None,
    order: Order | None = None,
    add_parts: bool | None = False,
    hands_apart: bool = False,
) -> EngineOrder:
    directory = _directory(catalogue, order)
    if file is None:
        return parse_order(text, directory)
    content = cast(BinaryIO, file.open())
    return read_order(content, directory, lambda: _drawn_parts(catalogue), file.name, add_parts, hands_apart)


def may_add_parts(catalogue: Catalogue, user: User, asked: bool | None) -> bool | None:
    """Unless they say otherwise, an editor's nest brings its parts along."""
    if asked:
        require_role(user, catalogue, Role.EDITOR)
    return asked if catalogue.team_id in user.edits_in else False


def with_new_parts(catalogue: Catalogue, wanted: EngineOrder, file: File[Any] | None, user: User | None) -> EngineOrder:
    """Add the parts of a nest that the catalogue lacks, and train, so that the order's photos can show them."""
    if not (file and wanted.new_parts):
        return wanted
    parts = enrolling.add_at_once(catalogue, file, wanted.new_parts, wanted.options, user)
    training.start_training(catalogue, user)
    added = {part.key: shape.count for part, shape in zip(parts, wanted.new_parts, strict=True)}
    return EngineOrder(checked(Counter(wanted.quantities | added)), wanted.warnings)


def drawn_in(source: SourceFile) -> EngineOrder:
    """The parts that a file of the catalogue gave, each as often as it is drawn there."""
    quantities: Counter[str] = Counter()
    for part, count in source.views.filter(removed=False, part__archived_at=None).values_list("part", "count"):
        quantities[str(part)] += count
    return EngineOrder(checked(quantities), tuple(source.warning.strip().splitlines()))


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
    for view in views.select_related("part", "revision__face_image"):
        drawings[view.part].append(view.revision)
    return (part.for_engine(revisions) for part, revisions in drawings.items())
