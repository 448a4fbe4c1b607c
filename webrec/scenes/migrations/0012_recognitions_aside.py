from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("scenes", "0011_passes_without_a_size"),
    ]

    operations = [
        migrations.AddField(
            model_name="recognition",
            name="aside",
            field=models.BooleanField(default=False),
        ),
    ]
