import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests import benches, samples
from webrec.catalogue.models import Catalogue, Export
from webrec.measuring.models import Station, StationPhoto
from webrec.scenes.models import Detection


def shown(api, scene):
    return api.get(f"/api/v1/scenes/{scene.pk}/").json()["recognition"]


def photo_file(bench):
    return SimpleUploadedFile("flat.png", samples.png(bench.scene.pixels))


def test_markers_give_millimetres_and_tolerances_give_checks(api, browser, catalogue, recognised):
    browser.post(f"/catalogues/{catalogue.pk}/measuring/", {"tolerance": "0.5"})
    small = catalogue.parts.get(name="small")
    assert api.patch(f"/api/v1/parts/{small.pk}/", {"tolerance": 0.01}).json()["tolerance"] == 0.01
    result = shown(api, recognised(benches.sheet_photo()))
    found = {each["name"]: each for each in result["detections"]}
    outcomes = {name: each["check_result"] for name, each in found.items()}
    assert outcomes == {"bracket": "fail", "small": "not-checkable", "large": "pass"}
    assert result["failed"] == 1 and result["scale"]["source"] == "markers"
    assert found["bracket"]["millimetres"]["length"] == pytest.approx(80, abs=0.1)
    assert found["bracket"]["inspection"]["findings"][0]["kind"] == "missing-hole"
    assert api.get("/api/v1/detections/?check_result=fail").json()["count"] == 1


def test_a_scene_keeps_its_scale_when_it_is_recognised_again(api, browser, recognised, work):
    scene = recognised(benches.photo([benches.LARGE]))
    assert shown(api, scene)["detections"][0]["kind"] == "undecided"
    browser.post(f"/scenes/{scene.pk}/scale/", {"source": "points", "points": "100,100,600,100", "mm": "100"})
    browser.post(f"/scenes/{scene.pk}/recognize/", {"method": "auto"})
    work()
    [washer] = shown(api, scene)["detections"]
    assert (washer["kind"], washer["name"]) == ("named", "large")
    api.post("/api/v1/recognitions/", {"scene": scene.pk, "markers": True})
    work()
    assert shown(api, scene)["scale"] is None


@pytest.mark.parametrize(
    "fields", [{"px_per_mm": 0}, {"px_per_mm": "nan"}, {"points": [1, 1, 2, 2, 5]}, {"px_per_mm": 5, "markers": True}]
)
def test_an_impossible_scale_is_refused_at_once(api, scene, fields):
    assert api.post("/api/v1/recognitions/", {"scene": scene.pk} | fields).status_code == 400


def test_a_station_is_calibrated_once_and_outlasted_by_its_results(api, browser, catalogue, recognised, work):
    form = {"name": "Bench", "automatic": "on", "flat": photo_file(benches.sheet_photo())}
    browser.post(f"/catalogues/{catalogue.pk}/stations/", form)
    work()
    station = Station.objects.get()
    assert not StationPhoto.objects.exists()
    assert "mm above the table" in browser.get(station.get_absolute_url()).text
    bare = benches.photo([benches.LARGE], benches.ON_PAPER, camera=benches.sheet_photo().camera)
    automatic, other_size = shown(api, recognised(bare)), shown(api, recognised(benches.photo([benches.LARGE])))
    assert automatic["detections"][0]["millimetres"]["length"] == pytest.approx(25.2, abs=0.1)
    assert other_size["scale"] is None
    assert api.patch(f"/api/v1/stations/{station.pk}/", {"automatic": False}).json()["automatic"] is False
    chosen = recognised(bare, station=station.pk)
    assert api.delete(f"/api/v1/stations/{station.pk}/").status_code == 204
    api.post("/api/v1/recognitions/", {"scene": chosen.pk})
    work()
    assert shown(api, chosen)["scale"]["source"] == "station"


def test_a_station_without_markers_says_so_and_cannot_be_chosen(api, catalogue, scene, work):
    form = {"catalogue": catalogue.pk, "name": "Bench", "photos": [photo_file(benches.photo([benches.LARGE]))]}
    station = api.post("/api/v1/stations/", form).json()["id"]
    work()
    assert "flat.png: too few markers" in api.get(f"/api/v1/stations/{station}/").json()["job"]["error"]
    assert (
        "not calibrated" in api.post("/api/v1/recognitions/", {"scene": scene.pk, "station": station}).json()["detail"]
    )


def test_markers_download(api, browser):
    assert browser.get("/markers/letter.pdf").content == api.get("/api/v1/markers/letter/").content
    assert api.get("/api/v1/markers/a5/").status_code == 404


def test_thickness_and_tolerance_are_set_in_bulk_and_exported(api, browser, catalogue, team, upload, work):
    upload(benches.drawing_files())
    api.patch(f"/api/v1/catalogues/{catalogue.pk}/", {"tolerance": 0.2})
    for thickness in ("3", "-1"):
        browser.post(
            f"/catalogues/{catalogue.pk}/parts/", {"every": "on", "action": "thickness", "thickness": thickness}
        )
    browser.post(f"/catalogues/{catalogue.pk}/export/")
    work()
    copy = Catalogue.objects.create(team=team, name="Copy")
    upload({"export.zip": Export.objects.get().file.read()}, into=copy)
    copy.refresh_from_db()
    assert copy.tolerance == 0.2 and [each.thickness for each in copy.parts.all()] == [3] * 3


def test_the_scenes_page_shows_the_map_and_the_findings(api, browser, catalogue, recognised):
    api.patch(f"/api/v1/catalogues/{catalogue.pk}/", {"tolerance": 0.5})
    scene = recognised(benches.sheet_photo())
    page = browser.get(scene.get_absolute_url()).text
    assert page.count('class="deviation is-') == 3 and 'class="far-over"' in page and "A4 sheet" in page
    failed = Detection.objects.get(check_result="fail")
    inspector = browser.get(f"/scenes/{scene.pk}/finding/?key=d{failed.pk}").text
    assert "Missing hole" in inspector and re.search(r"Ø (7\.9|8\.0)\d mm", inspector)


def test_the_page_says_why_a_part_of_the_wrong_size_is_unknown(browser, recognised):
    scene = recognised(benches.photo([benches.PLATE]), px_per_mm=4.5)
    inspector = browser.get(f"/scenes/{scene.pk}/finding/?key=d{Detection.objects.get(kind='unknown').pk}").text
    assert "It has the shape of bracket, but it is 11 % larger" in inspector
