from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("catalogue", "0006_faces"),
    ]

    operations = [
        migrations.AddField(
            model_name="revision",
            name="named_points",
            field=models.JSONField(null=True),
        ),
    ]
