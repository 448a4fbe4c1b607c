"""Changes to parts. Those that alter what training would learn take a new version of the catalogue."""

from collections.abc import Container, Iterable, Mapping, Sequence
from itertools import count
from typing import Any

from django.db import transaction
from django.db.models import F, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce, Now

from recognition import InputError
from recognition.geometry import ZoneStroke, brush_zones, with_points, with_zones
from recognition.reading import ImportOptions, folded
from webrec.catalogue.models import NAME_LENGTH, Catalogue, Part, Revision, SourceFile, Tag, View

MEASURES = ("thickness", "tolerance")
SWITCHES = ("reversible", "ignore_face")  # training learns these
# By the name of a change to many parts, the switch and its position.
SWITCHINGS = {
    "one-sided": ("reversible", False),
    "reversible": ("reversible", True),
    "ignore-face": ("ignore_face", True),
    "use-face": ("ignore_face", False),
}
_STEM_LENGTH = NAME_LENGTH - 10  # which leaves room for a number


def numbered(name: str, taken: Container[str]) -> str:
    return next(free for number in count(2) if (free := f"{name[:_STEM_LENGTH]} ({number})") not in taken)


def create_part(catalogue: Catalogue, name: str, cover: Revision) -> Part:
    """Call `begin_change` first. A name that is taken gets a number."""
    name = name[:_STEM_LENGTH]
    if catalogue.parts.live().filter(name=name).exists():
        name = numbered(name, set(catalogue.parts.filter(name__startswith=f"{name} (").values_list("name", flat=True)))
    version = catalogue.version
    return catalogue.parts.create(
        name=name, search_text=folded(name), cover=cover, added_in=version, changed_in=version
    )


def add_view(part: Part, revision: Revision, source: SourceFile | None, count: int = 1) -> View:
    return View.objects.create(part=part, made_for=part, revision=revision, source=source, count=count)


def note_changed(catalogue: Catalogue, parts: QuerySet[Part]) -> None:
    """Call after `begin_change`, for parts whose views have changed."""
    first_view = View.objects.filter(part=OuterRef("pk"), removed=False).values("revision")[:1]
    parts.update(changed_in=catalogue.version, cover=Coalesce(Subquery(first_view), F("cover")))


@transaction.atomic
def describe(part: Part, tags: Iterable[str] | None = None, **fields: Any) -> None:
    """Set a part's name, number, details, tags, thickness, tolerance or its `SWITCHES`."""
    part.catalogue.begin_change()
    for name in fields.keys() & SWITCHES:
        switch(part.catalogue, Part.objects.filter(pk=part.pk), name, fields[name])
    part.refresh_from_db()
    for name, value in fields.items():
        setattr(part, name, value)
    save_descriptions({part: [tag.name for tag in part.tags.all()] if tags is None else tags})


def save_descriptions(tags_by_part: Mapping[Part, Iterable[str]]) -> None:
    """Call after `begin_change`. Saves the parts' names, numbers, details and measures, and replaces their tags."""
    tags = []
    for part, given in tags_by_part.items():
        names = {Tag.key_of(name): name[:NAME_LENGTH] for name in reversed(list(given))}  # each as first spelt
        tags += [Tag(part=part, name=name, key=key) for key, name in names.items()]
        part.search_text = folded("\n".join([part.name, part.number, *part.details.values(), *names]))
    Tag.objects.filter(part__in=tags_by_part).delete()
    Tag.objects.bulk_create(tags)
    # An insert that finds each row there already is many times quicker than bulk_update.
    changed = ["name", "number", "details", "search_text", *MEASURES]
    Part.objects.bulk_create(tags_by_part, update_conflicts=True, unique_fields=["id"], update_fields=changed)


@transaction.atomic
def switch(catalogue: Catalogue, parts: QuerySet[Part], name: str, on: bool) -> int:
    return parts.exclude(**{name: on}).update(**{name: on}, changed_in=catalogue.begin_change())


@transaction.atomic
def change_zones(view: View, rings: Sequence[Any] | None, strokes: Sequence[ZoneStroke]) -> None:
    """Brush over these rings or, without any, over the zones that it has by now."""
    catalogue = view.part.catalogue
    catalogue.begin_change()
    view.refresh_from_db()
    outline = view.revision.outline if rings is None else with_zones(view.revision.outline, rings)
    successor = view.revision.with_zones(brush_zones(outline, strokes) if strokes else outline.zones)
    if successor.zones != view.revision.zones:
        _succeed(view, successor, catalogue)


