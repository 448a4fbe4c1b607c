from dataclasses import replace

import numpy as np
import pytest
from django.db.models import Value
from django.db.models.functions import Concat

from recognition import Candidate, FaceEvidence, Stretch
from tests import samples
from webrec.scenes import recognizing

pytestmark = pytest.mark.django_db

EDGE = Stretch("supported", np.array([[11.25, 12], [13, 14]]))
RING = np.array([[21.5, 22], [23, 22], [23, 24]])


@pytest.fixture
def told_by_face(trained, catalogue, add_scene, work, monkeypatch):
    """Gives the first detection of a scene, to which this is added."""

    def add(role, undecided=False):
        def recognize(*given, **options):
            found, *others = (result := real(*given, **options)).detections
            rival = next(part.key for part in catalogue.parts.all() if part.key != found.part)
            face = FaceEvidence(role, 0.912, (EDGE,), (Candidate(rival, 0.43),), (RING,))
            candidates = (Candidate(found.part, 0.5), Candidate(rival, 0.5)) if undecided else ()
            found = replace(found, face=face, method="faces", candidates=candidates, runner_up=None)
            return replace(result, detections=(found, *others))

        real = recognizing.recognize
        monkeypatch.setattr(recognizing, "recognize", recognize)
        scene = add_scene()
        work()
        return scene.recognitions.get().detections.first()

    return add


def inspector(browser, detection):
    return browser.get(f"/scenes/{detection.recognition.scene_id}/finding/", {"key": f"d{detection.pk}"}).text


def test_the_api_and_exports_have_the_face(api, told_by_face):
    detection = told_by_face("chose")
    [rival], scene = detection.weighed.all(), detection.recognition.scene_id
    first, second, _ = api.get(f"/api/v1/scenes/{scene}/").json()["recognition"]["detections"]
    assert first["face"] == {
        "role": "chose",
        "likeness": 0.912,
        "stretches": [EDGE.to_json()],
        "rivals": [{"part": rival.part_id, "name": rival.part.name, "score": 0.43}],
        "deciding": [RING.tolist()],
    }
    assert (second["face"], first["runner_up"], first["candidates"]) == (None, None, [])
    assert b'"face":{"role":"chose"' in api.get(f"/api/v1/scenes/{scene}/result.json").getvalue().replace(b" ", b"")


def test_the_viewer_says_why_the_face_won_and_draws_its_edges(browser, told_by_face):
    detection = told_by_face("chose")
    page, scene = inspector(browser, detection), detection.recognition.scene
    assert all(each in page for each in ("face decided", "91%", "43%", detection.weighed.get().part.name, "M21.5,22"))
    assert "M11.25,12" in browser.get(f"/scenes/{scene.pk}/evidence/").text
    assert "M11.25,12" not in browser.get(scene.get_absolute_url()).text


def test_names_stay_text_wherever_faces_are_shown(browser, catalogue, told_by_face):
    detection = told_by_face("chose")
    catalogue.parts.update(name=Concat(Value('"><b>'), "name"))
    zoning = f"{detection.part.get_absolute_url()}?zones={detection.part.views.get().pk}"
    for page in (inspector(browser, detection), browser.get(zoning).text):
        assert "&quot;&gt;&lt;b&gt;" in page and "<b>" not in page


def test_an_unseen_face_explains_why_it_is_one_of_these(browser, told_by_face):
    assert "the outline alone had to decide" in inspector(browser, told_by_face("unseen", undecided=True))


def test_an_unknown_object_brings_its_face_into_the_catalogue(api, trained, catalogue, add_scene, work):
    scene = add_scene(samples.png(np.pad(samples.card(1), ((200, 200), (200, 200), (0, 0)), "edge")))
    work()
    unknown = scene.recognitions.get().unknown[0]
    api.post("/api/v1/verdicts/new-part/", {"detection": unknown.pk, "name": "card"})
    assert catalogue.parts.get(name="card").cover.face_kind == "photo"


def test_a_face_that_left_several_candidates_is_not_said_to_have_decided(browser, told_by_face):
    page = inspector(browser, told_by_face("chose", undecided=True))
    assert "did not decide" in page and "face decided" not in page


def test_a_card_with_another_face_is_explained_on_its_scene(upload, train, add_scene, browser, work):
    upload({f"card-{number}.png": samples.png(samples.card(number)) for number in (1, 2)})
    train()
    scene = add_scene(samples.png(np.pad(samples.card(3), ((200, 200), (200, 200), (0, 0)), "edge")))
    work()
    page = browser.get(scene.get_absolute_url())
    assert "but not its face" in page.context["near_miss"].reason and "The closest was card-" in page.text
