import pytest
from django.db import transaction

from webrec.catalogue.models import Catalogue, Part, Revision
from webrec.measuring.models import Station
from webrec.scenes.models import Detection, Recognition, Scene
from webrec.scenes.shrinking import LONGEST_SIDE

pytestmark = pytest.mark.django_db

NEEDS = [
    (Catalogue, {"tolerance": 0.2}),
    (Catalogue, {"thickness": 3}),
    (Part, {"tolerance": 0.2}),
    (Part, {"thickness": 3}),
    (Revision, {"face": {"kind": "pattern"}}),
    (Recognition, {"scale": {"source": "markers"}}),
    (Recognition, {"found": 0}),
    (Recognition, {"found": None}),
    (Detection, {"kind": Detection.Kind.UNDECIDED}),
    (Scene, {"width": 8000}),  # in which the parts are small
]


def test_a_phone_may_shrink_its_photo_only_for_a_job_with_pixels_to_spare(scene, browser):
    def side():
        return browser.get(f"/catalogues/{scene.catalogue_id}/photo-size/").json()["longest_side"]

    assert side() == LONGEST_SIDE
    for model, need in NEEDS:
        with transaction.atomic():
            model.objects.update(**need)
            assert side() is None, need
            transaction.set_rollback(True)
    Station.objects.create(catalogue=scene.catalogue, name="Bench", job=scene.recognition.job)
    assert side() is None
