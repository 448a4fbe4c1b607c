"""Version 0.1.0 passed parts whose size it had not seen, and counted only those that failed."""

from typing import Any

from django.db import migrations
from django.db.models import Count, Exists, OuterRef, Q, Subquery
from django.db.models.functions import Coalesce

ROWS_AT_ONCE = 200
NO_SIZE = "its size was not seen, which needs a scale and a drawing with a unit"
TWO_POINTS = "a scale from two points cannot show that it is stretched"


def withdraw_passes(apps: Any, _: Any) -> None:
    """What it said stays in the inspection, as `former_result`."""
    detections = apps.get_model("scenes", "Detection").objects
    unsized = Q(inspection__to_scale=False) | Q(recognition__scale__source="points")
    ids = list(detections.filter(unsized, check_result="pass").values_list("pk", flat=True))
    for start in range(0, len(ids), ROWS_AT_ONCE):
        for pk, former in detections.filter(pk__in=ids[start : start + ROWS_AT_ONCE]).values_list("pk", "inspection"):
            reasons = [*former["reasons"], TWO_POINTS if former["to_scale"] else NO_SIZE]
            inspection = former | {"result": "not-checkable", "reasons": reasons, "former_result": "pass"}
            detections.filter(pk=pk).update(check_result="not-checkable", inspection=inspection)


def count_checks(apps: Any, _: Any) -> None:
    """As the engine found them. The sweeper then applies the verdicts wherever `checked` is left null."""
    own = apps.get_model("scenes", "Detection").objects.filter(recognition=OuterRef("pk")).order_by()

    def count(**which: str) -> Coalesce:
        return Coalesce(Subquery(own.filter(**which).values("recognition").annotate(n=Count("*")).values("n")), 0)

    results = apps.get_model("scenes", "Recognition").objects.filter(found__isnull=False)
    results.update(passed=0, not_checkable=0, unnamed=0)
    results.filter(Exists(own.exclude(check_result=""))).update(
        checked=True,
        passed=count(check_result="pass"),
        not_checkable=count(check_result="not-checkable"),
        unnamed=count(kind="unknown"),
    )
    results.filter(Q(checked=True) | Q(scale__isnull=False)).exclude(scene__status="new").update(checked=None)


class Migration(migrations.Migration):
    dependencies = [("scenes", "0010_check_counts")]

    operations = [
        migrations.RunPython(withdraw_passes, migrations.RunPython.noop),
        migrations.RunPython(count_checks, migrations.RunPython.noop),
    ]
