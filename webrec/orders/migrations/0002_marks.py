from django.db import migrations

import webrec.storage.deletable


class Migration(migrations.Migration):
    dependencies = [
        ("orders", "0001_initial"),
        ("trash", "0002_unpack_parcels"),
    ]

    operations = [
        migrations.AddField(
            model_name="order",
            name="deleted_in",
            field=webrec.storage.deletable.Mark(editable=False, null=True),
        ),
    ]
