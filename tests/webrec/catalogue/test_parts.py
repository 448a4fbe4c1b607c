import io
import zipfile
from functools import partial
from importlib import import_module

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests import samples
from tests.webrec.pages import at_once, open_form
from webrec.catalogue.models import Catalogue, Tag
from webrec.celery import app
from webrec.jobs.models import Job

pytestmark = pytest.mark.django_db


@pytest.fixture
def parts(catalogue, upload):
    upload(samples.model_files())
    return list(catalogue.parts.order_by("id"))


def found(api, query):
    return [part["id"] for part in api.get(f"/api/v1/parts/?{query}").json()["results"]]


def whole(api, catalogue):
    """All that the API says of a catalogue's parts, but for ids and times."""
    listed = api.get(f"/api/v1/parts/?catalogue={catalogue.pk}&show=all").json()["results"]
    return [
        [part[name] for name in ("name", "number", "tags", "details", "reversible")]
        + [bool(part["archived_at"]), bool(part["merged_into"])]
        + [api.get(f"/api/v1/views/{view}/").json()["outline"] for view in part["views"]]
        for part in listed
    ]


def test_parts_are_found_by_any_of_their_words_in_any_case(api, browser, parts):
    form = {
        "name": "Träger",
        "number": "00417",
        "tags": "steel, left",
        "details": "Customer: ŠKODA",
        "reversible": "on",
    }
    browser.post(parts[1].get_absolute_url(), form)
    for query in ["q=TRÄGER", "q=0041", "q=škoda+left", "tag=steel"]:
        assert found(api, query) == [parts[1].pk]
    assert found(api, "q=%25") == []


def test_merging_pools_the_views_and_restoring_undoes_it(api, browser, catalogue, parts):
    kept, other, *_ = parts
    form = {"action": "merge", "parts": [kept.pk, other.pk], "kept": kept.pk}
    browser.post(f"/catalogues/{catalogue.pk}/parts/", form)
    assert (kept.views.count(), found(api, "show=archived")) == (2, [other.pk])
    assert "merged into" in browser.get(other.get_absolute_url()).text
    api.post(f"/api/v1/parts/{other.pk}/restore/")
    assert (kept.views.count(), other.views.count(), found(api, "show=archived")) == (1, 1, [])


def test_the_last_view_cannot_be_removed(api, parts):
    assert "only view" in api.delete(f"/api/v1/views/{parts[0].views.get().pk}/").json()["detail"]


def test_lists_make_as_many_queries_for_four_parts_as_for_one(api, browser, catalogue, parts):
    def queries(client, path):
        with CaptureQueriesContext(connection) as captured:
            assert client.get(path).status_code == 200
        return len(captured)

    for client, path in [(browser, catalogue.get_absolute_url()), (api, "/api/v1/parts/")]:
        assert queries(client, path) == queries(client, f"{path}?q={parts[0].name}")


@pytest.fixture
def exported(api, catalogue, parts, work):
    details = {"number": "007", "tags": ["a", "b"], "details": {"Steel": "S235"}, "reversible": False}
    api.patch(f"/api/v1/parts/{parts[0].pk}/", details, format="json")
    api.post(f"/api/v1/parts/{parts[1].pk}/merge/", {"parts": [parts[2].pk]}, format="json")
    api.post(f"/api/v1/parts/{parts[3].pk}/archive/")
    api.post(f"/api/v1/catalogues/{catalogue.pk}/export/")
    work()
    return api.get(f"/api/v1/catalogues/{catalogue.pk}/export/").getvalue()


def test_an_export_imports_whole_elsewhere_and_only_once(api, team, catalogue, exported, upload):
    elsewhere = Catalogue.objects.create(team=team, name="Elsewhere")
    done = upload({"plates.zip": exported}, into=elsewhere)
    assert done.files.exclude(preview="").count() == 4
    assert "already" in upload({"again.zip": exported}, into=elsewhere).files.get().job.error
    assert whole(api, elsewhere) == whole(api, catalogue)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"webrec-catalogue.json": '{"version": 99}'}, "newer webrec"),
        ({"webrec-catalogue.json": '{"version": 1, "files": {}}', "parts/1.json": '{"name": 3}'}, "damaged"),
    ],
)
def test_an_export_that_cannot_be_imported_adds_nothing(catalogue, upload, files, cause):
    assert cause in upload({"plates.zip": samples.zipped(files)}).files.get().job.error
    assert not catalogue.parts.exists()


def unzipped(export, folder=""):
    archive = zipfile.ZipFile(io.BytesIO(export))
    return {folder + name: archive.read(name) for name in archive.namelist()}


