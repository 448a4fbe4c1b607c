"""Finding parts, for the pages and the API alike."""

from typing import Any

import django_filters
from django.db.models import Count, F, Q, QuerySet
from django.db.models.functions import Coalesce

from recognition.reading import folded
from webrec.catalogue.models import Catalogue, Part, Tag

_TRAINED = Coalesce(F("catalogue__active_index__version"), 0)
_LIVE = Q(archived_at=None)
CHANGES = {
    "new": _LIVE & Q(added_in__gt=_TRAINED),
    "changed": _LIVE & Q(added_in__lte=_TRAINED, changed_in__gt=_TRAINED),
    "removed": ~_LIVE & Q(added_in__lte=_TRAINED, changed_in__gt=_TRAINED),
}
SHOWN = {
    "live": _LIVE,
    **CHANGES,
    "odd-size": _LIVE & ~Q(cover__size_warning=""),
    "no-unit": _LIVE & Q(cover__drawn=True, cover__mm_per_unit=None),
    "archived": ~_LIVE,
    "all": Q(),
}


def changes_since_training(catalogue: Catalogue) -> dict[str, int]:
    """How many parts are new, changed and removed since the active index."""
    touched = catalogue.parts.filter(changed_in__gt=catalogue.active_index.version if catalogue.active_index else 0)
    return touched.aggregate(**{name: Count("pk", filter=condition) for name, condition in CHANGES.items()})


class PartFilter(django_filters.FilterSet):
    catalogue = django_filters.NumberFilter()
    q = django_filters.CharFilter(method="search", help_text="Words in the name, number, tags or free fields.")
    tag = django_filters.CharFilter(method="tagged", help_text="In any case.")
    show = django_filters.ChoiceFilter(
        method="narrow", choices=[(name, name) for name in SHOWN], help_text="The default is `live`."
    )

    def filter_queryset(self, parts: QuerySet[Part]) -> QuerySet[Part]:
        self.form.cleaned_data["show"] = self.form.cleaned_data.get("show") or "live"
        return super().filter_queryset(parts)

    def search(self, parts: QuerySet[Part], name: str, words: str) -> QuerySet[Part]:
        return parts.filter(*(Q(search_text__contains=word) for word in folded(words).split()[:20]))

    def tagged(self, parts: QuerySet[Part], name: str, tag: str) -> QuerySet[Part]:
        return parts.filter(pk__in=Tag.objects.filter(key=Tag.key_of(tag)).values("part"))

    def narrow(self, parts: QuerySet[Part], name: str, shown: Any) -> QuerySet[Part]:
        return parts.filter(SHOWN[shown])
