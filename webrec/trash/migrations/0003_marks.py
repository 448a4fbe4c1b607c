from typing import Any

from django.db import migrations


def mark(apps: Any, _: Any) -> None:
    """Earliest first, so that a scene that was deleted before its batch keeps a mark of its own."""
    for deletion in apps.get_model("trash", "Deletion").objects.filter(keeper=None).order_by("id"):
        apps.get_model(deletion.model).objects.filter(pk=deletion.row_id).update(deleted_in=deletion.pk)
        if deletion.model == "scenes.batch":
            scenes = apps.get_model("scenes", "Scene").objects.filter(batch=deletion.row_id, deleted_in=None)
            scenes.update(deleted_in=deletion.pk)


class Migration(migrations.Migration):
    dependencies = [
        ("evaluation", "0002_marks"),
        ("measuring", "0002_marks"),
        ("orders", "0002_marks"),
        ("scenes", "0009_marks"),
        ("trash", "0002_unpack_parcels"),
    ]

    operations = [
        migrations.DeleteModel(name="KeptFile"),
        migrations.DeleteModel(name="Parcel"),
        migrations.RunPython(mark),
    ]
