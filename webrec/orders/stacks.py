"""The quantities that people type for stacks."""

from collections.abc import Mapping, Sequence

from django.db import transaction

from recognition import InputError
from recognition.geometry import Rings, pair_places
from webrec.orders.models import Count, Order, Photo, Stack
from webrec.review.standing import Finding, findings_in


def place_of(finding: Finding) -> Rings:
    """Where the engine found its part, if it did: no verdict moves that."""
    return finding.detection.outline if finding.detection and finding.detection.part_id else finding.outline


def stacks_on(photo: Photo, findings: Sequence[Finding]) -> dict[int, Stack]:
    """By the findings' places in their list. Those that stand come first."""
    left, placed = list(photo.stacks.all()), dict[int, Stack]()
    for outline_of in (place_of, lambda finding: finding.outline):
        free = [number for number in range(len(findings)) if number not in placed]
        stands = [findings[number].stands for number in free]
        outlines = [outline_of(findings[number]) for number in free], [each.outline for each in left]
        pairs = pair_places(*outlines, lambda one, _, stands=stands: stands[one])  # type: ignore[misc]
        placed |= {free[one]: left[other] for one, other in pairs.items()}
        left = [stack for stack in left if stack not in placed.values()]
    return placed


@transaction.atomic
def set_stacks(photo: Photo, quantities: Mapping[str, int]) -> None:
    """By the findings' keys. Each replaces what was typed for that piece, in whichever photo."""
    Order.objects.select_for_update().filter(pk=photo.order_id).first()
    findings = findings_in(photo.scene)
    standing = {finding.key: finding for finding in findings if finding.stands}
    if quantities.keys() - standing.keys():
        raise InputError(f"That piece is not in {photo}, or no longer; look at the photo again.")
    marks = Count.objects.filter(order=photo.order_id).values_list("marks", flat=True).first() or {}
    pieces = {mark["piece"] for mark in marks.get(str(photo.pk), []) if mark["key"] in quantities} - {None}
    for each in photo.order.photos.filter(stacks__isnull=False).select_related("scene").distinct():
        keys = {mark["key"] for mark in marks.get(str(each.pk), []) if mark["piece"] in pieces}
        if keys := set(quantities) if each == photo else keys:
            shown = findings if each == photo else findings_in(each.scene)
            former = [stack.pk for number, stack in stacks_on(each, shown).items() if shown[number].key in keys]
            Stack.objects.filter(pk__in=former).delete()
    Stack.objects.bulk_create(
        Stack(photo=photo, outline=place_of(standing[key]), quantity=quantity) for key, quantity in quantities.items()
    )
