"""Simulated photos of a table, entered as scenes that have been recognised."""

import uuid

from webrec.catalogue import editing
from webrec.catalogue.models import Revision
from webrec.jobs.models import Job, Queue, State
from webrec.scenes.models import Detection, Recognition, Scene


def enter_parts(catalogue, parts):
    catalogue.begin_change()
    for part in parts:
        revision = Revision.of(part.views[0], catalogue, drawn=True)
        revision.save()
        editing.add_view(editing.create_part(catalogue, part.name, revision), revision, None)


def enter_photo(index, photo, **fields):
    """The fields are those of each detection."""
    catalogue, (width, height) = index.catalogue, photo.size
    parts = {part.name: part for part in catalogue.parts.all()}
    batch = catalogue.batches.first() or catalogue.batches.create(name="Table")
    facts = {"name": photo.name, "digest": uuid.uuid4().hex, "width": width, "height": height}
    scene = Scene.objects.create(catalogue=catalogue, batch=batch, **facts)
    job = Job.objects.create(team_id=catalogue.team_id, task="recognize", queue=Queue.BATCH, state=State.DONE)
    scene.recognition = Recognition.objects.create(scene=scene, index=index, job=job, found=len(photo.sightings))
    scene.save()
    Detection.objects.bulk_create(
        Detection(
            recognition=scene.recognition,
            kind=Detection.Kind.NAMED,
            part=parts[each.parts[0]],
            revision_id=parts[each.parts[0]].cover_id,
            outline=[ring.round(2).tolist() for ring in each.outline.rings],
            centre=list(each.outline.polygon.centroid.coords[0]),
            **{"score": 1, "visible": 1} | fields,
        )
        for each in photo.sightings
    )
    return scene
