"""An index's manifest: the very revisions that all its artefacts are trained on."""

from itertools import groupby
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from recognition import Part, Progress
from webrec.catalogue.gaining_faces import gain_faces
from webrec.catalogue.models import Catalogue, Index, Manifest, Revision, View, engine_part

IDS_IN_A_QUERY = 900


def views_in_use(catalogue: Catalogue) -> QuerySet[View]:
    return View.objects.filter(part__catalogue=catalogue, part__archived_at=None, removed=False)


def pin(views: QuerySet[View]) -> list[dict[str, Any]]:
    """A manifest's `parts`."""
    columns = views.order_by("part", "id").values_list("part", "part__reversible", "part__ignore_face", "revision")
    return [
        {"id": part, "reversible": reversible, "revisions": [row[3] for row in rows]}
        | ({"ignore_face": True} if ignore_face else {})
        for (part, reversible, ignore_face), rows in groupby(columns, lambda row: row[:3])
    ]


def settle(index: Index, progress: Progress) -> None:
    """Pin the faces that views have yet to gain. Of the index's jobs, the first to get here decides for all."""
    unsettled = Manifest.objects.filter(index=index, awaits_faces=True)
    if not unsettled.exists():
        return
    gain_faces(index.catalogue, views_in_use(index.catalogue), progress)
    with transaction.atomic():
        index.catalogue.begin_change()
        if manifest := unsettled.first():
            # Gaining a face does not count as a change, so these differ from what was pinned in nothing else.
            unchanged = views_in_use(index.catalogue).filter(part__changed_in__lte=index.version)
            with_faces = {part["id"]: part for part in pin(unchanged)}
            unsettled.update(parts=[with_faces.get(part["id"], part) for part in manifest.parts], awaits_faces=False)


def pinned_parts(index: Index) -> list[Part]:
    pinned = Manifest.objects.get(index=index).parts
    ids, shapes = [pk for part in pinned for pk in part["revisions"]], {}
    for start in range(0, len(ids), IDS_IN_A_QUERY):
        revisions = Revision.objects.filter(pk__in=ids[start : start + IDS_IN_A_QUERY])
        for row in revisions.values_list("pk", *Revision.OUTLINE_COLUMNS):
            shapes[row[0]] = Revision.as_outline(*row[1:])
    return [
        engine_part(part["id"], [shapes[pk] for pk in part["revisions"]], part["reversible"], "ignore_face" in part)
        for part in pinned
    ]
