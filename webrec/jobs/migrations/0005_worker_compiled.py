from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0004_live_queue"),
    ]

    operations = [
        migrations.AddField(
            model_name="worker",
            name="compiled",
            field=models.FloatField(default=1),
        ),
    ]
