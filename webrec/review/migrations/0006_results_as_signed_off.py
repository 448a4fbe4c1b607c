"""Version 0.1.0 showed a scene's last recognition, even if that came after the sign-off, failed or was cancelled."""

from typing import Any

from django.db import migrations
from django.db.models import Exists, F, Min, OuterRef
from django.db.models.functions import Coalesce

UNSUCCESSFUL = ("failed", "cancelled")


def show_the_results_that_count(apps: Any, schema_editor: Any) -> None:
    scenes, runs = (apps.get_model("scenes", name)._base_manager for name in ("Scene", "Recognition"))
    events, annotations = (apps.get_model("review", name)._base_manager for name in ("Event", "Annotation"))

    # Nothing recorded which runs were made for a method's tab, but those were always explained, and never judged.
    runs.filter(pk__gt=F("scene__recognition")).update(aside=True)
    earlier = runs.filter(pk__lt=F("scene__recognition"), method__in=("css", "five-lines"), explanation__isnull=False)
    judged = annotations.filter(recognition=OuterRef("pk"))
    has_forerunner = runs.filter(scene=OuterRef("scene"), pk__lt=OuterRef("pk"))
    earlier.filter(~Exists(judged), Exists(has_forerunner)).update(aside=True)

    sign_offs = events.filter(scene=OuterRef("scene"), kind="signed-off")
    later = runs.filter(Exists(sign_offs), ~Exists(sign_offs.filter(created_at__gte=OuterRef("created_at"))))
    later.filter(scene__status="signed-off").update(aside=True)

    wrong = scenes.filter(recognition__aside=True) | scenes.filter(recognition__job__state__in=UNSUCCESSFUL)
    for pk in list(wrong.values_list("pk", flat=True)):
        if run := runs.filter(scene=pk, aside=False, job__state="done").order_by("id").last():
            lowest = run.detections.aggregate(lowest=Min(Coalesce("score", 0.0)))["lowest"]
            scenes.filter(pk=pk).update(recognition=run, lowest_score=lowest)


class Migration(migrations.Migration):
    dependencies = [
        ("review", "0005_new_parts"),
        ("scenes", "0012_recognitions_aside"),
    ]

    operations = [migrations.RunPython(show_the_results_that_count, migrations.RunPython.noop)]