@transaction.atomic
def change_points(view: View, points: Any) -> None:
    """Replace its named points."""
    catalogue = view.part.catalogue
    catalogue.begin_change()
    view.refresh_from_db()
    successor = view.revision.with_points(with_points(view.revision.faceless_outline, points).points)
    if successor.named_points != view.revision.named_points:
        _succeed(view, successor, catalogue)


def _succeed(view: View, successor: Revision, catalogue: Catalogue) -> None:
    successor.save()
    View.objects.filter(pk=view.pk).update(revision=successor)
    note_changed(catalogue, catalogue.parts.filter(pk=view.part_id))


@transaction.atomic
def set_measure(catalogue: Catalogue, parts: QuerySet[Part], name: str, mm: float | None) -> int:
    catalogue.begin_change()
    return parts.update(**{name: mm})


@transaction.atomic
def set_unit(catalogue: Catalogue, parts: QuerySet[Part], unit: str) -> int:
    """Say what unit the parts' drawings are really in. Photos have none, and are left alone."""
    ImportOptions.from_json({"unit": unit})
    catalogue.begin_change()
    drawn = View.objects.filter(part__in=parts, removed=False, revision__drawn=True)
    views = list(drawn.select_related("revision"))
    Revision.save_all([view.revision.in_unit(unit) for view in views])
    latest = Revision.objects.filter(replaces=OuterRef("revision")).order_by("-id").values("pk")[:1]
    drawn.update(unit=unit, revision=Subquery(latest))
    changed = catalogue.parts.filter(pk__in={view.part_id for view in views})
    note_changed(catalogue, changed)
    return changed.count()


@transaction.atomic
def archive(catalogue: Catalogue, parts: QuerySet[Part]) -> int:
    return parts.filter(archived_at=None).update(archived_at=Now(), changed_in=catalogue.begin_change())


@transaction.atomic
def restore(catalogue: Catalogue, parts: QuerySet[Part]) -> int:
    """A part that was merged takes its views back."""
    catalogue.begin_change()
    ids = list(parts.exclude(archived_at=None).values_list("pk", flat=True))
    lent = View.objects.filter(made_for__in=ids).exclude(part=F("made_for"))
    borrowers = list(lent.values_list("part", flat=True))
    lent.update(part=F("made_for"))
    catalogue.parts.filter(pk__in=ids).update(archived_at=None, merged_into=None)
    changed = catalogue.parts.filter(pk__in=[*ids, *borrowers])
    bare = changed.exclude(views__removed=False)
    View.objects.filter(part__in=bare, made_for=F("part")).update(removed=False, dismissed=False)
    note_changed(catalogue, changed)
    return len(ids)


@transaction.atomic
def merge(kept: Part, others: Sequence[Part]) -> None:
    """The others' views become views of the kept part, and they are archived."""
    catalogue = kept.catalogue
    catalogue.begin_change()
    ids = {part.pk for part in others} - {kept.pk}
    if not ids:
        raise InputError("Merging needs at least two parts.")
    if catalogue.parts.live().filter(pk__in=[kept.pk, *ids]).count() <= len(ids):
        raise InputError("Only parts of one catalogue that are not archived can be merged.")
    View.objects.filter(part__in=ids).update(part=kept)
    catalogue.parts.filter(merged_into__in=ids).update(merged_into=kept)
    catalogue.parts.filter(pk__in=ids).update(merged_into=kept, archived_at=Now(), changed_in=catalogue.version)
    note_changed(catalogue, catalogue.parts.filter(pk=kept.pk))


@transaction.atomic
def remove_view(view: View) -> None:
    catalogue = view.part.catalogue
    catalogue.begin_change()
    if not view.part.views.filter(removed=False).exclude(pk=view.pk).exists():
        raise InputError(f"This is the only view of {view.part}; archive the part instead.")
    View.objects.filter(pk=view.pk).update(removed=True, dismissed=True)
    note_changed(catalogue, catalogue.parts.filter(pk=view.part_id))
