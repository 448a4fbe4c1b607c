from django.db import migrations, models

import webrec.storage.deletable


class Migration(migrations.Migration):
    dependencies = [
        ("scenes", "0008_list_indexes"),
        ("trash", "0002_unpack_parcels"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="scene",
            name="scenes_scen_batch_i_215437_idx",
        ),
        migrations.RemoveIndex(
            model_name="scene",
            name="scenes_scen_catalog_0a51b7_idx",
        ),
        migrations.AddField(
            model_name="batch",
            name="deleted_in",
            field=webrec.storage.deletable.Mark(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="scene",
            name="deleted_in",
            field=webrec.storage.deletable.Mark(editable=False, null=True),
        ),
        migrations.AddIndex(
            model_name="scene",
            index=models.Index(
                fields=["catalogue", "status", "lowest_score", "id", "width", "assignee", "deleted_in"],
                name="scenes_scen_catalog_999fdd_idx",
            ),
        ),
        migrations.AddIndex(
            model_name="scene",
            index=models.Index(fields=["batch", "status", "deleted_in"], name="scenes_scen_batch_i_c65e04_idx"),
        ),
    ]
