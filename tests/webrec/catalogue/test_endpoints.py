import pytest

from tests import samples

pytestmark = pytest.mark.django_db


def test_many_parts_are_changed_at_once(api, catalogue, upload):
    upload(samples.model_files())
    ids = list(catalogue.parts.values_list("pk", flat=True))
    for action, chosen in [("one-sided", ids[1:]), ("archive", ids[:2]), ("restore", ids[1:2])]:
        changed = api.post(f"/api/v1/catalogues/{catalogue.pk}/parts/", {"change": action, "parts": chosen})
        assert changed.json() == {"changed": len(chosen)}
    assert dict(catalogue.parts.live().values_list("pk", "reversible")) == dict.fromkeys(ids[1:], False)


def test_files_are_found_by_outcome_with_their_images_and_unmatched_rows(api, catalogue, upload):
    table = f"name,tags\n{samples.PARTS[0].name},steel\nnothing,wood\n".encode()
    upload(samples.model_files() | {"broken.dxf": b"?", "parts.csv": table})

    def files(outcome):
        return {each["path"]: each["id"] for each in api.get("/api/v1/files/", {"outcome": outcome}).json()["results"]}

    assert list(files("refused")) == ["broken.dxf"]
    unmatched = api.get(f"/api/v1/files/{files('doubtful')['parts.csv']}/unmatched/").json()
    assert [row["line"] for row in unmatched["results"]] == [3]
    assert api.get(f"/api/v1/files/{min(files('all').values())}/image/").getvalue().startswith(b"\xff\xd8")
    assert api.get(f"/api/v1/catalogues/{catalogue.pk}/tags/").json() == ["steel"]


def test_a_method_reports_on_its_training_once_it_has_had_one(api, trained):
    assert "warnings" in api.get(f"/api/v1/indexes/{trained.pk}/methods/shapes/").json()
    assert api.get(f"/api/v1/indexes/{trained.pk}/methods/css/").status_code == 404
