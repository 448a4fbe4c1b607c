import gc
import tracemalloc

import pytest

from webrec.exports import records
from webrec.exports.models import Format, SceneExport
from webrec.jobs.models import Job


def copy_of(row, **changes):
    values = {field.attname: getattr(row, field.attname) for field in row._meta.fields if not field.primary_key}
    return type(row).objects.create(**values | changes)


def add_copies(scene, count):
    result = scene.recognition
    for _ in range(count):
        twin = copy_of(scene)
        twin.recognition = copy_of(result, scene_id=twin.pk, job_id=copy_of(Job.objects.get(pk=result.job_id)).pk)
        twin.save()
        for detection in result.detections.all():
            copy_of(detection, recognition_id=twin.recognition_id)


@pytest.mark.parametrize("format", Format.values)
def test_four_times_the_scenes_take_no_more_memory(api, scene, work, monkeypatch, format):
    def peak():
        made = api.post("/api/v1/exports/", {"catalogue": scene.catalogue_id, "format": format}).json()
        gc.freeze()  # as a worker does
        tracemalloc.start()
        work()
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        gc.unfreeze()
        assert SceneExport.objects.get(pk=made["id"]).scenes == scene.catalogue.scenes.count()
        return most

    monkeypatch.setattr(records, "OUTLINES_AT_ONCE", 6)
    peak()  # for the imports
    add_copies(scene, 3)
    few = peak()
    add_copies(scene, 12)
    assert peak() < 1.3 * few
