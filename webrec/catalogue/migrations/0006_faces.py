import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("catalogue", "0005_repair_stored_values"),
    ]

    operations = [
        migrations.AddField(
            model_name="manifest",
            name="awaits_faces",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="part",
            name="ignore_face",
            field=models.BooleanField(default=False, help_text="Know it by its outline alone. A pattern cannot be."),
        ),
        migrations.AddField(
            model_name="revision",
            name="face",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="revision",
            name="zones",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="view",
            name="awaits_face",
            field=models.BooleanField(default=True),  # for the views that are there already
        ),
        migrations.AlterField(
            model_name="view",
            name="awaits_face",
            field=models.BooleanField(default=False),
        ),
        migrations.CreateModel(
            name="FaceImage",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("content", models.BinaryField()),
                (
                    "catalogue",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="catalogue.catalogue"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="revision",
            name="face_image",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="catalogue.faceimage"
            ),
        ),
    ]
