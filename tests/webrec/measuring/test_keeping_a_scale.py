"""No way of recognising a scene again loses its scale in silence."""

import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from recognition.measuring.calibration.markers import read_markers, shows_a_marker
from tests import benches, samples
from tests.webrec.review.acts import post
from webrec.scenes.models import Recognition


@pytest.fixture
def station(api, catalogue, work):
    photo = SimpleUploadedFile("flat.png", samples.png(benches.sheet_photo().scene.pixels))
    form = {"catalogue": catalogue.pk, "name": "Bench", "automatic": True, "photos": [photo]}
    made = api.post("/api/v1/stations/", form).json()["id"]
    work()
    return made


@pytest.fixture
def bare():
    return benches.photo([benches.LARGE], benches.ON_PAPER, camera=benches.sheet_photo().camera)


@pytest.fixture
def result(work):
    def of(scene):
        work()
        scene.refresh_from_db()
        return scene.recognition

    return of


def press_measure(browser, scene):
    """Returns the source on which the dialog opened."""
    dialog = browser.get(scene.get_absolute_url()).text.partition('<dialog id="scale"')[2]
    source, label = re.search(r'<option value="(\w+)" selected>([^<]*)', dialog).groups()
    assert browser.post(f"/scenes/{scene.pk}/scale/", {"source": source}).status_code == 302
    return label


def test_the_dialog_opens_on_an_automatic_station_and_keeps_it(api, browser, station, recognised, bare, result):
    scene = recognised(bare)
    assert press_measure(browser, scene) == "Station: Bench" and result(scene).scale["source"] == "station"
    Recognition.objects.update(measuring={})  # as version 0.1.0 left it
    assert press_measure(browser, scene) == "Station: Bench" and result(scene).scale["source"] == "station"
    post(api, "recognitions", scene=scene.pk, markers=True)
    assert result(scene).scale["source"] == "station"


def test_a_scene_keeps_an_automatic_station_that_has_been_deleted(api, browser, station, recognised, bare, result):
    scene = recognised(bare)
    api.delete(f"/api/v1/stations/{station}/")
    browser.post(f"/batches/{scene.batch_id}/recognize/", {"method": "auto"})
    assert scene.recognitions.count() == 2 and result(scene).scale["source"] == "station"
    assert press_measure(browser, scene) == "Station: Bench (deleted)" and result(scene).scale["source"] == "station"


def test_only_markers_that_give_a_scale_come_before_an_automatic_station(station, recognised, bare, result):
    pixels, sheet = bare.scene.pixels, benches.sheet_photo().scene.pixels
    corners = read_markers(sheet)[153]
    (left, top), (right, bottom) = corners.min(0).astype(int) - 15, corners.max(0).astype(int) + 15
    pixels[top:bottom, left:right] = sheet[top:bottom, left:right]
    assert shows_a_marker(pixels) and result(recognised(bare)).scale["source"] == "station"
    assert result(recognised(benches.sheet_photo())).scale["source"] == "markers"


def test_a_distance_or_a_bar_alone_adds_to_the_scale(api, recognised, result):
    scene = recognised(benches.photo([benches.LARGE]), px_per_mm=5)
    post(api, "recognitions", scene=scene.pk, distance=400)
    post(api, "recognitions", scene=scene.pk, bar=96)
    assert (result(scene).scale["px_per_mm"], result(scene).scale["distance"]) == (pytest.approx(5), 400)


def test_a_scale_that_is_lost_is_a_warning(api, recognised, result):
    scene = recognised(benches.photo([benches.LARGE]), px_per_mm=5)
    assert result(scene).warnings == []
    post(api, "recognitions", scene=scene.pk, markers=True)
    assert "had a scale, but this one has none" in result(scene).warnings[0]
