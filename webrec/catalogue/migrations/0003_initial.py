import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("catalogue", "0002_initial"),
        ("jobs", "0001_initial"),
        ("teams", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="catalogue",
            name="team",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="catalogues", to="teams.team"
            ),
        ),
        migrations.AddField(
            model_name="export",
            name="catalogue",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="catalogue.catalogue"
            ),
        ),
        migrations.AddField(
            model_name="export",
            name="job",
            field=models.OneToOneField(on_delete=django.db.models.deletion.RESTRICT, related_name="+", to="jobs.job"),
        ),
        migrations.CreateModel(
            name="Manifest",
            fields=[
                (
                    "index",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="manifest",
                        serialize=False,
                        to="catalogue.index",
                    ),
                ),
                ("parts", models.JSONField()),
            ],
        ),
        migrations.AddField(
            model_name="index",
            name="catalogue",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="indexes", to="catalogue.catalogue"
            ),
        ),
        migrations.AddField(
            model_name="index",
            name="created_by",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="catalogue",
            name="active_index",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="catalogue.index"
            ),
        ),
        migrations.AddField(
            model_name="artefact",
            name="index",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="artefacts", to="catalogue.index"
            ),
        ),
        migrations.AddField(
            model_name="part",
            name="catalogue",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="parts", to="catalogue.catalogue"
            ),
        ),
        migrations.AddField(
            model_name="part",
            name="merged_into",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="catalogue.part"
            ),
        ),
        migrations.AddField(
            model_name="revision",
            name="catalogue",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="catalogue.catalogue"
            ),
        ),
        migrations.AddField(
            model_name="revision",
            name="replaces",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="catalogue.revision"
            ),
        ),
        migrations.AddField(
            model_name="part",
            name="cover",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="catalogue.revision"
            ),
        ),
        migrations.AddField(
            model_name="sourcefile",
            name="duplicate_of",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="catalogue.sourcefile"
            ),
        ),
        migrations.AddField(
            model_name="sourcefile",
            name="job",
            field=models.OneToOneField(
                null=True, on_delete=django.db.models.deletion.RESTRICT, related_name="+", to="jobs.job"
            ),
        ),
        migrations.AddField(
            model_name="tablerow",
            name="source",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="unmatched_rows", to="catalogue.sourcefile"
            ),
        ),
        migrations.AddField(
            model_name="tag",
            name="part",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="tags", to="catalogue.part"
            ),
        ),
        migrations.AddField(
            model_name="upload",
            name="catalogue",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="uploads", to="catalogue.catalogue"
            ),
        ),
        migrations.AddField(
            model_name="upload",
            name="created_by",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="upload",
            name="part",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="catalogue.part"
            ),
        ),
        migrations.AddField(
            model_name="sourcefile",
            name="upload",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="files", to="catalogue.upload"
            ),
        ),
        migrations.AddField(
            model_name="view",
            name="made_for",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="catalogue.part"),
        ),
        migrations.AddField(
            model_name="view",
            name="part",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="views", to="catalogue.part"
            ),
        ),
        migrations.AddField(
            model_name="view",
            name="revision",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="catalogue.revision"
            ),
        ),
        migrations.AddField(
            model_name="view",
            name="source",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="views", to="catalogue.sourcefile"
            ),
        ),
        migrations.AddConstraint(
            model_name="index",
            constraint=models.UniqueConstraint(fields=("catalogue", "number"), name="index_numbers_differ"),
        ),
        migrations.AddConstraint(
            model_name="artefact",
            constraint=models.UniqueConstraint(fields=("index", "name"), name="one_artefact_a_method"),
        ),
        migrations.AddIndex(
            model_name="part",
            index=models.Index(fields=["catalogue", "name"], name="catalogue_p_catalog_e6d2f7_idx"),
        ),
        migrations.AddIndex(
            model_name="part",
            index=models.Index(fields=["catalogue", "changed_in"], name="catalogue_p_catalog_63464f_idx"),
        ),
        migrations.AddConstraint(
            model_name="tag",
            constraint=models.UniqueConstraint(fields=("part", "name"), name="a_tag_once_on_a_part"),
        ),
    ]