@pytest.mark.parametrize("zipped", [True, False])
def test_an_export_that_was_unzipped_imports_whole(api, team, catalogue, exported, upload, zipped):
    files = unzipped(exported, "Downloads/plates/") | {"Downloads/plates/parts/.DS_Store": b"x"}
    elsewhere = Catalogue.objects.create(team=team, name="Elsewhere")
    upload({"plates.zip": samples.zipped(files)} if zipped else files, into=elsewhere)
    assert whole(api, elsewhere) == whole(api, catalogue)


def test_an_export_adds_only_what_a_catalogue_lacks(api, catalogue, parts, exported, upload):
    before = whole(api, catalogue)
    upload({"again.zip": exported})
    assert whole(api, catalogue) == before

    api.patch(f"/api/v1/parts/{parts[0].pk}/", {"name": "renamed", "number": "8", "details": {}}, "json")
    done = upload({"more.zip": samples.zipped(unzipped(exported) | {"new.dxf": samples.dxf(samples.BRACKET)})})
    assert [part[0] for part in whole(api, catalogue)] == ["renamed", *(part.name for part in parts[1:]), "new"]
    assert whole(api, catalogue)[0][:4] == ["renamed", "8", ["a", "b"], {"Steel": "S235"}]
    assert "what is here was kept: renamed" in done.files.get(kind="archive").warning


def test_an_imported_part_does_not_take_the_name_of_another(team, parts, exported, upload):
    elsewhere = Catalogue.objects.create(team=team, name="Elsewhere")
    upload({f"{parts[0].name}.dxf": samples.dxf(samples.BRACKET)}, into=elsewhere)
    upload({"plates.zip": exported}, into=elsewhere)
    assert elsewhere.parts.get(number="007").name == f"{parts[0].name} (2)"


@pytest.mark.at_once
def test_two_people_who_import_at_once_get_each_part_once(transactional_db, api, team, catalogue, exported):
    elsewhere = Catalogue.objects.create(team=team, name="Elsewhere")
    for folder in ["a/", "b/"]:
        file = SimpleUploadedFile("plates.zip", samples.zipped(unzipped(exported, folder)))
        api.post("/api/v1/uploads/", {"catalogue": elsewhere.pk, "files": file})
    at_once(*(partial(app.tasks["unpack"].run, job.pk) for job in Job.objects.filter(task="unpack")))
    assert whole(api, elsewhere) == whole(api, catalogue)


def test_tags_are_the_same_in_any_case(api, browser, catalogue, parts):
    for part, tags in zip(parts, [["Größe", "GRÖSSE", "IŞIK"], ["größe"]], strict=False):
        api.patch(f"/api/v1/parts/{part.pk}/", {"tags": tags}, "json")
    assert api.get(f"/api/v1/parts/{parts[0].pk}/").json()["tags"] == ["Größe", "IŞIK"]
    assert found(api, "tag=GRÖßE") == [parts[0].pk, parts[1].pk]
    assert found(api, "tag=" + (light := "\u0131\u015f\u0131k")) == found(api, f"q={light}") == [parts[0].pk]
    assert len(api.get(f"/api/v1/catalogues/{catalogue.pk}/tags/").json()) == 2

    Tag.objects.update(key="")  # as version 0.1.0 left them
    import_module("webrec.catalogue.migrations.0005_repair_stored_values").fold_texts(apps, None)
    assert found(api, "tag=GRÖßE") == [parts[0].pk, parts[1].pk]


def test_all_parts_are_those_that_the_page_counted(browser, catalogue, parts, upload):
    act = open_form(browser, catalogue.get_absolute_url(), "version")
    upload({"new.dxf": samples.dxf(samples.BRACKET)})
    act(every="on", action="archive")
    assert catalogue.parts.live().get().name == "new"


def test_a_part_shows_its_earlier_revisions(api, browser, catalogue, upload):
    upload({"first.dxf": samples.dxf(samples.BRACKET)})
    part = catalogue.parts.get()
    assert "Earlier revisions" not in browser.get(part.get_absolute_url()).text
    api.post(f"/api/v1/catalogues/{catalogue.pk}/unit/", {"parts": [part.pk], "unit": "cm"})
    upload({"second.dxf": samples.dxf(samples.BRACKET, holes=[(10, 10, 4)])}, part=part.pk)
    api.delete(f"/api/v1/views/{part.views.first().pk}/")
    earlier = api.get(f"/api/v1/parts/{part.pk}/revisions/").json()
    assert [(each["size_mm"], each["removed"]) for each in earlier] == [([800, 600], True), ([80, 60], False)]
    assert browser.get(part.get_absolute_url()).text.partition("Earlier revisions")[2].count("first.dxf") == 2
