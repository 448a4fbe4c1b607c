from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("scenes", "0014_faces"),
    ]

    operations = [
        migrations.AddField(
            model_name="detection",
            name="points",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="recognition",
            name="scope",
            field=models.JSONField(null=True),
        ),
    ]
