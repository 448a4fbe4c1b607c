import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests import benches, samples
from tests.copies import backlit, read_back
from tests.webrec.pages import open_form
from webrec.copying.models import Copy


def photo(content=None):
    return SimpleUploadedFile("gasket.png", content or samples.png(backlit().pixels))


def lengths(response):
    """Of the objects in a downloaded DXF."""
    boxes = [outline.polygon.bounds for outline in read_back(response.getvalue())]
    return pytest.approx([right - left for left, _, right, _ in boxes], abs=0.15)


def test_a_photo_is_copied_without_any_part_in_the_catalogue(api, catalogue, work):
    form = {"catalogue": catalogue.pk, "image": photo(), "px_per_mm": 6, "every_object": True}
    address = f"/api/v1/copies/{api.post('/api/v1/copies/', form).json()['id']}/"
    assert api.get(f"{address}dxf/").status_code == 404
    work()
    assert [len(each["holes"]) for each in api.get(address).json()["result"]["objects"]] == [3, 1]
    assert lengths(api.get(f"{address}dxf/")) == [106, 24]
    assert lengths(api.get(f"{address}dxf/?object=2")) == [24]
    assert api.get(f"{address}dxf/?object=3").status_code == 404
    assert (api.delete(address).status_code, api.get(address).status_code) == (204, 404)


def test_a_photo_without_a_scale_is_given_one_and_then_another_object_is_picked(browser, catalogue, work):
    page = browser.post(f"/catalogues/{catalogue.pk}/copies/", {"photo": photo()}).url
    work()
    assert "the photo has no scale" in browser.get(page).text
    open_form(browser, page, f"{page}scale/")(source="px_per_mm", px_per_mm=6)
    work()
    assert "4 lines; 4 arcs; 3 circles" in browser.get(page).text
    ring = min((each.outline.polygon for each in backlit().placements), key=lambda shape: shape.area)
    open_form(browser, page, "x")(x=ring.centroid.x, y=ring.centroid.y)
    work()
    assert lengths(browser.get(f"{page}drawing.dxf")) == [24]


def test_a_found_part_shows_its_holes_and_is_copied_with_its_scene_s_scale(
    api, browser, upload, train, add_scene, work
):
    upload(benches.drawing_files())
    train()
    scene = add_scene(samples.png(benches.photo([benches.LARGE]).scene.pixels), px_per_mm=5)
    work()
    [found] = api.get("/api/v1/detections/").json()["results"]
    [hole] = found["millimetres"]["holes"]
    assert hole["measured"]["diameter"] == pytest.approx(hole["drawn"]["diameter"], abs=0.1)
    panel = f"/scenes/{scene.pk}/finding/?key=d{found['id']}"
    assert f"Ø {hole['drawn']['diameter']:.2f}" in browser.get(panel).text
    page = open_form(browser, panel, f"/scenes/{scene.pk}/copy/")().url
    api.delete(f"/api/v1/scenes/{scene.pk}/")
    work()
    assert lengths(browser.get(f"{page}drawing.dxf")) == [25.2]


def test_a_file_that_is_no_photo_is_named_with_its_cause(browser, catalogue, work):
    page = browser.post(f"/catalogues/{catalogue.pk}/copies/", {"photo": photo(b"hello")}).url
    work()
    assert "gasket.png: this is not an image" in browser.get(page).text


@pytest.mark.parametrize(
    "fields", [{"picks": [1]}, {"picks": [1] * 200}, {"picks": ["nan", 1]}, {"thickness": -1}, {"px_per_mm": 0}]
)
def test_an_impossible_request_is_refused_at_once(api, catalogue, fields):
    answer = api.post("/api/v1/copies/", {"catalogue": catalogue.pk, "image": photo(b"unread")} | fields)
    assert (answer.status_code, Copy.objects.count()) == (400, 0)
