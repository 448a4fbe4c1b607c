import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import webrec.storage.deletable


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("catalogue", "0006_faces"),
        ("jobs", "0004_live_queue"),
        ("orders", "0003_count"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Tally",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("deleted_in", webrec.storage.deletable.Mark(editable=False, null=True)),
                ("name", models.CharField(max_length=255)),
                ("video", models.FileField(blank=True, upload_to="")),
                ("video_size", models.PositiveBigIntegerField(default=0)),
                ("digest", models.CharField(blank=True, max_length=64)),
                ("method", models.CharField(default="auto", max_length=50)),
                ("only", models.JSONField(null=True)),
                ("scope", models.JSONField(null=True)),
                ("measuring", models.JSONField(default=dict)),
                ("version", models.PositiveIntegerField(default=0)),
                ("warnings", models.JSONField(default=list)),
                ("saved", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("address", models.CharField(blank=True, max_length=200)),
                ("fed_at", models.DateTimeField(null=True)),
                ("last_view", models.JSONField(default=list)),
                ("closed", models.BooleanField(default=False)),
                (
                    "catalogue",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tallies", to="catalogue.catalogue"
                    ),
                ),
                (
                    "created_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "index",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT, related_name="+", to="catalogue.index"
                    ),
                ),
                (
                    "job",
                    models.OneToOneField(on_delete=django.db.models.deletion.RESTRICT, related_name="+", to="jobs.job"),
                ),
                (
                    "order",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="tallies",
                        to="orders.order",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "tallies",
            },
        ),
        migrations.CreateModel(
            name="Piece",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                ("take", models.PositiveIntegerField(default=0)),
                ("candidates", models.JSONField(default=list)),
                ("revision_id", models.PositiveBigIntegerField(null=True)),
                ("score", models.FloatField()),
                ("seconds", models.FloatField()),
                ("visible", models.FloatField(default=1)),
                ("deviating", models.BooleanField(default=False)),
                ("inspection", models.JSONField(null=True)),
                ("outline", models.JSONField(default=list)),
                ("picture", models.BinaryField(default=bytes)),
                (
                    "verdict",
                    models.CharField(
                        blank=True, choices=[("accepted", "Accepted"), ("rejected", "Rejected")], max_length=10
                    ),
                ),
                (
                    "accepted_as",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="catalogue.part"
                    ),
                ),
                (
                    "part",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="catalogue.part"
                    ),
                ),
                (
                    "tally",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="pieces", to="tallies.tally"
                    ),
                ),
            ],
            options={
                "ordering": ("number",),
                "constraints": [models.UniqueConstraint(fields=("tally", "number"), name="piece_numbers_differ")],
            },
        ),
    ]
