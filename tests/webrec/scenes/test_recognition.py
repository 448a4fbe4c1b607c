import io
from dataclasses import replace

import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from PIL import Image

from recognition import results
from recognition.methods import METHODS
from tests import samples
from webrec.jobs.models import Queue, State
from webrec.scenes import pictures, recognizing
from webrec.scenes.models import Detection

pytestmark = pytest.mark.django_db

PLACED = sorted(placement.part for placement in samples.scene().placements)


def result_of(api, scene):
    return api.get(f"/api/v1/scenes/{scene.pk}/").json()["recognition"]


def names(recognition):
    return sorted(detection["name"] for detection in recognition["detections"])


def test_each_part_is_found_where_it_was_placed(api, scene):
    detections = result_of(api, scene)["detections"]
    assert len(detections) == len(PLACED)
    for placement in samples.scene().placements:
        centre = placement.outline.polygon.centroid.coords[0]
        assert [each["name"] for each in detections if np.allclose(each["centre"], centre, atol=1)] == [placement.part]


def test_nothing_is_recognised_in_the_request(trained, add_scene):
    recognition = add_scene().recognition
    assert (recognition.job.state, recognition.job.queue, recognition.found) == (State.QUEUED, Queue.SINGLE, None)


def test_a_scene_in_an_untrained_catalogue_starts_training_and_waits(api, upload, add_scene, work):
    upload(samples.model_files())
    scene = add_scene()
    assert scene.recognition.job.state == State.HELD
    work()
    assert names(result_of(api, scene)) == PLACED


def test_a_scene_in_an_empty_catalogue_is_refused_with_the_remedy(api, catalogue):
    response = api.post("/api/v1/scenes/", {"catalogue": catalogue.pk, "image": SimpleUploadedFile("a.png", b"x")})
    assert (response.status_code, "has no parts yet" in response.json()["detail"]) == (400, True)


def test_batches_and_floods_of_single_scenes_keep_out_of_the_single_queue(api, catalogue, trained, add_scene):
    queues = [add_scene(b"image").recognition.job.queue for _ in range(5)]
    assert queues == [Queue.SINGLE] * 3 + [Queue.BATCH] * 2
    batch = api.post("/api/v1/batches/", {"catalogue": catalogue.pk, "name": "Monday"}).json()
    added = api.post(f"/api/v1/batches/{batch['id']}/scenes/", {"images": [SimpleUploadedFile("a.png", b"")]}).json()
    assert [scene["recognition"]["job"]["queue"] for scene in added] == [Queue.BATCH]


def test_a_file_that_is_no_image_fails_with_its_cause(trained, add_scene, work, browser):
    scene = add_scene(b"not an image", "notes.jpg")
    work()
    assert "notes.jpg: this is not an image" in browser.get(scene.get_absolute_url()).text


@pytest.mark.parametrize("limit", [None, "QUICK_PIXELS", "QUICK_BYTES"])
def test_the_preview_is_upright_and_says_nothing_of_where_it_was_taken(
    api, browser, trained, add_scene, work, monkeypatch, limit
):
    if limit:
        monkeypatch.setattr(pictures, limit, 1000)
    exif = Image.Exif()
    exif[0x0112], exif.get_ifd(0x8825)[2] = 6, (52.0, 30.0, 0.0)
    Image.fromarray(np.rot90(samples.scene().pixels)).save(photo := io.BytesIO(), "JPEG", exif=exif, quality=95)
    scene = add_scene(photo.getvalue(), "IMG_1.JPG")
    work()
    preview = Image.open(io.BytesIO(browser.get(f"/scenes/{scene.pk}/preview.jpg").getvalue()))
    assert np.abs(np.asarray(preview, float) - samples.scene().pixels).mean() < 3
    assert not preview.getexif()
    assert Image.open(io.BytesIO(browser.get(f"/scenes/{scene.pk}/thumbnail.jpg").getvalue())).size == (560, 436)
    assert names(result_of(api, scene)) == PLACED
    scene.refresh_from_db()
    assert bool(scene.preview) == bool(scene.thumbnail) == bool(limit)


