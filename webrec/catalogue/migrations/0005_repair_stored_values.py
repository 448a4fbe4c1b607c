"""Gives tags their keys, and clears the units and measures of version 0.1.0 that are not finite or absurd."""

from typing import Any

from django.db import migrations
from django.db.models import Value
from django.db.models.functions import Replace

from recognition.reading import folded


def fold_texts(apps: Any, _: Any) -> None:
    tags = apps.get_model("catalogue", "Tag").objects
    for name in set(tags.values_list("name", flat=True)):
        tags.filter(name=name).update(key=folded(name)[:255])
    for model, field in [("Part", "search_text"), ("TableRow", "key"), ("TableRow", "second_key")]:
        for letter in ["i\N{COMBINING DOT ABOVE}", "\N{LATIN SMALL LETTER DOTLESS I}"]:
            rows = apps.get_model("catalogue", model).objects.filter(**{f"{field}__contains": letter})
            rows.update(**{field: Replace(field, Value(letter), Value("i"))})


def clear_absurd_numbers(apps: Any, _: Any) -> None:
    """To PostgreSQL, NaN is above every number."""
    revisions = apps.get_model("catalogue", "Revision").objects.exclude(mm_per_unit=None)
    revisions.exclude(mm_per_unit__range=(1e-7, 1e5)).update(mm_per_unit=None, size_warning="")
    for model in ("Catalogue", "Part"):
        for measure in ("thickness", "tolerance"):
            apps.get_model("catalogue", model).objects.filter(**{f"{measure}__gt": 1e6}).update(**{measure: None})


class Migration(migrations.Migration):
    dependencies = [("catalogue", "0004_tag_keys_and_doubts")]

    operations = [migrations.RunPython(fold_texts), migrations.RunPython(clear_absurd_numbers)]
