import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests import samples
from webrec.catalogue.models import Catalogue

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
