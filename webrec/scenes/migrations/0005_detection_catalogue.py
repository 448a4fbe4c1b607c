import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

import webrec.scenes.models


def fill_catalogues(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    own = apps.get_model("scenes", "Recognition").objects.filter(pk=models.OuterRef("recognition"))
    apps.get_model("scenes", "Detection").objects.update(catalogue=models.Subquery(own.values("scene__catalogue")))
    # PostgreSQL alters no table whose constraints are yet to be checked.
    if schema_editor.connection.vendor == "postgresql":
        schema_editor.connection.check_constraints()


def catalogue(null: bool) -> webrec.scenes.models.ScenesCatalogue:
    return webrec.scenes.models.ScenesCatalogue(
        null=null, on_delete=django.db.models.deletion.DO_NOTHING, related_name="+", to="catalogue.catalogue"
    )


class Migration(migrations.Migration):
    dependencies = [("scenes", "0004_archives")]

    operations = [
        migrations.AddField(model_name="detection", name="catalogue", field=catalogue(null=True)),
        migrations.RunPython(fill_catalogues, migrations.RunPython.noop),
        migrations.AlterField(model_name="detection", name="catalogue", field=catalogue(null=False)),
    ]
