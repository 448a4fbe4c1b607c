from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("teams", "0003_submissions"),
    ]

    operations = [
        migrations.DeleteModel(
            name="Try",
        ),
    ]
