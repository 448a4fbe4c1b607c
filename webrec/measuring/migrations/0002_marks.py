from django.db import migrations

import webrec.storage.deletable


class Migration(migrations.Migration):
    dependencies = [
        ("measuring", "0001_initial"),
        ("trash", "0002_unpack_parcels"),
    ]

    operations = [
        migrations.AddField(
            model_name="station",
            name="deleted_in",
            field=webrec.storage.deletable.Mark(editable=False, null=True),
        ),
    ]
