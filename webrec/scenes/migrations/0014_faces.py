from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("scenes", "0013_angle_known"),
    ]

    operations = [
        migrations.AddField(
            model_name="detection",
            name="face_edges",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="detection",
            name="face_likeness",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="detection",
            name="face_role",
            field=models.CharField(max_length=10, null=True),
        ),
        migrations.AlterField(
            model_name="candidate",
            name="role",
            field=models.CharField(
                choices=[
                    ("possible", "Possible"),
                    ("runner-up", "Runner Up"),
                    ("nearest", "Nearest"),
                    ("face", "Face"),
                ],
                max_length=10,
            ),
        ),
    ]
