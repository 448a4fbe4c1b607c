import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("review", "0004_checks"),
    ]

    operations = [
        migrations.AddField(
            model_name="event",
            name="new_part",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="catalogue.part"
            ),
        ),
    ]
