import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests import samples


@pytest.fixture
def part(upload, catalogue):
    upload({"bracket.dxf": samples.dxf(samples.BRACKET)})
    return catalogue.parts.get()


@pytest.fixture
def order(api, part):
    lines = [{"part": part.pk, "quantity": 2}]
    return api.post("/api/v1/orders/", {"catalogue": part.catalogue_id, "lines": lines}, "json").json()["id"]


@pytest.mark.parametrize("name", ["image", "photos", "images[]", "Images"])
def test_a_misspelt_field_is_refused_by_its_name(api, order, name):
    answer = api.post(f"/api/v1/orders/{order}/photos/", {name: "table.png"})
    assert (answer.status_code, list(answer.json()["fields"])) == (400, [name])
    assert answer.json()["detail"].startswith(f"{name}: There is no such field") and "images" in answer.text


def test_a_misspelt_field_changes_nothing_even_beside_right_ones_or_within_a_list(api, part, order):
    answer = api.patch(f"/api/v1/parts/{part.pk}/", {"name": "clip", "nubmer": "7"}, "json")
    assert answer.json()["detail"] == "nubmer: There is no such field; did you mean “number”?"
    assert api.get(f"/api/v1/parts/{part.pk}/").json()["name"] == "bracket"
    answer = api.patch(f"/api/v1/orders/{order}/", {"lines": [{"part": part.pk, "quantity": 1, "qty": 9}]}, "json")
    assert answer.json()["detail"].startswith("lines.qty: There is no such field")


def test_a_row_that_was_fetched_can_be_sent_back_whole(api, part, order, viewer):
    for rows in ["teams", "members", "catalogues", "uploads", "files", "parts", "orders"]:
        row = api.get(f"/api/v1/{rows}/").json()["results"][-1]
        assert api.patch(f"/api/v1/{rows}/{row['id']}/", row, "json").status_code == 200, rows


def test_a_change_of_nothing_but_fixed_fields_is_refused(api, part):
    answer = api.patch(f"/api/v1/parts/{part.pk}/", {"archived_at": "2020-01-01T00:00:00Z"}, "json")
    assert answer.json()["detail"] == "archived_at: This cannot be changed."


def test_forms_may_spell_out_mappings_and_always_carry_wait(api, part):
    answer = api.patch(f"/api/v1/parts/{part.pk}/", {"details.colour": "red", "wait": 5})
    assert answer.json()["details"] == {"colour": "red"}


def test_a_misspelt_filter_does_not_list_everything(api, part):
    assert "did you mean “catalogue”" in api.get("/api/v1/parts/?catalog=7").json()["detail"]
    assert api.get("/api/v1/parts/?_=1700000000&page=1").json()["count"] == 1


def test_what_has_gone_is_said_in_plain_words(api):
    answer = api.post("/api/v1/indexes/", {"catalogue": 206})
    assert answer.json()["fields"] == {"catalogue": ["There is no catalogue 206; it may have been deleted."]}
    assert api.get("/api/v1/parts/206/").json() == {"detail": "It does not exist, or has been deleted."}


@pytest.mark.parametrize("number", ["nan", "inf", "-inf", "1e999"])
def test_no_field_takes_a_number_that_is_not_finite(api, part, number):
    for path in [f"/api/v1/parts/{part.pk}/", f"/api/v1/catalogues/{part.catalogue_id}/"]:
        assert api.patch(path, {"tolerance": number}).status_code == 400
        assert api.patch(path, f'{{"tolerance": {number}}}', content_type="application/json").status_code == 400


def test_the_form_that_began_an_upload_can_add_more_to_it(api, part):
    path = f"/api/v1/uploads/{part.catalogue.uploads.get().pk}/files/"
    assert (
        api.post(path, {"catalogue": part.catalogue_id, "files": SimpleUploadedFile("a.txt", b"")}).status_code == 201
    )


def test_an_orders_photos_take_what_every_recognition_takes(api, order, part):
    image = SimpleUploadedFile("table.png", samples.png(samples.scene().pixels))
    api.post(f"/api/v1/orders/{order}/photos/", {"images": image, "method": "fragments", "only": part.pk})
    assert api.get("/api/v1/recognitions/").json()["results"][0]["method"] == "fragments"