def test_a_scene_that_is_slow_to_read_is_shown_without_reading_it_again(browser, trained, add_scene, work):
    Image.fromarray(samples.scene().pixels).save(photo := io.BytesIO(), "AVIF", speed=10)
    scene = add_scene(photo.getvalue(), "table.avif")
    work()
    default_storage.delete(scene.file.name)
    for path in (f"/scenes/{scene.pk}/preview.jpg", f"/scenes/{scene.pk}/thumbnail.jpg"):
        assert browser.get(path).getvalue().startswith(b"\xff\xd8")
    assert browser.get(reverse("detection-crop", args=[Detection.objects.first().pk])).status_code == 200


def test_the_web_process_reads_no_file_that_a_worker_has_not_read(browser, trained, add_scene):
    assert browser.get(f"/scenes/{add_scene().pk}/preview.jpg").status_code == 404


def test_a_search_can_be_narrowed_and_the_earlier_result_stays(api, browser, scene, work):
    browser.post(f"/scenes/{scene.pk}/recognize/", {"method": "auto", "only": PLACED[0]})
    work()
    assert set(names(result_of(api, scene))) == {PLACED[0]}
    assert names(api.get(f"/api/v1/recognitions/{scene.recognition_id}/").json()) == PLACED


def test_a_renamed_or_archived_part_is_still_named_in_old_results(api, scene):
    part = scene.catalogue.parts.get(name=PLACED[0])
    api.patch(f"/api/v1/parts/{part.pk}/", {"name": "Träger"}, format="json")
    api.post(f"/api/v1/parts/{part.pk}/archive/")
    assert "Träger" in names(result_of(api, scene))


@pytest.mark.parametrize("method", METHODS)
def test_any_method_can_be_run_and_explained_with_the_same_answer(api, browser, scene, work, method):
    recognition = api.post("/api/v1/recognitions/", {"scene": scene.pk, "method": method}).json()["id"]
    api.post(f"/api/v1/recognitions/{recognition}/explanation/")
    work()
    trace = api.get(f"/api/v1/recognitions/{recognition}/explanation/").json()["trace"]
    accepted = sorted(int(each["model"]) for each in trace["hypotheses"] if not each["reason"])
    assert accepted == sorted(each["part"] for each in result_of(api, scene)["detections"])
    assert trace["curves"]
    assert browser.get(f"/recognitions/{recognition}/trace/").text.count('class="hypothesis"') == len(
        trace["hypotheses"]
    )


def test_doubts_are_stored_and_shown(api, browser, trained, add_scene, work, monkeypatch):
    first, second, *_ = parts = list(trained.catalogue.parts.all())
    both = tuple(results.Candidate(part.key, 0.5) for part in parts[:2])
    real = recognizing.recognize

    def doubtful(*arguments, **options):
        result = real(*arguments, **options)
        found = replace(
            result.detections[0], part=first.key, candidates=both, runner_up=both[1], deviating=True, symmetry=6
        )
        lost = results.Rejection(second.key, 0.2, found.outline, "its edges are taken", first.key)
        unknown = results.Unknown(found.outline, both[1:])
        return replace(result, detections=(found,), unknown=(unknown,), rejected=(lost,), cut_short=True)

    monkeypatch.setattr(recognizing, "recognize", doubtful)
    scene = add_scene()
    work()
    result = result_of(api, scene)
    assert [each["name"] for each in result["detections"][0]["candidates"]] == [first.name, second.name]
    assert (result["unknown"][0]["nearest"][0]["part"], result["rejected"][0]["rival"]) == (second.pk, first.pk)
    chosen = {"key": f"d{result['detections'][0]['id']}"}
    page = browser.get(scene.get_absolute_url()).text + browser.get(f"/scenes/{scene.pk}/finding/", chosen).text
    for words in ["1 of 2", "Deviates", "6-fold", "Unknown object", "Its edges are taken", "limit of work"]:
        assert words in page
