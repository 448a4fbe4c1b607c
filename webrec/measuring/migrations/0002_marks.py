from django.db import migrations

import webrec.deletable


class Migration(migrations.Migration):
    dependencies = [
        ("measuring", "0001_initial"),
        ("trash", "0002_unpack_parcels"),
    ]

    operations = [
        migrations.AddField(
            model_name="station",
            name="deleted_in",
            field=webrec.deletable.Mark(editable=False, null=True),
        ),
    ]
