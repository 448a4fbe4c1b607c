from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0003_workers_look_for_themselves"),
    ]

    operations = [
        migrations.AlterField(
            model_name="job",
            name="queue",
            field=models.CharField(
                choices=[
                    ("single", "Single files"),
                    ("batch", "Batches"),
                    ("training", "Training"),
                    ("slow-training", "Training of other methods"),
                    ("live", "Live sessions"),
                ],
                max_length=20,
            ),
        ),
    ]
